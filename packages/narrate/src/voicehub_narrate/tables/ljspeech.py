"""The layout of the LJ Speech data set, which most trainers can load."""

import re

from voicehub import InvalidInputError

CLIPS, METADATA, SAMPLE_RATE = "wavs", "metadata.csv", 22050
# A spreadsheet runs a cell that starts so. It may also part the line at a comma or semicolon.
_FORMULA = r'(?="*[=+\-@])'
# A terminal's escape sequences, other controls, and marks that reorder how a line is shown.
_CONTROLS = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*(?:\a|\x1b\\)"
    r"|(?!\s)[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)


def metadata_line(name: str, written: str, spoken: str) -> str:
    """A row's line. Trainers split it at each bar, and know no quoting."""
    if "|" in written + spoken:
        raise InvalidInputError("its text has a |, which parts the cells of the ljspeech layout.")
    if _as_text(name) != " ".join(name.split()):
        raise InvalidInputError(f"a spreadsheet would take the id {name!r} for a formula.")
    return f"{name}|{_as_text(written)}|{_as_text(spoken)}\n"


def _as_text(cell: str) -> str:
    cell = re.sub(rf"(?<=[,;]){_FORMULA}", " ", " ".join(_CONTROLS.sub("", cell).split()))
    return re.sub(rf"^{_FORMULA}", "'", cell)
