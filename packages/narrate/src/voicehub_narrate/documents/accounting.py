"""Finds the words of a file that its reader neither handed on nor left out for a reason.

Readers join and split words, change their case and move notes, and none of that changes how often
each letter and digit occurs. So those counts say whether anything is lost, and only then are the
words compared, to say where.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import regex

from voicehub_narrate.documents.omissions import Omissions
from voicehub_text import Unreadable
from voicehub_text.internal import UNSPACED

LOST = "the reader missed this text. Save the file in another format, such as plain text"
_WORD = regex.compile(rf"[{UNSPACED}]|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|\p{{N}}+", regex.V1)


class _Word(NamedTuple):
    letters: str
    passage: int
    start: int
    end: int


def lost_words(omissions: Omissions, spoken: Iterable[str]) -> list[Unreadable]:
    """Each stretch of the source that is not in `spoken`, and of which `omissions` says nothing."""
    source, known = omissions.source, [*spoken, *omissions.texts()]
    missing = _count(passage.text for passage in source) - _count(known)
    if not missing:
        return []
    words = list(_words(passage.text for passage in source))
    lost: list[Unreadable] = []
    for run in _unmatched(words, [word.letters for word in _words(known)]):
        if missing.keys().isdisjoint("".join(word.letters for word in run)):
            continue
        for index, group in groupby(run, lambda word: word.passage):
            part, passage = list(group), source[index]
            text = " ".join(passage.text[part[0].start : part[-1].end].split())
            lost.append(Unreadable(passage.place or "an unknown place", text, LOST))
    return lost


@lru_cache(maxsize=2**16)
def _letters(text: str) -> str:
    """Without case, accents or ligatures, and with raised digits lowered."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _count(texts: Iterable[str]) -> Counter[str]:
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    times = np.zeros(codes.max(initial=0) + 1, np.int64)
    np.add.at(times, codes, 1)  # a Counter takes ten times as long
    counts = Counter[str]()
    for character in map(chr, np.flatnonzero(times)):
        # A sign such as ™ has letters in it, and is no word.
        for letter in _letters(character) if character.isalnum() else "":
            counts[letter] += int(times[ord(character)])
    return counts


def _words(texts: Iterable[str]) -> Iterator[_Word]:
    for index, text in enumerate(texts):
        for found in _WORD.finditer(text):
            yield _Word(_letters(found[0]), index, *found.span())


def _unmatched(source: Sequence[_Word], known: Sequence[str]) -> Iterator[list[_Word]]:
    """The runs of the source's words that are not known, even when they are joined or split."""
    written = [word.letters for word in source]
    spare = Counter(known) - Counter(written)
    runs: list[list[_Word]] = []
    for _, pairs in groupby(enumerate(_absent(written, known)), lambda pair: pair[1] - pair[0]):
        run = [source[index] for _, index in pairs]
        if spare[joined := "".join(word.letters for word in run)]:
            spare[joined] -= 1
        else:
            runs.append(run)
    pool = Counter("".join(spare.elements()))
    for run in runs:
        letters = Counter("".join(word.letters for word in run))
        if all(pool[letter] >= times for letter, times in letters.items()):
            pool.subtract(letters)
        else:
            yield run


def _absent(written: Sequence[str], known: Sequence[str]) -> list[int]:
    """Of a word that is known too seldom, the uses whose neighbours are gone are the lost ones."""
    short = Counter(written) - Counter(known)
    pairs = list(pairwise(["", "", *written, "", ""]))
    kept = Counter(pairwise(["", *known, ""]))
    gone = {pair: 1 - kept[pair] / times for pair, times in Counter(pairs).items()}
    breaks = [gone[pair] for pair in pairs]
    uses: defaultdict[str, list[int]] = defaultdict(list)
    for index, word in enumerate(written):
        if word in short:
            uses[word].append(index)
    for indexes in uses.values():
        indexes.sort(key=lambda at: (-sum(breaks[at + 1 : at + 3]), -sum(breaks[at : at + 4])))
    return sorted(index for word, times in short.items() for index in uses[word][:times])
