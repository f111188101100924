"""Subtitles as SRT and WebVTT, and every word's timing as JSON."""

import html
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from voicehub.plugin import Word, sentences

#: The file suffixes that `subtitles` takes.
SUFFIXES = (".srt", ".vtt", ".json")
_JSON_VERSION = 1
_LINE = 42
_MARKUP = re.compile(
    r"<think>.*?</think>|\]\((?:/[^/]*/|[^()]*)\)|<[^<>]*>|\[\[ ?| ?\]\]|[*_~`\[]", re.DOTALL
)
_CLOSING = re.compile(r"(?:['’]\w{1,2}\b)?[.,;:!?…\"'”’»)。、，！？」]*")
_OPENING = re.compile(r"[\"'“‘«(¿¡「]*")

#: Start and end in seconds, and the text.
_Cue = tuple[float, float, str]


@dataclass(frozen=True)
class Caption:
    """A text to show, and when it is said, in seconds from the start of the audio."""

    text: str
    start: float
    end: float
    #: With spans in `text`. If there are none, its cues share the time by their length.
    words: Sequence[Word] = ()
    #: Who says it. Only WebVTT has a place for that.
    speaker: str = ""

    def without_markup(self) -> "Caption":
        """Only the words that are said, with the punctuation that touches them."""
        words: list[Word] = []
        parts, done, length = [], 0, 0
        for word in self.words:
            gap = _MARKUP.sub("", written := self.text[done : word.span[0]])
            closing = _leading(_CLOSING, gap) if words else ""
            opening = _leading(_OPENING, gap[len(closing) :][::-1])[::-1]
            space = "\n\n" if "\n" in gap else " " if written != closing + opening else ""
            parts.append(closing + (space if words else "") + opening + word.text)
            length, done = length + len(parts[-1]), word.span[1]
            words.append(replace(word, span=(length - len(word.text), length)))
        parts.append(_leading(_CLOSING, _MARKUP.sub("", self.text[done:])))
        return replace(self, text="".join(parts), words=words)


def _leading(marks: re.Pattern[str], text: str) -> str:
    return found[0] if (found := marks.match(text)) else ""


def subtitles(captions: Iterable[Caption], suffix: str) -> Iterator[str]:
    """The text of a file, a cue or a word at a time. `suffix` is one of `SUFFIXES`."""
    if suffix == ".json":
        yield from _by_word(word for caption in captions for word in caption.words)
        return
    vtt = suffix == ".vtt"
    if vtt:
        yield "WEBVTT\n\n"
    cues = ((*cue, caption.speaker) for caption in captions for cue in _cues(caption))
    for number, (start, end, text, speaker) in enumerate(cues, 1):
        width = max(_LINE, len(text) // 2 + 8)
        lines = "\n".join(textwrap.wrap(" ".join(text.split()), width, break_on_hyphens=False))
        times = " --> ".join(_time(seconds, "." if vtt else ",") for seconds in (start, end))
        yield f"{number}\n{times}\n{_voiced(lines, speaker) if vtt else _inert(lines)}\n\n"


def _by_word(words: Iterable[Word]) -> Iterator[str]:
    yield f'{{"version": {_JSON_VERSION}, "words": ['
    for number, word in enumerate(words):
        entry = {"text": word.text, "start": round(word.start, 3), "end": round(word.end, 3)}
        yield (",\n" if number else "\n") + json.dumps(entry, ensure_ascii=False)
    yield "\n]}\n"


def _cues(caption: Caption) -> Iterator[_Cue]:
    """Cues of one sentence, and two lines, at most."""
    text, words, done = caption.text, caption.words, 0
    if words and words[-1].end <= words[0].start:
        words = ()  # an aligner heard none of them, and a cue with no length is never shown
    if not words and 0 < len(text) <= 2 * _LINE:
        yield caption.start, caption.end, text
        return
    untimed = ""
    for part in sentences(text, 2 * _LINE):
        first = done
        while done < len(words) and words[done].span[0] < part.span[1]:
            done += 1
        if not words:
            pace = (caption.end - caption.start) / len(text)
            start, end = (caption.start + pace * offset for offset in part.span)
            yield start, end, part.text
        elif first == done:
            untimed += part.text
        else:
            rest = text[part.span[1] :] if done == len(words) else ""
            yield words[first].start, words[done - 1].end, untimed + part.text + rest
            untimed = ""


def _time(seconds: float, point: str) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{thousandths:03}"


def _voiced(text: str, speaker: str) -> str:
    name, text = (html.escape(each, quote=False) for each in (" ".join(speaker.split()), text))
    return f"<v {name}>{text}" if name else text


def _inert(text: str) -> str:
    """SRT has no escapes, so an invisible joiner breaks up what players would take for markup."""
    return re.sub(r"<(?=[A-Za-z/])|\{(?=\\|\w:)|\\(?=[Nnh])|--(?=>)", "\\g<0>\u2060", text)
