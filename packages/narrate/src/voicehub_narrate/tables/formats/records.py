"""What every format of table is read into."""

import re

from voicehub import InvalidInputError

MAX_ROWS = 200_000
#: The header is among this many first rows.
HEADER_ROWS = 30
#: In place of a column's name, a column that is not read.
SKIP = "-"

#: The line that a row starts on, and its cells. Blank rows are left out.
Record = tuple[int, list[str]]


def column_name(heading: str) -> str:
    """A heading as an option's name: `Ref Audio` is `ref_audio`."""
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


class TableError(InvalidInputError):
    """Its message follows the file's name."""


def line_error(line: int, problem: str) -> TableError:
    return TableError(f", line {line}: {problem}")


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TableError(f" has more than {limit:,} {what}. Split it.")
