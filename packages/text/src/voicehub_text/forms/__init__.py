"""Spoken forms: the words that a reader says for figures, signs and abbreviations.

A language is an ordered list of rules (`rules.py`), and the words for its numbers are CLDR's
(`cldr.py`). A form that no rule is sure of is read sign by sign (`literal/`).
"""

from voicehub_text.forms.normal import fold
from voicehub_text.forms.order import DateOrder
from voicehub_text.forms.reading import HAVE_RULES, read, without_tags
from voicehub_text.forms.rules import EUROPEAN, Replacement, rewrite, style_of

__all__ = ["Replacement", "say_as", "spoken_forms"]


def spoken_forms(text: str, language: str | None, *, heading: bool = False) -> list[Replacement]:
    """Find what a reader says differently from how it is written.

    Args:
        text: A sentence or more. A family's tags in it, such as `[pause 2s]`, are left alone.
        language: An ISO 639 code, perhaps with a region: `en`, `en-GB`, `zh_CN`. The region
            orders a date, unless the text shows its own order.
        heading: Whether `text` is a heading, in which a lone `IV` is a number.

    Returns:
        Replacements, in order and not overlapping; none for a language that has no rules. Their
        words include any space that is needed to part them from their neighbours.
    """
    style, visible = style_of(language)._replace(heading=heading), without_tags(text)
    if style.language not in HAVE_RULES:
        return []
    return read(visible, DateOrder(language, visible).settle(style), for_espeak=False)


def say_as(text: str, interpret_as: str, format: str | None, language: str | None) -> str | None:
    """Read `text` as SSML's `say-as` asks.

    Args:
        text: The element's content.
        interpret_as: Its kind, such as `characters`, `ordinal`, `date` or `telephone`.
        format: The order of a date's fields, such as `dmy`. Without it, none is guessed.
        language: As for `spoken_forms`.

    Returns:
        The words, or None if the language has no such kind or `text` is not of that kind.
    """
    style = style_of(language)
    text, kind = fold(text).replace("\xa0", " ").strip(), interpret_as.lower()
    if style.language == "en":
        from voicehub_text.forms import kinds

        return kinds.say_as(text, kind, format, style) or None
    if style.language in EUROPEAN:
        from voicehub_text.forms.european import kinds as european

        def in_words(text: str) -> str:
            return rewrite(text, read(text, style, for_espeak=False))

        return european.say_as(text, kind, format, style, in_words) or None
    if style.language in HAVE_RULES:
        from voicehub_text.forms import cjk

        return cjk.say_as(text, kind, style.language) or None
    return None
