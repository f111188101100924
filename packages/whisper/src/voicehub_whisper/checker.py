"""The checker. Its libraries are imported on first use, since every command loads this module."""

from __future__ import annotations

from typing import TYPE_CHECKING

from voicehub import InvalidInputError
from voicehub.options import language_code

if TYPE_CHECKING:
    from voicehub.plugin import Audio, Verdict
    from voicehub_whisper.transcript import Transcriber

DEFAULT_MODEL = "openai/whisper-base"


class WhisperChecker:
    """Transcribes a take, and compares the transcript with the text.

    With no `endpoint`, `model` is a transformers checkpoint that runs in this process. `language`
    serves for calls that have no such option; with neither, Whisper detects it.
    """

    #: It takes `[word](/phonemes/)` for a word that may be heard either way.
    reads_phonemes = True

    def __init__(
        self,
        model: str | None = None,
        *,
        endpoint: str | None = None,
        api_key: str | None = None,
        language: str | None = None,
        device: str = "auto",
        timeout: float = 120,
    ) -> None:
        self._language = language and language_code(language)
        if language and not self._language:
            raise InvalidInputError(f"Unknown language {language!r}. Give a name or a code, as de.")
        #: How many checks are of use at once; None if the checker sets no limit.
        self.concurrency = 1 if endpoint is None else None
        self._transcribe: Transcriber
        if endpoint is None:
            from voicehub_whisper.local import LocalWhisper

            self._model = model or DEFAULT_MODEL
            self._transcribe = LocalWhisper(self._model, device)
        else:
            from voicehub_whisper.endpoint import Endpoint

            self._model = model or "whisper-1"
            self._transcribe = Endpoint(endpoint, self._model, api_key, timeout)

    def check(self, audio: Audio, text: str, language: str | None = None) -> Verdict:
        """Transcribe `audio`, and judge whether it says `text` in `language`."""
        import soxr

        from voicehub.plugin import Verdict
        from voicehub_whisper.judge import judge
        from voicehub_whisper.transcript import RATE
        from voicehub_whisper.words import tokens

        code = language_code(language or "auto")
        code = self._language if code in (None, "auto") else code
        code = None if code == "auto" else code
        # A text with no words, such as a sound effect's, may sound like anything.
        if all(() in token.readings for token in tokens(text, code)):
            return Verdict(True)
        samples = soxr.resample(audio.samples, audio.sample_rate, RATE)
        return judge(samples, text, self._transcribe(samples, code), code)

    def __repr__(self) -> str:
        """A job keeps verdicts under this."""
        return f"WhisperChecker({self._model!r}, language={self._language!r})"
