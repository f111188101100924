"""The readers of each `text_format`. Only the one that a text needs is imported."""

import re
from collections.abc import Callable

from voicehub.plugin import Adapter
from voicehub_text.stage import Reader
from voicehub_text.traced import Event, Traced

# A whole text with none of these is the same in Markdown and in plain text.
_MAY_BE_MARKDOWN = re.compile(
    r"""\A(?:[^\w"'“‘(]|\d+[.)])|://|\$.*\$|[\n\r\x85\u2028\u2029*_~^`\[<&\\"""
    r"\xa9\xad\xae\u200b\u203c-\u2bff\u3030\u303d\u3297\u3299\ufe0e\ufe0f\U0001f000-\U000e007f]"
)


def reader_for(
    text_format: str | None,
    text: str | None,
    language: str | None,
    adapter: Adapter,
    warn: Callable[[str], object],
) -> Reader:
    """`text` is None if it is still to arrive. With no format, it is `tagged`."""
    if text_format == "markdown" and (text is None or _MAY_BE_MARKDOWN.search(text)):
        from voicehub_text.markup.markdown import MarkdownReader

        return MarkdownReader(adapter.html_like_tags, language, warn)
    may_be_tagged = text is None or "<" in text or "`" in text
    if text_format == "ssml" or (text_format != "plain" and may_be_tagged):
        from voicehub_text.markup.tagged import TaggedReader

        return TaggedReader(adapter.html_like_tags, language, is_ssml=text_format == "ssml")
    return _PlainReader()


class _PlainReader:
    """Passes the text on as it is."""

    def __init__(self) -> None:
        self._offset = 0

    def feed(self, text: str) -> list[Event]:
        self._offset += len(text)
        return [Traced.copy(text, self._offset - len(text))]

    def flush(self) -> list[Event]:
        return []

    finish = flush
