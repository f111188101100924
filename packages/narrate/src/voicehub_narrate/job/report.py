"""One HTML page of the doubtful pieces. It has no script and loads nothing."""

import base64
import io
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from html import escape
from typing import BinaryIO

import regex

from voicehub.plugin import Audio
from voicehub_narrate.job.summary import Outcome

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# A word with what follows it, so that the parts add up to the text.
_WORD = regex.compile(rf"\W*([{_UNSPACED}]\p{{M}}*|[\w--[{_UNSPACED}]]+)\W*", regex.V1)
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; media-src data:">
<style>
:root { color-scheme: light dark }
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 48rem; margin: 2rem auto; padding: 0 1rem }
section { border-top: 1px solid #8886; padding-bottom: 1rem }
h2 { font: bold 1rem ui-monospace, monospace }
dl { display: grid; grid-template-columns: 5rem 1fr; gap: .25rem }
dt { opacity: .7 } dd { margin: 0; overflow-wrap: anywhere }
del { background: #e5484d55 } ins { background: #f5a62355 }
audio { width: 100% }
</style>
"""


def write_report(
    file: BinaryIO,
    title: str,
    pieces: int,
    entries: Sequence[tuple[Outcome, str | None, str]],
    audio_of: Callable[[str], Audio],
) -> None:
    """Each entry is an outcome, the id of its row if it has one, and its take's key."""

    def write(html: str) -> None:
        file.write(html.encode(errors="replace"))

    write(f"{_HEAD}<title>{escape(title)}</title>\n<h1>{escape(title)}</h1>\n")
    write(f"<p>{pieces - len(entries)} of {pieces} pieces passed the check.</p>\n")
    if entries:
        write(
            "<p>Run the command again with <code>--redo NAME</code> for a new take, or with "
            "<code>--accept NAME</code> if this one sounds right.</p>\n"
        )
    for outcome, row, key in entries:
        heading = outcome.name + (f" in row {row}" if row else "")
        fields = {"Problem": escape(outcome.problem or ""), "Text": escape(outcome.text)}
        player = ""
        if outcome.status == "doubtful":
            fields["Text"], fields["Heard"] = _marked(outcome.text, outcome.heard or "")
            player = f'<audio controls preload="none" src="{_data_url(audio_of(key))}"></audio>'
        rows = "".join(
            f'<dt>{name}</dt><dd dir="auto">{html}</dd>' for name, html in fields.items()
        )
        write(f"<section><h2>{escape(heading)}</h2><dl>{rows}</dl>{player}</section>\n")


def _marked(text: str, heard: str) -> tuple[str, str]:
    """Both as HTML, with the words that differ marked."""
    sides = [list(_WORD.finditer(side)) for side in (text, heard)]
    left, right = ([word[1].casefold() for word in side] for side in sides)
    html = ["", ""]
    for kind, a, b, c, d in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        for index, (tag, words) in enumerate((("del", sides[0][a:b]), ("ins", sides[1][c:d]))):
            part = escape("".join(word[0] for word in words))
            html[index] += f"<{tag}>{part}</{tag}>" if part and kind != "equal" else part
    return html[0] or escape(text), html[1] or escape(heard)


def _data_url(audio: Audio) -> str:
    from voicehub_audio.books import write_book

    write_book(buffer := io.BytesIO(), ".mp3", [audio.samples], audio.sample_rate)
    return f"data:audio/mpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
