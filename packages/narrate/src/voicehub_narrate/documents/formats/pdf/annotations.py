"""Text that is shown on a page and is not part of it: a form's values, text boxes and stamps."""

from collections.abc import Iterator
from ctypes import c_ulong
from typing import Any, NamedTuple

from pypdfium2 import raw  # type: ignore[import-untyped]

from voicehub_narrate.documents.formats.pdf.lines import Line
from voicehub_narrate.documents.formats.pdf.page import Page

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TICKS = ("☐", "☑")
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
#: Kinds whose drawing may hold words.
_DRAWN = (
    raw.FPDF_ANNOT_FREETEXT,
    raw.FPDF_ANNOT_LINE,
    raw.FPDF_ANNOT_STAMP,
    raw.FPDF_ANNOT_WATERMARK,
    raw.FPDF_ANNOT_WIDGET,
)


class Value(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float
    text: str


def take_values(pdf: Any, page: Any) -> list[Value]:
    """What annotations say they hold. Only those whose words are merely drawn stay on the page."""
    values = []
    for index in reversed(range(raw.FPDFPage_GetAnnotCount(page))):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        is_seen = not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN
        is_shown = is_seen and raw.FPDFAnnot_GetSubtype(annotation) in _DRAWN
        if text := _text(pdf.formenv, annotation) if is_shown else "":
            raw.FPDFAnnot_GetRect(annotation, box := raw.FS_RECTF())
            left, right = sorted((box.left, box.right))
            low, high = sorted((box.bottom, box.top))
            values.append(Value(left, low, right, high, " ".join(text.split())))
        raw.FPDFPage_CloseAnnot(annotation)
        if text or not is_shown:
            raw.FPDFPage_RemoveAnnot(page, index)
    return values


def _text(form: Any, annotation: Any) -> str:
    if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_FREETEXT:
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if kind < 0 and raw.FPDFAnnot_GetValueType(annotation, b"V") == raw.FPDF_OBJECT_STRING:
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")  # merged files lose the form
    if kind in _BOXES:
        return _TICKS[raw.FPDFAnnot_IsChecked(form, annotation)]
    if kind in _CHOICES and (chosen := ", ".join(_chosen(form, annotation))):
        return chosen
    if kind == raw.FPDF_FORMFIELD_TEXTFIELD or kind in _CHOICES:
        flags = raw.FPDFAnnot_GetFormFieldFlags(form, annotation)
        if not flags & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
            return _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
    return ""


def _chosen(form: Any, annotation: Any) -> Iterator[str]:
    for index in range(raw.FPDFAnnot_GetOptionCount(form, annotation)):
        if raw.FPDFAnnot_IsOptionSelected(form, annotation, index):
            yield _string(raw.FPDFAnnot_GetOptionLabel, form, annotation, index)


def _string(getter: Any, *arguments: Any) -> str:
    length = getter(*arguments, None, 0)
    getter(*arguments, buffer := (raw.FPDF_WCHAR * (length // 2))(), c_ulong(length))
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0").strip()


def lines_with(values: list[Value], page: Page) -> list[Line]:
    """The page's lines, with each value in the line that it is level with, or in its own."""
    if not values:
        return page.lines()
    boxes = {index: page.text.get_charbox(index) for span in page.spans for index in span}
    apart = []
    for value in sorted(values):
        level = [at for at, box in boxes.items() if value.bottom < box[3] and box[1] < value.top]
        if level:
            _insert(value, {at: boxes[at][0] for at in level}, page.characters)
        else:
            apart.append(value)
    lines = page.lines()
    for value in sorted(apart, key=lambda value: (-value.top, value.left)):
        y = (value.bottom + value.top) / 2
        above = [at for at, line in enumerate(lines) if line.y > y]
        at = min(reversed(above), key=lambda at: lines[at].y, default=-1)
        size = lines[at].size if lines else 10
        lines.insert(at + 1, Line(value.text, page.number, value.left, value.right, y, size))
    return lines


def _insert(value: Value, lefts: dict[int, float], characters: list[str]) -> None:
    """After the word to its left. A box goes with the nearer word, which is its label."""
    before = [(value.left - x, at) for at, x in lefts.items() if x < value.left]
    after = [(x - value.right, at) for at, x in lefts.items() if x >= value.left]
    _, at = min(before + after if value.text in _TICKS else before or after)
    if lefts[at] >= value.left:
        characters[at] = f" {value.text} {characters[at]}"
        return
    while at + 1 in lefts and characters[at + 1].isalnum():
        at += 1
    characters[at] += f" {value.text} "


def alone(pdf: Any, page: Any, number: int) -> Any:
    """Close a page, and give one that holds only the drawings of its annotations."""
    own = raw.FPDFPage_CountObjects(page)
    raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    page.close()
    page = pdf[number]  # PDFium shows the change only to a page that is loaded again
    for piece in list(page.get_objects(max_depth=1))[:own]:
        page.remove_obj(piece)
        piece.close()
    return page
