"""What stands beside a figure, and how its digits are grouped: 1,500, 1.500, 1'500, 1,00,000."""

import re

from voicehub_text.forms.rules import Match, after, before

#: Digits, and any marks between them that may be a part of one number.
FIGURE = r"\d++(?:[.,'’_\xa0\u2009\u202f]\d++| \d{3}(?!\d))*+"
CURRENCY = (
    r"(?:[$¢-¥₠-⃀֏৳฿﷼]|\b(?:USD|EUR|GBP|CHF|JPY|[CA][AU]D|INR|RUB|PLN|[SND][EOK]K|kr|zł|Kč)\b)"
)
VULGAR = "¼-¾⅐-⅞↉"
#: How a number or a price begins.
AMOUNT = rf"(?:{CURRENCY} ?)?(?:[.,]?\d|[{VULGAR}√∞π])"
#: A letter by itself, as in algebra.
LETTER = r"(?<![^\W\d])(?<!['’])[a-z]"
#: How the left side of an operator ends.
OPERAND = rf"(?:[\d)%°²³{VULGAR}]|{LETTER})"
#: After a year or a price, a raised number is more likely a note's mark than a power.
NO_BASE = rf"(?<![\d.,])(?:1[5-9]|20)\d\d\)?|{CURRENCY} ?\d[\d.,]*(?<!\D10)"
#: Where these are spent, a point parts the thousands.
_CONTINENTAL = r"(?:[€₺₫₽]|R\$|\b(?:EUR|[Ee]uros?|kr|zł|Kč|TL)\b)"
_GROUPED = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>\D)\d{3}(?:(?P=mark)\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}(?!,))"
    r"(?:(?!(?P=mark))(?P<point>[.,])(?P<decimals>\d+))?"
)
_ADDRESS = re.compile(r"(?:(?:1?\d?\d|2[0-4]\d|25[0-5])(?:\.|$)){4}")


def grouped(found: Match, usual: str) -> Match | None:
    """The `whole`, `mark`, `point` and `decimals` of a `FIGURE` that is surely one grouped number.

    `usual` is the mark that the language puts between thousands.
    """
    if not (parts := _GROUPED.fullmatch(found[0])) or _ADDRESS.fullmatch(found[0]):
        return None
    mark = parts["mark"] or ","
    first, *others = parts["whole"].split(mark)
    if mark.isspace() and (before(found, r"\d\s") or after(found, r"\s\d")):
        return None  # a telephone number, or a row of figures
    if mark == " " and len(others) == 1:  # "take 2 500 mg tablets"
        is_sure = others[0][0] == "0" or _is_price(found)
    elif mark.isspace() and len(others) > 1:  # "+34 612 345 678"
        is_dialled = before(found, r"\+") or (len(first) == 3 and mark == " ")
        is_sure = not is_dialled or "000" in others or _is_price(found)
    elif mark in ".," and len(others) == 1 and not parts["point"]:  # or else three decimals
        is_sure = mark == usual or (mark == "." and _is_continental(found))
    else:
        is_sure = True
    return parts if is_sure else None


def is_money(found: Match) -> bool:
    """Whether a currency stands beside the figure."""
    return bool(before(found, rf"{CURRENCY}\s?") or after(found, rf"\s?{CURRENCY}"))


def _is_price(found: Match) -> bool:
    return is_money(found) and not after(found, r" (?:times|days|years|months|weeks)\b")


def _is_continental(found: Match) -> bool:
    """Fuel and exchange rates are priced to three decimals, which seldom end in a zero."""
    if found[0].endswith("0") and before(found, rf"{_CONTINENTAL}\s?"):
        return True
    return bool(after(found, rf"\s?{_CONTINENTAL}(?!/[lL]\b| (?:per|a) lit)"))
