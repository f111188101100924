"""Each use of a word in a script, and what is said for it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import regex
from anyascii import anyascii

from voicehub_narrate.script.lines import Line
from voicehub_narrate.script.written import subtitle
from voicehub_text.internal import RUN, SURE_TAG, Lexicon

_WORD = regex.compile(rf"{RUN}(?:['’]{RUN})*", regex.V1)
# A lexicon's entry for a word also matches it with these, as in "Ann's" and "l'Étoile".
_ENDINGS = regex.compile(r"(?i)(?P<word>\p{L}.*?)(?:['’](?:s|ll|d|ve|re))*")
_ELISIONS = regex.compile(r"(?i)(?:(?:[cdjlmnst]|\w*(?:qu|ll)|un|quest)['’])?(?P<word>\p{L}.*)")
_ELIDING = ("ca", "fr", "it")
_TAG = regex.compile(SURE_TAG)
#: That of a lexicon's entry.
_LONGEST = 100


class Sentence:
    """A line as it is written, with the way from there to its spoken text."""

    def __init__(self, line: Line) -> None:
        self.line, piece = line, line.piece
        self.text, edges = subtitle(line)
        self._sources = [
            edges[max(0, min(piece.source(at, at + 1)[0] - piece.start, len(edges) - 1))]
            for at in range(len(piece.spoken))
        ]
        #: The voice's `voicehub_phonemes.Pronouncer`, if its family takes phonemes.
        self.pronouncer: Any = getattr(piece, "pronouncer", None)

    def spoken_span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` lies in the spoken text."""
        return bisect_left(self._sources, start), bisect_left(self._sources, end)


class Use(NamedTuple):
    """A word at one place."""

    sentence: Sentence
    start: int
    end: int
    #: What a lexicon gives for it, if one does.
    entry: str | None = None

    @property
    def word(self) -> str:
        """As it is written, but with a plain apostrophe."""
        return self.sentence.text[self.start : self.end].replace("’", "'")

    @property
    def spoken(self) -> str:
        """Its part of the spoken text."""
        start, end = self.sentence.spoken_span(self.start, self.end)
        return self.sentence.line.piece.spoken[start:end]

    def phonemes(self) -> str | None:
        """Those that the voice is given, in the IPA. None if it takes none."""
        if not (pronouncer := self.sentence.pronouncer):
            return None
        start, end = self.sentence.spoken_span(self.start, self.end)
        text = self.sentence.line.piece.spoken
        if self.entry is not None:  # its sentence may add an ending
            text, start, end = self.entry, 0, len(self.entry)
        own = pronouncer.word(text, start, end) if start < end else ""
        return " ".join(pronouncer.ipa(own).split())


def uses_in(line: Line, lexicons: Sequence[Lexicon], language: str) -> Iterator[Use]:
    """The words that a lexicon sets, and those that the voice is left to read by itself.

    So it leaves out tags, and whatever has a spoken form, an alias or phonemes in the text.
    """
    sentence = Sentence(line)
    text = sentence.text
    if not sentence.pronouncer:  # a voice that speaks phonemes reads [sic] as a word
        text = _TAG.sub(lambda tag: " " * len(tag[0]), text)
    taken = bytearray(len(text))
    for lexicon in lexicons:
        for start, end, entry in lexicon.matches(text):
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                yield Use(sentence, start, end, entry)
    clitics = _ELISIONS if language in _ELIDING else _ENDINGS
    for found in _WORD.finditer(text):
        if len(found[0]) > _LONGEST or not (bare := clitics.fullmatch(text, *found.span())):
            continue
        start, end = bare.span("word")
        use = Use(sentence, start, end)
        if end - start > 1 and not any(taken[start:end]) and _is_same(use.word, use.spoken):
            yield use


def _is_same(written: str, spoken: str) -> bool:
    """A voice is given letters that it lacks in its own alphabet."""
    return written == spoken or anyascii(written).lower() == anyascii(spoken).strip().lower()
