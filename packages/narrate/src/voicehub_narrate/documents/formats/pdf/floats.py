"""Finds a page's figures and tables: a caption, and the text among the drawings beside it."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from voicehub_narrate.documents.formats.pdf.lines import Line, Type
from voicehub_narrate.documents.structure.labels import caption_kind, ends_a_sentence

#: The most that are looked for on a page.
_CAPTIONS, _CAPTION_LINES = 20, 15
#: In points. A drawing that is no higher is a rule.
_RULE = 3


class Drawing(NamedTuple):
    """The bounds of a picture, a shape or an embedded page."""

    left: float
    bottom: float
    right: float
    top: float


def mark_floats(page: list[Line], drawings: list[Drawing], body: Type) -> None:
    """Give their lines a `kind`."""
    captions = list(islice(_captions(page, body), _CAPTIONS))
    in_captions = {line for caption in captions for line in page[caption]}
    barriers = {line for line in page if line in in_captions or _is_running(line, body)}
    drawings = _without_lone_rules(drawings)
    for caption in captions:
        lines, kind = page[caption], caption_kind(page[caption.start].text)
        ends = [end for side in (1, -1) if (end := _reach(lines, side, drawings, barriers))]
        # "Table 5." also ends sentences, and may then be the first words of a column.
        if not ends and _is_running(lines[0], body) and ":" not in lines[0].text[:14]:
            continue
        # A table's caption may stand above it. A figure's does only if nothing is drawn there.
        texts = (_beside(page, caption, end, barriers) for end in ends[: 1 + (kind == "tables")])
        for line in (*lines, *next(filter(None, texts), ())):
            line.kind, line.is_aside = kind, True


def _beside(page: list[Line], caption: slice, end: float, barriers: set[Line]) -> list[Line]:
    """The lines from a caption to this height, if the file stores them next to it."""
    low, high = sorted((page[caption.start].y, end))

    def is_within(line: Line) -> bool:
        # A turned line, such as an axis's name, has no height to compare.
        return not (line.kind or line in barriers) and bool(line.turn or low < line.y < high)

    before, after = reversed(page[: caption.start]), page[caption.stop :]
    return [*takewhile(is_within, before), *takewhile(is_within, after)]


def _is_running(line: Line, body: Type) -> bool:
    """Whether it is like a line of the book's own paragraphs."""
    is_prose = "\t" not in line.text and len(line.text.split()) > 4
    return is_prose and abs(line.size - body.size) < 0.03 * body.size and not line.turn


def _captions(page: list[Line], body: Type) -> Iterator[slice]:
    def follows(at: int) -> bool:
        above, line = page[at - 1], page[at]
        is_alike = abs(above.size - line.size) < 0.03 * line.size and line.left < above.right
        return is_alike and above.y >= line.y and not body.is_apart(above, line)

    def goes_on(at: int) -> bool:
        """Text may follow a caption with no space, but then a short line or an indent shows it."""
        above, line = page[at - 1], page[at]
        is_short, is_indented = above.right < line.right - 2 * line.size, line.left > above.left + 5
        is_new = is_short or (is_indented and _is_running(line, body))
        return follows(at) and not (is_new and ends_a_sentence(above.text))

    for at, line in enumerate(page):
        if caption_kind(line.text) and not line.turn and not (at and follows(at)):
            rest = takewhile(goes_on, range(at + 1, min(at + _CAPTION_LINES + 1, len(page))))
            if (count := 1 + len(list(rest))) <= _CAPTION_LINES:
                yield slice(at, at + count)


def _without_lone_rules(drawings: list[Drawing]) -> list[Drawing]:
    """A table has several rules of one width. The rule under a head, or over notes, is alone."""
    widths = Counter((round(one.left), round(one.right)) for one in drawings)
    return [
        one
        for one in drawings
        if one.top - one.bottom > _RULE or widths[round(one.left), round(one.right)] > 1
    ]


def _reach(
    caption: list[Line], side: int, drawings: list[Drawing], barriers: set[Line]
) -> float | None:
    """The height at which the drawings above (1) or below (-1) a caption end, if it has any."""
    left, right = min(line.left for line in caption), max(line.right for line in caption)
    size = caption[0].size
    edge = caption[0].y + size if side > 0 else caption[-1].y
    beyond = (side * (x.y - edge) for x in barriers if x.left < right and left < x.right)
    room = min((distance for distance in beyond if distance > 0), default=float("inf"))
    spans = [
        sorted((side * (one.bottom - edge), side * (one.top - edge)))
        for one in drawings
        if one.left < right and left < one.right
    ]
    spans = [span for span in spans if -2 * size < span[0] < room]
    if not spans or min(span[0] for span in spans) > 5 * size:
        return None
    return edge + side * min(max(span[1] for span in spans), room)
