"""The reasoning that a chat model writes before its answer, between <think> and </think>."""

import re
from collections.abc import Iterator

from voicehub_narrate.documents.omissions import Omissions

_TAG_OR_CODE = re.compile(
    r"<(?P<end>/?)think(?:ing)?>|^ *+(?P<fence>```)[^`\n]*+$|`[^`\n]{1,200}+`", re.I | re.M
)
_UNCLOSED = "the reasoning that <think> opens is never closed. Add </think> where it ends"


def without_reasoning(text: str, omissions: Omissions) -> str:
    """A <think> that is never closed is text, unless it opens the file: then there is no answer."""
    text = omissions.blank("a model's reasoning", text, _closed(text))
    if re.match(r"\s*<think(?:ing)?>", text, re.IGNORECASE):
        line = text.count("\n", 0, text.index("<")) + 1
        omissions.refuse(f"line {line}", text.strip(), _UNCLOSED)
        return ""
    return text


def _closed(text: str) -> Iterator[tuple[int, int]]:
    start, in_code = None, False
    for found in _TAG_OR_CODE.finditer(text):
        if found["fence"] and start is None:
            in_code = not in_code
        elif found["end"] == "" and start is None and not in_code:
            start = found.start()
        elif found["end"] and not in_code:  # with no opening tag, only this one goes
            yield found.start() if start is None else start, found.end()
            start = None
