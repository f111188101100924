"""For plugins: everything that a family, a hook or a command builds on.

Importing this loads neither numpy nor an HTTP client, so a record may import it freely.
"""

from typing import TYPE_CHECKING

from voicehub._adapter import (
    Adapter,
    Audio,
    Clip,
    ClipLimits,
    Conversation,
    Decoder,
    End,
    EngineInfo,
    Event,
    Exchange,
    Flow,
    Job,
    Options,
    Query,
    Report,
    Samples,
    Target,
)
from voicehub._checker import Checker, Verdict, get_checker
from voicehub._files import AtomicFile
from voicehub._lazy import lazy_names
from voicehub._registry.hooks import call_hook, hookimpl, plugin_problems
from voicehub._registry.lookup import get_family
from voicehub._registry.records import Family, RequestAlias
from voicehub._speech.adapter import SpeechAdapter, speech_record
from voicehub._text.encodings import decode_text
from voicehub._text.pieces import Piece, sentences
from voicehub._tokens.adapter import Prompt, TokenAdapter, TokenDecoder, token_record
from voicehub._tokens.checkpoint import checkpoint_file
from voicehub._tokens.device import torch_device
from voicehub._tokens.request import LanguageModel

_LAZY = {
    "Document": "_config.document",
    "PcmDecoder": "_audio.pcm",
    "pcm16": "_audio.pcm",
    "read_speech": "_speech.replies",
    "wav_header": "_audio.wav",
}

if TYPE_CHECKING:
    from voicehub._audio.pcm import PcmDecoder, pcm16
    from voicehub._audio.wav import wav_header
    from voicehub._config.document import Document
    from voicehub._speech.replies import read_speech
else:
    __getattr__ = lazy_names(__name__, _LAZY)


__all__ = [
    "Adapter",
    "AtomicFile",
    "Audio",
    "Checker",
    "Clip",
    "ClipLimits",
    "Conversation",
    "Decoder",
    "Document",
    "End",
    "EngineInfo",
    "Event",
    "Exchange",
    "Family",
    "Flow",
    "Job",
    "LanguageModel",
    "Options",
    "PcmDecoder",
    "Piece",
    "Prompt",
    "Query",
    "Report",
    "RequestAlias",
    "Samples",
    "SpeechAdapter",
    "Target",
    "TokenAdapter",
    "TokenDecoder",
    "Verdict",
    "call_hook",
    "checkpoint_file",
    "decode_text",
    "get_checker",
    "get_family",
    "hookimpl",
    "pcm16",
    "plugin_problems",
    "read_speech",
    "sentences",
    "speech_record",
    "token_record",
    "torch_device",
    "wav_header",
]
