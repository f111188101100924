"""Which characters a voice reads. These are what `Adapter.alphabet` returns."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import takewhile

# Every voice of espeak's reads Latin letters. Each row has the languages that write a script.
_TABLE = """
Latin af ca cs cy da de en es et eu fi fr hr hu id is it lb lt lv ms nb nl no pl pt ro sk sl sq;
Latin ku sv sw tr uz vi; Arabic ar fa ur; Armenian hy; Bengali bn; Cyrillic be bg kk mk ru sr uk;
Devanagari hi mr ne; Georgian ka; Greek el; Gujarati gu; Han cmn yue zh; Han,Hangul ko;
Han,Hiragana,Katakana ja; Hebrew he; Kannada kn; Malayalam ml; Sinhala si; Tamil ta; Telugu te;
Thai th
"""
_SCRIPTS = {
    code: scripts.split(",")
    for scripts, *codes in map(str.split, _TABLE.split(";"))
    for code in codes
}
# espeak has no name for these two letters or these two signs, in any language.
_NAMELESS = (("\u01bb", "\u0239"), ("\u2605", "\U0001fae8"))
_NO_SOUND = re.compile(r"[ˈˌ]|[^\w ]")
# espeak may know newer ones than Python does.
_EMOJI = re.compile("[\U0001f000-\U0001faff]")
_REMEMBERED = 20_000


class Alphabet:
    """The characters for which `reads` is true. It is asked once about each."""

    def __init__(self, reads: Callable[[str], bool]) -> None:
        self._reads = lru_cache(_REMEMBERED)(reads)

    def __contains__(self, character: object) -> bool:
        return isinstance(character, str) and self._reads(character)


class EspeakAlphabet(Alphabet):
    """The language's letters and the signs, less what espeak drops or spells as a code point.

    Args:
        language: A code such as `en_GB`. One whose script is not known here may have any.
        phonemize: Gives espeak's phonemes in that language. Without it, only scripts are judged.
    """

    def __init__(self, language: str, phonemize: Callable[[str], str] | None = None) -> None:
        super().__init__(self._has)
        self._scripts = _SCRIPTS.get(re.split("[-_]", language.lower())[0])
        self._phonemize = phonemize

    def _has(self, character: str) -> bool:
        if character.isascii() and character.isalnum():
            return True
        if character.isalpha() and not self._is_own(character):
            return False
        if not self._phonemize:
            return True
        if unicodedata.category(character) in ("Co", "Cn") and not _EMOJI.match(character):
            return False  # there are too many to ask about
        if (sound := self._sound(character)) and not self._is_spelled(sound):
            return True
        # Some have no name, and are read only in a word or between figures.
        if character.isalpha():
            sound = self._sound(f"b{character.lower()}n") if _is_latin(character) else ""
            return sound not in ("", self._sound("bn")) and not self._is_spelled(sound)
        sound = self._sound(f"1 {character} 2")
        return len(sound) > len(self._sound("1 2")) + 2 and not self._is_spelled(sound)

    def _is_own(self, letter: str) -> bool:
        if not self._scripts or _is_latin(letter):
            return True
        import regex

        own = "".join(rf"\p{{scx={script}}}" for script in ("Latin", "Common", *self._scripts))
        return bool(regex.match(f"[{own}]", letter))

    def _sound(self, text: str) -> str:
        return _NO_SOUND.sub("", self._phonemize(text)).strip() if self._phonemize else ""

    def _is_spelled(self, sound: str) -> bool:
        """As "letter one E C five" and "Chinese letter" are, which come with no spaces."""
        return any(
            word in part and len(part) > len(word) + 4
            for part in sound.split()
            for word in self._spelling_words
        )

    @cached_property
    def _spelling_words(self) -> list[str]:
        """How this language says "letter" and "symbol" before a code point."""
        words = (_shared_start(self._sound(one), self._sound(other)) for one, other in _NAMELESS)
        # What follows may be the start of two digits' names. Some letters are left to English.
        return [*(word[:5] for word in words if len(word) > 2), "letə"]


def _is_latin(letter: str) -> bool:
    return unicodedata.name(letter, "").startswith("LATIN")


def _shared_start(one: str, other: str) -> str:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    return one[: len(list(pairs))]
