"""English words whose reading depends on their sentence."""

from collections.abc import Iterable


def readings(sentence: str, accent: str) -> Iterable[tuple[int, int, str]]:
    """Each (start, end, phonemes) that espeak is not left to read, for `en_US` or `en_GB`."""
    return ()
