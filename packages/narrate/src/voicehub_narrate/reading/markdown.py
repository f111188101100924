"""Markdown: CommonMark, with tables, strikethrough, task lists, footnotes and front matter."""

import re
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from voicehub import InvalidInputError
from voicehub_narrate.reading.blocks import Document
from voicehub_narrate.reading.html import ELEMENTS, read_html

MAX_NESTING = 40
_TAG_NAME = re.compile(r"</?([A-Za-z][\w-]*)")
_TITLE = re.compile(r"^title:(.*)$", re.MULTILINE)


def read_markdown(text: str, name: str) -> Document:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"]).use(footnote_plugin).use(tasklists_plugin)
    if re.match(r"---+[ \t]*\r?\n[\w-]+:", text):  # otherwise it is a rule, and text follows
        parser.use(front_matter_plugin)
    parser.block.ruler.at(
        "html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]}
    )
    parser.inline.ruler.before("emphasis", "product", _product)
    parser.inline.ruler.before("autolink", "model_tag", _model_tag)
    parser.add_render_rule("html_inline", _render_html)
    notes: dict[str, Any] = {}
    try:
        tokens = parser.parse(text, notes)
    except RecursionError:
        tokens = None
    # Deeper than this, the parser drops text without a word.
    if tokens is None or any(token.level >= MAX_NESTING - 1 for token in tokens):
        raise InvalidInputError(f"{name} is nested more than {MAX_NESTING} deep.")
    front = tokens[0].content if tokens and tokens[0].type == "front_matter" else ""
    title = found[1].strip().strip("\"'") if (found := _TITLE.search(front)) else ""
    return Document(read_html(parser.renderer.render(tokens, parser.options, notes), name), title)


def _is_html(source: str) -> bool:
    tag = _TAG_NAME.match(source)
    return tag is None or tag[1].lower() in ELEMENTS


def _html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A line such as <sigh> does not turn the Markdown below it into HTML."""
    begin = state.bMarks[start] + state.tShift[start]
    return _is_html(state.src[begin : begin + 40]) and html_block(state, start, end, silent)


def _render_html(renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    source: str = tokens[index].content
    return source if _is_html(source) else escape(source)


def _keep(state: StateInline, text: str, silent: bool) -> bool:
    if not silent:
        state.pending += text
    state.pos += len(text)
    return True


def _product(state: StateInline, silent: bool) -> bool:
    """2*3*4 is not 234 with a stress on the 3."""
    found = re.compile(r"(?<=\d)\*\*?(?=\d)").match(state.src, state.pos, state.posMax)
    return found is not None and _keep(state, found[0], silent)


def _model_tag(state: StateInline, silent: bool) -> bool:
    """<speaker:1> is not a link."""
    found = re.compile(r"<\w{1,20}:\w{1,20}>").match(state.src, state.pos, state.posMax)
    return found is not None and _keep(state, found[0], silent)
