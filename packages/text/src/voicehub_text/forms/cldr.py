"""The words for whole numbers, from the spell-out rules of Unicode's CLDR."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine


@lru_cache(maxsize=4096)
def spell(number: int, language: str, ruleset: str) -> str:
    """Spell a number of at most 15 digits: the library picks its rule by way of a float."""
    return "".join(_engine(language).iter_format_number(number, f"spellout-{ruleset}"))


@lru_cache(maxsize=256)
def minus(language: str) -> str:
    """The word before a negative number. It is English's in a language that CLDR cannot spell."""
    from unicode_rbnf.engine import RbnfError

    try:
        seven, negative = (_engine(language).format_number(number).text for number in (7, -7))
    except (ValueError, RbnfError):
        return "minus"
    return negative.removesuffix(seven).strip(" \u200b")


@cache
def _engine(language: str) -> "RbnfEngine":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language)
