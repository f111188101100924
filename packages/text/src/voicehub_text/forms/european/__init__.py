"""Spanish, French, German, Italian and Portuguese: one set of rules, and a table for each.

CLDR has the words for numbers, months, units and most currencies, and each region's marks. A
table holds the rest. Here is the order in which the rules are tried.
"""

import re
from functools import lru_cache

from voicehub_text.forms.european import (
    abbreviations,
    amounts,
    dates,
    german,
    numbers,
    roman,
    times,
)
from voicehub_text.forms.european.tables import language_of
from voicehub_text.forms.european.words import Form, Words
from voicehub_text.forms.rules import Rule, Style

_FIGURES = [
    dates.several_days,
    dates.numeric,
    dates.short,
    dates.named,
    times.clock,
    times.hours_and_minutes,
    amounts.sign_first,
    amounts.sign_last,
    amounts.name_last,
    amounts.for_each,
    numbers.ordinal,
    amounts.measure,
    amounts.scaled,
    dates.year_of_month,
    numbers.millions,
]
_GERMAN = [german.dotted_ordinal, german.compound]
_WORDS = [
    abbreviations.common,
    abbreviations.title,
    abbreviations.reference,
    roman.with_suffix,
    roman.numeral,
]


def rules(text: str, style: Style) -> list[Rule]:
    """Those that the text may need. Only the rules for figures load CLDR."""
    return _rules(words_of(style), has_figures=bool(re.search(r"\d", text)))


def may_continue(text: str, style: Style) -> bool:
    """Whether a rule may read on past the full stop that ends the text."""
    words = words_of(style)
    is_ordinal = isinstance(words, german.German) and german.ends_in_an_ordinal(text)
    return (
        is_ordinal or abbreviations.ends_in_one(text, words) or dates.ends_in_a_month(text, words)
    )


def words_of(style: Style) -> Words:
    """Those of the style's language and region."""
    return _words(style._replace(earlier=""))


@lru_cache(maxsize=64)
def _words(style: Style) -> Words:
    return (german.German if style.language == "de" else Words)(language_of(style), style)


@lru_cache(maxsize=128)
def _rules(words: Words, *, has_figures: bool) -> list[Rule]:
    own = _GERMAN if isinstance(words, german.German) else []
    forms: list[Form] = [*_FIGURES, *own, numbers.number] if has_figures else []
    return [each(words) for each in forms + _WORDS]
