"""Percentages and measures."""

import re
from math import gcd

from voicehub_text.forms.english import fractions, words
from voicehub_text.forms.english.words import COUNTED, DOT, END, NUMBER, SCALE, START
from voicehub_text.forms.names import COMPASS, table
from voicehub_text.forms.quotes import closes_a_quotation
from voicehub_text.forms.rules import LITERAL, Match, Reading, Style, after, any_of, before, rule

# In a unit's name, "(s)" marks the plural's ending, and "|" parts an irregular plural.
#: Abbreviations, which may have a full stop.
_CUSTOMARY = table("""
    ft=foot|feet; yd yds=yard(s); mi=mile(s); lb lbs=pound(s); oz=ounce(s); gal=gallon(s)
    qt=quart(s); tsp=teaspoon(s); tbsp Tbsp=tablespoon(s); sec secs=second(s); min mins=minute(s)
    hr hrs=hour(s); wk wks=week(s); mo mos=month(s); yr yrs=year(s); cwt=hundredweight
    pts=point(s); deg=degree(s); doz=dozen
""")
_SYMBOLS = table("""
    ″=inch|inches; %=percent; ‰=per mille
    ° º=degree(s); °C ºC ℃=degree(s) Celsius; °F ºF ℉=degree(s) Fahrenheit
    °N=degree(s) north; °S=degree(s) south; °E=degree(s) east; °W=degree(s) west
    km KM=kilometer(s); m=meter(s); cm=centimeter(s); mm=millimeter(s); µm μm=micrometer(s)
    nm=nanometer(s); ha=hectare(s); kg KG Kg kgs=kilogram(s); g=gram(s); mg=milligram(s)
    µg μg mcg=microgram(s); L l=liter(s); ml mL=milliliter(s); dl dL=deciliter(s)
    cc=cubic centimeter(s); h=hour(s); s=second(s); ms=millisecond(s); µs μs=microsecond(s)
    ns=nanosecond(s); mph MPH=mile(s) per hour; kph kmh=kilometer(s) per hour
    mpg=mile(s) per gallon; rpm RPM=revolution(s) per minute; bpm BPM=beat(s) per minute
    fps FPS=frame(s) per second; psi PSI=pound(s) per square inch; ppm=part(s) per million
    Hz=hertz; kHz=kilohertz; MHz=megahertz; GHz=gigahertz; dB=decibel(s); px=pixel(s)
    W=watt(s); mW=milliwatt(s); kW=kilowatt(s); MW=megawatt(s); GW=gigawatt(s); Wh=watt hour(s)
    kWh=kilowatt hour(s); MWh=megawatt hour(s); GWh=gigawatt hour(s); TWh=terawatt hour(s)
    V=volt(s); mV=millivolt(s); kV=kilovolt(s); mA=milliamp(s); mAh=milliamp hour(s); Ω Ω=ohm(s)
    kΩ=kilohm(s); kJ=kilojoule(s); MJ=megajoule(s); cal=calorie(s); kcal=kilocalorie(s)
    Pa=pascal(s); hPa=hectopascal(s); kPa=kilopascal(s); MPa=megapascal(s); hp=horsepower
    mmHg=millimeter(s) of mercury; mol=mole(s); mmol=millimole(s); Nm=newton meter(s)
    kB KB=kilobyte(s); MB=megabyte(s); GB=gigabyte(s); TB=terabyte(s); PB=petabyte(s)
    KiB=kibibyte(s); MiB=mebibyte(s); GiB=gibibyte(s); TiB=tebibyte(s); Mb Mbit=megabit(s)
    Gb Gbit=gigabit(s); kbps Kbps=kilobit(s) per second; Mbps mbps=megabit(s) per second
    Gbps gbps=gigabit(s) per second
""")
#: "in" is a unit only where it cannot be the word.
_UNITS = {**_CUSTOMARY, **_SYMBOLS, "in": "inch|inches"}
_POWERS = table("sq ² 2=square; cu ³ 3=cubic; fl=fluid")
_PER = {**_UNITS, **table("d=day; y=year")}
_PER_WORDS = (
    "second|minute|hour|day|night|week|month|year|person|user|seat|unit|gallon|share|head|token"
)
#: What follows an amount in a rate: `/h`, `/month`.
PER = rf"(?:/(?:{_PER_WORDS}|{any_of(set(_PER) - {'%', 'in'})}[²³]?)(?!\w)){{1,2}}"
UNIT = (
    rf"(?:{any_of(_CUSTOMARY)}\b{DOT}|[cmk]?m[²³23]\b|ft[²³]|[%‰]|{any_of(_SYMBOLS)}(?![\w'’]|(?<=[A-Z])&)"
    rf"|in(?:\.(?=,| [a-z(x×])|(?<=\din)\b|(?<=sq in)\b|(?<=sq\. in)\b))"
)


def per(written: str | None) -> str:
    """A match of `PER`."""
    names = []
    for unit in (written or "").split("/")[1:]:
        name = _name(_PER.get(unit.rstrip("²³"), unit), one=True)
        names.append(f"per {name}{ {'²': ' squared', '³': ' cubed'}.get(unit[-1], '') }")
    return " ".join(names)


@rule(
    rf"(?:(?P<fraction>{fractions.FRACTION})|(?P<number>{NUMBER}))(?: (?P<scale>{SCALE}))?"
    rf"(?:(?P<gap>[ \u2009\u202f-]?)(?:(?P<power>(?:sq|cu|fl)\.?) ?)?(?P<unit>{UNIT}|° [CF]\b)"
    rf"(?P<per>{PER})?|(?P<rate>{PER}))"
)
def measure(found: Match, style: Style) -> Reading:
    """`5 km`, `12%`, `40 sq. mi.`, `9.8 m/s²`."""
    amount = found["number"] or found["fraction"]
    said = words.cardinal(amount, style) if found["number"] else fractions.say(amount, style)
    unit = re.sub(r"[. ]", "", found["unit"] or "")
    pair = re.fullmatch(r"(\d+)/(\d+)", amount)
    if unit and pair and gcd(*map(int, pair.groups())) > 1:
        return LITERAL  # `5/10 mg` and `50/60 Hz` are two values
    if said is None or _is_doubtful(found, unit):
        return None
    reading = {"number": said, "fraction": said, "per": per(found["per"])}
    if not unit:
        return {**reading, "rate": per(found["rate"])}
    is_part = bool(found["fraction"]) and " and " not in said
    is_one = amount.lstrip("-–−") == "1" and not found["scale"]
    one = is_one or is_part or found["gap"] == "-" or words.is_adjective(found)
    name = _name(_UNITS[unit.rstrip("²³23")], one=one)
    if unit[-1] in _POWERS:
        name = f"{_POWERS[unit[-1]]} {name}"
    if is_part and not found["power"]:
        name = f"of {'an' if re.match('[aeiou]|hour', name) else 'a'} {name}"
    return {**reading, "unit": name, "power": _POWERS.get((found["power"] or "")[:2], "")}


@rule(rf"(?P<number>{NUMBER})(?P<unit>s)\b")
def seconds(found: Match, style: Style) -> Reading:
    """`30s`, where it is plainly a time."""
    cue = r"(?i:\b(in|after|every|for|within|takes?|took|wait|timeout( of| is| to)?)):? "
    if "." not in found[0] and not before(found, cue):
        return None
    unit = "second" if found["number"] == "1" else "seconds"
    return {"number": words.cardinal(found["number"], style), "unit": unit}


@rule(
    rf"{START}(?P<feet>\d{{1,3}}) ?(?P<foot>['’′]|ft\.?) ?"
    rf"(?P<inches>\d\d?(?:\.\d)?)(?: ?(?P<inch>[\"”″]|''|in\b(?! (?!tall|long|high|wide)\w){DOT}))"
)
def height(found: Match, style: Style) -> Reading:
    """`6 ft. 2 in.`, `5'11"`."""
    return {
        "feet": words.cardinal(found["feet"], style),
        "foot": _name(_UNITS["ft"], one=found["feet"] == "1"),
        "inches": words.cardinal(found["inches"], style),
        "inch": _name(_UNITS["in"], one=found["inches"] == "1"),
    }


@rule(rf"{START}([4-7])['’](1[01]|\d){END}")
def short_height(found: Match, style: Style) -> Reading:
    """`5'11`."""
    return f"{words.cardinal(found[1], style)} foot {words.cardinal(found[2], style)}"


@rule(
    rf"(?P<degree>(?:{NUMBER}|(?<=\b[NSEW])\d{{1,3}})"
    r" ?(?:[°º˚]|deg(?:rees|\.)?(?= \d\d?['’′] ?\d)))"
    r" ?(?P<minute>\d\d?(?:\.\d+)?['’′])(?: ?(?P<second>\d\d?(?:\.\d+)?(?:[\"”″]|['’′]{2})))?"
    rf"(?: ?(?P<side>[NSEW]){END})?"
)
def angle(found: Match, style: Style) -> Reading:
    """`40°26′46″N`."""
    reading = {"side": COMPASS.get(found["side"], "")}
    for unit in ("degree", "minute", "second"):
        if count := re.sub(r"\D+$", "", found[unit] or ""):
            reading[unit] = words.counted(count, unit, style)
    return reading


@rule(
    rf"(?:(?P<fraction>{fractions.FRACTION})|(?P<number>{NUMBER}))"
    r"(?P<unit>[\"”]|''|['’′])(?![^\Wx])"
)
def primed(found: Match, style: Style) -> Reading:
    """`16" wheels`, `6' tall`. With no word after it, `45'` may be minutes."""
    amount = found["number"] or found["fraction"]
    said = words.cardinal(amount, style) if found["number"] else fractions.say(amount, style)
    is_feet = found["unit"] in ("'", "’", "′")
    if is_feet and not (
        after(found, r" ?[x×]| (?!min|and|or\b)[a-z]") or before(found, "(?:[x×]|by) ?")
    ):
        return None
    if not said or (found["unit"] != "''" and closes_a_quotation(found, style)):
        return None
    is_part = bool(found["fraction"]) and " and " not in said
    one = is_part or amount == "1" or words.is_adjective(found) or bool(after(found, COUNTED))
    unit = _name(_UNITS["ft" if is_feet else "in"], one=one)
    return {"number": said, "fraction": said, "unit": unit}


def _is_doubtful(found: Match, unit: str) -> bool:
    """`5m` may be millions or minutes, `4s` a plural, and the `W` of `12 W. Elm St.` is west."""
    if len(unit) != 1 or not unit.isalpha() or found["per"] or found["power"]:
        return False
    if unit == "s" and re.fullmatch(r"(19|20)\d0", found["number"] or ""):
        return True
    if not found["gap"]:
        return unit == "s" or (
            unit == "m" and not after(found, r" (long|tall|high|wide|deep|away)")
        )
    return bool(after(found, r"\.? \d*[A-Z]|-" if unit.isupper() else r"\.\w|-"))


def _name(name: str, *, one: bool) -> str:
    return name.split("|")[0 if one else -1].replace("(s)", "" if one else "s")
