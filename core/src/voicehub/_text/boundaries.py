"""Where a text may be cut.

Sentence segmenters revise their answer as text grows, and cannot say that a sentence has ended
until the next has begun. Speech from an LLM's tokens needs answers that are early and final,
so the rules are here, over the Unicode properties that `regex` provides.
"""

from collections.abc import Iterator
from enum import IntEnum

import regex


class Strength(IntEnum):
    WORD = 1
    #: An initial or an abbreviation before a capital: perhaps the end of a sentence.
    DOUBTFUL = 2
    #: Often only where an editor wrapped the text.
    LINE = 3
    CLAUSE = 4
    SENTENCE = 5
    PARAGRAPH = 6
    #: It depends on text that has not arrived.
    UNDECIDED = 7


# Abbreviations that lead into the next word, and those that may also end a sentence.
_LEADING = """mr mrs ms mx dr prof st mt rev gen col capt lt sgt sen gov hon messrs vs cf viz approx
fig figs vol pp e.g i.e sr sra srta dra mme mlle hr fr frau nr bzw ca vgl z.b sig dott ул им"""
_TRAILING = """etc inc ltd co corp jr al dept est ave blvd rd ft oz lb lbs tbsp tsp min hrs jan feb
apr aug sep sept oct nov dec usw str др тыс млн руб"""
_LEADS, _TRAILS = frozenset(_LEADING.split()), frozenset(_TRAILING.split())

_SPACE = r"[^\S\u00a0\u202f\u2007]"  # no-break spaces bind
_MARK = regex.compile(
    rf"""(?P<stop>[\p{{Sentence_Terminal}}…]+)
      (?P<closers>(?:[\p{{Pe}}\p{{Pf}}"'*_]|(?<=[.!?])“|[\ \u00a0\u202f]»(?!\w))*)
    | (?P<paragraph>\n[^\S\n]*\n|\r\r|\u2029)
    | (?P<clause>[,;:،؛—–](?={_SPACE})|[，、；：])
    | {_SPACE}""",
    regex.VERBOSE,
)
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{N}.]*\Z")
_ORDINAL = regex.compile(
    r"(?ri)(?:(?:\A|\n)\s*|\b(?:am|im|vom|zum|zur|bis|de[mnrs]|die|das) )\d{1,2}\Z"
)
_IN_TAG = regex.compile(r"(?r)(?:(?<!\x1b)\[(?:[^\s\]][^\]]{0,60}| \w{0,8})?|<[^\s>]{1,60})\Z")
_TAG_OPENED = regex.compile(r"(?r)[\[<［【][^\]>］】]{0,24}\Z")
_IN_QUOTE = regex.compile(r"(?r)[\p{Ps}\p{Pi}][^\p{Pe}\p{Pf}]*\Z")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_SPACED_STOPS = ".!?…．"


def boundaries(text: str, *, eager: bool) -> Iterator[tuple[int, Strength]]:
    """Each place where `text` may be cut, in order. Spaces after a mark are not included."""
    for mark in _MARK.finditer(text):
        end = mark.end()
        if mark["paragraph"]:
            strength = Strength.PARAGRAPH
        elif _IN_TAG.search(text, max(mark.start() - 64, 0), mark.start()):
            continue
        elif not mark["stop"]:
            space = Strength.LINE if mark[0] == "\n" else Strength.WORD
            strength = Strength.CLAUSE if mark["clause"] else space
        elif eager and mark["stop"][0] == "。" and not _IN_QUOTE.search(text, 0, mark.start()):
            end, strength = mark.start() + 1, Strength.SENTENCE  # nothing can undo this stop
        elif (after_stop := _after_stop(text, mark)) is None:
            continue
        else:
            strength = after_stop
        yield end, strength


def _after_stop(text: str, mark: regex.Match[str]) -> Strength | None:
    stop, rest = mark["stop"], text[mark.end() :]
    if not rest:
        return Strength.UNDECIDED
    if stop[-1] not in _SPACED_STOPS:
        return Strength.SENTENCE
    if not regex.match(_SPACE, rest):
        return Strength.SENTENCE if _UNSPACED.match(rest) else None
    if_capital = Strength.SENTENCE
    if stop == "." and not mark["closers"]:
        before = text[: mark.start()]
        word = last[0].lower() if (last := _LAST_WORD.search(before)) else ""
        if word in _LEADS or _ORDINAL.search(before):
            return None
        if word == "no":  # "No. 5", or "I said no."
            following = rest.lstrip()[:1]
            if not following:
                return Strength.UNDECIDED
            return None if following.isdigit() else Strength.SENTENCE
        if word not in _TRAILS and not regex.fullmatch(r"(?:\p{Ll}{1,2}\.)*\p{Ll}", word):
            return Strength.SENTENCE
        if_capital = Strength.SENTENCE if word == "etc" else Strength.DOUBTFUL
    elif not mark["closers"] and stop[-1] in "!?":
        return Strength.SENTENCE
    # After a quotation, an ellipsis or an abbreviation, the sentence may go on.
    following = rest.lstrip()[:1]
    if not following:
        return Strength.UNDECIDED
    return None if following.islower() else if_capital


def outside_tag(text: str, end: int) -> int:
    """`end`, or the start of the tag that a cut there would break."""
    tag = _TAG_OPENED.search(text, max(end - 25, 0), end)
    return (tag.start() if tag else 0) or end


def last_character_end(text: str, most: int) -> int:
    """The last place up to `most` that is not inside a character with marks, or an emoji."""
    ends = [found.end() for found in regex.finditer(r"\X", text[: most + 1]) if found.end() <= most]
    return ends[-1] if ends else most
