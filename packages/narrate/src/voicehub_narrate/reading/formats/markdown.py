"""Markdown: CommonMark, with tables, strikethrough, task lists, footnotes and front matter.

Where a renderer would drop an author's words, they are kept or the file is refused.
"""

import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block, reference
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from voicehub import InvalidInputError
from voicehub_narrate.reading.blocks import Document
from voicehub_narrate.reading.formats.front_matter import split_front_matter
from voicehub_narrate.reading.html.elements import ELEMENTS, VOID
from voicehub_narrate.reading.html.text import PageReader
from voicehub_narrate.reading.html.tree import parse
from voicehub_narrate.reading.omissions import Omissions

MAX_NESTING = 40
_TAG_NAME = re.compile(r"</?([A-Za-z][\w-]*)")
_DEFINITION = re.compile(r"\[.{1,999}?\]:\s*\S{0,999}?(?:[/#]|\w[.:]\w|<>)")
# Pandoc's {#id} and {-} after a heading, its ::: fences, and the marks of GitHub's [!NOTE].
_HEADING_ATTRIBUTES = re.compile(r"\{(?:-|[#.][^{}]{1,200})\}$")
_FENCES_AND_ALERTS = re.compile(r"^:::+(?: *(?:\{[^{}\n]*\}|[\w-]+))? *$|\A\[!(\w+)\]", re.M)
# Its [words]{.class}, the {width="2in"} after an image, and H~2~O.
_ATTRIBUTE = r"""(?:[#.][A-Za-z][\w:-]*+|[\w-]++=(?:"[^"]{0,200}"|[\w.%]++))"""
_ATTRIBUTES = rf"\{{{_ATTRIBUTE}(?:\s{_ATTRIBUTE}){{0,20}}\}}"
_SPAN = re.compile(rf"\[([^\[\]]{{0,999}})\]{_ATTRIBUTES}|(?<=[A-Za-z])~(\d{{1,3}})~")
_AFTER_AN_ELEMENT = re.compile(rf"(?:^|(?<=\])){_ATTRIBUTES}")
# 2*3*4 and x**2 + y**2 hold no emphasis, though "the *p*s" does. <speaker:1> is not a link.
_LITERAL = re.compile(r"(?:(?<=\d)|(?<=\b[a-z]))\*\*?(?=\d|[a-rt-z]\b)|<\w{1,20}:\w{1,20}>")


def read_markdown(text: str, path: Path, omissions: Omissions) -> Document:
    name = str(path)
    document, text = split_front_matter(re.sub(r"\r\n?", "\n", text), path)
    parser, notes = _parser(), dict[str, Any]()
    try:
        tokens = parser.parse(text, notes)
    except RecursionError:
        tokens = None
    # Deeper than this, the parser drops text without a word.
    if tokens is None or any(token.level >= MAX_NESTING - 1 for token in tokens):
        raise InvalidInputError(f"{name} is nested more than {MAX_NESTING} deep.")
    _refuse_lost_cells(tokens, text.split("\n"), name)
    _keep_numbers(tokens)
    for token in tokens:
        _keep_lone_tags(token.children or [])
        _drop_attributes(token.children or [])
    root = parse(parser.renderer.render(tokens, parser.options, notes), name)
    document.blocks = PageReader(name, omissions, document.language).read(root)
    return document


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"]).use(tasklists_plugin)
    # Moved to the end, a note that has no mark, or whose label is used again, would be lost.
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.add_render_rule("footnote_ref", _render_mark)
    parser.add_render_rule("footnote_reference_open", _render_note)
    parser.add_render_rule("footnote_reference_close", lambda *_: "</ol>")
    parser.block.ruler.at("reference", _reference)
    parser.block.ruler.at(
        "html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]}
    )
    parser.core.ruler.before("inline", "dialects", _drop_dialect_marks)
    parser.inline.ruler.before("emphasis", "literal", _literal)
    return parser


def _render_note(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    label = escape(tokens[index].meta["label"])
    return f'<ol role="doc-footnote"><li id="note-{label}" value="{label}">'


def _render_mark(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return f'<a role="doc-noteref" href="#note-{escape(tokens[index].meta["label"])}">*</a>'


def _reference(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The line `[Tom]: Yes.` defines no link."""
    found = _DEFINITION.match(state.src, state.bMarks[start] + state.tShift[start])
    return found is not None and reference(state, start, end, silent)


def _html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A line such as <sigh> does not turn the Markdown below it into HTML."""
    tag = _TAG_NAME.match(state.src, state.bMarks[start] + state.tShift[start])
    return (tag is None or tag[1].lower() in ELEMENTS) and html_block(state, start, end, silent)


def _drop_dialect_marks(state: StateCore) -> None:
    for before, token in zip(state.tokens, state.tokens[1:], strict=False):
        if before.type == "heading_open":
            token.content = _HEADING_ATTRIBUTES.sub("", token.content)
        elif before.type == "paragraph_open":
            token.content = _FENCES_AND_ALERTS.sub(
                lambda found: f"{found[1].title()}:" if found[1] else "", token.content
            )


def _literal(state: StateInline, silent: bool) -> bool:
    if found := _LITERAL.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return found is not None


def _refuse_lost_cells(tokens: Sequence[Token], lines: Sequence[str], name: str) -> None:
    """The parser cuts each row of a table to the width of its header."""
    line, cells, in_body = 0, "", False
    for token in tokens:
        if token.type in ("tbody_open", "tbody_close"):
            in_body = token.nesting > 0
        elif token.type == "tr_open" and token.map:
            line, cells = token.map[0], ""
        elif in_body and token.type == "inline":
            cells += token.content
        elif in_body and token.type == "tr_close" and _letters(cells) < _letters(lines[line]):
            raise InvalidInputError(
                f"{name}, line {line + 1}: more cells than columns. In a cell, write | as \\|."
            )


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _keep_numbers(tokens: Sequence[Token]) -> None:
    """After the item "1914.", "1918." is not 1915. Only a number that is repeated counts on."""
    last: dict[int, str] = {}
    for token in tokens:
        if token.type == "ordered_list_open":
            last.pop(token.level + 1, None)
        elif token.type == "list_item_open" and token.info not in ("", last.get(token.level)):
            token.attrs["value"] = last[token.level] = token.info


def _keep_lone_tags(tokens: Sequence[Token]) -> None:
    """A model's <sigh> is text, and so is what only looks like HTML: "your <title>", "a<b c>d"."""
    closed = set()
    for token in reversed(tokens):
        if token.type == "html_inline" and (tag := _TAG_NAME.match(token.content)):
            name = tag[1].lower()
            if token.content.startswith("</"):
                closed.add(name)
            is_whole = name in closed or name in VOID or re.search("=|/>", token.content)
            if not (name in ELEMENTS and is_whole):
                token.type = "text"


def _drop_attributes(tokens: Sequence[Token]) -> None:
    for index, token in enumerate(tokens):
        if token.type == "text":
            token.content = _SPAN.sub(lambda found: found[1] or found[2] or "", token.content)
            if index and tokens[index - 1].type != "softbreak":
                token.content = _AFTER_AN_ELEMENT.sub("", token.content)
