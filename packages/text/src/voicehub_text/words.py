"""What a word is. The patterns are for the `regex` library, with its flag `V1`."""

import unicodedata

#: The scripts that put no spaces between words, to stand inside a character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
#: In those scripts each character counts as a word.
CHARACTER = rf"[{UNSPACED}]\p{{M}}*"
#: Letters and digits of any other script.
RUN = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+"
#: One word, or a part of one that has a hyphen or an apostrophe.
WORD = f"{CHARACTER}|{RUN}"


def parted(before: str, words: str, after: str) -> str:
    """The words, with a space on each side where a letter or a digit would touch them."""
    return f"{' ' if before.isalnum() else ''}{words}{' ' if after.isalnum() else ''}"


def roman_value(numeral: str) -> int | None:
    """The number that a Roman numeral stands for, or None if it is not well formed."""
    from roman_numerals import InvalidRomanNumeralError, RomanNumeral

    try:
        return int(RomanNumeral.from_string(unicodedata.normalize("NFKC", numeral).upper()))
    except InvalidRomanNumeralError:
        return None
