"""One HTML page of the doubtful pieces. It has no script and loads nothing."""

import base64
import io
from collections.abc import Sequence
from difflib import SequenceMatcher
from html import escape
from pathlib import Path
from typing import BinaryIO

import regex

from voicehub.plugin import Audio
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.jobs.summary import Outcome

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# A word with what follows it, so that the parts add up to the text.
WORD = regex.compile(rf"\W*([{_UNSPACED}]\p{{M}}*|[\w--[{_UNSPACED}]]+)\W*", regex.V1)
#: A fault's own player has this many seconds before it, and after it.
_BEFORE, _AFTER = 0.6, 2
_MOST_PLAYERS = 5
HEAD = """<!doctype html>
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
mark { background: #e5484d55; color: inherit; outline: 2px solid #e5484d }
mark:empty { padding: 0 .25rem }
audio { width: 100% }
</style>
"""


def is_report(path: Path) -> bool:
    """Whether a file is such a page."""
    with path.open("rb") as file:
        opening = file.read(2**16)
    return opening.startswith(b"<!doctype html>") and b" pieces passed the check.</p>" in opening


def write_report(
    file: BinaryIO,
    title: str,
    pieces: int,
    entries: Sequence[tuple[Outcome, str | None, str]],
    folder: JobFolder,
) -> None:
    """Each entry is an outcome, the id of its row if it has one, and its take's key."""

    def write(html: str) -> None:
        file.write(html.encode(errors="replace"))

    write(f"{HEAD}<title>{escape(title)}</title>\n<h1>{escape(title)}</h1>\n")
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
            fields["Text"], fields["Heard"] = marked(outcome.text, outcome.heard or "")
            audio, judgement = folder.audio(key), folder.judgement(key)
            if judgement and judgement.wrong:
                fields |= located(outcome.text, audio, judgement.wrong)
            player = audio_player(audio)
        rows = "".join(
            f'<dt>{name}</dt><dd dir="auto">{html}</dd>' for name, html in fields.items()
        )
        write(f"<section><h2>{escape(heading)}</h2><dl>{rows}</dl>{player}</section>\n")


def marked(text: str, heard: str) -> tuple[str, str]:
    """Both as HTML, with the words that differ marked."""
    sides = [list(WORD.finditer(side)) for side in (text, heard)]
    left, right = ([word[1].casefold() for word in side] for side in sides)
    html = ["", ""]
    for kind, a, b, c, d in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        for index, (tag, words) in enumerate((("del", sides[0][a:b]), ("ins", sides[1][c:d]))):
            part = escape("".join(word[0] for word in words))
            html[index] += f"<{tag}>{part}</{tag}>" if part and kind != "equal" else part
    return html[0] or escape(text), html[1] or escape(heard)


def located(
    text: str, audio: Audio, wrong: Sequence[tuple[int, int, float, float]]
) -> dict[str, str]:
    """The text with its faults marked, and a player from each."""
    html, done, rate = "", 0, audio.sample_rate
    players: dict[str, str] = {}
    for first, last, start, end in sorted(wrong):
        word = escape(text[max(done, first) : last])
        html, done = f"{html}{escape(text[done:first])}<mark>{word}</mark>", max(done, last)
        clip = audio.samples[round(max(0, start - _BEFORE) * rate) : round((end + _AFTER) * rate)]
        if len(clip) and len(players) < _MOST_PLAYERS:
            players[f"At {start:.1f} s"] = f"<mark>{word}</mark>{audio_player(Audio(clip, rate))}"
    return {"Text": html + escape(text[done:]), **players}


def audio_player(audio: Audio) -> str:
    """An `<audio>` element that holds this audio, as MP3."""
    from voicehub_audio.books import write_book

    write_book(buffer := io.BytesIO(), ".mp3", [audio.samples], audio.sample_rate)
    url = f"data:audio/mpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    return f'<audio controls preload="none" src="{url}"></audio>'
