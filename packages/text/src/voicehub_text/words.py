"""What a word is. These are patterns for the `regex` library, with its flag `V1`."""

#: The scripts that put no spaces between words, to stand inside a character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
#: In those scripts each character counts as a word.
CHARACTER = rf"[{UNSPACED}]\p{{M}}*"
#: Letters and digits of any other script.
RUN = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+"
#: One word, or a part of one that has a hyphen or an apostrophe.
WORD = f"{CHARACTER}|{RUN}"
