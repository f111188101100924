"""When each word is said."""

from collections.abc import Sequence
from dataclasses import replace

from voicehub import Word
from voicehub_align.letters import Letters
from voicehub_align.stretches import Stretch

#: A word's sound outlasts its last letter.
_TAIL = 0.06
#: A word lasts until the next one, unless there is a longer pause.
_PAUSE = 0.12


def when(frame: float, letters: Letters, seconds: float) -> float:
    """When the sound of a frame's letter begins, in a take of this length."""
    return round(min(max(letters.time(frame), 0), seconds), 3)


def timed(text: str, found: Sequence[Stretch], letters: Letters, seconds: float) -> list[Word]:
    """Every word but the tags. One that was not said has no length."""
    words = []
    for stretch in found:
        spans = [term.span for term in stretch.terms if term.kind != "tag"]
        frame, size = float(stretch.first), sum(end - start for start, end in spans)
        for start, end in spans:
            first, frame = frame, frame + (stretch.last - stretch.first) * (end - start) / size
            times = (when(edge, letters, seconds) for edge in (first, frame))
            words.append(Word(text[start:end], (start, end), *times))
    following = seconds
    for index, word in reversed(list(enumerate(words))):
        if word.end > word.start:
            stop = round(word.end + _TAIL, 3)
            words[index] = replace(word, end=following if following < stop + _PAUSE else stop)
        else:
            words[index] = replace(word, start=following, end=following)
        following = words[index].start
    return words
