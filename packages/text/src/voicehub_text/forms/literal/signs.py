"""Signs of mathematics, measure and money."""

import re
import unicodedata

from voicehub_text.forms.groups import AMOUNT, NO_BASE, OPERAND, VULGAR
from voicehub_text.forms.literal.vocabulary import CURRENCIES, UNITS, vocabulary
from voicehub_text.forms.names import table
from voicehub_text.forms.quotes import closes_a_quotation
from voicehub_text.forms.rules import Match, Reading, Style, after, any_of, before, rule

SIGNS = table("""
    +=plus; −=minus; ±=plus,or,minus; ∓=minus,or,plus; × ⋅=times; ÷ ⁄=divided by; ==equals
    ≠ !==not equal to; ≤ <==less than,or,equals; ≥ >==greater than,or,equals; ≈=about; →=to
    √=the square root of; ∞=infinity
""")
#: What is between the brackets of `Map<K, V>`.
_TYPES = r"[A-Za-z]\w*(?:, [A-Za-z][\w<]*)+"


@rule(rf"(?<![<>=!-])(?:{any_of(SIGNS)})(?![=>])|(?<=[<>=!-])[−±√∞]")
def sign(found: Match, style: Style) -> Reading:
    """`×`, `≤`."""
    return found[0] if vocabulary(style).keeps(found[0]) else vocabulary(style)(SIGNS[found[0]])


@rule(r"(?<![<>=-])[<>](?![<>=])")
def comparison(found: Match, style: Style) -> Reading:
    """`x<y`, `> 5`; but not brackets, as in `<ann@home>`, or the mark of a quoted line."""
    left, right = before(found, r"[^\s<>]( ?)"), after(found, r"( ?)[-−(\w$€£¥.√]")
    is_figure = after(found, rf" ?[-−]?{AMOUNT}")
    if found[0] == "<":
        is_bracket = after(found, rf"(?:[^\s<>]+| [^\s<>]+[@:][^\s<>]+ |{_TYPES})>(?![\w=])")
    else:
        is_bracket = before(found, r"(?<!\w)<(?:[^\s<>]+| [^\s<>]+[@:][^\s<>]+ )")
    # "<see below>" has a space on the outer side alone.
    is_between = left and right and (left[1] == right[1] or before(found, r"\d ?"))
    if is_bracket or not (is_figure or is_between):
        return None
    return vocabulary(style)("less than" if found[0] == "<" else "greater than")


@rule(r"(?<=[\w)%°$€£¥])\s?(?P<sign>\*\*|[/*^:·•∙~〜])\s?(?=[-−(\w$€£¥])", "sign")
def operator(found: Match, style: Style) -> Reading:
    """`3/4`, `2^8`, `3:2`, `5 mg/kg`."""
    words, written = vocabulary(style), found["sign"]
    if words.keeps(written) or (written == ":" and words.keeps("1:5")):
        return None
    is_between = before(found, OPERAND) and after(found, rf"[-−(]?(?:{AMOUNT}|[a-z]\b)")
    is_figures = before(found, r"\d") and after(found, r"\d")
    is_tight, is_even = found[0] == written, found[0] in (written, f" {written} ")
    if written == "/":
        is_rate = is_tight and before(found, r"\d\s?[^\s\d]{1,4}") and not after(found, r"h\b")
        name, is_said = "slash", is_between or is_rate
    elif written in ("^", "**"):
        name, is_said = "to the power of", is_even and (is_between or written == "^")
    elif written == "*":
        name, is_said = "times", is_even and is_between
    elif written in ":~〜":  # French puts a space before any colon
        name, is_said = "colon" if written == ":" else "to", is_figures and is_even
    elif is_tight:  # a raised point is a decimal mark, a product or a bullet
        name, is_said = "point", is_figures
    else:
        name, is_said = "times", is_figures and after(found, r"[\d.,]+ ?[=^⁰¹²³⁴-⁹⁻]")
    return {"sign": words(name)} if is_said else None


@rule(rf"(?<![^\s\0(=−-])(?:~(?= ?-?{AMOUNT})|[.,](?=\d))")
def opening(found: Match, style: Style) -> Reading:
    """`~5`, `.5`."""
    words, name = vocabulary(style), {".": "point", ",": "comma", "~": "about"}[found[0]]
    return None if words.keeps(found[0]) else words(name)


@rule(rf"{any_of(UNITS)}(?<![CF](?=\w))|{any_of(CURRENCIES)}|¢")
def unit(found: Match, style: Style) -> Reading:
    """`%`, `°C`, `€`."""
    words = vocabulary(style)
    is_numbering = found[0] == "°" and before(found, r"\b[Nn]")  # "n° 5"
    if words.keeps(found[0][0]) or is_numbering:
        return None
    if found[0] in CURRENCIES:
        return words.currency(found[0], _count(found))
    return words.unit(UNITS[found[0]], _count(found)) if found[0] in UNITS else "cent"


@rule(rf"(?<=[\d{VULGAR}])(?:[\"”″]|''|′′|['’′])(?![^\W\dNSEWOx])|(?<=\b[A-Za-z])[′″](?!\w)")
def prime(found: Match, style: Style) -> Reading:
    """`16"` is inches, and after degrees they are an angle's. Elsewhere they may be a time."""
    words, is_double = vocabulary(style), found[0] not in ("'", "’", "′")
    if before(found, r"°\s?[\d.,]+(?:['’′]\s?[\d.,]+)?"):
        return words.unit(f"angle-arc-{'second' if is_double else 'minute'}", _count(found))
    if len(found[0]) == 1 and closes_a_quotation(found, style):
        return None
    if is_double and not before(found, r"['’′]\s?[\d.,]+|[A-Za-z]"):
        return words.unit("length-inch", _count(found))
    return words("prime,prime" if is_double else "prime")


def _count(found: Match) -> float:
    """The number beside a unit, on which the form of its name depends."""
    figure = before(found, r"([.,]?)(\d{1,9})\s?") or after(found, r"\s?()(\d{1,9})")
    return 1 if not figure else 1.5 if figure[1] and len(figure[2]) != 3 else int(figure[2])


@rule(r"[⁰¹²³⁴-⁹⁺⁻ⁿⁱ]++|[₀-₉₊₋]++")
def raised(found: Match, style: Style) -> Reading:
    """`10⁻³` is a power. After a word it is a note's mark or a charge, and is only read."""
    words, plain = vocabulary(style), unicodedata.normalize("NFKC", found[0])
    is_power = before(found, r"\d|\)|(?<![^\W\d])[^\W\d]{1,2}") and found[0][-1] not in "⁺⁻"
    if not is_power and found[0] in ("¹", "²", "³"):
        return None
    parts = [words(SIGNS[p]) if p in SIGNS else p for p in re.findall(r"\d{1,9}|.", plain)]
    is_lowered = "₀" <= found[0][0] <= "₋"
    if before(found, NO_BASE) and not is_lowered:
        return " ".join([",", *parts])
    return " ".join([words("to the power of") if is_power and not is_lowered else "", *parts])
