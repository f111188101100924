"""Numbers as books set them: in letters, in Roman numerals, or above and below the line."""

import re
import unicodedata

from roman_numerals import RomanNumeral

from voicehub_text.internal import roman_value

RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
LEVEL = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉⁺⁻", "0123456789" * 2 + "+-")
_FRACTIONS = {unicodedata.normalize("NFKC", sign): sign for sign in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}


def roman(numeral: str) -> int:
    """The value of a Roman numeral, or else 0. Old books write four as IIII."""
    return roman_value(numeral.replace("VIIII", "IX").replace("IIII", "IV")) or 0


def label(number: int, kind: str) -> str:
    """The label in a list whose first is `kind`: "1", "a", "A", "i" or "I"."""
    if kind.lower() not in ("a", "i") or not 0 < number < 4000:
        return str(number)
    if kind.lower() == "i":
        text = RomanNumeral(number).to_lowercase()
    else:
        before, letter = divmod(number - 1, 26)
        text = (label(before, "a") if before else "") + chr(ord("a") + letter)
    return text.upper() if kind.isupper() else text


def raised(text: str, language: str) -> str:
    """Text that is set above the line: 10³ is not 103, nor 2ⁿ 2n."""
    if text in tuple("ikmnxy"):
        return f"^{text}"
    power = text.strip()
    if re.fullmatch(r"\d*+[a-z]?\s*+[-+−–]\s*+\d*+[a-z]?", power) and re.search("[a-z]", power):
        return f" to the {power}" if language[:2].lower() in ("", "en") else f"^({power})"
    return text.translate(RAISED)


def lowered(text: str, before: str, after: str) -> str:
    """Text that is set below the line, between these two: 101₂ is not 1012, nor xᵢ xi."""
    if text.isdecimal() and (before[-1:].isdigit() or after[:1].isdigit()):
        return text.translate(LOWERED)
    return f" {text}" if text.islower() and before[-1:].isalpha() else text


def fraction(above: str, below: str) -> str:
    """One that may follow a whole number."""
    return _FRACTIONS.get(f"{above}⁄{below}", f" {above}/{below}")
