"""A text as a row of terms: its words, figures and tags, each with the ways to say it."""

import re
import unicodedata
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Literal

import regex
from anyascii import anyascii

from voicehub_align.english import COMMON, PRONOUNS, SHORT, WEAK
from voicehub_align.readings import readings, with_its_month
from voicehub_text.forms import spoken_forms
from voicehub_text.internal import CHARACTER, RUN, TAG, spelling_of

# A text may also open with a description of the voice, in brackets.
_TAG = re.compile(
    rf"\[(?P<word>[^\[\]\n]*)\]\(/(?P<sounds>[^/\[\n]*)/\)|{TAG}|\A\s*[(（][^)）]*[)）]"
)
_ASIDE = re.compile(r"\s*[(（].*|\[[^\[\]]* [^\[\]]*\]", re.DOTALL)
_TERM = regex.compile(
    rf"{CHARACTER}|{RUN}(?:(?:['’-]|(?<=\d)[.,:](?=\d)){RUN})*|(?P<sign>[\p{{S}}%&@#*/§])", regex.V1
)

# A speaker may swallow a weak word, so that the model hears only a trace of it.
_WORTH, _WEAK_WORTH, _PRONOUN_WORTH = 6.0, 11.0, 18.0

#: A name must be said, but its spelling does not tell how. A tag or sign may be any sound, or none.
Kind = Literal["word", "name", "tag"]


@dataclass(frozen=True)
class Term:
    span: tuple[int, int]
    kind: Kind
    #: In the model's alphabet. There is none if that cannot spell it.
    readings: tuple[str, ...]
    #: It was left out if its letters fit worse than this, in the unit of `Letters.costs`.
    worth: float


def asides(text: str) -> list[tuple[int, int]]:
    """Words in brackets, which one model takes for a direction and another reads out."""
    return [tag.span() for tag in _TAG.finditer(text) if _ASIDE.fullmatch(tag[0])]


def has_words(text: str) -> bool:
    """Whether it has anything to say, or perhaps to say, beside tags and signs."""
    return any(kind != "tag" for _, kind, _ in _parts(text, None, asides(text)))


def terms(
    text: str, language: str | None, alphabet: str, read_out: Container[tuple[int, int]] = ()
) -> list[Term]:
    """The asides that are not `read_out` are tags."""
    found = []
    for span, kind, ways in sorted(_parts(text, language, read_out)):
        spelt = tuple(dict.fromkeys(filter(None, (_spelt(way, alphabet) for way in ways))))
        worth = _worth(spelt[0], language) if spelt and kind != "tag" else 0
        found.append(Term(span, kind if spelt or kind == "tag" else "name", spelt, worth))
    return found


def _worth(reading: str, language: str | None) -> float:
    if language != "en" or reading not in WEAK:
        return _WORTH
    return _PRONOUN_WORTH if reading in PRONOUNS else _WEAK_WORTH


def _parts(
    text: str, language: str | None, read_out: Container[tuple[int, int]]
) -> Iterator[tuple[tuple[int, int], Kind, list[str]]]:
    rest = list(text)
    for tag in _TAG.finditer(text):
        if tag.span() in read_out:
            rest[tag.start()] = rest[tag.end() - 1] = " "  # or spoken forms would pass over it
            continue
        rest[tag.start() : tag.end()] = " " * len(tag[0])
        if tag["word"]:
            yield tag.span("word"), "name", [tag["word"], spelling_of(tag["sounds"])]
        else:
            yield tag.span(), "tag", []
    # A model may say "14:30" in several ways, and in other languages any of them will do.
    for form in spoken_forms("".join(rest), language) if language in ("en", "zh", "ja") else ():
        start, end, words = with_its_month(text, form) if language == "en" else form
        if start < form.start and rest[start] == " ":  # another day has taken that month
            start, end, words = form
        written, rest[start:end] = text[start:end], " " * (end - start)
        ways = readings(written, words) if language == "en" else [words]
        is_figure = any(map(str.isdigit, written))
        yield (start, end), "word" if is_figure else "name" if words.strip() else "tag", ways
    for term in _TERM.finditer("".join(rest)):
        word = term[0]
        if term["sign"]:
            yield term.span(), "tag", []
        elif any(map(str.isdigit, word)):  # in a language that has no spoken forms
            yield term.span(), "name", []
        else:
            yield term.span(), "name" if _is_name(word, language) else "word", [word]


def _is_name(word: str, language: str | None) -> bool:
    """Whether it has a capital, or in English an accent."""
    if language != "en":
        return word != word.lower()
    stem = re.sub("n?['’].*", "", word).lower()
    return stem not in COMMON | SHORT and not re.fullmatch("[a-z'’-]+", word)


def _spelt(words: str, alphabet: str) -> str:
    """A letter that the alphabet lacks becomes its plain Latin form, or else a space."""
    lower = unicodedata.normalize("NFC", words).lower()
    plain = "".join(letter if letter in alphabet else anyascii(letter).lower() for letter in lower)
    spelt = "".join(letter if letter in alphabet else " " for letter in plain.replace("-", " "))
    return " ".join(spelt.split())
