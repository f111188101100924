"""The words for one number, and the patterns that every kind of figure shares."""

import re

from voicehub_text.forms.cldr import spell
from voicehub_text.forms.order import BRITISH
from voicehub_text.forms.rules import Match, Style, after, before

#: Where a figure starts and ends: not inside a word, or a longer figure such as `1,2,3` or `4:5:6`.
START = r"(?<![\w.$£€¥])(?<!\d[,:/])"
END = r"(?![^\W⁰¹²³⁴-⁹]|[.,:/]\d)"
_GROUPS = r"(?:[,\u2009\u202f]\d{3}){1,9}|(?<!\d{3})(?: \d{3}){2,4}|(?: 000){1,4}"
_INDIAN = r"[1-9]\d?(?:,\d\d){1,4},\d{3}"
INTEGER = rf"(?:(?:[1-9]\d{{0,2}}(?:{_GROUPS})|{_INDIAN})(?!\d)|\d++)"
#: A decimal mark, or else a list's comma with no space.
_COMMA = r"\d++,\d{1,2}+(?!\d|[.,]\d)"
DECIMAL = rf"(?:{_COMMA}|{INTEGER}(?:\.\d++)?|\.\d++)"
#: A hyphen is a minus sign only where it joins nothing.
MINUS = r"(?:(?<![\w)\]%°.’”′″+-])(?<!\+/|\w[\"'])-|(?<![^\s\0(=])–|(?<![\w)])−)"
#: Its first character is tested first, since that is quicker.
NUMBER = rf"(?=[-–−.\d])(?:{MINUS}|{START}){DECIMAL}"
#: An abbreviation's full stop, unless it ends the sentence too and so must stay.
DOT = r"(?:\.(?![\"”’')\]]{0,3}(?:[\s\0]{0,9}\Z|\n\n|[\s\0]{1,9}[\"“‘(]?[A-Z])))?"
SCALE = r"(?:thousand|[mb]illion|trillion|[MB]illion|Trillion|lakh|crore)\b"
#: A plural, which shows that the number before it is an amount.
COUNTED = (
    r" (people|men|women|children|feet|of th(em|ese|ose)"
    r"|(?!(was|has|does|as|his|its|this|(?!a|re|ste)[a-z]+wards|afterwards|always|perhaps"
    r"|sometimes|besides|whereas)\b)[a-z]+[^\Wisu]s)\b"
)

_MOST_DIGITS = 15
_DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def is_british(style: Style) -> bool:
    """Whether the region says "a hundred and one", and puts the day before the month."""
    return style.region in BRITISH


def digits(written: str) -> str:
    """Each digit by itself. Other characters are passed over."""
    return " ".join(_DIGITS[int(digit)] for digit in re.findall("[0-9]", written))


def cardinal(written: str, style: Style) -> str:
    """A match of `NUMBER`. One with a leading zero, or too long to name, is read by its digits."""
    if re.search(r",\d\d?$", written):
        return " comma ".join(cardinal(part, style) for part in written.split(","))
    whole, point, decimals = re.sub(r"[^\d.]", "", written).partition(".")
    if len(whole) > _MOST_DIGITS or whole[:1] in ("0", ""):
        words = digits(whole)
    else:
        words = _spell(int(whole), "cardinal", style)
    sign = "minus" if written[0] in "-–−" else ""
    return " ".join(filter(None, [sign, words, point and "point", digits(decimals)]))


def ordinal(number: int, style: Style) -> str:
    """`21` as "twenty-first"."""
    return _spell(number, "ordinal", style)


def year(written: str, style: Style) -> str:
    """Up to four digits, in pairs: "eighteen ninety-seven", "oh five"."""
    if written[0] == "0" and len(written) == 2:
        return f"oh {digits(written[1])}" if written != "00" else "oh oh"
    if len(written) < 4 or written[0] == "0" or written[1:3] == "00":
        return cardinal(written, style)
    return spell(int(written), "en", "numbering-year").replace("oh-", "oh ")


def counted(written: str, unit: str, style: Style) -> str:
    """With its unit: "one hour", "two hours"."""
    return f"{cardinal(written, style)} {unit if written == '1' else plural(unit)}"


def plural(words: str) -> str:
    """The plural of a number's words: "twenties", "sixes", "thirds"."""
    return re.sub("y$", "ie", words) + ("es" if words.endswith("x") else "s")


def is_adjective(found: Match) -> bool:
    """Whether an amount describes the next word, and so is singular: "a five dollar bill"."""
    return bool(
        before(found, r"\b[Aa]n? ") and after(found, r" (?!(?:a|an|per|of|and|or|to|in)\b)[a-z]")
    )


def _spell(number: int, ruleset: str, style: Style) -> str:
    if is_british(style):
        return spell(number, "en", f"{ruleset}-verbose").replace(",", "")
    return spell(number, "en", ruleset)
