"""The languages that espeak reads, with the signs and marks that Kokoro was trained on."""

import re
from collections.abc import Container

from voicehub_kokoro.libespeak import TIE, clauses
from voicehub_phonemes import for_espeak
from voicehub_text import EspeakAlphabet

# Kokoro has one sign for each diphthong and affricate. Here `^` stands for the tie.
_JOINED = {"a^ɪ": "I", "a^ʊ": "W", "e^ɪ": "A", "o^ʊ": "O", "ə^ʊ": "Q", "ɔ^ɪ": "Y"}
_JOINED |= {"d^ʒ": "ʤ", "t^ʃ": "ʧ", "ɬ": "l", "^": ""}
_OTHER = _JOINED | {"d^z": "ʣ", "t^s": "ʦ", "s^s": "S", "c\u0327": "ç"}
# Its English has a smaller set of sounds, too.
_ENGLISH = _JOINED | {"ə^l": "ᵊl", "ʔn\u0329": "tn", "ʔˌn\u0329": "tn", "n\u0329": "ᵊn", "ʔ": "t"}
_ENGLISH |= {"ɾ": "T", "ɐ": "ə", "ɚ": "əɹ", "ɚɹ": "əɹ", "r": "ɹ", "e": "A", "o": "ɔ", "\u0303": ""}
_ENGLISH |= {"x": "k", "ç": "k", "c\u0327": "k", "ʲo": "jɔ", "ʲo^ʊ": "jO", "ʲə": "jə", "ʲ": ""}
# For "history", "there" and "year", the makers' dictionary decides, and not their use of espeak.
_AMERICAN = _ENGLISH | {"ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ɪə": "iə", "ː": ""}
_BRITISH = _ENGLISH | {"e^ə": "ɛː", "iə": "ɪə", "i^ə": "ɪə"}
#: For each language, espeak's name for it and the changes to its signs.
LANGUAGES = {
    "en_US": ("en-us", _AMERICAN),
    "en_GB": ("en", _BRITISH),
    "pt_BR": ("pt-br", _OTHER),
    **{code: (code, _OTHER) for code in ("es", "fr", "hi", "it")},
}

# espeak writes no marks, so it is given the text between them. It keeps those within a figure or
# an address, and the full stop of what may be an abbreviation.
_MARKS = re.compile(
    r"""((?: [;?¡¿—…"“”«»„()।॥] | !(?!=) | (?<!\d)[,:] | [,:](?!\d)
    | --+ | (?<=\D\ )[-–](?=\ \D) | \.{3,} | \.\.(?!\d) | \.(?![\w.]|\s+[^\s"“«(¿¡—]) )+)""",
    re.VERBOSE,
)
_AS_KOKORO = str.maketrans("«»„।॥–-¡¿", "“”“..——  ")
_SINGLY_QUOTED = re.compile(r"(?<![^\s(—])[‘'](?=\w)((?:[^‘’']|['’](?=\w)){2,500}+)['’]")
_ELIDED_BEFORE_MARK = re.compile(r"(?<!\w)(\w{1,6}['’])([\"“«]) ?(?=\w)")
_OPENS_A_PHRASE = re.compile(r"\w\s+[\"“«(]$")
# It ends a clause at an initial too, where a speaker does not pause.
_FULL_STOP = re.compile(r"(?<!\b[A-Z])\.\s+\S?$")
_OTHER_LANGUAGE = re.compile(r"\([^()]*\)")
_DARK_L = re.compile("(?<=[^\\WAIOQWYaeiouæɑɒɔəɛɜɪʊʌˈˌː])əl(?![ˈˌAIOQWYaeiouæɑɒɔəɛɜɪʊʌᵻ])")


class Espeak:
    def __init__(self, language: str) -> None:
        self._voice, changes = LANGUAGES[language]
        self._is_english = language.startswith("en")
        self._changes = {old.replace("^", TIE): new for old, new in changes.items()}
        self._changed = re.compile("|".join(sorted(self._changes, key=len, reverse=True)))
        self.alphabet: Container[str] = EspeakAlphabet(
            language, lambda text: self._read(text).replace(TIE, "")
        )

    def phonemize(self, sentence: str) -> str:
        sentence = _ELIDED_BEFORE_MARK.sub(r"\2\1", _SINGLY_QUOTED.sub(r"“\1”", sentence))
        parts, phonemes = [*_MARKS.split(sentence), "", ""], list[str]()
        for words, marks, following in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            if self._is_english and following and _OPENS_A_PHRASE.search(words[-9:] + marks):
                sounds = self._read_before(words, following)
            else:
                sounds = self._read(words)
            phonemes += " " * words[:1].isspace(), self._own(sounds), " " * words[-1:].isspace()
            phonemes.append(_spelt_marks(marks))
        return "".join(phonemes)

    def spell(self, word: str) -> str:
        own = self._own(word.replace("ss", f"s{TIE}s") if self._voice == "it" else word)
        return _DARK_L.sub("ᵊl", own) if self._is_english else own

    def _own(self, sounds: str) -> str:
        return self._changed.sub(lambda found: self._changes[found[0]], sounds)

    def _read(self, text: str) -> str:
        if not text.strip():
            return ""
        if self._voice == "pt-br":  # spoken forms leave it, since later builds of espeak name it
            text = text.replace("~", " til ")
        said = (
            sounds.strip() + "." * bool(sounds and _FULL_STOP.search(read))
            for sounds, read in clauses(for_espeak(text), self._voice)
        )
        return _OTHER_LANGUAGE.sub("", " ".join(said)).strip()

    def _read_before(self, text: str, following: str) -> str:
        """With a word after it, since a last "a" is a letter and a last "the" is stressed."""
        next_word = "apples" if following[0] in "aeiouAEIOU" else "pears"
        return self._read(f"{text} {next_word}").rpartition(" ")[0]


def _spelt_marks(marks: str) -> str:
    marks = re.sub(r"[.…]{2,}|…+", "…", marks).translate(_AS_KOKORO)
    return re.sub('…(?!["”)?!.,])', "… ", re.sub("—+", " — ", marks))
