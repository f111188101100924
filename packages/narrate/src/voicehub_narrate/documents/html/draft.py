"""The block that is being gathered from a page."""

from dataclasses import dataclass, field

from voicehub_narrate.documents.blocks import Block, Span
from voicehub_narrate.documents.spelling import with_initial
from voicehub_narrate.documents.tags import as_shown


@dataclass
class Draft:
    """What has no text yet, such as an anchor or an initial, waits here for the next block."""

    parts: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    #: That of a list's item.
    label: str = ""
    #: A letter that is set apart from its word, and whether more than its element parts them.
    initial: str = ""
    is_apart: bool = False
    #: Where its first word stands; empty until it has one.
    place: str = ""
    #: The parts of the page's text that it has so far.
    spans: list[Span] = field(default_factory=list)
    follows_rule: bool = False

    def cover(self, span: Span | None) -> None:
        if span and self.spans and self.spans[-1][1] == span[0]:
            self.spans[-1] = self.spans[-1][0], span[1]
        elif span:
            self.spans.append(span)

    def add(self, text: str, place: str) -> None:
        if not text.strip():
            self.is_apart |= bool(text)
            self.parts += [text] if text else []
            return
        if self.initial:
            text = with_initial(self.initial, text.lstrip(), self.is_apart or text[0].isspace())
            self.initial = ""
        self.parts.append(text)
        self.place = self.place or place

    def since(self, start: int) -> str:
        return "".join(self.parts[start:]).strip()

    def before(self, start: int) -> str:
        """The end of the text before a part."""
        return "".join(part[-12:] for part in self.parts[max(start - 6, 0) : start])

    def start_cell(self, separator: str) -> None:
        while self.parts and not self.parts[-1].strip():
            self.parts.pop()
        if self.parts:
            last = self.parts[-1] = self.parts[-1].rstrip()
            self.parts.append(" " if last[-1] in ",.;:!?" else f"{separator} ")

    def take(self) -> Block | None:
        """The block, if there is any text."""
        text, place = self.since(0), self.place
        self.parts, self.place, self.is_apart = [], "", True
        if not text:
            return None
        block = Block(self.label + as_shown(text), anchors=tuple(self.anchors), place=place)
        block.scene = self.follows_rule
        self.anchors, self.label, self.follows_rule = [], "", False
        return block
