"""Renders Markdown as a page. Words that a renderer drops are kept, or the file is refused."""

import re
from collections import Counter
from collections.abc import Sequence
from html import escape
from itertools import filterfalse, groupby, pairwise
from pathlib import Path
from typing import Any

from markdown_it.token import Token

from voicehub import InvalidInputError
from voicehub.internal import SPEECH_TAG
from voicehub_narrate.documents.blocks import Manuscript
from voicehub_narrate.documents.formats.markdown.front_matter import split_front_matter
from voicehub_narrate.documents.formats.markdown.reasoning import without_reasoning
from voicehub_narrate.documents.formats.markdown.syntax import (
    MAX_NESTING,
    TAG_NAME,
    Syntax,
    without_paths,
)
from voicehub_narrate.documents.html.elements import ELEMENTS, VOID
from voicehub_narrate.documents.html.text import PageReader
from voicehub_narrate.documents.html.tree import TAG, parse
from voicehub_narrate.documents.omissions import Omissions, numbered_lines

# The letters of tags and entities are in the file, and are no words.
_MARKUP = re.compile(rf"{TAG.pattern}|&#?\w+|<!\[CDATA|<!DOCTYPE[^<>]*>", re.IGNORECASE)


def read_markdown(text: str, path: Path, omissions: Omissions, voice_language: str) -> Manuscript:
    name, text = str(path), re.sub(r"\r\n?", "\n", text)
    omissions.source += numbered_lines(text.split("\n"))
    document, text = split_front_matter(text, path, omissions)
    text = without_reasoning(text, omissions)
    language = document.language or voice_language
    syntax, env = Syntax(omissions, language), dict[str, Any]()
    try:
        tokens = syntax.parser.parse(text, env)
    except RecursionError:
        tokens = None
    # Deeper than this, the parser drops text without a word.
    if tokens is None or any(token.level >= MAX_NESTING - 1 for token in tokens):
        raise InvalidInputError(f"{name} is nested more than {MAX_NESTING} deep.")
    _refuse_lost_cells(tokens, text.split("\n"), name)
    _keep_numbers(tokens, omissions)
    for token in tokens:
        _keep_lone_tags(token.children or [])
        for part in token.children or [token]:
            if part.type in ("html_block", "html_inline"):
                markup = (found[0] for found in _MARKUP.finditer(part.content))
                omissions.reword(" ".join(filterfalse(SPEECH_TAG.match, markup)), "")
    _keep_unused_definitions(tokens, omissions)
    html = syntax.parser.renderer.render(_with_lines(tokens), syntax.parser.options, env)
    reader = PageReader(name, omissions, language, is_markdown=True)
    document.blocks = reader.read(parse(html, name, is_prose=True))
    return document


def _refuse_lost_cells(tokens: Sequence[Token], lines: Sequence[str], name: str) -> None:
    """The parser cuts each row of a table to the width of its header."""
    kept = Counter[int]()
    for before, token in pairwise(tokens):
        if before.type == "td_open" and token.map:
            kept[token.map[0]] += _letters(token.content)
    for line, letters in kept.items():
        if letters < _letters(lines[line]):
            raise InvalidInputError(
                f"{name}, line {line + 1}: more cells than columns. In a cell, write | as \\|."
            )


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _keep_numbers(tokens: Sequence[Token], omissions: Omissions) -> None:
    """After the item "1914.", "1918." is not 1915. Only a number that is repeated counts on."""
    last: dict[int, str] = {}
    for token in tokens:
        if token.type == "ordered_list_open":
            last.pop(token.level + 1, None)
        elif token.type == "list_item_open" and token.info:
            omissions.reword(token.info, "")
            if token.info != last.get(token.level):
                token.attrs["value"] = last[token.level] = token.info


def _keep_lone_tags(tokens: Sequence[Token]) -> None:
    """A model's <sigh> is text, and so is what only looks like HTML: "your <title>", "a<b c>d"."""
    closed, drawings = set(), 0
    for token in reversed(tokens):
        if token.type == "html_inline" and (tag := TAG_NAME.match(token.content)):
            name = tag[1].lower()
            if token.content.startswith("</"):
                closed.add(name)
            is_whole = name in closed or name in VOID or re.search("=|/>", token.content)
            if name in ("svg", "math"):  # all the tags within these are theirs
                drawings = max(drawings + (1 if token.content.startswith("</") else -1), 0)
            if not (drawings or (name in ELEMENTS and is_whole)):
                token.type = "text"


def _keep_unused_definitions(tokens: Sequence[Token], omissions: Omissions) -> None:
    """The line `[Help]: https://example.org` is text, unless links use it or those beside it."""
    used = {part.meta.get("label") for token in tokens for part in token.children or ()}
    runs = groupby(tokens, lambda token: token.type == "definition")
    for run in (list(run) for are_definitions, run in runs if are_definitions):
        is_text = used.isdisjoint(token.meta["label"] for token in run)
        for token in run:
            said, place = "", f"line {token.map[0] + 1}" if token.map else ""
            if is_text:
                said = token.content.replace("[", "", 1).replace("]:", ":", 1)
                said = without_paths(said, place, omissions)
            elif token.meta["label"] in used:
                omissions.reword(token.content, "")
            else:
                omissions.add("addresses that no link uses", token.content, place)
            token.type, token.content = "html_block", f"<p>{escape(said)}</p>"


def _with_lines(tokens: Sequence[Token]) -> list[Token]:
    """Before each run of text, a tag that tells the page's reader its line in the file."""
    lined = []
    for token in tokens:
        if token.map and token.type in ("inline", "fence", "code_block", "html_block"):
            line = token.map[0] + 1 + (token.type == "fence")
            lined.append(Token("html_inline", "", 0, content=f'<wbr data-line="{line}">'))
        lined.append(token)
    return lined
