"""The words for one number in a language, and the patterns that every kind of figure shares."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from voicehub_text.forms.cldr import spell
from voicehub_text.forms.european.tables import Language
from voicehub_text.forms.groups import FIGURE, grouped
from voicehub_text.forms.literal.vocabulary import vocabulary
from voicehub_text.forms.rules import Match, Reading, Rule, Style, after, before

if TYPE_CHECKING:
    from babel import Locale

#: A figure is read only where it stands clear. espeak says some signs only between digits, so
#: `5-10` or `3:2` must keep its digits unless a rule reads the whole of it.
START = r"(?:(?<![^\s\0(\[«»„“”\"‘¿¡—…])|(?<=[^\W\d]['’]))"
END = r"(?=[.,:;!?…)\]«»”“\"]{0,9}(?:[\s\0—]|\Z)|[.!?]?\[|[.,;!?][^\W\d]{2})"
#: A number, or a range.
AMOUNT = rf"(?:(?P<low>{FIGURE})(?P<dash>[-–]))?(?P<number>{FIGURE})"
MINUS = r"(?P<minus>[-−–])?"
#: A space, which typographers make unbreakable here.
GAP = r"[ \xa0\u2009\u202f]"
MOST_DIGITS = 15
_FIGURE = re.compile(FIGURE)


class Number(NamedTuple):
    """A figure's value, without its sign."""

    whole: int
    mark: str = ""
    decimals: str = ""

    @property
    def size(self) -> float:
        """Near enough to compare, or to choose a plural by."""
        return float(f"{self.whole}.{self.decimals}") if self.decimals else self.whole


class Words:
    """Says numbers as a language's table and a region's CLDR data have them."""

    def __init__(self, language: Language, style: Style) -> None:
        self.language, self.style, self.vocabulary = language, style, vocabulary(style)

    @property
    def locale(self) -> "Locale":
        """The region's, or else the language's."""
        return self.vocabulary.locale

    def spell(self, number: int, ruleset: str = "numbering") -> str:
        """By one of CLDR's rulesets."""
        language, style = self.language, self.style
        said = spell(number, language.spelling, ruleset)
        is_misspoken = style.for_espeak and number < 10**9 and re.search(language.misspoken, said)
        if is_misspoken and said == spell(number, style.language, "numbering"):
            return str(number)
        said = said.replace("\xad", language.seam if style.for_espeak else "")
        for fault, mended in language.mends.items():
            said = re.sub(fault, mended, said)
        return said

    def digits(self, written: str) -> str:
        """Each digit by itself."""
        return " ".join(self.spell(int(digit)) for digit in written)

    def parse(self, found: Match, group: str = "number") -> Number | None:
        """The value of a `FIGURE`, or None if that is in doubt."""
        figure = _FIGURE.match(found.string, found.start(group))
        if not figure or figure.end() != found.end(group):
            return None
        whole, mark, decimals = figure[0], "", ""
        if not whole.isdigit():
            usual = self.vocabulary.group_mark
            if parts := grouped(figure, usual):
                whole, mark, decimals = (
                    parts[part] or "" for part in ("whole", "point", "decimals")
                )
            elif parts := re.fullmatch(r"(\d+)([.,])(\d+)", whole):
                whole, mark, decimals = parts.groups()
                if len(decimals) == 3 and whole != "0" and mark != self._decimal_mark:
                    return None
            elif usual.isspace() and _is_one_spaced_number(figure):
                whole, mark, decimals = whole.partition(",")
            else:
                return None
        whole = re.sub(r"\D", "", whole)
        if max(len(whole), len(decimals)) > MOST_DIGITS or re.match(r"0\d", whole):
            return None
        return Number(int(whole), mark, decimals)

    @cached_property
    def _decimal_mark(self) -> str:
        from babel.numbers import get_decimal_symbol

        return get_decimal_symbol(self.locale)

    def number(self, number: Number, ruleset: str = "numbering") -> str:
        """A decimal mark is named as it is written, so that `1.5` and `1,5` stay apart."""
        whole, mark, decimals = number
        if not decimals:
            return self.spell(whole, ruleset)
        is_joined = len(decimals) <= self.language.joined_decimals and decimals[0] != "0"
        rest = self.spell(int(decimals)) if is_joined else self.digits(decimals)
        return f"{self.spell(whole)} {self.vocabulary('comma' if mark == ',' else 'point')} {rest}"

    def amount(self, found: Match, noun: str, ruleset: str = "") -> str | None:
        """A match of `MINUS` and `AMOUNT`, to stand before `noun`. None if it is in doubt."""
        if not (number := self.parse(found)):
            return None
        said = self.number(number, ruleset or self.agreement(found, number.whole, noun))
        if found["low"]:
            low = self.parse(found, "low")
            if not low or low.size >= number.size:
                return None
            first = self.number(low, ruleset or self.agreement(found, low.whole, noun))
            said = f"{first} {self.vocabulary('to')} {said}"
        return f"{self.vocabulary('minus')} {said}" if found["minus"] else said

    def agreement(self, found: Match, number: int, noun: str) -> str:
        """The ruleset for a cardinal before this noun, which may have more words after it."""
        language, noun = self.language, noun.partition(" ")[0]
        if (
            not noun
            or is_a(language.particles, noun)
            or not (number == 1 or language.compounds_agree)
        ):
            return "numbering"
        if is_a(language.feminine, noun):
            return "cardinal-feminine"
        return "numbering" if is_a(language.unshortened, noun) else "cardinal-masculine"

    def noun_after(self, found: Match) -> str:
        """The next word, if it may be a noun."""
        word = after(found, rf"{GAP}([^\W\d_]++)(?!['’])")
        is_noun = word and self.is_cased_as_a_noun(word[1])
        return word[1] if word and is_noun and not is_a(self.language.particles, word[1]) else ""

    def is_cased_as_a_noun(self, word: str) -> bool:
        """Whether it is written as a common noun is."""
        return word.islower()

    def inflected(self, noun: str, number: Number) -> str:
        """The form of a table's `singular/plural` that follows this number."""
        forms = noun.split("/")
        if number.decimals:  # French and Brazilian Portuguese have the singular up to two
            return forms[0 if number.whole < 2 and self.locale.plural_form(1.5) == "one" else -1]
        return forms[0 if number.whole in self.language.singulars else -1]

    def counted(self, found: Match, number: int, noun: str) -> str:
        """A whole number with a table's noun."""
        noun = self.inflected(noun, Number(number))
        return f"{self.spell(number, self.agreement(found, number, noun))} {noun}"

    def of(self, noun: str) -> str:
        """The noun as it follows "million"."""
        forms = self.language.of.split("/")
        return forms[1] + noun if forms[1:] and noun[0] in "aeiouéh" else phrase(forms[0], noun)

    def ordinal(self, found: Match, number: int, noun: str) -> str:
        """An ordinal that agrees with its determiner, or else with its noun."""
        language = self.language
        if follows(found, language.the_feminine) or is_a(language.feminine, noun):
            return self.spell(number, "ordinal-feminine")
        return self.masculine_ordinal(number, noun)

    def masculine_ordinal(self, number: int, noun: str) -> str:
        """Spanish shortens it before a noun: "primer piso"."""
        is_shortened = noun and "ordinal-masculine-adjective" in self.language.ordinals
        return self.spell(number, f"ordinal-masculine{'-adjective' if is_shortened else ''}")

    def day(self, found: Match, day: int) -> str:
        """A day of the month."""
        is_ordinal = day == 1 and self.language.has_ordinal_first
        return self.spell(day, "ordinal-masculine" if is_ordinal else "numbering")

    def ruler(self, found: Match, number: int, *, is_queen: bool) -> str:
        """The numeral after a ruler's name."""
        if number > self.language.ordinal_rulers:
            return self.spell(number)
        return self.spell(number, self.language.ordinals[is_queen])

    def stop(self, found: Match) -> str:
        """The full stop that ends the match, if it ends the sentence too."""
        following = after(found, r"[\"”’»)\]]*(?:[\s\0]*\Z|\n\n|\s+[—\"“„«(¿¡]*\s?([^\W\d_]+))")
        if not (found[0].endswith(".") and following):
            return ""
        return "." if not following[1] or self.opens_a_sentence(following[1]) else ""

    def opens_a_sentence(self, word: str) -> bool:
        """Whether it surely does, after a dot that may be an abbreviation's."""
        return word[0].isupper()


#: A rule that still needs its language.
Form = Callable[[Words], Rule]


def form(
    source: str | Callable[[Words], str],
) -> Callable[[Callable[[Match, Words], Reading]], Form]:
    """Make a function the rule for a pattern, which may depend on the language."""
    return lambda read: (
        lambda words: Rule(
            source if isinstance(source, str) else source(words),
            lambda found, _: read(found, words),
        )
    )


def is_a(pattern: str, word: str) -> bool:
    """Whether the word is one of those in a table's pattern."""
    return bool(word and re.fullmatch(pattern, word, re.IGNORECASE))


def follows(found: Match, pattern: str) -> bool:
    """Whether the word before the match is one of those in a table's pattern."""
    return bool(before(found, rf"(?<!\w)(?i:{pattern}){GAP}"))


def is_near(found: Match, pattern: str) -> bool:
    """Whether one of those words is in the same clause, a little before or just after."""
    word = rf"\b(?i:{pattern})\b"
    return bool(before(found, rf"{word}[^.!?;\n]*") or after(found, rf"(?: \w+){{0,2}}[ -]{word}"))


def phrase(*words: str) -> str:
    """Those that are not empty, with spaces between them."""
    return " ".join(filter(None, words))


def _is_one_spaced_number(figure: Match) -> bool:
    is_in_a_row = before(figure, r"[\d+]\s?") or after(figure, r"\s\d")
    return bool(re.fullmatch(r"[1-9]\d{0,2} \d{3}(?:,\d+)?", figure[0])) and not is_in_a_row
