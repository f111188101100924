"""Markdown: CommonMark, with tables, strikethrough, task lists, footnotes and front matter.

Where a renderer would drop an author's words, they are kept or the file is refused.
"""

import re
from collections.abc import Sequence
from html import escape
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
from voicehub_narrate.reading.html import ELEMENTS, VOID, read_html

MAX_NESTING = 40
_TAG_NAME = re.compile(r"</?([A-Za-z][\w-]*)")
# YAML or TOML. After a rule such as ---, text does not open with a key in lower case.
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+) *\n(?=(?:[a-z][\w-]*|Title) *[:=])(.*?\n)(?:\1|\.\.\.) *$", re.S | re.M
)
_TITLE = re.compile(r"^title *[:=](.*)$", re.MULTILINE | re.IGNORECASE)
_DEFINITION = re.compile(r"\[.{1,999}?\]:\s*\S{0,999}?(?:[/#]|\w[.:]\w|<>)")
# Pandoc's {#id} and {-} after a heading, its ::: fences, and the marks of GitHub's [!NOTE].
_HEADING_ATTRIBUTES = re.compile(r"\{(?:-|[#.][^{}]{1,200})\}$")
_FENCES_AND_ALERTS = re.compile(r"^:::+(?: *(?:\{[^{}\n]*\}|[\w-]+))? *$|\A\[!(\w+)\]", re.M)
# 2*3*4 is not 234 with a stress on the 3, and <speaker:1> is not a link.
_LITERAL = re.compile(r"(?<=\d)\*\*?(?=\d)|<\w{1,20}:\w{1,20}>")


def read_markdown(text: str, name: str) -> Document:
    text, title = re.sub(r"\r\n?", "\n", text), ""
    if front := _FRONT_MATTER.match(text):
        title = found[1].strip().strip("\"'") if (found := _TITLE.search(front[2])) else ""
        text = "\n" * front[0].count("\n") + text[front.end() :]  # line numbers stay true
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
    return Document(read_html(parser.renderer.render(tokens, parser.options, notes), name), title)


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"]).use(tasklists_plugin)
    # Moved to the end, a note that has no mark, or whose label is used again, would be lost.
    parser.use(footnote_plugin, inline=False, move_to_end=False)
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
    return f'<ol><li value="{escape(tokens[index].meta["label"])}">'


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
