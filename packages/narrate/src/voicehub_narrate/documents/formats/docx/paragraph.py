"""The text of one paragraph, gathered from its runs."""

from dataclasses import dataclass, field
from itertools import groupby
from xml.etree.ElementTree import Element

from voicehub_narrate.documents.numerals import fraction, lowered, raised

#: In place of a height: words, such as a formula's, that must not run into their neighbours.
APART = "apart"


@dataclass(slots=True)
class Paragraph:
    #: Each text with its height: "superscript", "subscript", or `APART`.
    pieces: list[tuple[str, str]] = field(default_factory=list)
    has_words: bool = False
    #: What is left out of it, by the count of pieces before that and the reason.
    cuts: dict[tuple[int, str], list[str]] = field(default_factory=dict)
    cites: list[str] = field(default_factory=list)
    #: A picture that comes before its first word.
    picture: Element | None = None
    #: Whether it begins with a dropped capital.
    is_initial: bool = False
    #: Whether it is the start of the next paragraph.
    runs_on: bool = False

    def add(self, text: str, height: str = "") -> None:
        if text:
            self.pieces.append((text, height))
        self.has_words = self.has_words or any(map(str.isalnum, text))

    def leave_out(self, reason: str, text: str) -> None:
        if text:
            self.cuts.setdefault((len(self.pieces), reason), []).append(text)

    def text(self, language: str) -> str:
        """Ten with a raised three is not 103."""
        parts = [
            ((" " if height == APART else "").join(text for text, _ in group), height)
            for height, group in groupby(self.pieces, lambda piece: piece[1])
        ]
        said: list[str] = []
        for index, (text, height) in enumerate(parts):
            if height == "superscript":
                text = raised(text, language)
            elif height == "subscript" and said:
                above, height_above = parts[max(index - 2, 0)]
                is_over = height_above == "superscript" and said[-1] in ("/", "⁄")
                if is_over and (above + text).isdecimal():
                    del said[-2:]
                    text = fraction(above, text)
                else:
                    after = parts[index + 1][0] if index + 1 < len(parts) else ""
                    text = lowered(text, said[-1], after)
            elif APART in (height, parts[index - 1][1]) and said:
                text = f" {text}" if (said[-1][-1:] + text[:1]).isalnum() else text
            said.append(text)
        return "".join(said)
