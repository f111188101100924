"""The values that every layer shares."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Samples: TypeAlias = "NDArray[np.float32]"
"""Mono samples between -1 and 1."""
Options: TypeAlias = Mapping[str, Any]
"""A call's options, validated and under their canonical names."""


@dataclass(frozen=True)
class Audio:
    """Some of a reply's sound: mono float32 samples."""

    samples: Samples
    sample_rate: int


@dataclass(frozen=True)
class Word:
    """A word of the text, and when it is said."""

    #: As it is written, without the punctuation around it.
    text: str
    #: Where it lies in the text, as (start, end).
    span: tuple[int, int]
    #: Seconds from the start of the speech.
    start: float
    end: float


@dataclass(frozen=True)
class Verdict:
    """Whether a take says its text."""

    ok: bool
    #: The words that the checker heard.
    heard: str = ""
    #: What is wrong, in words for an error message.
    reason: str = ""
    #: Every word's timing, if the checker finds them.
    words: tuple[Word, ...] = ()
    #: Where the faults are, if the checker can tell.
    wrong: tuple[Word, ...] = ()
