"""What espeak must be given."""

import re

# espeak's bindings do not know these ends of a clause, and would join the words on both sides.
_ELLIPSIS = re.compile(r"(?:\.{3}|[…᠁︙])[.…]*+(?=(\W{0,3}\w)?)")
_CLAUSE_ENDS = str.maketrans({"¡": " ", "¿": " ", "、": ", ", "，": ", ", "：": ": ", "；": "; "})


def for_espeak(text: str) -> str:
    """The text as espeak must be given it."""
    text = _ELLIPSIS.sub(lambda end: ", " if (end[1] or "").islower() else ". ", text)
    # It would take [[a wiki link]] for phonemes, and stop reading at a NUL. Without a last
    # space, it keeps the end of "Well.." and opens its next text with "dot".
    return re.sub(r"\[(?=\[)|[\0-\x08\x0e-\x1f]", " ", text.translate(_CLAUSE_ENDS)) + " "
