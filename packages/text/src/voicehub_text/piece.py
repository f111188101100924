"""A piece whose spoken text is not its written text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol, runtime_checkable

from voicehub.plugin import Options, Piece
from voicehub_text.direction import DIRECTION, as_prose
from voicehub_text.phonemes import given_in
from voicehub_text.tags import COLOUR


@runtime_checkable
class Pronouncing(Protocol):
    """A `voicehub_phonemes.PronouncingAdapter`, whose package depends on this one."""

    def pronouncer(self, options: Options) -> Any: ...
    def phonemes(self, text: str, options: Options) -> str: ...


@dataclass(frozen=True)
class PhonemeVoice:
    """A call's voice, on a family that takes phonemes. Pickled, it becomes None."""

    adapter: Pronouncing
    options: Options

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        return type(None), ()


@dataclass(frozen=True)
class SpokenPiece(Piece):
    """Knows, for each character that is said, where in the caller's text it came from."""

    said: str = ""
    starts: Sequence[int] = field(default=(), compare=False, repr=False)
    ends: Sequence[int] = field(default=(), compare=False, repr=False)
    turn_tag: re.Pattern[str] | None = field(default=None, compare=False, repr=False)
    voice: PhonemeVoice | None = field(default=None, compare=False, repr=False)

    @property
    def spoken(self) -> str:
        """The text that the model is asked to say."""
        return self.said

    @cached_property
    def phonemes(self) -> str | None:
        """What a family that speaks phonemes is given, in its own alphabet. None for any other."""
        if not (voice := self.voice):
            return None
        text = " ".join(re.sub(COLOUR, "", self.said).split())
        return voice.adapter.phonemes(text, voice.options)

    @property
    def pronouncer(self) -> Any:
        """The voice's `voicehub_phonemes.Pronouncer`, or None."""
        return (voice := self.voice) and voice.adapter.pronouncer(voice.options)

    def source(self, start: int, end: int) -> tuple[int, int]:
        """The span of the caller's text that `spoken[start:end]`, which is not empty, came from."""
        return self.starts[start], self.ends[end - 1]

    def divided(self, parts: list[Piece]) -> list[Piece]:
        """This piece, cut where `parts` cut its spoken text."""
        pieces: list[Piece] = []
        start, last = self.span
        for part in self._with_whole_forms(self._with_whole_direction(parts)):
            cut, end = part.span[1], last
            if cut < len(self.said):
                # A space may open the next word's reading, as in " one" for the 1 of "#1".
                letter = max(part.start + len(part.text.rstrip()) - 1, 0)
                end = max(self.ends[letter], min(self.ends[cut - 1], self.starts[cut]))
                if self.said[cut].isspace():  # marks that close a sentence, such as **, stay
                    end = max(end, self.starts[cut])
            end, own = min(max(start, end), last), slice(*part.span)
            text = self.text[start - self.start : end - self.start]
            said = as_prose(self.turn_tag, part.text) if part.start else part.text
            starts, ends = self.starts[own], self.ends[own]
            pieces.append(
                replace(self, start=start, text=text, said=said, starts=starts, ends=ends)
            )
            start = end
        return pieces

    def _with_whole_forms(self, parts: list[Piece]) -> list[Piece]:
        """Phonemes are not cut, nor parted from their word."""
        forms = given_in(self.said) if self.voice and parts[1:] else ()
        if not (inside := {at for form in forms for at in range(form.start + 1, form.end)}):
            return parts
        starts = [part.start for part in parts if part.start not in inside]
        return [Piece(a, self.said[a:b]) for a, b in pairwise([*starts, len(self.said)])]

    def _with_whole_direction(self, parts: list[Piece]) -> list[Piece]:
        """A direction is not cut, nor parted from the first words."""
        if self.turn_tag is not DIRECTION or not (found := DIRECTION.match(self.said)):
            return parts
        first_word = len(self.said) - len(self.said[found.end() :].lstrip())
        rest = [part for part in parts if part.start > first_word]
        return [Piece(0, self.said[: rest[0].start if rest else None]), *rest]
