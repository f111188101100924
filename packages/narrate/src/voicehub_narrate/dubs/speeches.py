"""Joins the cues that share a sentence, so that it is spoken as one."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import regex

from voicehub_narrate.dubs.cues import Cue
from voicehub_narrate.dubs.turns import Turn
from voicehub_text.internal import UNSPACED, tagged_sentences

#: In seconds. After a longer gap, or in a longer sentence, later words would come far too early.
_LONGEST_GAP, _LONGEST_SENTENCE = 1.5, 15
_UNCUT = 10_000
_FULL_STOPS = ".。।۔"
_ENDED = re.compile(rf"(?:[{_FULL_STOPS}!?…！？؟—]|--)[\"'”’»)」]* ?$")
_BEFORE_A_NAME = re.compile(r"\b(?:Mrs?|Ms|Dra?|Prof|Sra?|Srta)\.$")
_UNSPACED_END = regex.compile(rf"[{UNSPACED}，、。！？]$")
_ELLIPSES = ("...", "…")


@dataclass(slots=True)
class Speech:
    """The sentences that one speaker starts in one cue."""

    #: Those that its words come from.
    cues: list[Cue]
    text: str
    speaker: str | None
    #: False if it follows other words of its first cue.
    opens_cue: bool = True


def speeches_of(turns: Sequence[Turn], language: str | None) -> Iterator[Speech]:
    """In order. Cues that start together count as one."""
    last_start = None
    for run in _runs(turns):
        for speech in _speeches(run, language):
            speech.opens_cue = speech.cues[0].start != last_start
            last_start = speech.cues[-1].start
            yield speech


def _runs(turns: Sequence[Turn]) -> Iterable[list[Turn]]:
    """Turns that may be parts of the same sentences."""
    has_stops = any(turn.text.endswith(tuple(_FULL_STOPS)) for turn in turns)
    runs = [[turn] for turn in turns[:1]]
    for before, turn in pairwise(turns):
        same_speaker = not turn.is_new and turn.speaker in (None, runs[-1][0].speaker)
        is_near = turn.cue is not before.cue and turn.cue.start - before.cue.end <= _LONGEST_GAP
        if same_speaker and is_near and _reads_on(before.text, turn.text, has_stops):
            runs[-1].append(turn)
        else:
            runs.append([turn])
    return runs


def _reads_on(before: str, text: str, has_stops: bool) -> bool:
    """The lack of a stop says nothing in a file that has none, or after a title."""
    if before.endswith(_ELLIPSES):
        return text.startswith(_ELLIPSES) or text[0].islower()
    if _ENDED.search(before[-8:]):
        return bool(_BEFORE_A_NAME.search(before[-8:]))
    is_title = before.rpartition(" ")[2].istitle()
    return text[0].islower() or before.endswith((",", "，", "、")) or (has_stops and not is_title)


def _speeches(run: list[Turn], language: str | None) -> Iterator[Speech]:
    """A sentence that is too long, or has no end, is cut where its cues are."""
    # Dots that open a later cue only show that it goes on.
    texts = [run[0].text, *(re.sub(r"^(?:\.{3}|…) ?", "", turn.text) for turn in run[1:])]
    texts = [text if _UNSPACED_END.search(text[-1]) else f"{text} " for text in texts]
    text, starts = "".join(texts), list(accumulate(map(len, texts[:-1]), initial=0))

    def turns_in(start: int, end: int) -> range:
        return range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1))

    #: For each turn in which a sentence starts, where the first does.
    cuts = {0: 0}
    for sentence in tagged_sentences(text, _UNCUT, language) if len(run) > 1 else ():
        start, end = sentence.span[1] - len(sentence.text.lstrip()), sentence.span[1]
        first, *rest = covered = turns_in(start, end)
        cuts.setdefault(first, start)
        seconds = run[covered[-1]].cue.start - run[first].cue.start
        if seconds > _LONGEST_SENTENCE or not _ENDED.search(sentence.text[-8:]):
            cuts.update((index, starts[index]) for index in rest)
    for start, end in pairwise([*cuts.values(), len(text)]):
        cues = [run[index].cue for index in turns_in(start, end)]
        yield Speech(cues, text[start:end].strip(), run[0].speaker)
