"""Full stops at which the core ends a sentence, although a language's rules may read on."""

from voicehub.plugin import Piece, sentences
from voicehub_text.forms import spoken_forms
from voicehub_text.forms.rules import EUROPEAN, rewrite, style_of


def may_continue(sentence: str, language: str | None) -> bool:
    """Whether the full stop at which it was cut may be an abbreviation's, as in "pág. 5"."""
    style, end = style_of(language), sentence[-80:].rstrip()
    if style.language not in EUROPEAN or not end.endswith("."):
        return False
    from voicehub_text.forms import european

    return european.may_continue(end, style)


def whole_sentences(text: str, limit: int, language: str | None = None) -> list[Piece]:
    """The core's `sentences`, joined again where a form spans the cut and `limit` allows."""
    pieces: list[Piece] = []
    for piece in sentences(text, limit, language):
        last = pieces[-1].text if pieces else ""
        if len(last + piece.text) <= limit and _is_one_sentence(last, piece.text, language):
            pieces[-1] = Piece(pieces[-1].start, last + piece.text)
        else:
            pieces.append(piece)
    return pieces


def _is_one_sentence(first: str, second: str, language: str | None) -> bool:
    if not may_continue(first, language):
        return False
    *apart, together = (
        rewrite(t, spoken_forms(t, language)) for t in (first, second, first + second)
    )
    return "".join(apart) != together
