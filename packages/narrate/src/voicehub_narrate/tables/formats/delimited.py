"""Text whose cells are parted by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, repeat

from voicehub import InvalidInputError
from voicehub.plugin import warn
from voicehub_narrate.tables.formats.records import HEADER_ROWS, Record, column_name, line_error
from voicehub_text.internal import TAG

#: Those that prose is least likely to hold come first.
SEPARATORS = "\t|;,"
# A table of one column has none, and its commas are the text's own.
_NO_SEPARATOR = "\x1f"

#: Reads a text from its start, as lines that keep their ends.
Lines = Callable[[], Iterator[str]]


def split(lines: Iterable[str], separator: str, *, quoted: bool) -> Iterator[Record]:
    """The records of `lines`. Unless `quoted`, quotation marks belong to the cells."""
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = "" if "limit" in str(error) else ' Quote the whole cell, and write each " as "".'
        raise line_error(line, f"not valid CSV ({error}).{remedy}") from None


def find_header(
    text: str, separators: str, text_names: Collection[str]
) -> tuple[str, Record] | None:
    """The separator, and the first row that has one of these names of the text's column."""
    found = []
    for line, source in enumerate(islice(io.StringIO(text, newline=None), HEADER_ROWS), 1):
        for separator in separators:
            with suppress(InvalidInputError):
                for _, cells in split([source], separator, quoted=True):
                    if any(column_name(cell) in text_names for cell in cells):
                        found.append((separator if cells[1:] else _NO_SEPARATOR, (line, cells)))
        if found:
            return max(found, key=lambda header: len(header[1][1]))
    return None


def find_separator(text: str, width: int) -> str:
    """The separator that parts the most of the first lines into `width` cells."""
    if width == 1:
        return _NO_SEPARATOR
    lines = [
        re.sub(r'"[^"\t|]*"', "", line)
        for line in islice(filter(str.strip, io.StringIO(text, newline=None)), HEADER_ROWS)
    ]
    # A tab or bar in every line outweighs commas that happen to give the right number.
    for separator in "\t|":
        if all(separator in line for line in lines):
            return separator
    return max(SEPARATORS, key=lambda s: sum(line.count(s) == width - 1 for line in lines))


def read_body(text: Lines, separator: str, start: int) -> Iterator[Record]:
    """The records after line `start`. No quotation mark joins rows unnoticed."""

    def body() -> Iterator[str]:
        """Blank lines stand in for what is above, so that line numbers stay true."""
        return chain(repeat("\n", start), islice(text(), start, None))

    quoted = separator in ",;" or _quotes_enclose_cells(body(), separator)
    joined = []
    for line, cells in split(body(), separator, quoted=quoted):
        for cell in cells:
            if len(lines := _lines(cell)) > 1 and _look_like_rows(lines, separator):
                raise line_error(
                    line,
                    f"a quotation mark joins {len(lines)} lines that look like rows. Quote each "
                    'cell that has one, and write it as "". If they are one cell, put a space '
                    f"after each {separator!r} in it.",
                )
        if len(cells) == 1 and len(_lines(cells[0])) > 1:
            joined.append(line)
        yield line, cells
    if joined:  # with one column, nothing tells a cell of several lines from several rows
        warn(
            f"Quotation marks join several lines into one row, at line {joined[0]}"
            f"{f' and {len(joined) - 1} more' if joined[1:] else ''}. If each line is a row, "
            "give the table a column of ids."
        )


def _lines(cell: str) -> list[str]:
    return [line for line in re.split(r"[\r\n]+", cell) if line.strip()]


def _quotes_enclose_cells(body: Iterable[str], separator: str) -> bool:
    """Whether they do, as a spreadsheet writes them, or belong to the text, as in a data set."""
    try:
        return not any(
            len(_lines(cell)) > 1 and separator in re.sub(TAG, "", cell)
            for _, cells in split(body, separator, quoted=True)
            for cell in cells
        )
    except InvalidInputError:
        return False


def _look_like_rows(lines: list[str], separator: str) -> bool:
    """Whether the lines of a quoted cell have separators where prose has none: before no space."""
    if separator not in ",;" or lines[0].lstrip().startswith(("[", "{")):  # a list is JSON
        return False
    tight = re.compile(rf"(?<=[!-~]){separator}(?!\s|$|\d{{3}}\b)|{separator}(?=[A-Za-z])")
    # The last line has no separator if the cell's column is the first, nor the first if the last.
    return all(map(tight.search, lines[1:])) or all(map(tight.search, lines[:-1]))
