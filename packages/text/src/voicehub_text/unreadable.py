"""Text that cannot be said. Whatever finds some reports it here, so that all is listed at once."""

from collections.abc import Sequence
from dataclasses import dataclass

from voicehub import InvalidInputError
from voicehub.plugin import warn

_SHOWN_CHARS = 60


@dataclass(frozen=True)
class Unreadable:
    """Something in the source that the voice or the reader cannot say."""

    #: Where it is, as "page 3" or "line 12".
    place: str
    #: As it is written; empty if it is not text, as a scanned page is not.
    text: str
    #: Why, and what helps: "a voice for en_US cannot read Han. Choose another voice".
    reason: str

    def __str__(self) -> str:
        shown = self.text[:_SHOWN_CHARS] + "…" * (len(self.text) > _SHOWN_CHARS)
        return f"{self.place} ({shown!r})" if shown else self.place


class UnreadableTextError(InvalidInputError):
    """Some of the text cannot be said, and the option `unreadable` is not `skip`."""

    #: Every such place.
    places: tuple[Unreadable, ...] = ()


def settle(places: Sequence[Unreadable], unreadable: str | None) -> None:
    """Refuse these places, or warn that they are left out if `unreadable` is `skip`."""
    if not places:
        return
    by_reason: dict[str, list[str]] = {}
    for place in places:
        by_reason.setdefault(place.reason, []).append(str(place))
    listing = " ".join(f"At {', '.join(at)}: {reason}." for reason, at in by_reason.items())
    if unreadable == "skip":
        warn(f"Some text is left out. {listing}")
        return
    error = UnreadableTextError(
        f"Some text cannot be read. {listing} Or set unreadable to skip, to leave it out."
    )
    error.places = tuple(places)
    raise error
