"""Whether a text is English. A wrong yes fails good speech, so doubt means no."""

import re
from collections.abc import Iterator

from voicehub_align.english import COMMON, SHORT, word_set

#: Common words of other languages that the dictionary has too, mostly as names.
_FOREIGN = word_set("""
    al alla alle att au auf aus av aux ben bin bon buon ce che chi ci con da dan dans das dat de dei
    del della dem den der des det di die dit du een ein eine el elle em en er es est esta et ett
    gut haben han har heb het hij hun ich ik il ist ja jag je jeg kan la las le les lo los ma mais
    mein mi mig mijn mit moi mon na ne nein nicht nie niet non nous och og om op ou oui pas por qu
    que qui se ser si sie sind skal som su sur ta te ti til toi tu um un una und une uno van vi vil
    von vous wie wir yo ze zijn zu
""")
#: English words that show it, since no neighbouring language has them.
_OWN = (COMMON - word_set("after any been but into more must none not some these")) | word_set(
    "cannot get got hello here it mr mrs said say up"
)
#: Those that other languages have too. They show it only in a row of English words.
_SHARED = COMMON | SHORT | word_set("come go help see us well")
#: Spellings that are common in English words, and rare in other languages' words.
_SPELLING = re.compile(
    r"th|^wh|gh[^ei]|gh$|sh|[ao]w$|ow[ln]|ea(?:[dkmtv]|s[eot])|oo[kd]|[^aeiou]y$|[aeiouy].*[^aeiou](?:ed|ing)$"
    r"|n't$|'(?:m|ll|re|ve)$"
)
_TAG = re.compile(r"\[[^\[\]]*\](?:\(/[^()]*\))?|<[^<>]*>")
#: An address, a file's name or a version.
_CODE = re.compile(r"[\d@_/\\]|\w\.\w")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
#: A long text is judged by about this many of its words, evenly spread.
_SAMPLE = 200


def is_english(text: str) -> bool:
    """Whether it surely is. A few words may be English and not show it."""
    from voicehub_align.dictionary import listed

    words = list(_words(text))
    words = words[:: 1 + len(words) // _SAMPLE]
    known = listed([word.lower() for word, _ in words]) - _FOREIGN
    # A capital in mid-sentence tells nothing: it may be an English title in a foreign line.
    ours = [w.lower() for w, is_first in words if w.lower() in known and (is_first or _is_plain(w))]
    unknown = [word for word, _ in words if word.lower() not in known]
    strange = sum(word.islower() or word.lower() in _FOREIGN for word in unknown)
    signs = sum(word.partition("'")[0] in _OWN or bool(_SPELLING.search(word)) for word in ours)
    if len(ours) < 2 * len(unknown) + 3 * strange:
        return False
    if strange:
        return signs >= 2 * strange
    return signs > 0 or (len(ours) >= 4 and sum(word in _SHARED for word in ours) >= 3)


def may_be_english(text: str) -> bool:
    """Whether at least half of its letters are English ones."""
    letters = [letter for letter in text if letter.isalpha()]
    return 2 * sum(map(str.isascii, letters)) >= len(letters)


def _is_plain(word: str) -> bool:
    return word.islower() or word.isupper() or word.startswith("I'")


def _words(text: str) -> Iterator[tuple[str, bool]]:
    """Each word, without a final "'s", and whether it begins a sentence."""
    is_first = True
    for part in _TAG.sub(" ", text.replace("’", "'")).split():
        for word in () if _CODE.search(part) else _WORD.findall(part):
            yield word.removesuffix("'s"), is_first
            is_first = False
        is_first = is_first or part.rstrip("\"'”»)").endswith((".", "?", "!"))
