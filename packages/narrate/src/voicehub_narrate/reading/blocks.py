"""What every kind of document is read into."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(slots=True)
class Block:
    """A paragraph, heading, list item or table row, without markup."""

    text: str
    #: 1 to 6 for a heading.
    level: int = 0
    #: The title of the chapter that starts here.
    chapter: str | None = None


@dataclass
class Document:
    blocks: list[Block] = field(default_factory=list)
    title: str = ""

    def find_chapters(self) -> None:
        """Start one at each heading of the top level that repeats, and of those above it."""
        headings = [block for block in self.blocks if block.level]
        counts = Counter(block.level for block in headings)
        if not headings or any(block.chapter for block in self.blocks):
            return
        depth = min([level for level in counts if counts[level] > 1] or [max(counts)])
        if counts[headings[0].level] == 1 and headings[0].level == min(counts):
            self.title = self.title or headings[0].text
        for block in headings:
            if block.level <= depth:
                block.chapter = block.text
