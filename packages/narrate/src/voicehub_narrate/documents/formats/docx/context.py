"""What the parts of one document share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import uuid4
from xml.etree.ElementTree import Element

from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.documents.formats.docx.numbering import Numbering
from voicehub_narrate.documents.formats.docx.styles import Styles
from voicehub_narrate.documents.omissions import Omissions


@dataclass
class Context:
    styles: Styles
    numbering: Numbering
    language: str
    omissions: Omissions
    #: Reads what an element, at this place, keeps in another file.
    linked: Callable[[Element, str], list[Block]]
    #: The first paragraph in the style of a title.
    title: str = ""
    #: The anchors of the notes, in the order of their marks.
    cited: list[str] = field(default_factory=list)
    _name: str = field(default_factory=lambda: uuid4().hex)

    def anchor(self, kind: str, element: Element) -> str:
        """Of a note or its mark. An inserted document has notes of its own."""
        return f"{self._name} {kind} {element.get('id')}"
