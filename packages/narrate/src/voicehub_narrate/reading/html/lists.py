"""The labels of a list's items."""

_NUMERALS = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40,
    "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1,
}  # fmt: skip


def label(number: int, kind: str) -> str:
    """The label in a list whose first is `kind`: "1", "a", "A", "i" or "I"."""
    if kind.lower() not in ("a", "i") or not 0 < number < 4000:
        return str(number)
    text = ""
    if kind.lower() == "a":
        while number:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    for numeral, value in _NUMERALS.items():
        times, number = divmod(number, value)
        text += numeral * times
    return text.upper() if kind.isupper() else text
