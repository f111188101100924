"""The few English words that are treated apart."""

import re


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


#: These are no names, even with a capital. Few are words of another language.
COMMON = word_set("""
    about after again and any because been before but could did does each every from
    him his how if into it its many more much must never nobody none not nothing
    now only other our out please she should some somebody something than thank that the their
    them then there these they this those through were what when where which while who why with
    would yes you your
""")
#: These are no names either, but other languages have them too.
SHORT = word_set("""
    a all am an are as at be by can do for had has have he her i in is it my no of on one or so to
    was we
""")
#: Words that speakers half swallow.
WEAK = word_set("a an and as at had has have he her him his i in is it of the to you")
#: Those of them that may all but vanish.
PRONOUNS = word_set("he i")
NEGATION = re.compile(r"\b(?:not?|never|nor|none|nothing|nobody|neither|cannot)\b|n't\b")
#: Words that sound much alike, and mean something else.
NUMBERS = word_set("""
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred
    thousand million billion
""")
