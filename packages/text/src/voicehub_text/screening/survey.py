"""Judges a text as a whole: a few foreign words are transliterated, and more are unreadable."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from voicehub.plugin import warn
from voicehub_text.screening.unreadable import Unreadable, listing, settle

T = TypeVar("T")

# A few words are this many, or this share of a long text. They are never most of a text.
_FEW_WORDS, _FEW_SHARE = 12, 0.1
_SHOWN_PLACES = 5

#: That of `as_one_text`, to which calls report in place of judging their own text.
shared: ContextVar[Survey | None] = ContextVar("survey", default=None)


class Survey:
    """What has been found so far in one text."""

    def __init__(self, *, transliterates: bool = True) -> None:
        #: False once there are too many foreign words, which are then unreadable.
        self.transliterates = transliterates
        #: How many words have been seen.
        self.words = 0
        #: How many of those were in another alphabet.
        self.transliterated = 0
        #: The place that `at` has named.
        self.place: str | None = None
        #: Each place, and whether it was transliterated.
        self._found: list[tuple[Unreadable, bool]] = []
        self._warned = False

    @property
    def places(self) -> list[Unreadable]:
        """What is unreadable, in the order in which it was found."""
        return [place for place, said in self._found if not (said and self.transliterates)]

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Count the calls that are planned inside as parts of the text, at this place."""
        self.place = place
        try:
            yield
        finally:
            self.place = None

    def add(self, places: Iterable[Unreadable], *, transliterated: bool = False) -> None:
        """Note what cannot be said as it is written."""
        self._found += ((place, transliterated) for place in places)

    def settle(self, unreadable: str | None, *, complete: bool = True) -> None:
        """Refuse, or warn of, what has been found since the last time."""
        self.transliterates &= self.has_few_foreign(complete=complete)
        if not self._found:
            return
        places, foreign = self.places, [place for place, said in self._found if said]
        self._found = []
        settle(places, unreadable)
        if foreign and self.transliterates and not self._warned:
            self._warned = True
            at = listing(foreign, _SHOWN_PLACES)
            warn(f"Words in another alphabet are transliterated, at {at}.")

    def has_few_foreign(self, *, complete: bool = True) -> bool:
        """Whether they are few enough. A text that is not complete may open with them."""
        is_most = complete and 2 * self.transliterated > self.words
        return self.transliterated <= max(_FEW_WORDS, _FEW_SHARE * self.words) and not is_most


def as_one_text(build: Callable[[Survey], T], unreadable: str | None) -> T:
    """What `build` returns. All that it plans inside `Survey.at` is judged together at its end.

    With `skip`, it is run again if there were too many foreign words, so that they are left out.

    Raises:
        UnreadableTextError: With the places of all of its calls.
    """
    result = _surveyed(build, survey := Survey())
    if unreadable == "skip" and not survey.has_few_foreign():
        result = _surveyed(build, survey := Survey(transliterates=False))
    survey.settle(unreadable)
    return result


def _surveyed(build: Callable[[Survey], T], survey: Survey) -> T:
    token = shared.set(survey)
    try:
        return build(survey)
    finally:
        shared.reset(token)
