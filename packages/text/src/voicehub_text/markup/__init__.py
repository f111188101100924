"""The readers of each `text_format`. Only the one that a text needs is imported."""

import re
from collections.abc import Callable

from voicehub.plugin import Adapter
from voicehub_text.stage import Reader

# A whole text with none of these is the same in Markdown and in plain text.
_MAY_BE_MARKDOWN = re.compile(
    r"""\A(?:[^\w"'“‘(]|\d+[.)])|://|[\n*_~`\[<&\\"""
    r"\xa9\xad\xae\u200b\u203c-\u2bff\u3030\u303d\u3297\u3299\ufe0f\U0001f000-\U000e007f]"
)


def reader_for(
    text_format: str | None,
    text: str | None,
    language: str | None,
    adapter: Adapter,
    warn: Callable[[str], object],
) -> Reader:
    """`text` is None if it is still to arrive."""
    if text_format == "ssml":
        from voicehub_text.markup.ssml import SsmlReader

        return SsmlReader(language, warn)
    if text_format == "markdown" and (text is None or _MAY_BE_MARKDOWN.search(text)):
        from voicehub_text.markup.markdown import MarkdownReader

        return MarkdownReader(adapter.html_like_tags, warn)
    from voicehub_text.markup.plain import PlainReader

    return PlainReader()
