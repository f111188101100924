"""The label with which a heading opens: "Chapter 3", "Book the First", "IV."."""

import re
from dataclasses import dataclass

from voicehub_narrate.documents.numerals import roman

_PARTS = "part|book|volume|vol\\.|act|teil|buch|partie|livre|parte|libro|часть|книга"
_CHAPTERS = (
    "chapter|chap\\.|adventure|stave|canto|letter|scene|kapitel|chapitre|cap[ií]t[uo]lo|hoofdstuk"
    "|rozdział|глава"
)
_NUMBER_WORD = (
    r"(?:the )?(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)(?:ty|tieth)|first|second|third|fifth|eighth"
    r"|ninth|twelfth|last|premier)(?:th)?(?:-\w+)?"
)
_NUMERAL = r"\d{1,4}|(?-i:[IVXLC]{1,9})"
_LABEL = re.compile(
    rf"(?:(?:(?P<part>{_PARTS})|(?P<chapter>{_CHAPTERS}))\s+(?P<named>{_NUMERAL}|{_NUMBER_WORD})"
    rf"|(?P<bare>{_NUMERAL})(?!\.\d))(?:(?P<stop>\s*[.:,–—-]+)\s*|\s+|$)"
    r"|第(?P<han>.{1,8}?)(?:[章回]|(?P<han_part>[部卷]))(?:\s+|$)",
    re.IGNORECASE,
)
_CAPTION = re.compile(
    r"(?:(?P<figure>Fig(?:ure|\.)?|FIG(?:URE|\.)?)|Table|TABLE)\s?"
    r"(?:[A-Z]?\.?\d{1,3}(?:[.-]\d{1,3})?|[IVX]{1,5})(?: ?[:|]|\.(?!\S)|\t| [–—] |$)"
)
_SENTENCE_END = re.compile(r"[.!?:…。！？][\"'”’»)\]」]*$")
_SMALL_WORD = re.compile(r"\w{1,4}|about|after|before|between|through|under|without", re.I)


@dataclass(frozen=True, slots=True)
class Label:
    #: "part", "chapter", or "" for a numeral alone.
    kind: str
    #: As written, but a numeral is in digits.
    number: str
    #: What follows the label.
    title: str
    #: Whether a mark such as "." or ":" ends the label.
    has_stop: bool


def label_of(text: str) -> Label | None:
    if not (found := _LABEL.match(text)):
        return None
    is_part = found["part"] or found["han_part"]
    kind = "part" if is_part else "" if found["bare"] else "chapter"
    number = found["named"] or found["bare"] or found["han"]
    number = str(roman(number) or number).lower()
    return Label(kind, number, text[found.end() :], bool(found["stop"] or found["han"]))


def caption_kind(text: str) -> str:
    """What a text that opens as a caption does is the caption of: "figures" or "tables"."""
    found = _CAPTION.match(text)
    return "" if not found else "figures" if found["figure"] else "tables"


def ends_a_sentence(line: str) -> bool:
    return bool(_SENTENCE_END.search(line[-8:]))


def is_title(text: str) -> bool:
    """Whether a line is short, and in capitals or title case."""
    words = re.findall(r"[^\W\d_][\w'’-]*", text) if len(text) <= 100 else []
    if not words or not words[0][0].isupper() or text[-1] in ",;":
        return False
    large = [word for word in words[1:] if not _SMALL_WORD.fullmatch(word)] + words[-1:]
    return all(word[0].isupper() for word in large)
