"""Amounts of money."""

import re

from voicehub_text.forms.english import units, words
from voicehub_text.forms.english.words import DECIMAL, DOT, END, MINUS, NUMBER, SCALE, START
from voicehub_text.forms.names import table
from voicehub_text.forms.rules import Match, Reading, Style, after, any_of, before, rule

#: One and many; then, if hundredths are in use, one and many of those.
_CURRENCIES = table("""
    $=dollar,dollars,cent,cents; US$ USD=US dollar,US dollars,cent,cents
    C$ CA$ CAD=Canadian dollar,Canadian dollars,cent,cents
    A$ AU$ AUD=Australian dollar,Australian dollars,cent,cents
    NZ$ NZD=New Zealand dollar,New Zealand dollars,cent,cents
    HK$ HKD=Hong Kong dollar,Hong Kong dollars,cent,cents
    S$ SGD=Singapore dollar,Singapore dollars,cent,cents
    £ GBP=pound,pounds,penny,pence; € EUR=euro,euros,cent,cents; ¢=cent,cents
    ₹ INR Rs Rs.=rupee,rupees,paisa,paise; R$ BRL=real,reais,centavo,centavos
    MX$ MXN=Mexican peso,Mexican pesos,centavo,centavos; CHF=Swiss franc,Swiss francs
    ¥ JPY=yen,yen; CN¥ CNY RMB=yuan,yuan; ₩ KRW=won,won; ₽=ruble,rubles; ₺=lira,lira
    ₪=shekel,shekels; ₴=hryvnia,hryvnias; ₦=naira,naira; ₱=peso,pesos; ₫=dong,dong; ฿=baht,baht
    ₿ BTC=bitcoin,bitcoin
""")
_SCALES = table("k K=thousand; m M mn MM mil=million; b B bn Bn=billion; T tn=trillion")
_CURRENCY, _SHORT_SCALE = any_of(_CURRENCIES), any_of(_SCALES)


@rule(
    rf"(?P<first>(?P<minus>{MINUS})?(?<![A-Za-z\d$])(?!(?<=\d )[A-Z]{{3}} |¢)"
    rf"(?P<currency>{_CURRENCY}) ?(?P<amount>[-−]?{DECIMAL})(?P<scale>{_SHORT_SCALE})?)"
    rf"(?:(?P<dash>[-–])(?P<second>(?P=currency)?(?P<high>{DECIMAL})(?P<high_scale>{_SHORT_SCALE})?))?"
    rf"{END}(?P<plus>\+(?![\w$]))?"
    rf"(?:(?: |-(?={SCALE}))(?P<word>(?:hundred )?{SCALE}|hundred\b"
    rf"|{_SHORT_SCALE}(?![\w'’&/-]|\.\w|(?<=T) [Ss]hirt)))?(?P<per>{units.PER})?"
)
def sign_first(found: Match, style: Style) -> Reading:
    """`$12.50`, `€5 million`, `$5-10k`, `$20/mo`. The currency is said after the last number."""
    currency, first = found["currency"], (found["minus"] or "") + found["amount"]
    last, scale = (found["high"], found["high_scale"]) if found["dash"] else (first, found["scale"])
    reading = {"dash": "to", "plus": "plus", "per": units.per(found["per"])}
    names = _CURRENCIES[currency].split(",")
    is_named = after(found, rf" (?:{names[0].split()[-1]}|bucks|quid)")
    name = "" if is_named else " " + names[not words.is_adjective(found)]
    if found["word"]:
        reading["word"] = _SCALES.get(found["word"], found["word"]) + name
        said = _scaled(last, scale, style)
    elif scale or is_named:
        said = _scaled(last, scale, style) + name
    else:
        said = _amount(last, currency, style, singular=words.is_adjective(found))
    if not found["dash"]:
        return {**reading, "first": said}
    if not (scale or found["scale"]) and _size(first) > _size(last):  # it may be a difference
        reading["dash"] = "minus" if after(found, " ?=") else "dash"
    has_cents = "." in first and not (scale or found["scale"] or found["word"])
    low = _amount(first, currency, style) if has_cents else _scaled(first, found["scale"], style)
    return {**reading, "first": low, "second": said}


@rule(
    rf"(?P<amount>{NUMBER})(?P<scale>{_SHORT_SCALE})?(?: (?P<word>{SCALE}))?"
    rf" ?(?P<currency>{_CURRENCY})(?![\w$])(?P<per>{units.PER})?"
)
def sign_last(found: Match, style: Style) -> Reading:
    """`50¢`, `20 EUR`."""
    is_one = found["amount"] == "1" and not found["scale"] and not found["word"]
    return {
        "amount": words.cardinal(found["amount"], style),
        "scale": _SCALES.get(found["scale"], ""),
        "currency": _CURRENCIES[found["currency"]].split(",")[not is_one],
        "per": units.per(found["per"]),
    }


@rule(
    rf"{START}(?:(?P<shillings>(?P<s>\d\d?)s\.?),? )?(?P<pence>(?P<d>\d\d?)d(?=\.){DOT})"
    rf"|{START}(?P<alone>(?P<only>\d\d?)s(?=\.){DOT})"
)
def shillings(found: Match, style: Style) -> Reading:
    """`4s. 6d.`. Either half alone may be seconds or days, unless it follows pounds."""
    if not found["shillings"] and not before(found, r"£ ?[\d,]+ |\d pounds "):
        return None
    reading = {}
    if count := found["s"] or found["only"]:
        reading = dict.fromkeys(("shillings", "alone"), words.counted(count, "shilling", style))
    if count := found["d"]:
        reading["pence"] = f"and {words.cardinal(count, style)} pen{'ny' if count == '1' else 'ce'}"
    return reading


def _size(amount: str) -> float:
    return float(re.sub(r"[^\d.]", "", amount)) * (-1 if amount[0] in "-–−" else 1)


def _scaled(amount: str, scale: str | None, style: Style) -> str:
    return words.cardinal(amount, style) + (f" {_SCALES[scale]}" if scale else "")


def _amount(amount: str, currency: str, style: Style, *, singular: bool = False) -> str:
    one, many, *small = _CURRENCIES[currency].split(",")
    if amount[0] in "-–−":
        return "minus " + _amount(amount.lstrip("-–−"), currency, style, singular=singular)
    whole, _, cents = amount.partition(".")
    if cents not in ("", "00") and (len(cents) != 2 or not small):
        return f"{words.cardinal(amount, style)} {one if singular else many}"
    said = []
    if whole.strip("0") or not cents.strip("0"):
        said += [words.cardinal(whole or "0", style), one if singular or whole == "1" else many]
    if cents.strip("0"):
        said += [words.cardinal(cents.lstrip("0"), style), small[not singular and cents != "01"]]
    return " ".join(said)
