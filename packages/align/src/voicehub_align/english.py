"""The few English words that are treated apart."""

import re


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


#: These are no names, even with a capital. Few are words of another language.
COMMON = _words("""
    about after again and any because been before but could did does each every from
    him his how if into it its many more much must never nobody none not nothing
    now only other our out please she should some somebody something than thank that the their
    them then there these they this those through were what when where which while who why with
    would yes you your
""")
#: These are no names either, but other languages have them too.
SHORT = _words("""
    a all am an are as at be by can do for had has have he her i in is it my no of on one or so to
    was we
""")
#: Words that speakers half swallow.
WEAK = _words("a an and as at had has have he her him his i in is it of the to you")
NEGATION = re.compile(r"\b(?:not?|never|nor|none|nothing|nobody|neither|cannot)\b|n't\b")
#: Words that sound much alike, and mean something else.
NUMBERS = _words("""
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred
    thousand million billion
""")


#: Common words of other languages. They outvote one of ours that is theirs too, as "but" is French.
_FOREIGN = _words("""
    al che con das de del della der des det di du een ein eine el en er es est et het ich ik il ist
    jag je jeg la las le les los mijn nicht niet och og om pas que skal un una und une van zijn
""")
#: Spellings that are common in English words, and rare in other languages' words.
_SPELLING = re.compile(
    r"th|^wh|gh|sh|[ao]w|ea(?!u)|oo[kd]|[^aeiou]y$|..(?:ed|ing)$|'(?:s|t|m|d|ll|re|ve)$"
    r"|^(?:it|of|at|up|us|am|my|say|said|see|go|get|got|come|well|have|hello|here|help|cannot)$"
)


def is_english(text: str) -> bool:
    """Whether it surely is. A word or two may be English and not show it."""
    words = re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?", text.lower().replace("’", "'"))
    if not words or sum(map(str.isascii, words)) < 0.9 * len(words):
        return False
    common = sum(word.partition("'")[0] in COMMON for word in words)
    if sum(word in _FOREIGN for word in words) >= max(common, 1):
        return False
    if 7 * common >= len(words):
        return True
    from voicehub_align.dictionary import are_words

    # The dictionary has many foreign words as names, so a short text needs another sign too.
    has_sign = any(word in COMMON or _SPELLING.search(word) for word in words)
    return has_sign and are_words(words)


def may_be_english(text: str) -> bool:
    """Whether at least half of its letters are English ones."""
    letters = [letter for letter in text if letter.isalpha()]
    return 2 * sum(map(str.isascii, letters)) >= len(letters)
