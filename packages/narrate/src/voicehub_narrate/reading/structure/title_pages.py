"""The byline and the copyright page, where the file does not mark them as such."""

import re
from itertools import accumulate, takewhile

from voicehub_narrate.reading.blocks import Block, Document
from voicehub_narrate.reading.omissions import COPYRIGHT, count_words
from voicehub_narrate.reading.structure.labels import is_title, label_of

_BYLINE = re.compile(r"by\s+(?!the\b|an?\s)(\S+(?: \S+){1,5}?)\.?", re.IGNORECASE)
NOTICE = re.compile(
    r"^(?:\w+ ){0,2}(?:copyright )?©|^(?:\w+ )?(?-i:C)opyright[, ]+(?:\(c\) ?|c )?[12]\d{3}\b",
    re.IGNORECASE | re.MULTILINE,
)
_SMALL_PRINT = re.compile(
    r"©|\bISBN\b|rights\s+reserved|no\s+part\s+of\s+this\s+(?:e-?)?(?:book|publication|work)"
    r"|(?:written|prior)\s+permission|permission\s+is\s+(?:hereby\s+)?granted|licen[sc]ed\s+under"
    r"|is\s+a\s+work\s+of\s+fiction|implied\s+warrant|(?:registered|are|as)\s+trademarks"
    r"|moral\s+right|responsibility\s+for\s+errors"
    r"|copyright\s+(?:notice|act)|catalog\w*[\s-]+(?:in[\s-]+publication|record)"
    r"|\A(?:(?:first|originally) (?:\w+ )?(?:published|edition|printing)|published (?:by|in)"
    r"|printed (?:in|by|and)|cover (?:design|art|image)|library of congress|copyright\W*\Z)",
    re.IGNORECASE,
)
#: In words: where the notice must start, the longest paragraph of small print, and the most other
#: text between two of them.
_FRONT, _LONGEST, _GAP = 1000, 200, 80


def read_byline(document: Document) -> None:
    """A book that opens with its title and "by Ann Gray" names both."""
    front = [block for block in document.blocks[:200] if not block.matter][:4]
    texts = [" ".join(block.text[:200].split()) for block in front]
    for index, text in enumerate(texts[1:], 1):
        found = _BYLINE.fullmatch(text)
        if found and is_title(found[1]) and is_title(texts[0]) and not label_of(texts[0]):
            document.author = document.author or found[1]
            document.title = document.title or (texts[0] if index == 1 else "")
            return


def mark_copyright(document: Document) -> None:
    """Mark a copyright notice that comes before the first chapter, and the small print by it."""
    blocks = [block for block in document.blocks if not (block.matter or block.note)]
    front = list(takewhile(lambda block: not _opens_a_chapter(block), blocks))
    before = accumulate((count_words(block.text) for block in front), initial=0)
    near = takewhile(lambda pair: pair[1] < _FRONT, zip(front, before, strict=False))
    notices = (at for at, (block, _) in enumerate(near) if _is_notice(block))
    if (at := next(notices, None)) is None:
        return
    found = [front[at], *_run(front[:at][::-1], 0), *_run(front[at + 1 :], _GAP)]
    if number := front[at].page:  # not the first, which is the title page
        page = [block for block in blocks if block.page == number]
        if 2 * _words(found) > _words(page) and not any(
            block.entries or _opens_a_chapter(block) for block in page[1:]
        ):
            found = page + [block for block in found if block.page != number]
    if 2 * _words(found) < _words(blocks):  # or else it is what the text is about
        for block in found:
            block.matter = COPYRIGHT


def _run(blocks: list[Block], gap: int) -> list[Block]:
    """These blocks up to the last of small print, short of a heading or a longer gap."""
    end = words = 0
    for index, block in enumerate(blocks, 1):
        if _small_print(block):
            end, words = index, 0
        elif block.level or block.entries or (words := words + count_words(block.text)) > gap:
            break
    return blocks[:end]


def _is_notice(block: Block) -> bool:
    """A long paragraph needs more signs than one: the story may follow with no blank line."""
    most = 30 * max(_small_print(block), 1)
    return count_words(block.text) <= most and bool(NOTICE.search(block.text))


def _small_print(block: Block) -> int:
    """How many signs of it the block has."""
    return len(_SMALL_PRINT.findall(block.text)) if count_words(block.text) <= _LONGEST else 0


def _opens_a_chapter(block: Block) -> bool:
    return bool(block.level and (label := label_of(block.text)) and label.kind != "part")


def _words(blocks: list[Block]) -> int:
    return sum(count_words(block.text) for block in blocks)
