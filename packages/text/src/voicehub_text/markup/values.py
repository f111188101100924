"""Emoji, boxes, and signs that are all that a cell or an item says."""

import unicodedata
from itertools import groupby

import regex

from voicehub_text.forms.names import MARKS, table
from voicehub_text.forms.rules import style_of
from voicehub_text.languages import language_code, word_for
from voicehub_text.markup.context import Context
from voicehub_text.markup.cursor import Cursor
from voicehub_text.pictures import PART_OF_A_PICTURE, is_mood, read_pictures

_PICTURES = regex.compile(
    rf"(?s)({PART_OF_A_PICTURE}(?:\u200d| ?{PART_OF_A_PICTURE}){{0,64}}+)([ \t*_]{{0,8}}+.)"
)
_BOX = regex.compile(r"(?s)\[([ xX])\]([ \t]{1,8}+.|[\r\n,.;])")
_NAMES = {mark: MARKS[mark] for mark in "/_@."}
_NAMES |= table("- ‐ ‑ ‒ – — ―=dash; \\=backslash; |=bar; ^=caret; …=dots")


def pictures(cursor: Cursor, context: Context) -> bool:
    """Say the emoji that carry a value, and drop the others."""
    if not (found := cursor.peek(_PICTURES)):
        return False
    run, after = found[1], regex.sub("[*_]", "", found[2])
    is_value = context.is_wordless and (context.place in ("item", "cell") or not is_mood(run))
    said, _ = read_pictures(run, context.before, after, context.language, is_value=is_value)
    cursor.keep(len(run)) if said == run else cursor.replace(len(run), said)
    return True


def box(cursor: Cursor, context: Context) -> bool:
    """Say a task's box, which opens a line or a cell, or follows a label."""
    if context.before.rstrip()[-1:] not in ("", ":") or not (found := cursor.peek(_BOX)):
        return False
    is_checked, following = found[1] != " ", found[2][-1]
    if is_checked and following.islower() and not context.place:  # "[x] marks the spot"
        return False
    word = word_for("checked" if is_checked else "not checked", context.language)
    cursor.replace(3, word if following in "\r\n,.;" else f"{word},")
    return True


def dash(language: str | None) -> str:
    """The word for a `-` that may be a minus or a bullet."""
    from voicehub_text.forms.literal.vocabulary import vocabulary

    return vocabulary(style_of(language or "en"))("dash")


def named(signs: str, language: str | None) -> str:
    """Words for a value that has none: "-", "?", "$$$", or nothing at all."""
    is_english, words = language_code(language) == "en", []
    for sign, same in groupby("".join(signs.split())):
        name = _NAMES.get(sign) or unicodedata.name(sign, "sign").lower()
        count = len(list(same))
        if sign == "×":
            name = word_for("no", language)
        elif not is_english and name == "dash":
            name, count = word_for("blank", language), 1
        elif not is_english and unicodedata.category(sign) in ("Sm", "Sc"):
            name = sign  # which the voice has its own word for
        plural = "s" if is_english and name.endswith(("sign", "mark", "circle", "dot")) else ""
        words.append(name if count == 1 or name == "dash" else f"{count} {name}{plural}")
    return ", ".join(words) or word_for("blank", language)
