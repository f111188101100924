"""Money and measures."""

import re

from voicehub_text.forms.european.numbers import is_millions
from voicehub_text.forms.european.words import (
    AMOUNT,
    END,
    GAP,
    MINUS,
    START,
    Number,
    Words,
    form,
    phrase,
)
from voicehub_text.forms.literal.vocabulary import CURRENCIES, UNITS
from voicehub_text.forms.names import table
from voicehub_text.forms.rules import LITERAL, Match, Reading, after, any_of, before

#: The codes that are no word in lower case either, and all of them.
_ANY_CASE = """AOA BRL BZD CDF CHF CLP CNY CRC CZK DKK DZD EUR GBP GNF GTQ HKD HNL HTG HUF JMD JPY
KRW MXN MZN NIO NZD PAB PLN PYG TND TTD USD UYU XAF XOF"""
_CODES = f"{_ANY_CASE} {_ANY_CASE.lower()} ARS AUD INR NOK RUB SEK UAH VES ZAR"
#: `$` and `kr` stand for several currencies, and a table has their names.
_SIGNS = CURRENCIES | table("""
    $=$; US$ U$S us$=USD; R$ r$=BRL; MX$ Mex$ mex$=MXN; CA$ C$=CAD; A$ AU$=AUD; HK$=HKD; S/ S/.=PEN
    Rs rs=INR; kr=kr; ₧ ptas=ESP; DM=DEM; SFr.=CHF
""")
_SIGNS |= {code: code.upper() for code in _CODES.split()}
#: Before a number these are something else, as in "COP 21" and "PHP 8".
_AFTER = _SIGNS | {code: code for code in ["BOB", "CAD", "COP", "CUP", "DOP", "MAD", "PEN", "PHP"]}
_SWISS = {"Fr.": "CHF", "fr.": "CHF"}
_UNITS = UNITS | table("""
    ºC=temperature-celsius; ºF=temperature-fahrenheit; º=angle-degree; km=length-kilometer
    m=length-meter; cm=length-centimeter; mm=length-millimeter; µm μm=length-micrometer
    nm=length-nanometer; km² km2=area-square-kilometer; m² m2=area-square-meter
    cm² cm2=area-square-centimeter; m³ m3=volume-cubic-meter; cm³ cm3=volume-cubic-centimeter
    l L=volume-liter; dl=volume-deciliter; cl=volume-centiliter; ml mL=volume-milliliter
    kg Kg=mass-kilogram; g=mass-gram; mg=mass-milligram; µg μg=mass-microgram; h=duration-hour
    min=duration-minute; s=duration-second; ms=duration-millisecond; m/s=speed-meter-per-second
    km/h Km/h=speed-kilometer-per-hour; W=power-watt; kW=power-kilowatt; MW=power-megawatt
    GW=power-gigawatt; kWh=energy-kilowatt-hour; kcal=energy-kilocalorie; V=electric-volt
    Hz=frequency-hertz; kHz=frequency-kilohertz; MHz=frequency-megahertz; GHz=frequency-gigahertz
    kB KB=digital-kilobyte; MB=digital-megabyte; GB=digital-gigabyte; TB=digital-terabyte
    hPa=pressure-hectopascal
""")
#: `5,-` is a price with no cents.
_NO_CENTS = r"(?:[.,][-–—]{1,2})?"

#: A price may be for each unit, as `5 €/kg`.
_PRICE_END = rf"(?:{END}|(?=/[^\W\d]))"


def _signs(words: Words, signs: dict[str, str]) -> dict[str, str]:
    return signs | _SWISS if words.style.region in ("CH", "LI") else signs


def _units(words: Words) -> dict[str, str]:
    return _UNITS | words.language.units


def _scales(words: Words) -> dict[str, str]:
    """A whole word may have a capital or not."""
    scales = words.language.scales
    long = [key for key in scales if len(key) > 5]
    return {way: scales[key] for key in long for way in (key.lower(), key.title())} | scales


def _scale(words: Words) -> str:
    return rf"{GAP}?(?P<scale>{any_of(_scales(words))})(?![^\W\d])"


@form(
    lambda words: (
        rf"{START}{MINUS}(?P<sign>{any_of(_signs(words, _SIGNS))}){GAP}?{AMOUNT}{_NO_CENTS}"
        rf"(?:{_scale(words)})?(?:{GAP}(?P<code>{any_of(_AFTER)}))?{_PRICE_END}"
    )
)
def sign_first(found: Match, words: Words) -> Reading:
    """`R$ 12,50`, `$5 millones`. In `$5 USD` and `$5 pesos` the currency is named once."""
    sign = _signs(words, _SIGNS)[found["sign"]]
    if before(found, rf"\d{GAP}") and re.search(GAP, found[0]) and found["sign"].upper() != "R$":
        return LITERAL  # `12 € 50` is one price, and `2020 € 50` is a year and a price
    if found["code"]:
        is_same = sign in ("$", _AFTER[found["code"]])
        return _money(found, _AFTER[found["code"]], words) if is_same else LITERAL
    named = after(found, rf"{GAP}(?:d[ei] )?(d[oó]l+ar\w*|pesos?|Dollar)\b")
    if sign == "$" and named:
        return words.amount(found, named[1]) if not found["scale"] else _quantity(found, "", words)
    return _money(found, sign, words)


@form(
    lambda words: (
        rf"{START}{MINUS}{AMOUNT}{_NO_CENTS}(?:{_scale(words)})?"
        rf"{GAP}?(?P<sign>{any_of(_signs(words, _AFTER))}){_PRICE_END}"
    )
)
def sign_last(found: Match, words: Words) -> Reading:
    """`12,50 €`, `3 Mio. EUR`."""
    return _money(found, _signs(words, _AFTER)[found["sign"]], words)


@form(rf"/(?<=[\w$€£¥]/)(?P<unit>[^\W\d]++[23]?){END}")
def for_each(found: Match, words: Words) -> Reading:
    """The end of `5 €/kg` or `R$ 5/mês`. espeak would drop the stroke."""
    sign, figure = any_of(_signs(words, _AFTER)), r"\d[\d.,]*"
    if not before(found, rf"(?:{sign}){GAP}?{figure}|\d{GAP}?(?:{sign}|{any_of(_names(words))})"):
        return None
    unit = _units(words).get(found["unit"])
    noun = unit_noun(unit, words).split("/")[0] if unit else found["unit"]
    return f" {words.language.per} {noun}"


def _names(words: Words) -> dict[str, str]:
    """The code for each name of a currency. Pounds may be a weight."""
    names = {code: name for code, name in words.language.currencies.items() if code != "GBP"}
    return {way: code for code, name in names.items() for way in name.split(",")[0].split("/")}


@form(
    lambda words: (
        rf"{START}{MINUS}{AMOUNT}(?<=[.,]\d\d)(?P<scale>){GAP}(?P<name>{any_of(_names(words))}){END}"
    )
)
def name_last(found: Match, words: Words) -> Reading:
    """`12,50 Euro` has cents, as `12,50 €` has."""
    return _money(found, _names(words)[found["name"]], words)


def _money(found: Match, code: str, words: Words) -> Reading:
    if not (number := words.parse(found)):
        return LITERAL
    name, _, hundredth = words.language.currencies.get(code, "").partition(", ")
    name = name or _cldr_name(code, words)
    is_plain = not (found["scale"] or found["low"])
    if not (is_plain and hundredth and len(number.decimals) == 2):
        return _quantity(found, name, words)
    cents = int(number.decimals)
    units = words.counted(found, number.whole, name) if number.whole or not cents else ""
    rest = words.counted(found, cents, hundredth) if cents else ""
    said = phrase(units, words.language.and_cents if units and rest else "", rest)
    return phrase(words.vocabulary("minus") if found["minus"] else "", said) + words.stop(found)


def _cldr_name(code: str, words: Words) -> str:
    from babel.numbers import get_currency_name

    name = "/".join(get_currency_name(code, count, words.locale) for count in (1, 2))
    return name if words.is_cased_as_a_noun(name.title()) else name.lower()


@form(
    lambda words: (
        rf"{START}{MINUS}{AMOUNT}(?:{_scale(words)})?(?P<gap>{GAP}?)"
        rf"(?P<unit>[°º]{GAP}[CF]|{any_of(_units(words))}){END}"
    )
)
def measure(found: Match, words: Words) -> Reading:
    """`21 km/h`, `-4 °C`, `5-10 %`. With no space, `80s` is a decade and `5L` may be a name."""
    if found["unit"] in ("s", "L", "V", "W") and not found["gap"]:
        return None
    unit = _units(words)[re.sub(GAP, "", found["unit"])]
    return _quantity(found, unit_noun(unit, words), words)


def unit_noun(unit: str, words: Words) -> str:
    """CLDR's name for a unit, as `singular/plural`."""
    return re.sub(GAP, " ", "/".join(words.vocabulary.unit(unit, count) for count in (1, 2)))


@form(lambda words: rf"{START}{MINUS}{AMOUNT}{_scale(words)}{END}")
def scaled(found: Match, words: Words) -> Reading:
    """`3 Mio. Einwohner`. A whole word needs no rule, and a lone letter may mean anything."""
    is_word = found["scale"].lower() in _scales(words)[found["scale"]].lower().split("/")
    return None if is_word or len(found["scale"]) < 3 else _quantity(found, "", words)


def _quantity(found: Match, noun: str, words: Words) -> Reading:
    """An amount, with its scale and then a table's noun."""
    if not (number := words.parse(found)):
        return LITERAL
    scale = words.inflected(_scales(words).get(found["scale"] or "", ""), number)
    noun = words.inflected(noun, Number(2) if scale else number)
    is_thousands = scale in ("mil", "mille", "mila", "tausend")
    if not (said := words.amount(found, noun if is_thousands and noun else scale or noun)):
        return LITERAL
    takes_of = not is_thousands if scale else is_millions(found, words)
    return phrase(said, scale, words.of(noun) if noun and takes_of else noun) + words.stop(found)
