"""Word timings from the durations of phonemes."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise

from voicehub._types import Word

_WORD = r"\p{Han}|(?:(?!--|\.\.)[^\s\p{Han}—…])+"
_SILENT = frozenset(" ,.;:!?—…，。；：！？")


class WordTimer:
    """Finds the words of `text` among its phonemes, which `phonemize` gives in utterances.

    A phonemiser joins "in the" and spreads "$42.50", so its spaces do not mark words. Each word is
    therefore phonemised alone, and the two sequences are matched. That needs rapidfuzz.
    """

    def __init__(self, text: str, phonemize: Callable[[str], Iterable[Iterable[str]]]) -> None:
        import regex
        from rapidfuzz.distance import Levenshtein

        spoken, alone, gaps = list(chain(*phonemize(text))), list[str](), {}
        for word in regex.finditer(_WORD, text):
            if set(own := list(chain(*phonemize(word[0])))) - _SILENT:
                gaps[word.span()] = len(alone)
                alone += [" ", *own]
        places = [  # for each phoneme of `alone`, where it lies in `spoken`
            min(edit.dest_start + step, edit.dest_end)
            for edit in Levenshtein.opcodes(alone, spoken)
            for step in range(edit.src_end - edit.src_start)
        ]
        edges = [0, *(places[gap] for gap in list(gaps.values())[1:]), len(spoken)]
        #: The words still to be timed: the span, the first phoneme and the last.
        self._words: deque[tuple[tuple[int, int], int, int]] = deque()
        for span, begin, end in zip(gaps, edges, edges[1:], strict=False):
            sounds = [i for i in range(begin, end) if spoken[i] not in _SILENT]
            # A word that has merged into the one before, as "a" may, shares its last sound.
            sounds = sounds or [self._words[-1][2] if self._words else 0]
            self._words.append((span, sounds[0], sounds[-1]))
        self._text, self._times = text, list[tuple[float, float]]()

    def advance(self, edges: Sequence[float]) -> list[Word]:
        """The words that end in the next utterance.

        `edges` holds the second of the take at which each of its phonemes starts, and then the
        second at which its last one ends.
        """
        self._times += pairwise(edges)
        words = []
        while self._words and self._words[0][2] < len(self._times):
            span, first, last = self._words.popleft()
            start, end = self._times[first][0], self._times[last][1]
            words.append(Word(self._text[slice(*span)], span, float(start), float(end)))
        return words
