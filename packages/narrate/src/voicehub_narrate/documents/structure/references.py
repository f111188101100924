"""Finds lists of references, and the citations that lead to them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import regex

from voicehub_narrate.documents.blocks import Block

_HEADING = re.compile(
    r"(?:[\dIVX]{1,4}\.?\s+)?(?:references?(?: cited| list)?|(?:select(?:ed)? )?bibliography"
    r"|(?:works|literature) cited|literatur(?:verzeichnis)?|bibliogra(?:phie|f[ií]a)"
    r"|r[eé]f[eéê]r[eéê]nc[ei]a?s):?",
    re.IGNORECASE,
)
_YEAR = r"(?:1[5-9]|20)\d\d[a-z]?"
#: As an entry gives it, and not as prose does: "Gray, A. (1990).", and not "in 1990".
_DATED = regex.compile(rf"(?:^|(?<=[\p{{P}}\d]\s?|\p{{Lu}}\p{{L}}{{1,12}}\s)){_YEAR}(?=\p{{P}}|$)")
_FEWEST_ENTRIES = 2
#: The most words in lower case between two years of a list, and after its last.
_LONGEST_ENTRY, _LONGEST_END = 50, 20
#: The most words from an author's name to the year.
_REACH = 60

_NAME = r"(?:(?:v[ao]n|de[rn]?|d[aiu]|l[ae]) ){0,2}\p{Lu}[\p{L}\p{M}'’-]{1,30}"
_AUTHORS = rf"{_NAME}(?:(?:,? (?:and|&)|,)? {_NAME}){{0,5}}"
_WORK = regex.compile(
    rf"(?:(?:e\.g\.|cf\.|see(?: also)?),? )?(?P<authors>{_AUTHORS})(?P<others> et al\.?)?,? "
    rf"(?P<year>{_YEAR})(?:, ?(?:{_YEAR}|[a-z]))*(?:(?:, pp?\.|:) ?\d+(?:[-–]\d+)?)?"
)
_BRACKETED = regex.compile(r"(?<!\s)\s*+(?:\(([^()]{4,600})\)|\[([^\[\]]{1,600})\])")
_NUMBERS = re.compile(r"\d{1,3}(?: ?[,;–-] ?\d{1,3})*")
_LABEL = re.compile(r"^\[(\d{1,3})\]|\A(\d{1,3})\.\s|\s\[(\d{1,3})\]\s", re.MULTILINE)
_KEYS = re.compile(r"-?@[\w:-]+(?:, pp?\. ?[\d–-]+)?(?:; ?-?@[\w:-]+(?:, pp?\. ?[\d–-]+)?)*")
#: After a word. After these, "[1, 5]" is a value, or "[3]" is a noun of its sentence.
_AFTER_A_WORD = regex.compile(
    r"(?:\p{L}[\p{L}\d]|\p{L}[)”’\"]|al\.)(?<!\b(?i:and|are|array|as|at|be|between|by|for|from|in"
    r"|interval|is|like|list|of|on|or|range|refs?|returns?|scale|see|set|than|the|to|unlike"
    r"|values?|vector|was|with|within))$"
)


def mark_references(blocks: Sequence[Block]) -> None:
    """Under such a heading, the entries: a chapter on C++'s references has none."""
    for at, block in enumerate(blocks):
        is_heading = len(block.text) < 40 and _HEADING.fullmatch(block.text)
        if is_heading and "references" not in block.kinds and (found := _entries(blocks, at + 1)):
            for one in (block, *found):
                one.kinds |= {"references"}


def _entries(blocks: Sequence[Block], start: int) -> list[Block]:
    """A PDF may cut an entry in several blocks, so those between two with years count too."""
    found: list[Block] = []
    waiting: list[Block] = []
    years = undated = 0
    for block in map(blocks.__getitem__, range(start, len(blocks))):
        if block.level or block.entries or _HEADING.fullmatch(block.text):
            break
        if block.note or block.kinds - {"references"}:
            continue
        words, dates = block.text.split(), len(_DATED.findall(block.text))
        undated += (lower := sum(word.islower() and word[0].isalpha() for word in words))
        # Names and figures are much of an entry, and little of a paragraph.
        is_prose = lower > _LONGEST_END and lower > 0.8 * len(words)
        if (is_prose and not _LABEL.match(block.text)) or undated > _LONGEST_ENTRY * max(dates, 1):
            waiting = []
            break
        waiting.append(block)
        if dates:
            found += waiting
            waiting, years, undated = [], years + dates, 0
    is_its_end = len(waiting) == 1 and undated <= _LONGEST_END and found[-1:] and _is_cut(found[-1])
    return [*found, *(waiting if is_its_end else ())] if years >= _FEWEST_ENTRIES else []


def _is_cut(block: Block) -> bool:
    """Whether it is a PDF's, where the rest of an entry may be taken for a paragraph."""
    return block.place.startswith("page ")


class Citations:
    """Those of one book. "(Paris, 1889)" is one only if its references have that name and year."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        entries = [block.text for block in blocks if "references" in block.kinds]
        labels = (found for text in entries for found in _LABEL.findall(text))
        self._numbers = {int("".join(found)) for found in labels}
        self._years: defaultdict[str, set[str]] = defaultdict(set)
        words = regex.findall(r"[\p{L}\p{M}'’-]+|\d{4}", " ".join(entries))
        for at, word in enumerate(words):
            for name in words[max(at - _REACH, 0) : at] if word.isdecimal() else ():
                self._years[name].add(word)

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Each that its sentence can do without, with the space before it."""
        end = -2
        for found in _BRACKETED.finditer(text):
            inner, start = " ".join((found[1] or found[2]).split()), found.start()
            before = " ".join(text[max(start - 20, 0) : start].split())
            if found[2] and _NUMBERS.fullmatch(inner):
                is_apart = found[0][0].isspace() and bool(_AFTER_A_WORD.search(before))
                is_listed = self._numbers.issuperset(map(int, re.findall(r"\d+", inner)))
                start = end if start == end + 1 and text[end] in ",–-" else start  # [1], [2]
                is_citation = is_listed and (is_apart or start == end)
            elif re.fullmatch(_YEAR, inner):
                is_citation = before.endswith("et al.")
            else:
                works = map(self._is_work, inner.split(";"))
                is_citation = bool(_KEYS.fullmatch(inner)) or all(works)
            if is_citation and start:
                end = found.end()
                yield start, end

    def _is_work(self, text: str) -> bool:
        if not (found := _WORK.fullmatch(text.strip())):
            return False
        names = regex.findall(r"\p{Lu}[\p{L}\p{M}'’-]+", found["authors"])
        if found["others"] and len(names) == 1:
            return True
        return all(found["year"][:4] in self._years.get(name, ()) for name in names)
