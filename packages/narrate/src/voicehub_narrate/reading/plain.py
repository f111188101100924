"""Plain text: paragraphs between blank lines."""

import re

from voicehub_narrate.reading.blocks import Block, Document

_NUMBER = (
    r"\d+|(?-i:[IVXLC]+)|(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|\w+teen|twenty|thirty|forty|fifty)(?:-\w+)?"
)
_HEADING = re.compile(
    rf"(?:(?:chapter|part|book|kapitel|chapitre|cap[ií]t[uo]lo|глава) (?:{_NUMBER})|prologue"
    r"|epilogue)(?:\s*[.:–—-].{0,80})?(?:\n.{0,59}[^.\n])?|第.{1,8}[章回](?:\s.{0,40})?",
    re.IGNORECASE,
)


def read_plain(text: str) -> Document:
    """A paragraph such as "Chapter 3: The Ford" is a heading."""
    lines = (line.strip() for line in text.splitlines())
    paragraphs = filter(None, (part.strip() for part in "\n".join(lines).split("\n\n")))
    return Document([Block(part, int(bool(_HEADING.fullmatch(part)))) for part in paragraphs])
