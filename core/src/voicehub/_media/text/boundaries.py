"""Where a text may be cut.

Sentence segmenters revise their answer as text grows, and cannot say that a sentence has ended
until the next has begun. Speech from an LLM's tokens needs answers that are early and final,
so the rules are here. sentencex is asked only about single words, for its abbreviation data.
"""

from collections.abc import Iterator
from enum import IntEnum

import regex
import sentencex


class Strength(IntEnum):
    WORD = 1
    #: An initial or an abbreviation before a capital: perhaps the end of a sentence.
    DOUBTFUL = 2
    #: Often only where an editor wrapped the text.
    LINE = 3
    PHRASE = 4  # a space in Thai or Lao, which have no stops: it ends a clause or a sentence
    CLAUSE = 5
    SENTENCE = 6
    PARAGRAPH = 7
    #: It depends on text that has not arrived.
    UNDECIDED = 8


_Boundary = tuple[int, Strength]
# In any language: abbreviations that lead into the next word, and those that may end a sentence.
_LEADING = """mr mrs ms mx dr prof st mt rev gen col capt lt lieut sgt sergt sen gov hon messrs vs
cf viz approx fig figs vol pp e.g i.e sr sra srta dra mme mlle hr fr frau nr bzw ca vgl z.b sig
dott ул им डॉ डा प्रो पं स्व ডা"""
_TRAILING = """inc ltd co corp jr al dept est ave blvd rd ft oz lb lbs tbsp tsp min hrs jan feb
apr aug sep sept oct nov dec usw str др тыс млн руб"""
# Ordinary words that sentencex lists as abbreviations.
_ORDINARY = "art bart cal etc fed id ida ill ken ma mag mass may me mich miss no ok pa wash yum"
_LEADS, _TRAILS, _WORDS = (frozenset(words.split()) for words in (_LEADING, _TRAILING, _ORDINARY))
_DOTTED_ORDINALS = regex.compile("cs|da|de|et|fi|hr|hu|is|lv|no|pl|sk|sl|sr|tr")  # "3." is "3rd"

_SPACE = r"[^\S\u00a0\u202f\u2007]"  # no-break spaces bind
_LABEL = r"(?:[•⁃◦]|\d{1,2}\.?\)\s)"  # begins a list item even inside a line, unlike "2." or "-"
_MARK = regex.compile(  # a group in capitals names its strength
    rf"""(?P<stop>(?<=\ )\.(?:\ \.)+ | [\p{{Sentence_Terminal}}…]+
        | (?<=\p{{Greek}}{{2}})[;\u037e] | (?<=\p{{Armenian}}):)  # their "?" and ".", as typed
      (?P<closers>(?:[\p{{Pe}}\p{{Pf}}"'*_]|(?<=[.!?])“|[\ \u00a0\u202f]»(?!\w))*)
    | (?P<PARAGRAPH>\n[^\S\n]*\n|\r\r|\u2029)
    | (?P<CLAUSE>[,;:،؛—–](?={_SPACE})|[，、；：])
    | (?P<SENTENCE>\n(?=[\ \t]*(?:{_LABEL}|[-*+]\ |\d{{1,2}}\.\ ))
        | \ (?={_LABEL})(?<=\A\s*{_LABEL}[^(\n]*))
    | (?P<PHRASE>\ (?<=[\p{{Thai}}\p{{Lao}}]\ )(?=[ก-ฮเ-ไກ-ຮເ-ໄ]))
    | (?P<LINE>\n) | (?P<WORD>{_SPACE})""",
    regex.VERBOSE,
)
_LAST_WORD = regex.compile(r"(?r)(?:[\p{L}\p{M}\p{N}.]|(?<=\p{L})['’](?=\p{Ll}{1,2}\Z))*")
_PLAIN_WORD = regex.compile(r"(?r)(?<!\S)(?:[^\s./\\@=_`(]|\d\.\d){2,}")
_INITIALS = regex.compile(r"(?:\p{Ll}{1,2}\.)*\p{Ll}|[\p{Arabic}\p{Hebrew}]|[ก-ฮ.]{1,6}")
_SHORTENED = regex.compile(r"(?r)\b(?:(?i:etc|no|n°)|Art|[ivx]+|[IVX]+|sq|mi|yds?|\d+ ?in|\d+[ds])")
_ITEM_NUMBER = regex.compile(r"(?r)(?:\A|\n)[\s*#>•⁃◦-]*(?:\d{1,2}|[A-Za-z])\.[)*]*")
_GERMAN_ORDINAL = regex.compile(  # a number after an article; after "I", "am" is English
    r"(?ri)\b(?:(?<!\bI\b[^.]*)am|im|vom|beim|zu[mr]|bis|de[mnrs]|die|das"
    r"|(?:[dkms]?ein|ihr|unser|eur|jed|dies)(?:e[mnrs]?|(?<![ds])))\s\d{1,3}"
)
_IN_TAG = regex.compile(
    r"(?r)(?:(?<!\x1b)\[(?:[^\s\]][^\]]{0,60}| \w{0,8})?|<[^\s>]{1,60}|《[^》]{0,60})\Z"
)
_TAG_OPENED = regex.compile(r"(?r)[\[<［【][^\]>］】]{0,24}\Z")
_IN_QUOTE = regex.compile(r"(?r)[\p{Ps}\p{Pi}][^\p{Pe}\p{Pf}]*\Z")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")


def boundaries(text: str, language: str, eager: bool, quoted: bool) -> Iterator[_Boundary]:
    """Each place where `text` may be cut, in order. Spaces after a mark are not included.

    Once a text has `quoted` in the French way, "« ", a stop waits for a " »" that may follow it.
    """
    for mark in _MARK.finditer(text):
        if not mark["PARAGRAPH"] and _IN_TAG.search(text, max(mark.start() - 64, 0), mark.start()):
            continue
        if not mark["stop"]:
            yield mark.end(), Strength[str(mark.lastgroup)]
        elif eager and mark["stop"][0] == "。" and not _IN_QUOTE.search(text, 0, mark.start()):
            yield mark.start() + 1, Strength.SENTENCE  # nothing can undo this stop
        else:
            french, before = quoted or "« " in text[: mark.start()], text[: mark.start()]
            closers = mark["closers"] if french else mark["closers"].partition(" »")[0]
            rest = text[(end := mark.end("stop") + len(closers)) :]
            if not rest or (french and rest == " "):
                yield end, Strength.UNDECIDED
            elif strength := _after_stop(before, mark["stop"], closers, rest, language):
                yield end, strength


def _after_stop(before: str, stop: str, closers: str, rest: str, language: str) -> Strength | None:
    if stop[-1] not in ".!?…．;:" or _UNSPACED.match(rest):  # other stops need no space
        return Strength.SENTENCE
    if not regex.match(_SPACE, rest):  # "up.Your", where an LLM's turns meet; but not "os.Path"
        word = regex.match(r"(\p{Lu}\p{Ll}*)[ ,'’]", rest, partial=True)
        if not word or closers or stop not in ".!?" or not _PLAIN_WORD.match(before):
            return None
        if word.partial:
            return Strength.UNDECIDED
        if stop == "." and word[1].isascii() and not (word[1] == "I" or _opens_sentence(word[1])):
            return None
    if _ITEM_NUMBER.match(before + stop + closers):
        return None
    if stop + closers == "." and not before.endswith(" "):
        return _after_word(before, rest.lstrip(), language)
    if not closers and stop[-1] in "!?;:":
        return Strength.SENTENCE
    # After a quotation or an ellipsis, the sentence may go on. ". . ." ends it with a fourth dot.
    if not (following := rest.lstrip()[:1]):
        return Strength.UNDECIDED
    goes_on = stop + closers == ". . ." or (following.islower() and stop + closers != ".")
    return None if goes_on else Strength.SENTENCE


def _after_word(before: str, rest: str, language: str) -> Strength | None:
    word = last[0] if (last := _LAST_WORD.match(before)) else ""
    lower, dotted = word.lower(), _DOTTED_ORDINALS.fullmatch(language)
    if lower in _LEADS or ((dotted or language == "auto") and _GERMAN_ORDINAL.match(before)):
        return None
    doubtful = lower in _TRAILS or _INITIALS.fullmatch(lower)
    plain = lower in _WORDS or not word[:1].isalpha() or (word.isupper() and word.strip("IVXM"))
    listed = not plain and _joins(word, "Xx", language)
    ordinal = dotted and word.isdigit() and len(word) < 4
    if not (doubtful or listed or ordinal or _SHORTENED.match(before)):
        return Strength.SENTENCE
    if rest[:1].isdigit() or (rest[:1].islower() and lower != "no"):
        return None
    # A listed word in lower case may be an ordinary one. But German's capitals prove nothing.
    if rest and not (doubtful or ordinal or (listed and (language == "de" or not word.islower()))):
        return Strength.SENTENCE
    if not (after := regex.match(r"(\w*+)\W", rest)):
        return Strength.UNDECIDED
    ends = _opens_sentence(after[1]) if doubtful else not _joins(word, after[1] or "Xx", language)
    return Strength.SENTENCE if ends else Strength.DOUBTFUL


def _joins(word: str, following: str, language: str) -> bool:
    return len(sentencex.segment(language, f"x {word}. {following} x")) == 1


def _opens_sentence(word: str) -> bool:
    """Whether it is an English word, such as "They", that seldom has a capital elsewhere."""
    return not _joins("Co", word, "en")


def outside_tag(text: str, end: int) -> int:
    """`end`, or the start of the tag that a cut there would break."""
    tag = _TAG_OPENED.search(text, max(end - 25, 0), end)
    return (tag.start() if tag else 0) or end


def last_character_end(text: str, most: int) -> int:
    """The last place up to `most` that is not inside a character with marks, or an emoji."""
    ends = [found.end() for found in regex.finditer(r"\X", text[: most + 1]) if found.end() <= most]
    return ends[-1] if ends else most
