"""Text that a phonemiser would drop or spell out is reported."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from voicehub._contract.adapter import Adapter, Target
from voicehub._types import Options

# Every voice reads Latin letters. These languages have scripts of their own too.
_TABLE = """
Arabic ar fa ur; Armenian hy; Bengali bn; Cyrillic bg kk mk ru sr uk; Devanagari hi mr ne;
Georgian ka; Greek el; Han cmn yue zh; Han,Hangul ko; Han,Hiragana,Katakana ja; Hebrew he;
Malayalam ml; Tamil ta; Telugu te; Thai th
"""
_SCRIPTS = {code: row[0].split(",") for row in map(str.split, _TABLE.split(";")) for code in row}
# The sign of "x < 5". Elsewhere < and > are brackets, which need no reading.
_COMPARISON = re.compile(r"(?<=\w )[<>](?==? ?-?\d)")


def _has_a_reading(char: str) -> bool:
    """A digit, a sign of money or mathematics, or one that stands for letters, such as ℃."""
    kind = unicodedata.category(char)
    stands_for_letters = kind == "So" and bool(unicodedata.decomposition(char))
    return kind in ("Nd", "Nl", "No", "Sc", "Sm") or stands_for_letters


class PhonemeAdapter(Adapter):
    """A family that reads its text with espeak, and speaks on this machine's CPU."""

    computes = True
    reads_figures = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if target.device not in ("auto", "cpu"):
            self.refuse(f"runs on the CPU, not on {target.device}.")

    def times_words(self, options: Options) -> bool:
        """True: `WordTimer` finds them from the durations of the phonemes."""
        return True

    def check_text(self, text: str, options: Options) -> None:
        """Warn of letters in another script than the voice's, and refuse a text mostly in one."""
        if text.isascii() or not (language := self.voice_language(options)):
            return
        import regex

        scripts = ["Latin", "Common", *_SCRIPTS.get(re.split("[-_]", language)[0], ())]
        own = "".join(rf"\p{{{script}}}" for script in scripts)
        # A Greek letter on its own, such as π, is rightly read by its name.
        words = regex.sub(r"(?<!\p{Greek})\p{Greek}(?!\p{Greek})", "", text)
        if foreign := regex.findall(rf"[^\P{{L}}{own}]", words):
            say = self.refuse if 2 * len(foreign) > sum(map(str.isalpha, text)) else self.warn
            say(f"cannot read {foreign[0]!r} with a voice for {language}. Choose another voice.")

    def check_signs(self, text: str, phonemize: Callable[[str], Iterable[Iterable[str]]]) -> None:
        """Warn of digits and signs, such as ٣ and ∈, for which `phonemize` gives nothing."""
        signs = [c for c in dict.fromkeys(text) if not c.isascii() and _has_a_reading(c)]
        signs += dict.fromkeys(_COMPARISON.findall(text))
        if dropped := [sign for sign in signs if not any(phonemize(sign))]:
            self.warn(
                f"cannot read {' '.join(dropped[:10])}, and leaves it out. Write it in words."
            )

    @staticmethod
    def for_espeak(text: str) -> str:
        """The text as espeak must be given it."""
        # It would take [[a wiki link]] for phonemes, and stop reading at a NUL. Without a last
        # space, it keeps the end of "Well.." and opens its next text with "dot".
        return re.sub(r"\[(?=\[)|[\0-\x08\x0e-\x1f]", " ", text) + " "
