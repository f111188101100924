"""Whether a take is the speech that was asked for."""

import math
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from voicehub._contract.adapter import Adapter
from voicehub._contract.checker import UNHEARD
from voicehub._contract.messages import Job
from voicehub._dispatch.call import CheckedCall
from voicehub._dispatch.threads import UNTIL_DONE, in_thread
from voicehub._hints import shorten
from voicehub._media.audio.pcm import AudioError, join, seconds
from voicehub._media.missing import SoundMeter
from voicehub._media.text.measure import least_seconds, runaway_seconds
from voicehub._types import Audio, Word
from voicehub.errors import (
    MissingSpeechError,
    RunawaySpeechError,
    TruncatedSpeechError,
    WrongWordsError,
)

T = TypeVar("T")

# Of texts that are only tags, these alone may be answered with silence.
_ORDERS_SILENCE = re.compile(r"pause|silence|<break")


def text_for(listener: object, adapter: Adapter, text: str) -> str:
    """What a checker or an aligner gets. It would take a tag such as `Speaker 1:` for words."""
    takes_it_as_sent = getattr(listener, "reads_phonemes", False) and not adapter.turn_tag
    return text if takes_it_as_sent else adapter.as_written(text)


class Judge:
    def __init__(self, call: CheckedCall, job: Job) -> None:
        self._call, self._job, self.seconds = call, job, 0.0
        #: The engine's sign that it stopped early.
        self.truncated: str | None = None
        speed, set_length = job.options.get("speed", 1), call.backend.adapter.max_seconds(job)
        self._written = text = call.backend.adapter.as_written(job.text)
        words, pauses = call.backend.adapter.words_and_pauses(text)
        bounds = (call.max_audio_seconds, set_length, runaway_seconds(text, speed, pauses))
        self._longest = next(bound for bound in bounds if bound is not None) or math.inf
        enough = least_seconds(words, speed) if call.needs_text else 0
        enough = enough or (0 if _ORDERS_SILENCE.search(job.text) else 0.001)
        if call.min_audio_seconds is not None or set_length is not None:
            enough = min(enough, 0 if call.min_audio_seconds == 0 else 0.001)  # any sound will do
        self._sound = SoundMeter(enough)

    @property
    def may_play(self) -> bool:
        """A stream holds back leading silence, so that a silent take can still be redone."""
        return not self.truncated and bool(self._sound.seconds or not self._sound.enough)

    def hear(self, audio: Audio) -> None:
        self.seconds += seconds(audio)
        if self.seconds > self._longest:
            raise RunawaySpeechError(
                f"The speech ran away: over {self._longest:.1f} s of audio for "
                f"{len(self._job.text)} characters. If that is meant, raise max_audio_seconds."
            )
        if not math.isfinite(audio.samples.dot(audio.samples)):
            raise AudioError("holds samples that are not numbers")
        self._sound.feed(audio)

    async def conclude(
        self, take: list[Audio], needs_words: bool, test_sound: bool
    ) -> Sequence[Word]:
        """Raise unless the take is good. With `needs_words`, time its words."""
        call, text, least = self._call, self._written, self._call.min_audio_seconds
        if self.truncated:
            has_budget = call.backend.validator.accepts("max_new_tokens")
            budget = ", or raise max_new_tokens if you set it" if has_budget else ""
            problem = f"The speech was truncated after {self.seconds:.1f} s: {self.truncated}."
            raise TruncatedSpeechError(f"{problem} Lower piece_chars{budget}.")
        if not self.seconds:
            raise MissingSpeechError("The reply is empty: it holds no audio.")
        too_short = f"lasts only {self.seconds:.2f} s" if self.seconds < (least or 0) else None
        if reason := too_short or self._sound.shortfall(self.seconds):
            problem = f"Speech is missing: the take of {shorten(text)!r} {reason}."
            raise MissingSpeechError(f"{problem} If that is meant, set min_audio_seconds to 0.")
        if checker := call.checker:
            is_spared = test_sound and getattr(checker, "optional", False)
            verdict = UNHEARD if is_spared else await self._listen(checker.check, take)
            call.checked &= verdict is not UNHEARD
            if not verdict.ok:
                error = WrongWordsError(f"The speech is not {shorten(text)!r}: {verdict.reason}")
                error.verdict = verdict
                raise error
            if needs_words and verdict.words:
                return verdict.words
        return await self._listen(call.aligner().align, take) if needs_words else ()

    async def _listen(self, listen: Callable[[Audio, str, str | None], T], take: list[Audio]) -> T:
        call, job = self._call, self._job
        text = text_for(getattr(listen, "__self__", None), call.backend.adapter, job.text)
        language = job.options.get("language", call.language)
        return await in_thread(lambda: listen(join(take), text, language), exit_wait=UNTIL_DONE)
