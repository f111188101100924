"""How every checker words what is wrong with a take."""

from collections.abc import Sequence


def describe_fault(written: str, heard: str) -> str:
    """Either may be empty."""
    if not written:
        return f"{in_quotes(heard)} was added"
    return in_quotes(written) + (f" was heard as {in_quotes(heard)}" if heard else " is missing")


def in_quotes(words: str) -> str:
    """Many words lose their middle."""
    parts = words.split()
    return '"' + " ".join(parts if len(parts) < 10 else [*parts[:5], "...", *parts[-3:]]) + '"'


def as_reason(faults: Sequence[str]) -> str:
    """The first few, as a verdict has them."""
    return "; ".join(faults[:3]) + "." if faults else ""
