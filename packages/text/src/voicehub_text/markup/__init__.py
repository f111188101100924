"""The readers of each `text_format`. Only the one that a text needs is imported."""

import re
from collections.abc import Callable

from voicehub.plugin import Adapter
from voicehub_text.stage import Reader
from voicehub_text.traced import Event

# A whole text with none of these is the same in Markdown and in plain text.
_MAY_BE_MARKDOWN = re.compile(
    r"""\A(?:[^\w"'“‘(]|\d+[.)])|://|\$.*\$|[\n\r\x85\u2028\u2029*_~`\[<&\\"""
    r"\xa9\xad\xae\u200b\u203c-\u2bff\u3030\u303d\u3297\u3299\ufe0e\ufe0f\U0001f000-\U000e007f]"
)
_SSML_STARTS = ("<speak>", "<speak ", "<speak\n", "<speak\r")
_DECLARATION = re.compile(r"\A\s{0,100}(?:<\?xml[^<>]{0,100}>\s{0,100})?")
_PART_OF_A_DECLARATION = re.compile(r"<(?:\?[^<>]{0,103})?")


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

        return SsmlReader(language)
    if text_format == "markdown" and (text is None or _MAY_BE_MARKDOWN.search(text)):
        from voicehub_text.markup.markdown import MarkdownReader

        return _MarkdownOrSsml(MarkdownReader(adapter.html_like_tags, language, warn), language)
    from voicehub_text.markup.plain import PlainReader

    return PlainReader()


class _MarkdownOrSsml:
    """A text that opens with `<speak>` is SSML. Markdown would say its tags, and strike its <s>."""

    def __init__(self, markdown: Reader, language: str | None) -> None:
        self._reader, self._language = markdown, language
        #: The text so far, until it shows which it is.
        self._held: str | None = ""

    def feed(self, text: str) -> list[Event]:
        if self._held is None:
            return self._reader.feed(text)
        self._held += text
        start = _DECLARATION.sub("", self._held)
        if start.startswith(_SSML_STARTS):
            from voicehub_text.markup.ssml import SsmlReader

            self._reader = SsmlReader(self._language)
        elif "<speak".startswith(start) or _PART_OF_A_DECLARATION.fullmatch(start):
            return []
        return self._release()

    def flush(self) -> list[Event]:
        return self._release() + self._reader.flush()

    def finish(self) -> list[Event]:
        return self._release() + self._reader.finish()

    def _release(self) -> list[Event]:
        if not self._held:
            return []
        held, self._held = self._held, None
        return self._reader.feed(held)
