"""The title and the author, where only the first lines of the text give them."""

import re

from voicehub_narrate.documents.blocks import Manuscript
from voicehub_narrate.documents.structure.labels import is_title, label_of

_BYLINE = re.compile(r"by\s+(?!the\b|an?\s)(\S+(?: \S+){1,5}?)\.?", re.IGNORECASE)


def read_byline(document: Manuscript) -> None:
    """A book that opens with its title and "by Ann Gray" names both."""
    front = [block for block in document.blocks[:200] if not block.matter][:4]
    texts = [" ".join(block.text[:200].split()) for block in front]
    for index, text in enumerate(texts[1:], 1):
        found = _BYLINE.fullmatch(text)
        if found and is_title(found[1]) and is_title(texts[0]) and not label_of(texts[0]):
            document.author = document.author or found[1]
            document.title = document.title or (texts[0] if index == 1 else "")
            return
