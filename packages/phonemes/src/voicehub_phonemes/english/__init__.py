"""English words whose reading depends on their sentence."""

from collections.abc import Callable, Iterable


def readings(
    sentence: str, accent: str, phonemize: Callable[[str], str] | None = None
) -> Iterable[tuple[int, int, str]]:
    """Each (start, end, phonemes) that espeak is not left to read, for `en_US` or `en_GB`."""
    return ()
