"""LLaSA's prompts and tokens."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from types import MappingProxyType

from voicehub import GarbledSpeechError
from voicehub.plugin import (
    Audio,
    Clip,
    ClipLimits,
    Job,
    Options,
    Prompt,
    Samples,
    Target,
    TokenAdapter,
)
from voicehub_llasa.rates import CODE_SAMPLES, SAMPLE_RATE

BEGIN_TEXT, START_HEADER, END_HEADER, END_TURN = 128000, 128006, 128007, 128009
START_TEXT, END_TEXT, START_SPEECH, END_SPEECH = range(128258, 128262)
FIRST_AUDIO, CODES = 128264, 65536

# Llama's chat template would put in today's date, and a seed would then last for one day.
_SYSTEM = "Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\n"


class Llasa(TokenAdapter):
    sample_rate = SAMPLE_RATE
    streams = False
    holds_voice = True
    # The clip, both texts and the new speech share a context of 41 s.
    context_length = 2048
    clip_limits = ClipLimits(min_seconds=1, max_seconds=20)
    default_codec = "HKUSTAudio/xcodec2-hf"
    tokens_per_second = SAMPLE_RATE / CODE_SAMPLES
    stop_id = END_SPEECH
    first_control_id = BEGIN_TEXT
    vocabulary_size = FIRST_AUDIO + CODES
    landmarks = MappingProxyType({END_SPEECH: "<|SPEECH_GENERATION_END|>", FIRST_AUDIO: "<|s_0|>"})

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._clip_codes = lru_cache(maxsize=16)(self._encode)

    def piece_chars(self, options: Options) -> int:
        return 200

    def invents_voice(self, options: Options) -> bool:
        return "reference_audio" not in options

    def load_codec(self, name: str, device: str) -> None:
        from voicehub_llasa.codec import XCodec2

        self._codec = XCodec2(name, device)

    def _encode(self, clip: Clip) -> list[int]:
        return self._codec.encode(clip.samples(SAMPLE_RATE))

    def _header(self, role: str) -> list[int]:
        return [START_HEADER, *self.tokenize(role), END_HEADER, *self.tokenize("\n\n")]

    def prompt(self, job: Job) -> Prompt:
        text, known = job.text, []
        if clip := job.options.get("reference_audio"):
            transcript = job.options["reference_text"].strip()
            unspaced = ord(transcript[-1]) >= 0x2E80  # Chinese and Japanese join without a space
            text, known = f"{transcript}{'' if unspaced else ' '}{text}", self._clip_codes(clip)
        ids = [
            BEGIN_TEXT,
            *(*self._header("system"), *self.tokenize(_SYSTEM), END_TURN),
            *(*self._header("user"), *self.tokenize("Convert the text to speech:")),
            *(START_TEXT, *self.tokenize(text), END_TEXT, END_TURN),
            *(*self._header("assistant"), START_SPEECH, *(FIRST_AUDIO + code for code in known)),
        ]
        details = {"voice_cloned": bool(known), "prompt_audio_tokens": len(known)}
        return Prompt(ids, _CodeDecoder(self._codec.decode, known), details)


class _CodeDecoder:
    """Decodes the clip's codes with the new ones, since each sounds through all the others."""

    def __init__(self, decode: Callable[[list[int]], Samples], known: Sequence[int]) -> None:
        self._decode, self._codes, self._known = decode, list(known), len(known)

    def feed(self, token: int) -> list[Audio]:
        if not 0 <= token - FIRST_AUDIO < CODES:
            raise GarbledSpeechError(
                f"The codes are out of step: token {token}, after {len(self._codes) - self._known} "
                "codes, is not speech. Is this the right checkpoint?"
            )
        self._codes.append(token - FIRST_AUDIO)
        return []

    def finish(self) -> Iterator[Audio]:
        if len(self._codes) > self._known:
            yield Audio(self._decode(self._codes)[CODE_SAMPLES * self._known :], SAMPLE_RATE)
