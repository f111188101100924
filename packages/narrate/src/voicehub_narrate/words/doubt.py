"""Whether a voice may say a word wrongly, and why."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal

import regex

from voicehub_narrate.words.uses import Use
from voicehub_phonemes.internal import is_heteronym
from voicehub_text.internal import roman_value

Kind = Literal["name", "unknown", "heteronym"]

#: The other lists of pyspellchecker lack inflected forms, so a book's every verb would be unknown.
HAS_DICTIONARY = ("de", "en", "fr", "it", "nl", "pt")
# These give every noun a capital.
_CAPITAL_NOUNS = ("de", "lb")
_TITLE = r"Mrs?|Ms|Dr|St|Mme|Mlle|Messrs|Prof|Rev|Capt|Sra?"
_MID_SENTENCE = regex.compile(
    rf"(?<=\p{{L}}[,;]? |\p{{L}}[-'’]|\p{{Lo}}|\b(?:{_TITLE}|\p{{Lu}})\. )\p{{Lu}}"
)
# Every voice knows these, which would pass for names.
_NO_NAME = regex.compile(
    rf"{_TITLE}|I'm|[Uu]n|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|January|February|March|April|May"
    "|June|July|August|September|October|November|December"
)
_DROPPED_G = regex.compile(r"(?<=\p{Ll}in)['’](?!\w)")
# The English list is American. Each of these is tried alone.
_AMERICAN = [
    (regex.compile(british), american)
    for british, american in {
        "(?<=...)our|(?<=od)our": "or",
        "(?<=..[iy])s(?=e|ing|a)": "z",
        "(?<=[tbg])re(?=s?$)": "er",
        "(?<=[tbg])r(?=ed$|ing$)": "er",
        "(?<=en)c(?=e)": "s",
        "ll(?=ed|ing|er|ous|or|en)": "l",
        "(?<!l)l(?=ful|ment|s?$)": "ll",
        "[ao]e|[æœ]": "e",
        "(?<=m)oul": "ol",
    }.items()
]


def kind_of(uses: Sequence[Use], language: str) -> Kind | None:
    """None for a word that needs no look. `uses` are all of one word, in any case."""
    forms, word = {use.word for use in uses}, uses[0].word.lower()
    if language == "en" and is_heteronym(word):
        return "heteronym"
    if language == "en" and all(_DROPPED_G.match(use.sentence.text, use.end) for use in uses):
        word += "g"
    if any(_NO_NAME.fullmatch(form) for form in forms) or all(map(_is_numeral, forms)):
        return None
    frequency = _frequency(word, language) if language in HAS_DICTIONARY else None
    is_capital = all(form[0].isupper() for form in forms) and not all(map(str.isupper, forms))
    # A spelling list has names too, which says nothing of how a voice reads them.
    is_rare = frequency is not None and frequency <= 1
    if (
        is_capital
        and language not in _CAPITAL_NOUNS
        and (is_rare or any(map(_in_mid_sentence, uses)))
    ):
        return "name"
    return "unknown" if frequency == 0 else None


def is_english(words: Sequence[str]) -> bool:
    """Whether most of them are in its dictionary."""
    return 2 * sum(word.lower() in _dictionary("en")[0] for word in words) > len(words)


def _is_numeral(word: str) -> bool:
    return word.isupper() and roman_value(word) is not None


def _in_mid_sentence(use: Use) -> bool:
    """Whether it has a capital that neither its place nor a title's style explains."""
    text = use.sentence.text
    is_title = text[-1].isalnum() and not regex.search(r"\b\p{Ll}{5}", text[:200])
    return not (is_title or use.word.isupper()) and bool(_MID_SENTENCE.match(text, use.start))


def _frequency(word: str, language: str) -> float:
    """1 for the dictionary's rarest words, and 0 for one that it lacks."""
    counts, least = _dictionary(language)
    forms = [word, word.replace("œ", "oe")]
    if language == "en" and word not in counts:
        forms += (british.sub(american, word) for british, american in _AMERICAN)
    return max(counts.get(form, 0) for form in forms) / least


@cache
def _dictionary(language: str) -> tuple[Mapping[str, int], int]:
    from spellchecker import SpellChecker

    counts = SpellChecker(language=language).word_frequency.dictionary
    return counts, min(counts.values())
