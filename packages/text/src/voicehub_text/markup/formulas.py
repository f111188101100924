"""TeX in Markdown."""

import regex

from voicehub_text.markup.context import Context
from voicehub_text.markup.cursor import Cursor
from voicehub_text.maths.finding import CANDIDATE, tex_of
from voicehub_text.maths.tex import read_tex
from voicehub_text.maths.words import FormulaError
from voicehub_text.traced import Gap
from voicehub_text.words import parted

_GROUP = r"\{(?:[^{}\n]|%s){0,100}+\}"
# A command with no marks around it, or whose marks are never closed. Not a folder in C:\times.
_COMMAND = regex.compile(
    r"(?s)(?<![\p{L}:\\.])(\\[A-Za-z]{2,20}+(?:\[\w{1,3}+\](?=\{))?"
    rf"(?:{_GROUP % (_GROUP % (_GROUP % '(?!)'))}){{0,2}}+)([^{{\\]|\\[^A-Za-z]|\\[A-Za-z]{{2}})"
)


def formula(cursor: Cursor, context: Context) -> bool:
    """Say a formula between its marks, or report that it cannot be read."""
    if not ((found := cursor.peek(CANDIDATE)) and (tex := tex_of(found))):
        return _command(cursor, context)
    length = len(found[0]) - 1
    try:
        words = read_tex(tex, context.language)
    except FormulaError as error:
        cursor.events.append(Gap(cursor.position, cursor.position + length, str(error)))
        words = ""
    following = "" if found["next"] == "t" else found["next"]  # "the $n$th"
    cursor.replace(length, parted(context.before[-1:], words, following))
    return True


def _command(cursor: Cursor, context: Context) -> bool:
    """One that is not known may be no TeX at all, and stays as it is written."""
    if not (found := cursor.peek(_COMMAND)):
        return False
    try:
        words = read_tex(found[1], context.language)
    except FormulaError:
        return False
    if words:
        cursor.replace(len(found[1]), parted(context.before[-1:], words, found[2][0]))
    return bool(words)
