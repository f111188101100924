"""The base of families that speak espeak's phonemes."""

from voicehub._contract.adapter import Adapter, Target
from voicehub._types import Options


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
