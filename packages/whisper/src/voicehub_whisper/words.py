"""Text as a row of words in plain letters, so that two ways to write one sound compare equal."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache

import regex
from anyascii import anyascii
from unicode_rbnf import FormatPurpose, RbnfEngine

from voicehub_text.internal import UNSPACED, given_in, roman_value, spelling_of

#: Words, as they might be said.
Reading = tuple[str, ...]

# A recogniser spaces Korean as it likes, so there too each character counts as a word.
_UNSPACED = UNSPACED + r"\p{Hangul}"
_WORD = rf"[{_UNSPACED}]\p{{M}}*|(?:[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]|(?<=\p{{L}})['’](?=\p{{L}}))+"
_TOKEN = regex.compile(
    r"(?P<tag><[^<>\s][^<>]{0,30}>|\[[^\[\]]{1,20}\])"
    r"|(?P<minus>(?:(?<![^\s(\[=:])[-‐-–]|−)(?=\p{Sc}?[.,]?\d))|(?P<bare_point>(?<!\S)\.(?=\d))"
    r"|(?P<currency>\p{Sc})?(?P<number>\d{1,3}(?:[,. ]\d{3}(?!\d)){1,5}|\d{1,18})"
    r"(?:(?P<ordinal>st|nd|rd|th)\b|(?P<plural>['’]?s\b)|(?P<point>[.,:])(?P<fraction>\d{1,18}))?"
    rf"|(?P<word>{_WORD})|(?P<sign>[\p{{Sc}}%&+=*×÷@°/#<>≤≥±])",
    regex.V1,
)
# Numbers are tried in these when the language is not known.
_LANGUAGES = ("en", "zh", "es", "de", "fr", "pt", "it", "ru", "ja", "ko", "nl", "pl", "tr", "ar")
_PURPOSES = (FormatPurpose.CARDINAL, FormatPurpose.YEAR, FormatPurpose.ORDINAL)
# What else a sign or an abbreviation may be said as.
_SAID = {
    "$": "dollars|dollar",
    "£": "pounds|pound",
    "€": "euros|euro",
    "¥": "yen|yuan",
    "%": "percent|Prozent|pour cent|por ciento|процентов",
    "&": "and",
    "+": "plus",
    "=": "equals",
    "*": "times|asterisk",
    "×": "times",
    "÷": "divided by",
    "@": "at",
    "°": "degrees",
    "/": "slash|per",
    "#": "number|hash",
    "<": "less than|is less than|under|below",
    ">": "greater than|is greater than|more than|over|above",
    "≤": "less than or equal to|is less than or equal to|at most",
    "≥": "greater than or equal to|is greater than or equal to|at least",
    "±": "plus or minus|plus minus",
    "mr": "mister",
    "mrs": "missus",
    "dr": "doctor|drive",
    "prof": "professor",
    "st": "saint|street",
    "etc": "et cetera",
    "vs": "versus",
    "km": "kilometers",
    "cm": "centimeters",
    "mm": "millimeters",
    "m": "meters|million",
    "kg": "kilograms",
    "g": "grams",
    "ml": "milliliters",
    "mph": "miles per hour",
    "c": "celsius",
    "f": "fahrenheit",
}
#: These change the value of a number beside them, so in English they may not be passed over.
_OF_VALUE = regex.compile(r"(?<=\d ?)[%°]|[+<>≤≥±](?= ?\d)")


@dataclass(frozen=True)
class Token:
    written: str
    #: The likeliest first.
    readings: tuple[Reading, ...]
    #: Whether it has phonemes. It is then a name, which is seldom heard as any of its readings.
    is_given: bool = False


def tokens(text: str, language: str | None) -> list[Token]:
    """A word that has phonemes may be heard as it is written, or as it sounds."""
    found, done = list[Token](), 0
    for start, end, word, phonemes in given_in(text):
        ending = regex.match(r"(?:['’]\p{L}{1,2}\b)?", text, pos=end)
        assert ending
        ways = [way + ending[0] for way in (word, spelling_of(phonemes)) if way]
        given = Token(ways[0], tuple(map(_plain, ways)), is_given=True)
        found += [*_tokens(text[done:start], language), given]
        done = ending.end()
    return found + _tokens(text[done:], language)


def _tokens(text: str, language: str | None) -> list[Token]:
    found = _TOKEN.finditer(unicodedata.normalize("NFKC", text))
    return [Token(match[0], tuple(dict.fromkeys(_readings(match, language)))) for match in found]


def _plain(text: str) -> Reading:
    words = (anyascii(word).lower() for word in regex.findall(_WORD, text, regex.V1))
    return tuple(filter(None, (regex.sub(r"[^a-z]", "", word) for word in words)))


def _others(written: str) -> list[Reading]:
    return [_plain(said) for said in _SAID.get(written.lower(), "").split("|") if said]


def _readings(match: regex.Match[str], language: str | None) -> list[Reading]:
    if match["number"]:
        return [r for code in _languages(language) for r in _number(match, code)]
    if match["tag"]:  # a model that knows <sigh> sighs, and another may read it out
        return [
            (),
            tuple(w for token in tokens(match[0][1:-1], language) for w in token.readings[0]),
        ]
    if match["minus"]:
        return [word for code in _languages(language) for word in _minus(code)]
    if match["bare_point"]:
        return [_point(code) for code in _languages(language)]
    if language == "en" and _OF_VALUE.match(match.string, match.start()):
        return _others(match[0])
    readings = [_plain(match[0]), *_others(match[0])]
    if regex.fullmatch(r"[IVXLC]{1,8}", match[0]) and (value := roman_value(match[0])):
        spelt = [r for code in _languages(language) for r in _spelt(value, code)]
        readings += [*spelt, ("roman", *spelt[0])]  # as espeak reads it
    return readings


def _number(match: regex.Match[str], language: str) -> list[Reading]:
    digits, fraction = regex.sub(r"\D", "", match["number"]), match["fraction"]
    wholes = [*_spelt(int(digits), language), _digit_by_digit(digits, language)]
    if len(digits) in (3, 4):  # a time or a room: "seven forty-five"
        wholes.append(_spelt(int(digits[:-2]), language)[0] + _spelt(int(digits[-2:]), language)[0])
    if match["ordinal"]:
        wholes = [*_spelt(int(digits), language, (FormatPurpose.ORDINAL,)), *wholes]
    if match["plural"]:
        wholes = [(*whole[:-1], f"{whole[-1]}s") for whole in wholes if whole]
    if language == "en":  # "a hundred and five"
        wholes += [(*w[:-n], "and", *w[-n:]) for w in wholes[:1] for n in (1, 2) if len(w) > n + 1]
    units = [*_others(match["currency"] or ""), ()]
    if not fraction:
        return [whole + unit for whole in wholes for unit in units]
    parts = [*_spelt(int(fraction), language)[:1], _digit_by_digit(fraction, language), ()]
    parts = parts if int(fraction) == 0 else parts[:-1]
    # Money and clock times have no word between their parts.
    links = [_point(language), *units[:-1]]
    if match["point"] == ":" or len(fraction) == 2 or language != "en":
        links.insert(0, ())
    if match["point"] == "," and language == "en":
        links.append(("comma",))
    return [w + link + p + u for w in wholes[:2] for link in links for p in parts for u in units]


def sign_words(language: str | None) -> set[str]:
    """The words without which a number has another value."""
    words = {"plus", "percent", "degrees", "point", "comma", "less", "greater"}
    return words.union(*(word for code in _languages(language) for word in _minus(code)))


def _minus(language: str) -> list[Reading]:
    seven, negative = (_spelt(n, language, (FormatPurpose.CARDINAL,))[0] for n in (7, -7))
    return [negative[: -len(seven)], *([("negative",)] if language == "en" else [])]


def _point(language: str) -> Reading:
    return _spelt("0.1", language, (FormatPurpose.CARDINAL,))[0][1:-1]


def _digit_by_digit(digits: str, language: str) -> Reading:
    return tuple(word for digit in digits for word in _spelt(int(digit), language)[0])


@cache
def _engine(language: str) -> RbnfEngine | None:
    try:
        return RbnfEngine.for_language(language)
    except ValueError:
        return None


def _languages(language: str | None) -> tuple[str, ...]:
    return (language,) if language and _engine(language) else _LANGUAGES


@lru_cache(maxsize=4096)
def _spelt(
    number: int | str, language: str, purposes: tuple[FormatPurpose, ...] = _PURPOSES
) -> list[Reading]:
    engine, readings = _engine(language), []
    for purpose in purposes if engine else ():
        # Not every language has rules for every number, and the errors share no narrower base.
        with suppress(Exception):
            if engine:
                readings.append(_plain(engine.format_number(number, purpose).text))
    return readings or [()]
