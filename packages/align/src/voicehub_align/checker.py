"""The checker. Its libraries are imported on first use, since every command loads this module."""

from __future__ import annotations

import threading
from functools import cache
from typing import TYPE_CHECKING

from voicehub import InvalidInputError, OptionalDependencyError
from voicehub_align.checkpoints import ENGLISH, VARIABLE, checkpoints, code_of
from voicehub_align.files import has_graph, is_on_disk
from voicehub_align.language import may_be_english

if TYPE_CHECKING:
    from voicehub import Word
    from voicehub.plugin import Audio, Verdict
    from voicehub_align.model import CtcModel

_loading = threading.Lock()


class AlignChecker:
    """Aligns a take with its text, to time each word and to find those that are wrong.

    `model` is a transformers CTC checkpoint that spells by letters; by default, the one for each
    call's language. `language` serves for calls that have none, and is English by default. The
    model loads on first use, and once in a process. The English one runs on the CPU with
    onnxruntime. Any other model or `device` needs torch.
    """

    #: How many checks are of use at once.
    concurrency = 1
    #: It takes `[word](/phonemes/)` for a name, whose spelling does not tell how it is said.
    reads_phonemes = True

    def __init__(
        self, model: str | None = None, *, language: str | None = None, device: str = "auto"
    ) -> None:
        self._model, self._language, self._device = model, code_of(language), device
        self._checkpoints = checkpoints()
        self._checkpoint(self._language)

    def check(self, audio: Audio, text: str, language: str | None = None) -> Verdict:
        """Judge whether `audio` says `text`. The verdict has every word's time, and the faults."""
        import soxr

        from voicehub.plugin import Verdict
        from voicehub_align.judge import judge
        from voicehub_align.letters import RATE
        from voicehub_align.script import has_words

        code = code_of(language) or self._language
        if not has_words(text):  # such as a sound effect, which may sound like anything
            return Verdict(True)
        if not (code or self._model or may_be_english(text)):
            raise OptionalDependencyError(
                f"The text is not English. To align it, give its language, and name a CTC "
                f"checkpoint for that in {VARIABLE}."
            )
        code = code or (None if self._model else "en")
        with _loading:
            model = _load(self._checkpoint(code), self._device)
        samples = soxr.resample(audio.samples, audio.sample_rate, RATE)
        return judge(samples, model.hear, text, code)

    def align(self, audio: Audio, text: str, language: str | None = None) -> tuple[Word, ...]:
        """When each word of `text` is said. A word that is not said has no length."""
        return self.check(audio, text, language).words

    def is_on_disk(self) -> bool:
        """Whether the model of its language needs no network. This loads nothing."""
        return is_on_disk(self._checkpoint(self._language))

    def _checkpoint(self, code: str | None) -> str:
        if name := self._model or self._checkpoints.get(code or "en"):
            return name
        raise InvalidInputError(
            f"The align checker has no model for the language {code!r}. Name a CTC checkpoint, as "
            f"the checker align:MODEL or in {VARIABLE}; or use the checker whisper."
        )

    def __repr__(self) -> str:
        """A job keeps verdicts under this."""
        return f"AlignChecker({self._model or self._checkpoints!r}, language={self._language!r})"


@cache
def _load(checkpoint: str, device: str) -> CtcModel:
    if device in ("auto", "cpu") and has_graph(checkpoint):
        from voicehub_align.onnx_model import OnnxModel

        return OnnxModel(checkpoint)
    try:
        from voicehub_align.torch_model import TorchModel
    except ImportError as error:
        raise OptionalDependencyError(
            f"Without torch and transformers, the align checker runs only {ENGLISH} or a copy, on "
            f"the CPU. For {checkpoint} on the device {device!r}, install VoiceHub's align-torch "
            f"extra ({error})."
        ) from None
    return TorchModel(checkpoint, device)
