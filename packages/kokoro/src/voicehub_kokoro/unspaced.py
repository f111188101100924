"""What Chinese and Japanese share: their marks, and the figures and Latin words among them."""

import re
import unicodedata
from collections.abc import Container
from importlib.util import find_spec

from voicehub import OptionalDependencyError
from voicehub_kokoro.espeak import Espeak
from voicehub_text import Alphabet
from voicehub_text.forms import say_as

_MARKS = {
    mark: said
    for said, marks in {
        **{f"{mark} ": mark for mark in ":;!?"},
        ", ": ",、",
        ". ": ".。",
        " “": "“‘「『《〈【〔«〝",
        "” ": "”’」』》〉】〕»〟〞",
        " (": "(",
        ") ": ")",
        " — ": "—―–~〜",
        "… ": "…‥⋯",
        '"': '"',
    }.items()
    for mark in marks
}
_OTHER_WIDTH = re.compile("[\uff01-\uff9f\uffe0-\uffe6]+")
_FIGURE = re.compile(r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)*")
# 二十 五 must not be heard as twenty-five.
_NEIGHBOURS = re.compile(
    r"(?<=[〇零一二三四五六七八九十百千万])\s+(?=[〇零一二三四五六七八九十百千])"
)
# English has names for Greek letters too, as in α波.
_LETTER = re.compile("[A-Za-zΑ-ΡΣ-Ωα-ω]")
_LATIN = re.compile(rf"({_LETTER.pattern}+(?:(?:['’.-]|\s+){_LETTER.pattern}+)*)")


class Unspaced:
    """A subclass reads its own script. Other letters and signs are not in its `alphabet`."""

    code: str
    #: The modules that the language's extra installs.
    needs: tuple[str, ...]
    #: Words for the signs that spoken forms leave, since they are no part of a figure.
    signs: dict[str, str]

    def __init__(self, english: Espeak) -> None:
        if not all(map(find_spec, self.needs)):
            raise OptionalDependencyError(
                f"Kokoro's {type(self).__name__} needs the extra kokoro-{self.code}. "
                f'In a clone of VoiceHub, run: pip install ".[kokoro-{self.code}]"'
            )
        self._english = english
        self.alphabet: Container[str] = Alphabet(self._has)

    def phonemize(self, sentence: str) -> str:
        text = _FIGURE.sub(self._figure, _plain(sentence)).translate(str.maketrans(self.signs))
        text = _NEIGHBOURS.sub("、", text)
        parts = [""]  # in the language's own reading and in English, by turns
        for index, part in enumerate(_LATIN.split(re.sub(r"\.{3,}", "…", text))):
            if (own := self.borrowed(part) if index % 2 else part) is None:
                parts += part, ""
            else:
                parts[-1] += own
        readers = self.read, self._english.phonemize
        phonemes = " ".join(readers[index % 2](part) for index, part in enumerate(parts))
        phonemes = re.sub(r"([—…])(?: \1)+", r"\1", " ".join(phonemes.split()))
        return re.sub("(?<=[“(]) | (?=[,.:;!?…”)])", "", phonemes)

    def read(self, text: str) -> str:
        """The phonemes of its own words, with `marks` for all else."""
        raise NotImplementedError

    def borrowed(self, latin: str) -> str | None:
        """These Latin words in its own script, if the language has them."""
        return None

    def _has(self, character: str) -> bool:
        plain = _plain(character)
        if _LETTER.match(plain) or plain in (*self.signs, *"0123456789"):
            return True
        if not character.isalnum() or "LATIN" in unicodedata.name(character, ""):
            return False
        return unicodedata.combining(plain[0]) > 0 or any(map(str.isalpha, self.read(plain)))

    def _figure(self, found: re.Match[str]) -> str:
        """Spoken forms leave those in a code or a version, and all if they are turned off."""
        whole, *decimals = found[0].split(".")
        said = [say_as(whole, "cardinal", None, self.code) or self._digits(whole.replace(",", ""))]
        return "点".join([*said, *map(self._digits, decimals)])

    def _digits(self, digits: str) -> str:
        return say_as(digits, "digits", None, self.code) or digits


def marks(text: str) -> str:
    """Kokoro's for these. One that it has no sign for only parts words."""
    return "".join(_MARKS.get(mark, " ") for mark in text)


def _plain(text: str) -> str:
    """At the usual width. Folding any more would make 10² a hundred and two."""
    narrow = _OTHER_WIDTH.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", re.sub("[\ufe00-\ufe0f\U000e0100-\U000e01ef]", "", narrow))
