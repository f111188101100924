"""Text that cannot be said. Whatever finds some reports it here, so that all is listed at once."""

from collections.abc import Sequence
from dataclasses import dataclass

from voicehub import InvalidInputError
from voicehub.plugin import warn

# A message has room for this much, however many places there are.
_SHOWN_CHARS, _SHOWN_PLACES, _SHOWN_REASONS = 60, 40, 8


@dataclass(frozen=True)
class Unreadable:
    """Something in the source that the voice or the reader cannot say."""

    #: Where it is, as "page 3" or "line 12, column 5".
    place: str
    #: As it is written; empty if it is not text, as a scanned page is not.
    text: str
    #: Why, and what helps: "a voice for en_US cannot read this sign. Write it in words".
    reason: str

    def __str__(self) -> str:
        shown = self.text[:_SHOWN_CHARS] + "…" if len(self.text) > _SHOWN_CHARS else self.text
        return f"{self.place} ({shown!r})" if shown else self.place


class UnreadableTextError(InvalidInputError):
    """Some of the text cannot be said, and the option `unreadable` is not `skip`."""

    #: Every such place. The message names the first 40, and counts the rest.
    places: tuple[Unreadable, ...] = ()


def settle(places: Sequence[Unreadable], unreadable: str | None) -> None:
    """Refuse these places, or warn that they are left out if `unreadable` is `skip`."""
    if not places:
        return
    if unreadable == "skip":
        warn(f"Some text is left out. {_by_reason(places)}")
        return
    error = UnreadableTextError(
        f"Some text cannot be read. {_by_reason(places)} "
        "Or set unreadable to skip, to leave it out."
    )
    error.places = tuple(places)
    raise error


def listing(places: Sequence[Unreadable], room: int) -> str:
    """The first `room` of the places, and a count of the rest."""
    more = f" and {len(places) - room:,} more" if len(places) > room else ""
    return "; ".join(map(str, places[:room])) + more


def _by_reason(places: Sequence[Unreadable]) -> str:
    groups: dict[str, list[Unreadable]] = {}
    for place in places:
        groups.setdefault(place.reason, []).append(place)
    shown = list(groups.values())[:_SHOWN_REASONS]
    room = _SHOWN_PLACES // len(shown) if len(places) > _SHOWN_PLACES else _SHOWN_PLACES
    parts = [f"At {listing(group, room)}: {group[0].reason}." for group in shown]
    if others := len(places) - sum(map(len, shown)):
        parts.append(f"{others:,} more places have other reasons.")
    return " ".join(parts)
