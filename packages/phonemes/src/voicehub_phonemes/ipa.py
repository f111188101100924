"""From the IPA as people write it, to the IPA as espeak writes it, which the voices learnt.

espeak puts a stress mark before the vowel, marks no syllables, and has one sign for each of a
language's sounds where dictionaries have several.
"""

import re
import unicodedata

#: Joins the letters of one sound, as in t͡ʃ and a͡ɪ.
TIE = "\u0361"
VOWELS = "aeiouyæøœɐɑɒɔɘəɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏᵊᵻᵿ"

_V = f"[{VOWELS}]"
_NO_VOWEL = f"(?![.ˈˌ]*{_V})"
_NUCLEUS = rf"(?:{_V}|\w\u0329)"
# misaki, the phonemiser of Kokoro's makers, has one letter for each of these.
_MISAKI = {"A": "e͡ɪ", "I": "a͡ɪ", "O": "o͡ʊ", "Q": "ə͡ʊ", "W": "a͡ʊ", "Y": "ɔ͡ɪ", "S": "s͡s", "T": "ɾ"}
_LIGATURES = {"ʤ": "d͡ʒ", "ʧ": "t͡ʃ", "ʣ": "d͡z", "ʦ": "t͡s", "ʥ": "d͡ʑ", "ʨ": "t͡ɕ"}
_LETTERS = str.maketrans(_MISAKI | _LIGATURES)
# What a keyboard or another font gives for a sign.
_TYPED = str.maketrans("'’ʹ´:꞉gǝεɩɷ\u035c\u200d·‧", f"ˈˈˈˈːːɡəɛɪʊ{TIE}{TIE}..", "‿")
# Brackets around optional sounds, what a web page hides in its text, the star of an Italian word
# that doubles the next one's first sound, and a narrow transcription's marks that espeak never has.
_UNSAID = re.compile("[()⁽⁾\xad\u200b\u200c\u200e\u200f\u2060*\u0318-\u031a\u031c\u031e-\u0320]")
_ONE_SOUND = re.compile("(?<=[aeɔ])(?=ɪ)|(?<=[aoə])(?=ʊ)|(?<=t)(?=ʃ)|(?<=d)(?=ʒ)")
_ALSO_ONE_SOUND = {
    "en_GB": re.compile("(?<=[eiʊ])(?=ə)"),
    "en_US": None,
    "other": re.compile("(?<=t)(?=s)|(?<=d)(?=z)"),
}

_Changes = tuple[tuple[str, str], ...]
# In order. At this point a stress mark stands before its vowel, and syllables are still marked.
_ENGLISH: _Changes = (
    ("t\u032c", "ɾ"),
    (f"[{TIE}\u032f]", ""),
    ("[rɻʳ]", "ɹ"),
    ("ɫ", "l"),
    ("ʍ", "w"),
    ("əː", "ɜː"),
    ("(?:ɜː?˞|ɝ)ː?", "ɜɹ"),
    ("ə˞", "ɚ"),
    ("˞", "ɹ"),
    ("ᵿ", "ʊ"),
    ("[ʌɑ]ɪ", "aɪ"),
    ("ɑʊ", "aʊ"),
    ("(?<!ʔ)(?<!ʔ\\.)([lmn])\u0329", r"ə\1"),
    ("e(?![ɪəː])", "ɛ"),
    ("(?<=[ˈˌ])([iu])(?![ːə])", r"\1ː"),
    ("([ɑɜ])(?![ː\u0303])", r"\1ː"),
)
#: From American sounds. An r is heard only before a vowel; at a word's end, the sentence decides.
TO_BRITISH: _Changes = (
    ("oʊ", "əʊ"),
    ("æ", "a"),
    ("ɚ", "ə"),
    (f"ɛɹ{_NO_VOWEL}", "eə"),
    (f"(?<![aeɔ])ɪɹ{_NO_VOWEL}", "iə"),
    (f"(?<=[ɪʊ])ɹ{_NO_VOWEL}", "ə"),
    (f"(?<=[ːə])ɹ{_NO_VOWEL}", ""),
)
# espeak marks no sound as dental or as a glide in these languages.
_BROAD: _Changes = (("[\u032a\u032f]", ""),)
_CHANGES: dict[str, _Changes] = {
    **dict.fromkeys(("es", "hi", "it", "pt"), _BROAD),
    "en_US": (
        *_ENGLISH,
        ("əʊ", "oʊ"),
        ("ɒ", "ɑː"),
        ("a(?![ɪʊː])", "æ"),
        (r"(?:[eɛ]ə|ɛː)(?:\.?ɹ)?", "ɛɹ"),
        ("(?<=[ˈˌ])([ɪʊ])əɹ", r"\1ɹ"),
        (rf"ɔ(?=ɹ{_NO_VOWEL}|\s|\Z)", "ɔː"),
        ("(?<=[ˈˌ])əɹ", "ɜːɹ"),
        (f"ɜːɹ{_NO_VOWEL}", "ɜː"),
        (f"əɹ{_NO_VOWEL}", "ɚ"),
    ),
    "en_GB": (
        *_ENGLISH,
        ("ɛ[əː]", "eə"),
        ("(?<![aeɔ])ɪə(?!ʊ)", "iə"),
        ("ɔ(?![ːɪ\u0303])", "ɔː"),
        *TO_BRITISH,
    ),
    "ru": (("j([ˈˌ])(?=[au])", r"\1j"),),
    "fr": (("[rʀ]", "ʁ"),),
    "de": (("[ʁʀ]", "r"), ("ɐ\u032f", "ɾ"), ("\u032f", ""), ("([lmn])\u0329", r"ə\1")),
}
# French dictionaries mark no stress, which falls on the last syllable.
_STRESSED_LAST = ("fr", "tr")
_WEAK = "əɚɐᵊᵻ"


def tidied(phonemes: str) -> str:
    """With one sign for each that has several, and none that stands for no sound."""
    phonemes = re.sub(r",(?=\w)", "ˌ", unicodedata.normalize("NFD", phonemes))
    return _UNSAID.sub("", phonemes).translate(_TYPED)


def as_espeak(phonemes: str, language: str) -> str:
    """As espeak would write these sounds, with ties. `language` is as `accent_of` gives it."""
    words = spelt_out(tidied(phonemes))
    words = re.sub(rf"([ˈˌ])((?:(?!{_NUCLEUS})[^\sˈˌ.-])++)(?={_NUCLEUS})", r".\2\1", words)
    if not re.search("[ˈˌ]", words):  # dictionaries mark none in a word of one syllable
        words = " ".join(_stressed(word, language) for word in words.split())
    words = changed(words, _CHANGES.get(language, ()))
    return " ".join(re.sub("[.-]", "", tied(words, language)).split())


def changed(phonemes: str, changes: _Changes) -> str:
    """With each pattern replaced in turn."""
    for old, new in changes:
        phonemes = re.sub(old, new, phonemes)
    return phonemes


def spelt_out(phonemes: str) -> str:
    """With the IPA's letters for misaki's, and for ligatures."""
    return phonemes.translate(_LETTERS)


def tied(phonemes: str, language: str) -> str:
    """With a tie in each diphthong and affricate."""
    also = _ALSO_ONE_SOUND.get(language, _ALSO_ONE_SOUND["other"])
    phonemes = _ONE_SOUND.sub(TIE, phonemes)
    # The ə of "əʊ" and the ʊ of "aʊ" are taken.
    return re.sub(f"(?<!{TIE}.)(?:{also.pattern})(?!.{TIE})", TIE, phonemes) if also else phonemes


def _stressed(word: str, language: str) -> str:
    syllables = re.finditer(rf"{_V}[ː\u0300-\u036f]*+[ɪʊə]?", word)
    full = [found.start() for found in syllables if found[0] not in _WEAK]
    if not full:
        return word
    at = full[-1 if language in _STRESSED_LAST else 0]
    return f"{word[:at]}ˈ{word[at:]}"


def accent_of(language: str) -> str:
    """`en_US` or `en_GB` for English, and the bare code of any other language."""
    code, *region = re.split("[-_]", language.lower())
    return code if code != "en" else "en_US" if region[:1] == ["us"] else "en_GB"
