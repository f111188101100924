"""The base of families that take the user's phonemes."""

from voicehub.plugin import Options, PhonemeAdapter
from voicehub_phonemes.pronouncer import Pronouncer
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
