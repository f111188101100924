"""Roman numerals. Most of them are also words or initials, so each needs a cue."""

import re

from voicehub_text.forms.european import numbers
from voicehub_text.forms.european.words import GAP, Words, follows, form, is_a
from voicehub_text.forms.rules import Match, Reading, after, before
from voicehub_text.words import roman_value

#: Those with C, D or M, such as CD, DI and MIX, are far more often words.
_NUMERAL = r"(?<![\w.-])(?P<numeral>[IVXL]{2,8}|[IVX])"


@form(
    lambda words: (
        rf"{_NUMERAL}(?:{GAP}(?=ème))?(?=[eèr.º°ªᵉʳ])"
        rf"(?P<suffix>{words.language.ordinal_suffix})(?![\w'’])"
    )
)
def with_suffix(found: Match, words: Words) -> Reading:
    """`XIXe`, `Ier`, `IIª`. But `Ira` and `Ire` are words."""
    is_word = found["suffix"][0] == "r" and (found[0] != "Ire" or not before(found, r"[^\W\d] "))
    value = None if is_word else roman_value(found["numeral"])
    return numbers.with_suffix(found, value, words) if value else None


@form(rf"(?:{_NUMERAL}|(?<=(?:siglo|éculo) )(?P<small>[ivx]{{1,5}}))(?![\w'’°]|[-.]\w)(?P<dot>\.)?")
def numeral(found: Match, words: Words) -> Reading:
    """`Louis XIV`, `siglo XX`, `il XIX secolo`, `Rocky II`."""
    written = found["numeral"] or found["small"]
    if not (said := _reading(found, written, words)):
        return None
    is_ordinal = said != words.spell(roman_value(written) or 0)
    owns_the_dot = is_ordinal and words.language.has_dotted_ordinals
    return said + (words.stop(found) if owns_the_dot else found["dot"] or "")


def _reading(found: Match, written: str, words: Words) -> str | None:
    language = words.language
    name = before(found, rf"(?<!\w)([^\W\d_]+)\.?{GAP}")
    previous = name[1] if name and "." not in name[0] else ""
    following = after(found, rf"{GAP}([^\W\d_]+)")
    noun = following[1] if following and not is_a(language.particles, following[1]) else ""
    is_ruler = is_a(f"{language.kings}|{language.queens}", previous)
    is_part = is_a(language.parts, previous) or before(
        found, rf"\b(?i:{language.parts}) [IVXL]+(?:,| \w{{1,3}}) "
    )
    is_heading = words.style.heading and before(found, r"\A\s*") and (found["dot"] or not following)
    is_lone = len(written) == 1
    has_article = follows(found, f"{language.the_masculine}|{language.the_feminine}")
    is_ranked = is_a(language.ranked, noun) and (has_article or not is_lone)
    is_sequel = previous.istitle() and not is_lone and not re.fullmatch("VI|XXX?|.*L.*", written)
    is_ordinal = is_ranked or (has_article and noun and not is_lone and "L" not in written)
    # Outside German, a dot after such an ordinal would end the sentence.
    is_ordinal = is_ordinal and bool(found["dot"]) == language.has_dotted_ordinals
    if not (is_ruler or is_part or is_heading or is_ordinal or is_sequel):
        return None
    if not (value := roman_value(written)):
        return None
    if is_ruler:
        is_initial = is_lone and found["dot"] and noun.istitle()  # "Carlos V. Pérez"
        is_queen = is_a(language.queens, previous)
        return None if is_initial else words.ruler(found, value, is_queen=is_queen)
    if is_part and value <= language.ordinal_parts:
        return words.spell(value, language.ordinals[is_a(language.feminine, previous)])
    return words.ordinal(found, value, noun) if is_ordinal and not is_part else words.spell(value)
