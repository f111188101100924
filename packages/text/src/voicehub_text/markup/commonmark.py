"""The questions that are put to markdown-it, which is loaded by the first of them.

Its parser wants a whole document and reports no offsets, so its rules are given one construct at
a time, once all of that construct has arrived.
"""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # In a chat answer, an indented line belongs to a list far more often than it is code.
    parser = MarkdownIt("commonmark", {"maxNesting": 250}).disable(["code", "inline"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # none is ever opened
    return parser


def _state(text: str) -> StateInline:
    from markdown_it.rules_inline import StateInline

    return StateInline(text, _parser(), {}, [])


def inline(rule: str, text: str) -> tuple[int, list[Token]]:
    """The length and the tokens of what an inline rule finds at the text's start; 0 for nothing."""
    from markdown_it import rules_inline

    state = _state(text)
    found = getattr(rules_inline, rule)(state, False)
    return state.pos if found and state.tokens else 0, state.tokens


@lru_cache(maxsize=1024)
def flanking(before: str, run: str, after: str) -> tuple[bool, bool]:
    """Whether a run of * or _ between these characters can open emphasis, and can close it."""
    found = _state(before + run + after).scanDelims(1, run[0] != "_")
    return found.can_open, found.can_close


class Opening(NamedTuple):
    """What the marks at a line's start make of it."""

    #: How many characters are marks.
    length: int = 0
    heading: bool = False
    item: bool = False
    #: A list item's number, as it was written: "2." or "2)".
    number: str = ""


@lru_cache(maxsize=1024)
def opening(marks: str) -> Opening:
    """Read the marks that come before a line's first word."""
    tokens = _parser().parse(marks + "x")
    content = next((token.content for token in tokens if token.type == "inline"), marks + "x")
    items = [token for token in tokens if token.type == "list_item_open"]
    numbers = [item.info + item.markup for item in items if item.info]
    if len(numbers) > 1:  # "1. 2. 3. Go": only the first can be a mark
        return opening(marks[: marks.index(numbers[0]) + len(numbers[0]) + 1])
    heading = any(token.type == "heading_open" for token in tokens)
    return Opening(len(marks) + 1 - len(content), heading, bool(items), "".join(numbers))
