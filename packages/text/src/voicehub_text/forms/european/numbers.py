"""Cardinals, years, ranges and ordinals."""

import re
import unicodedata

from voicehub_text.forms.european.words import (
    AMOUNT,
    END,
    GAP,
    MINUS,
    START,
    Words,
    follows,
    form,
    is_a,
    is_near,
)
from voicehub_text.forms.rules import LITERAL, Match, Reading, after

_YEARS = r"(?:(?:1[1-9]|20)\d\d[-–])?(?:1[1-9]|20)\d\d"


@form(rf"{START}{MINUS}{AMOUNT}{END}")
def number(found: Match, words: Words) -> Reading:
    """`21 mujeres`, `-3,5`, `1914-1918`. A long run of digits that is not round is no amount."""
    if re.fullmatch(r"\d{7,}(?<!000)|\d{3}-\d{4}(?<!00)", found[0]):
        return LITERAL
    noun = _counted_noun(found, words)
    is_year = re.fullmatch(_YEARS, found[0]) and (
        not noun or follows(found, words.language.before_year)
    )
    if found["dash"] == "-" and not (noun or is_year):  # a score, a code or a difference
        return LITERAL
    if is_year:
        return words.amount(found, "", words.language.year) or LITERAL
    return words.amount(found, noun) or LITERAL


@form(rf"{START}(?P<amount>{MINUS}{AMOUNT})(?<=000){GAP}(?P<noun>[a-zà-ÿ]++)(?![\w'’])")
def millions(found: Match, words: Words) -> Reading:
    """`2.000.000 personas` are "dos millones de personas"."""
    language, noun = words.language, found["noun"]
    is_noun = re.search(f"{language.plural}$", noun) and not is_a(language.particles, noun)
    said = is_noun and is_millions(found, words) and words.amount(found, "")
    return {"amount": said, "noun": words.of(noun)} if said else None


def is_millions(found: Match, words: Words) -> bool:
    """Whether the number's last word is "million" or the like, which is a noun."""
    value = words.parse(found)
    return bool(value and value.whole and not value.decimals and value.whole % 10**6 == 0)


def _counted_noun(found: Match, words: Words) -> str:
    """The noun that the number counts. In "2 mil pessoas" it is the second word."""
    noun, language = words.noun_after(found), words.language
    if not noun or follows(found, language.labels):
        return ""
    if noun == "mil":
        further = after(found, rf"{GAP}mil ([^\W\d_]+s)\b")
        return further[1] if further and not is_a(language.particles, further[1]) else noun
    is_plural = re.search(f"{language.plural}$", noun)
    return noun if is_plural or found["number"] == "1" else ""


@form(
    lambda words: (
        rf"{START}(?P<number>[1-9]\d{{0,2}}(?:(?:\.|{GAP})\d{{3}}){{1,3}}|[1-9]\d{{0,8}})"
        rf"(?P<suffix>{words.language.ordinal_suffix})(?:{END}|(?=[-/][^\W\d]))(?!{GAP}[CF]\b)"
    )
)
def ordinal(found: Match, words: Words) -> Reading:
    """`4.º`, `3e`, `1ère`. People type `°` and `º` for each other, so their neighbours decide."""
    language = words.language
    if found["suffix"] in "°º" and not follows(found, language.the_masculine):
        is_ranked = after(found, rf"{GAP}(?i:{language.ranked})\b")
        is_degrees = found["suffix"] == "°" or is_near(found, language.degrees)
        if is_degrees and not (is_ranked or follows(found, language.ranked)):
            return None
    return with_suffix(found, int(re.sub(r"\D", "", found["number"])), words)


def with_suffix(found: Match, value: int, words: Words) -> str | None:
    """The ordinal that ends as the match's `suffix` does, if there is one."""
    if found["suffix"].lstrip(".") in "°º":
        return words.masculine_ordinal(value, words.noun_after(found))
    forms = (words.spell(value, ruleset) for ruleset in words.language.ordinals)
    return next((said for said in forms if _bare(said).endswith(_bare(found["suffix"]))), None)


def _bare(letters: str) -> str:
    return re.sub("[^a-z]", "", unicodedata.normalize("NFKD", letters))
