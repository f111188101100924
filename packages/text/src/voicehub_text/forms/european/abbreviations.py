"""Titles and other abbreviations."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from voicehub_text.forms.european.words import GAP, Words, form
from voicehub_text.forms.rules import Match, Reading, after, before

_START = r"(?<![\w.'’/-])"


def _pattern(keys: Iterable[str]) -> str:
    """For any of these, with or without a capital, and a space after an inner full stop."""
    ways = {way for key in keys for way in (key, key[0].upper() + key[1:])}
    escaped = map(re.escape, sorted(ways, key=lambda way: (-len(way), way)))
    return "|".join(re.sub(r"\\\.(?=.)", lambda dot: f"{dot[0]}{GAP}?", way) for way in escaped)


def _said(found: Match, names: dict[str, str]) -> str:
    key = re.sub(GAP, "", found[0])
    return names.get(key) or names[key[0].lower() + key[1:]]


def _titles(words: Words) -> dict[str, str]:
    """Within a sentence they are often in lower case, but "m." and "me" are no titles."""
    titles = words.language.titles
    small = {key.lower(): said for key, said in titles.items() if re.search(r"\w\w\.", key)}
    return small | titles


@form(lambda words: rf"{_START}(?:{_pattern(_titles(words))})(?={GAP})")
def title(found: Match, words: Words) -> Reading:
    """`Sra. Ruiz`, `M. le maire`. In `J. M. Barrie` and `George M. Cohan`, it is an initial."""
    name = after(found, rf"{GAP}((?:l[ae] |l['’]|de |du |d['’]|et |med\. )?)([^\W\d_]+)(\.?)")
    if not name or (before(found, rf"\d{GAP}") and found[0] in ("M.", "St.", "MM.")):
        return None
    is_named = name[2][0].isupper() and (len(name[2]) > 1 or not name[3] or len(found[0]) > 2)
    if found[0] == "Me":  # also a pronoun
        is_named = is_named and not name[1]
    elif name[1] and found[0][0].isupper():
        is_named = True
    is_initial = len(found[0]) == 2 and before(found, r"\b[A-Z]\. |[^\W\d],? [A-Z][^\W\d]+ ")
    return _said(found, _titles(words)) if is_named and not is_initial else None


@form(lambda words: rf"{_START}(?:{_pattern(words.language.references)})(?={GAP}?\d)")
def reference(found: Match, words: Words) -> Reading:
    """`pág. 12`, `n° 5`. French `vol.` and `art.` may be words that end a sentence."""
    is_word = found[0] in ("vol.", "art.", "cap.", "Art.", "tel.") and before(
        found, r"\b(?i:l['’]|(?:le|un|du|ce|en|die|eine?|diese[rs]?|der) )"
    )
    is_counting = after(found, r" \d+ [^\W\d]{4}")
    return None if is_word and is_counting else _said(found, words.language.references)


@form(
    lambda words: rf"{_START}(?:{_pattern(words.language.leading | words.language.trailing)})(?!\w)"
)
def common(found: Match, words: Words) -> Reading:
    """`z. B.`, `etc.`. One that ends a sentence keeps its full stop. `A. C.` are initials."""
    language = words.language
    if re.fullmatch(rf"[A-Z]\.{GAP}?[A-Z]\.", found[0]) and found[0][0] != "Z":
        return None
    said = _said(found, language.leading | language.trailing)
    return said + words.stop(found) if said in language.trailing.values() else said


def ends_in_one(text: str, words: Words) -> bool:
    """Whether its last word is an abbreviation, or a part of one such as `EE. UU.`."""
    last = re.search(r"(?<![\w'’])[^\W\d]+/?\.\Z", text)
    return bool(last and last[0].lower() in _parts(words))


@lru_cache(maxsize=64)
def _parts(words: Words) -> set[str]:
    language = words.language
    tables = (language.titles, language.references, language.leading, language.trailing)
    keys = chain(*tables, language.scales, language.units, ["S/."])
    return set(re.findall(r"\w+/?\.", " ".join(keys).lower()))
