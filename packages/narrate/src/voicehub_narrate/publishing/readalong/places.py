"""Finds each line of a block in the text of the page that the block was read from.

The two differ a little: a list's label is spoken and not written, and a note's mark is the reverse.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from voicehub_narrate.documents.blocks import Span

#: In characters: how much is compared at a time, and how far ahead a phrase is looked for.
_WINDOW, _REACH = 200, 5000
#: A match that is this long is no accident.
_SURE = 8


def places(lines: Sequence[str], page: str, parts: Sequence[Span]) -> list[Span | None]:
    """`page` has no white space, and the block was read from these `parts` of it."""
    source = "".join(page[start:end] for start, end in parts)
    if not source:
        return [None] * len(lines)
    if len(lines) == 1:
        return [(parts[0][0], parts[-1][1])]
    texts = ["".join(line.split()) for line in lines]
    pairs = dict(_pairs("".join(texts), source))
    starts = list(accumulate((end - start for start, end in parts), initial=0))

    def on_page(at: int) -> int:
        part = bisect_right(starts, at) - 1
        return parts[part][0] + at - starts[part]

    edges = pairwise(accumulate(map(len, texts), initial=0))
    found = ([pairs[at] for at in range(*edge) if at in pairs] for edge in edges)
    return [(on_page(own[0]), on_page(own[-1]) + 1) if own else None for own in found]


def _shared(one: str, other: str) -> int:
    """The length of the opening that both have."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _pairs(spoken: str, source: str) -> Iterator[tuple[int, int]]:
    """The indexes of the characters that are in both, in order. It takes linear time."""
    at = there = 0
    while at < len(spoken) and there < len(source):
        said, shown = spoken[at : at + _WINDOW], source[there : there + _WINDOW]
        if (size := _shared(said, shown)) >= _SURE:
            matches = [(0, 0, size)]
        else:
            matches = [*SequenceMatcher(None, said, shown, autojunk=False).get_matching_blocks()]
            sure = [index for index, match in enumerate(matches) if match[2] >= _SURE]
            is_all = len(said) < _WINDOW and len(shown) < _WINDOW
            matches = matches if is_all else matches[: sure[0] + 1 if sure else 0]
        for a, b, size in matches:
            yield from ((at + a + step, there + b + step) for step in range(size))
        if matches:
            a, b, size = matches[-1]
            at, there = at + a + size, there + b + size
        elif (ahead := source.find(said[: 3 * _SURE], there + 1, there + _REACH)) >= 0:
            there = ahead
        else:
            at += _WINDOW // 4
