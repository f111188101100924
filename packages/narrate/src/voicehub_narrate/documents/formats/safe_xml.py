"""XML from a stranger, parsed in time and memory that are in proportion to its size.

Names are bare, so `w:val` is `val`: Office has two sets of namespaces, and books forget theirs.
"""

from collections.abc import Collection, Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from voicehub_narrate.documents.files import MIB

MAX_DEPTH = 200
MAX_TAG = 2 * MIB
#: Of elements and attributes. All of Office's vocabularies have fewer.
MAX_NAMES = 20_000
MAX_NAME = 500
#: In one row of a sheet, which has at most 16,384 cells.
MAX_RECORD = 100_000
_CHUNK = MIB // 8


class LimitError(Exception):
    """Its message follows the name of the file."""


def count_elements(data: bytes) -> int:
    """In HTML, an end tag that closes nothing makes an element too."""
    ends = data.count(b"</")
    return max(data.count(b"<") - ends, ends)


def records(
    data: bytes | str, tags: Collection[str] = (), openings: Collection[str] = ()
) -> Iterator[Element]:
    """Each outermost element with one of these names, or else the root. Nothing else is held.

    An element that `openings` names comes as it opens, without its children.
    """
    builder, parser = _Builder(tags, openings), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.CharacterDataHandler = builder.data
    parser.EndElementHandler = builder.end
    # Either of these lets a few bytes stand for any amount of text.
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_definition
    parser.SkippedEntityHandler = _refuse_unknown_entity
    for start in range(0, len(data) + 1, _CHUNK):
        chunk = data[start : start + _CHUNK]
        parser.Parse(chunk, len(chunk) < _CHUNK)
        if start + len(chunk) - parser.CurrentByteIndex > MAX_TAG:
            raise LimitError(f"has a tag of more than {MAX_TAG // MIB} MiB")
        yield from builder.finished
        builder.finished.clear()


class _BareNames(dict[str, str]):
    def __missing__(self, name: str) -> str:
        if len(self) >= MAX_NAMES:
            raise LimitError(f"has more than {MAX_NAMES:,} different XML names")
        if len(name) > MAX_NAME:
            raise LimitError(f"has an XML name of more than {MAX_NAME} characters")
        self[name] = name if name.startswith("xmlns:") else name.rpartition(":")[2]
        return self[name]


class _Builder:
    def __init__(self, tags: Collection[str], openings: Collection[str]) -> None:
        self.finished: list[Element] = []
        self._names, self._tags, self._openings = _BareNames(), tags, openings
        self._tree: TreeBuilder | None = None
        self._depth = self._top = self._held = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise LimitError(f"is nested more than {MAX_DEPTH} deep")
        names = self._names
        if attributes:
            attributes = {names[key]: value for key, value in attributes.items()}
        tag = names[name]
        if self._tree is None:
            if tag in self._openings:
                self.finished.append(Element(tag, attributes))
            if self._tags and tag not in self._tags:
                return
            self._tree, self._top, self._held = TreeBuilder(), self._depth, 0
        self._tree.start(tag, attributes)
        self._held += 1
        if self._tags and self._held > MAX_RECORD:
            raise LimitError(f"has more than {MAX_RECORD:,} XML elements in one row or cell")

    def data(self, text: str) -> None:
        if self._tree is not None:
            self._tree.data(text)

    def end(self, name: str) -> None:
        if self._tree is not None:
            element = self._tree.end(name)
            if self._depth == self._top:
                self.finished.append(element)
                self._tree = None
        self._depth -= 1


def _refuse_definition(*_: object) -> None:
    raise LimitError("defines XML entities or attributes, which are never expanded")


def _refuse_unknown_entity(name: str, _is_parameter: bool) -> None:
    raise expat.ExpatError(f"undefined entity &{name[:20]};")
