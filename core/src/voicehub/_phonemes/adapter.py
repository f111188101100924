"""The base of families that speak espeak's phonemes."""

import re

from voicehub._contract.adapter import Adapter, Target
from voicehub._types import Options

# espeak's bindings do not know these ends of a clause, and would join the words on both sides.
_ELLIPSIS = re.compile(r"(?:\.{3}|[…᠁︙])[.…]*+(?=(\W{0,3}\w)?)")
_CLAUSE_ENDS = str.maketrans({"¡": " ", "¿": " ", "、": ", ", "，": ", ", "：": ": ", "；": "; "})


class PhonemeAdapter(Adapter):
    """A family that reads its text with espeak, and speaks on this machine's CPU."""

    computes = True
    reads_figures = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if target.device not in ("auto", "cpu"):
            self.refuse(f"runs on the CPU, not on {target.device}.")

    def times_words(self, options: Options) -> bool:
        """True: `WordTimer` finds them from the durations of the phonemes."""
        return True

    @staticmethod
    def for_espeak(text: str) -> str:
        """The text as espeak must be given it."""
        text = _ELLIPSIS.sub(lambda end: ", " if (end[1] or "").islower() else ". ", text)
        # It would take [[a wiki link]] for phonemes, and stop reading at a NUL. Without a last
        # space, it keeps the end of "Well.." and opens its next text with "dot".
        return re.sub(r"\[(?=\[)|[\0-\x08\x0e-\x1f]", " ", text.translate(_CLAUSE_ENDS)) + " "
