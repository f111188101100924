"""HTML pages that show and play what went wrong in speech."""

import base64
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import regex

from voicehub.plugin import Audio
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.jobs.summary import Outcome
from voicehub_text import internal

# A word with the marks around it, so that the parts add up to the text.
_NO_WORD = r"[^\p{L}\p{M}\p{N}]*"
WORD = regex.compile(f"{_NO_WORD}({internal.WORD}){_NO_WORD}", regex.V1)
#: A fault's own player has this many seconds before it, and after it.
_BEFORE, _AFTER = 0.6, 2
_MOST_EXCERPTS = 5
#: So many players load at once, to show their lengths. A browser refuses a few hundred.
_MOST_LOADED = 60
_FIGURE = regex.compile(r"\d")
_TEMPLATES = Path(__file__).with_name("templates")

#: A text in parts, each with whether it is marked.
Marked = list[tuple[str, bool]]


@dataclass(frozen=True)
class Finding:
    """One text whose speech failed, or is in doubt."""

    heading: str
    problem: str
    text: str
    audio: Audio | None = None
    heard: str | None = None
    #: Each wrong word's span in the text, and its start and end in seconds.
    wrong: Sequence[tuple[int, int, float, float]] = ()
    #: In a job, the name that --redo and --accept take.
    name: str = ""

    def compared(self) -> tuple[Marked, Marked]:
        """The text and what was heard, with the faults marked, or else the words that differ."""
        if self.wrong:  # the other differences are the checker's spelling, and no faults
            return self._located(), [(self.heard or "", False)]
        texts = self.text, self.heard or ""
        left, right = (list(WORD.finditer(text)) for text in texts)
        first, second = ([word[1].casefold() for word in side] for side in (left, right))
        written: Marked = []
        heard: Marked = []
        steps = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
        differing = {step for step in steps if step[0] != "equal"}
        # A figure is heard as words, however well it is said.
        figures = {
            s
            for s in differing
            if s[0] == "replace" and all(map(_FIGURE.search, first[s[1] : s[2]]))
        }
        for step in steps:
            _, a, b, c, d = step
            for parts, words in ((written, left[a:b]), (heard, right[c:d])):
                if words:
                    parts.append(
                        (
                            "".join(word[0] for word in words),
                            step in (differing - figures or figures),
                        )
                    )
        return written or [(texts[0], False)], heard or [(texts[1], False)]

    def _located(self) -> Marked:
        """The text with the wrong words marked, and an empty mark where one is added."""
        parts, done = [], 0
        for first, last, *_ in sorted(self.wrong):
            parts += [(self.text[done:first], False), (self.text[max(done, first) : last], True)]
            done = max(done, last)
        return [*parts, (self.text[done:], False)]

    def excerpts(self) -> Iterator[tuple[float, str, Audio]]:
        """The first wrong words, each with its time and the audio around it."""
        if self.audio is None:
            return
        samples, rate = self.audio.samples, self.audio.sample_rate
        for first, last, start, end in sorted(self.wrong)[:_MOST_EXCERPTS]:
            around = samples[round(max(0, start - _BEFORE) * rate) : round((end + _AFTER) * rate)]
            if len(around):
                yield start, self.text[first:last], Audio(around, rate)


def write_page(file: BinaryIO, template: Path, **values: Any) -> None:
    """Fill a template, which may extend page.html. One player is in memory at a time."""
    import jinja2

    loader = jinja2.FileSystemLoader([template.parent, _TEMPLATES])
    pages = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    pages.filters["mp3_url"] = _mp3_url
    players = count()
    pages.globals["preload"] = lambda: "metadata" if next(players) < _MOST_LOADED else "none"
    pages.get_template(template.name).stream(values).dump(file, "utf-8", errors="replace")


def is_report(path: Path) -> bool:
    """Whether a file is a page that `write_report` wrote."""
    with path.open("rb") as file:
        opening = file.read(2**16)
    return opening.startswith(b"<!doctype html>") and b" pieces passed the check.</p>" in opening


def write_report(
    file: BinaryIO,
    title: str,
    pieces: int,
    unheard: int,
    entries: Sequence[tuple[Outcome, str, str]],
    folder: JobFolder,
) -> None:
    """A job's page. Each entry is an outcome, its place in the book or table, and its key."""

    def finding(outcome: Outcome, place: str, key: str) -> Finding:
        about = f"{place} ({outcome.name})", outcome.problem or ""
        if outcome.status != "doubtful":
            return Finding(*about, outcome.text)
        wrong = judgement.wrong if (judgement := folder.judgement(key)) else ()
        audio, heard = folder.audio(key), outcome.heard or ""
        return Finding(*about, outcome.text, audio, heard, wrong, outcome.name)

    counts = {"pieces": pieces, "passed": pieces - unheard - len(entries), "unheard": unheard}
    findings = (finding(*entry) for entry in entries)
    write_page(file, _TEMPLATES / "report.html", title=title, findings=findings, **counts)


def _mp3_url(audio: Audio) -> str:
    from voicehub_audio.internal import books

    books.write_book(buffer := io.BytesIO(), ".mp3", [audio.samples], audio.sample_rate)
    return f"data:audio/mpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
