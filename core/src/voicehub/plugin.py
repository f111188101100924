"""For plugins: everything that a family, a hook or a command builds on.

Importing this loads neither numpy nor an HTTP client, so a record may import it freely.
"""

from typing import TYPE_CHECKING

from voicehub._contract.adapter import Adapter, Target
from voicehub._contract.checker import Aligner, Checker, get_aligner, get_checker
from voicehub._contract.messages import (
    Conversation,
    Decoder,
    End,
    EngineInfo,
    Event,
    Exchange,
    Flow,
    Job,
    Query,
    Report,
)
from voicehub._contract.text_stage import Cutter
from voicehub._contract.tokens import LanguageModel
from voicehub._dispatch.supervisor import Supervisor
from voicehub._engines.speech.adapter import SpeechAdapter, speech_record
from voicehub._engines.tokens.adapter import Prompt, TokenAdapter, TokenDecoder, token_record
from voicehub._engines.tokens.checkpoint import checkpoint_file
from voicehub._engines.tokens.device import torch_device
from voicehub._files import AtomicFile, Inputs
from voicehub._hints import suggest
from voicehub._lazy import lazy_names
from voicehub._media.audio.clip import Clip, ClipLimits
from voicehub._media.text.cutting import sentences
from voicehub._media.text.encodings import decode_text
from voicehub._media.text.pieces import Piece
from voicehub._plugins.hooks import call_hook, hookimpl, hookspec
from voicehub._registry.records import Family, RequestAlias
from voicehub._schema.problems import broken_rule, model_problems
from voicehub._types import Audio, Options, Samples, Verdict, Word
from voicehub._warnings import warn

_LAZY = {
    "Document": "_config.document",
    "EngineClient": "_model.engine_client",
    "OnnxSession": "_engines.phonemes.session",
    "PcmDecoder": "_media.audio.pcm",
    "PhonemeAdapter": "_engines.phonemes.adapter",
    "WordTimer": "_engines.phonemes.timer",
    "pcm16": "_media.audio.pcm",
    "read_clip": "_media.audio.clip_cache",
    "read_speech": "_engines.speech.replies",
    "wav_header": "_media.audio.wav",
}

if TYPE_CHECKING:
    from voicehub._config.document import Document
    from voicehub._engines.phonemes.adapter import PhonemeAdapter
    from voicehub._engines.phonemes.session import OnnxSession
    from voicehub._engines.phonemes.timer import WordTimer
    from voicehub._engines.speech.replies import read_speech
    from voicehub._media.audio.clip_cache import read_clip
    from voicehub._media.audio.pcm import PcmDecoder, pcm16
    from voicehub._media.audio.wav import wav_header
    from voicehub._model.engine_client import EngineClient
else:
    __getattr__ = lazy_names(__name__, _LAZY)


__all__ = [
    "Adapter",
    "Aligner",
    "AtomicFile",
    "Audio",
    "Checker",
    "Clip",
    "ClipLimits",
    "Conversation",
    "Cutter",
    "Decoder",
    "Document",
    "End",
    "EngineClient",
    "EngineInfo",
    "Event",
    "Exchange",
    "Family",
    "Flow",
    "Inputs",
    "Job",
    "LanguageModel",
    "OnnxSession",
    "Options",
    "PcmDecoder",
    "PhonemeAdapter",
    "Piece",
    "Prompt",
    "Query",
    "Report",
    "RequestAlias",
    "Samples",
    "SpeechAdapter",
    "Supervisor",
    "Target",
    "TokenAdapter",
    "TokenDecoder",
    "Verdict",
    "Word",
    "WordTimer",
    "broken_rule",
    "call_hook",
    "checkpoint_file",
    "decode_text",
    "get_aligner",
    "get_checker",
    "hookimpl",
    "hookspec",
    "model_problems",
    "pcm16",
    "read_clip",
    "read_speech",
    "sentences",
    "speech_record",
    "suggest",
    "token_record",
    "torch_device",
    "warn",
    "wav_header",
]
