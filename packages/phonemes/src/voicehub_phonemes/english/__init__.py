"""English words that espeak is not left to read."""

from collections.abc import Callable, Iterator
from itertools import chain

from voicehub_phonemes.english.heteronyms import heteronyms_in, is_heteronym
from voicehub_phonemes.english.informal import informal_in
from voicehub_phonemes.ipa import TIE, spelt_out

__all__ = ["is_heteronym", "readings"]


def readings(
    text: str, accent: str, phonemize: Callable[[str], str]
) -> Iterator[tuple[int, int, str]]:
    """The start, end and phonemes of each, as espeak writes them for `en_US` or `en_GB`.

    `phonemize` gives the phonemes of ordinary text, in espeak's alphabet or in Kokoro's.
    """

    def say(word: str) -> str:
        return spelt_out(phonemize(word).strip()).replace(TIE, "")

    taken = bytearray(len(text))
    for start, end, phonemes in chain(informal_in(text, accent, say), heteronyms_in(text, accent)):
        if phonemes and taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            yield start, end, phonemes
