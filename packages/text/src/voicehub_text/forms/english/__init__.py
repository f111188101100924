"""English: one module for each kind of form, and here the order in which their rules are tried."""

import re

from voicehub_text.forms.english import (
    abbreviations,
    capitals,
    codes,
    dates,
    fractions,
    joins,
    money,
    numbers,
    roman,
    signs,
    times,
    units,
    web,
)
from voicehub_text.forms.rules import Replacement, Style, apply

_WEB = [web.address]
#: The more particular a form, the earlier: `555-0142` is a telephone number before it is a range.
_FIGURES = [
    dates.numeric,
    dates.hyphenated,
    codes.telephone,
    codes.local_telephone,
    codes.version,
    codes.dotted,
    codes.hyphenated,
    numbers.spaced,
    money.shillings,
    money.sign_first,
    money.sign_last,
    dates.day_first,
    dates.month_first,
    dates.era,
    numbers.range_dash,
    times.clock,
    times.hour,
    times.ratio,
    dates.decade,
    units.height,
    units.angle,
    units.short_height,
    units.measure,
    units.seconds,
    dates.short,
    fractions.fraction,
    fractions.pair,
    numbers.ordinal,
    numbers.scientific,
    numbers.product,
    codes.label,
    codes.identifier,
    dates.year,
    numbers.number,
    numbers.other_dash,
]
_WORDS = [
    signs.power,
    fractions.sign,
    signs.enclosed_number,
    signs.symbol,
    signs.operator,
    signs.prefix,
    signs.comparison,
    signs.sharp,
    abbreviations.reference,
    abbreviations.title_or_street,
    abbreviations.title,
    abbreviations.street,
    abbreviations.compass,
    abbreviations.weekday,
    abbreviations.common,
    roman.numeral,
    capitals.shouting,
]


def read(text: str, style: Style) -> list[Replacement]:
    """The replacements for English text."""
    figures = _FIGURES if re.search(r"\d|[¼-¾⅐-⅞]", text) else []
    return list(joins.join(text, apply(_WEB + figures + _WORDS, text, style)))
