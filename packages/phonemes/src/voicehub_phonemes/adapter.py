"""The bases of families that take the user's phonemes."""

from dataclasses import replace
from typing import ClassVar

from voicehub import options as o
from voicehub.plugin import Options, PhonemeAdapter, Report, Target
from voicehub_phonemes.pronouncer import Pronouncer
from voicehub_phonemes.runtime.cores import usable_cores
from voicehub_phonemes.runtime.devices import provider_of
from voicehub_text.internal import given_in, without_phonemes


class PronouncingAdapter(PhonemeAdapter):
    """The text stage gives it each pronunciation as `[word](/phonemes/)`, for its `Pronouncer`."""

    def pronouncer(self, options: Options) -> Pronouncer:
        """That of the voice. It may read the voice's settings, but does not load its graph."""
        raise NotImplementedError

    def phonemes(self, text: str, options: Options) -> str:
        """What the voice is given for this spoken text, with a space between utterances."""
        return " ".join(self.pronouncer(options).phonemes(text).split())

    def check_text(self, text: str, options: Options) -> None:
        """Refuse phonemes that the voice lacks."""
        if any(given_in(text)):
            self.pronouncer(options).check(text)

    def as_written(self, text: str) -> str:
        """The text with the written word for each pronunciation."""
        return without_phonemes(text)


class OnnxAdapter(PronouncingAdapter):
    """One whose graphs come from `prepare`: it has a device, a precision and a piece a core."""

    takes_settings: ClassVar[Options] = {
        "precision": o.text("The arithmetic.", enum=["exact", "int8"]),
        "revision": o.REVISION,
    }

    def __init__(self, target: Target) -> None:
        super().__init__(replace(target, device="cpu"))  # the base refuses any other
        self.target, self.concurrency = target, usable_cores()
        #: `cpu`, `cuda`, `cuda:N` or `coreml`.
        self.device = "cpu" if target.device == "auto" else target.device
        #: `exact` or `int8`.
        self.precision: str = self.model_settings.get("precision", "exact")
        if self.device != "cpu":
            if self.precision != "exact":
                self.refuse(f"has the precision {self.precision} only on the CPU.")
            provider_of(self.device)

    def report(self, path: str, precision: str | None = None) -> Report:
        """For the output's metadata: what computes the speech, and at which precision in fact."""
        precision = precision or self.precision
        return Report(details={"compute": path, "device": self.device, "precision": precision})
