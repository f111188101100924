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

#: The more particular a form, the earlier: `555-0142` is a telephone number before it is a range.
#: To save time, a rule is tried only on a text with one of the characters named here, if any are.
_FIGURES = {
    dates.numeric: "-/.",
    dates.hyphenated: "-",
    codes.numbered: "-–",
    codes.telephone: "",
    codes.local_telephone: "",
    codes.version: "vV",
    codes.dotted: ".",
    codes.hyphenated: "-",
    numbers.spaced: "",
    money.shillings: "",
    money.sign_first: "",
    money.sign_last: "",
    dates.day_first: "",
    dates.month_first: "",
    dates.era: "ABC",
    numbers.range_dash: "-–~",
    times.clock: ":",
    times.hour: "",
    times.ratio: ":",
    dates.decade: "",
    units.angle: "'’′",
    units.height: "",
    units.short_height: "'’",
    units.measure: "",
    units.primed: "\"”'’′",
    units.seconds: "",
    dates.short: "/",
    fractions.fraction: "",
    fractions.pair: "/",
    numbers.ordinal: "",
    numbers.scientific: "",
    numbers.product: "x×",
    codes.label: "",
    codes.extension: "xX",
    codes.identifier: "",
    dates.year: "",
    numbers.number: "",
    numbers.other_dash: "-",
}
_WORDS = {
    signs.power: "",
    fractions.sign: "",
    signs.enclosed_number: "",
    signs.symbol: "",
    signs.step: ">",
    signs.key: "*#",
    signs.operator: "-+*/^=<>&→x",
    signs.prefix: "#~<>+",
    signs.comparison: "<>=",
    signs.sharp: "#♯♭",
    abbreviations.reference: "",
    abbreviations.title_or_street: "SD",
    abbreviations.title: "",
    abbreviations.street: "",
    abbreviations.compass: "NSEW",
    abbreviations.weekday: "MTWFS",
    abbreviations.common: "",
    roman.numeral: "",
    capitals.shouting: "TSOM",
}


def rules(text: str) -> list[Rule]:
    """Those that the text may need."""
    has, usable = set(text), _FIGURES | _WORDS if re.search(r"\d|[¼-¾⅐-⅞]", text) else _WORDS
    needed = (rule for rule, marks in usable.items() if not marks or not has.isdisjoint(marks))
    return [web.address, *needed]


def regrouped(text: str) -> str:
    """With the marks in numbers as English writes them. The length stays the same."""
    if re.search(r"\d\D\d", text):
        text = re.sub(FIGURE, _regrouped, text)
    return text.replace("\xa0", " ")


def _regrouped(found: Match) -> str:
    if parts := grouped(found, ","):
        whole = re.sub(r"\D", ",", parts["whole"])
        return f"{whole}.{parts['decimals']}" if parts["point"] else whole
    has_cents = re.fullmatch(r"\d+,\d\d", found[0]) and is_money(found)
    return found[0].replace(",", ".") if has_cents else found[0]
