"""English: one module for each kind of form, and here the order in which their rules are tried."""

import re

from voicehub_text.forms.english import (
    abbreviations,
    capitals,
    codes,
    dates,
    fractions,
    money,
    numbers,
    roman,
    signs,
    times,
    units,
    web,
)
from voicehub_text.forms.groups import FIGURE, grouped, is_money
from voicehub_text.forms.rules import Match, Rule

_WEB = [web.address]
#: The more particular a form, the earlier: `555-0142` is a telephone number before it is a range.
_FIGURES = [
    dates.numeric,
    dates.hyphenated,
    codes.numbered,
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
    units.primed,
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
    signs.step,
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


def rules(text: str) -> list[Rule]:
    """Those that the text may need."""
    return _WEB + (_FIGURES if re.search(r"\d|[¼-¾⅐-⅞]", text) else []) + _WORDS


def regrouped(text: str) -> str:
    """With the marks in numbers as English writes them. The length stays the same."""
    if re.search(r"\d\D\d", text):
        text = re.sub(FIGURE, _regrouped, text)
    return text.replace("\xa0", " ")


def _regrouped(found: Match) -> str:
    if parts := grouped(found, ","):
        return re.sub(r"\D", ",", parts["whole"]) + (f".{parts['decimals']}" * bool(parts["point"]))
    has_cents = re.fullmatch(r"\d+,\d\d", found[0]) and is_money(found)
    return found[0].replace(",", ".") if has_cents else found[0]
