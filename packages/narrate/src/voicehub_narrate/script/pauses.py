"""How long the usual silences are, and where a change of voice has next to none."""

from dataclasses import dataclass
from typing import Literal

import regex

from voicehub import InvalidInputError
from voicehub_text.internal import MAX_PAUSE

#: What may lie between two sounds. A break is a pause that the text gives, and a clause's edge is
#: one within a sentence.
Edge = Literal["break", "heading", "scene", "paragraph", "clause"]

#: Seconds at a change of voice within a sentence.
_FLOW = 0.1
#: English verbs by which a narrator names a speaker.
SAID = (
    "(?:sa(?:id|ys?)|ask(?:ed|s)|cried|replied|answered|exclaimed|shouted|whispered|muttered"
    "|murmured|yelled|demanded|[ie]nquired|repeated|added)"
)
_ENDED = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pi}\p{Pf}\"'\s]*+\Z")
_GOES_ON = regex.compile(rf"\W*+(?:\p{{Ll}}|(?:\p{{Lu}}[\w.]*+\s){{1,3}}{SAID}\b)")


@dataclass(frozen=True)
class Pauses:
    """Seconds of silence."""

    sentence: float = 0.4
    paragraph: float = 0.6
    #: Before and after a heading.
    heading: float = 1.0
    #: At a rule, or a line of ornaments such as `* * *`.
    scene: float = 2.0
    #: At a change of voice, in place of a sentence's or a paragraph's.
    turn: float = 0.5

    def __post_init__(self) -> None:
        if not all(0 <= seconds <= MAX_PAUSE for seconds in vars(self).values()):
            raise InvalidInputError(f"A pause must be from 0 to {MAX_PAUSE} seconds.")


def usual_pause(pauses: Pauses, edges: set[Edge], is_turn: bool) -> float:
    """The seconds to add at these edges. `is_turn` if the voice changes there."""
    if "break" in edges:
        return 0
    if "heading" in edges:
        return pauses.heading
    if "scene" in edges:
        return pauses.scene
    if is_turn:
        return min(_FLOW, pauses.turn) if edges == {"clause"} else pauses.turn
    if "paragraph" in edges:
        return max(pauses.paragraph, pauses.sentence)
    return min(_FLOW, pauses.sentence) if "clause" in edges else pauses.sentence


def is_one_sentence(before: str, after: str) -> bool:
    """Whether `after` goes on with the sentence of `before`, as in `"Who?" asked Tom.`"""
    if not before.strip():
        return False
    stop = regex.match(r"\W*", after[:20])
    is_ended = _ENDED.search(before[-20:] + (stop[0] if stop else ""))
    return not is_ended or bool(_GOES_ON.match(after))
