"""The few English words that are treated apart."""

import re


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


#: These are no names, even with a capital. None is a common word of another language.
COMMON = _words("""
    about after again and any because been before but could did does each every from
    have him his how if into it its many more much must never nobody none not nothing
    now only other our out please she should some somebody something than thank that the their
    them then there these they this those through were what when where which while who why with
    would yes you your
""")
#: These are no names either, but other languages have them too.
SHORT = _words("""
    a all am an are as at be by can do for had has he her i in is it my no of on one or so to was we
""")
#: Words that speakers half swallow.
WEAK = _words("a an and as at had has have he her him his i in is it of the to")
NEGATION = re.compile(r"\b(?:not?|never|nor|none|nothing|nobody|neither|cannot)\b|n't\b")
#: Words that sound much alike, and mean something else.
NUMBERS = _words("""
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred
    thousand million billion
""")


def is_english(text: str) -> bool:
    """Whether it surely is. A short text may be English and not show it."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    plain = sum(map(str.isascii, words))
    return 7 * sum(word in COMMON for word in words) >= len(words) > 0 and plain >= 0.9 * len(words)


def may_be_english(text: str) -> bool:
    """Whether at least half of its letters are English ones."""
    letters = [letter for letter in text if letter.isalpha()]
    return 2 * sum(map(str.isascii, letters)) >= len(letters)
