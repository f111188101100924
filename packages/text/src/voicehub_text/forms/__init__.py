"""Spoken forms: the words that a reader says for figures, signs and abbreviations.

A language is an ordered list of rules (`rules.py`), and the words for its numbers are CLDR's
(`cldr.py`). A form that no rule is sure of stays as it is written.
"""

import re

from voicehub_text.forms.rules import Replacement, Style, apply, fold

__all__ = ["Replacement", "say_as", "spoken_forms"]


def spoken_forms(text: str, language: str | None, *, heading: bool = False) -> list[Replacement]:
    """Find what a reader says differently from how it is written.

    Args:
        text: A sentence or more. A family's tags in it, such as `[pause 2s]`, are left alone.
        language: An ISO 639 code, perhaps with a region: `en`, `en-GB`, `zh_CN`.
        heading: Whether `text` is a heading, in which a lone `IV` is a number.

    Returns:
        Replacements, in order and not overlapping; none for a language that has no rules. Their
        words include any space that is needed to part them from their neighbours.
    """
    code, region = _parse(language)
    if code == "en":
        from voicehub_text.forms import english

        return english.read(text, Style(region, heading))
    if code in ("zh", "ja"):
        from voicehub_text.forms import cjk

        return apply(cjk.RULES[code], text, Style(region, heading))
    return []


def say_as(text: str, interpret_as: str, format: str | None, language: str | None) -> str | None:
    """Read `text` as SSML's `say-as` asks.

    Args:
        text: The element's content.
        interpret_as: Its kind, such as `characters`, `ordinal`, `date` or `telephone`.
        format: The order of a date's fields, such as `dmy`.
        language: As for `spoken_forms`.

    Returns:
        The words, or None if the language has no such kind or `text` is not of that kind.
    """
    code, region = _parse(language)
    text, kind = fold(text).strip(), interpret_as.lower()
    if code == "en":
        from voicehub_text.forms.english import kinds

        return kinds.say_as(text, kind, format, Style(region)) or None
    if code in ("zh", "ja"):
        from voicehub_text.forms import cjk

        return cjk.say_as(text, kind, code) or None
    return None


def _parse(language: str | None) -> tuple[str, str]:
    """The two-letter code and the region, which is empty if none is given."""
    code, *rest = re.split("[-_]", (language or "").lower())
    code = {"eng": "en", "zho": "zh", "cmn": "zh", "jpn": "ja"}.get(code, code)
    return code, next((part.upper() for part in rest if len(part) == 2), "")
