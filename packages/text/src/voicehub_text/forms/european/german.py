"""What only German has: cases, which a preposition or a determiner shows, and `3.` for "3rd"."""

import re

from voicehub_text.forms.european.tables import one_of
from voicehub_text.forms.european.words import END, GAP, START, Words, form, is_a
from voicehub_text.forms.rules import Match, Reading, after, before

_DATIVE = one_of("mit nach seit von zu bei aus ab in an vor außer binnen innerhalb wegen unter")
_ACCUSATIVE = one_of("für durch gegen ohne um bis auf über")
_MASCULINE = one_of("""
    \\w*(?:tag|monat|meter|liter|platz|satz|teil|punkt|gang|fall|stock|krieg|löffel|ling|kongress)
    euro dollar cent franken rappen penny yen pfennig grad mann mensch sohn hund apfel rang advent
    versuch schritt sieg treffer fehler
""")
_LIKE_EIN = "(?:[dkms]?ein|ihr|unser|euer)"
_DETERMINER = rf"(?:{_LIKE_EIN}|eur|jed|dies|jen)"
#: After each of these, an ordinal has this ruleset.
_WEAK = {
    "ordinal-n": rf"am|im|vom|beim|zu[mr]|de[mns]|{_DETERMINER}e[mn]|{_LIKE_EIN}e[rs]",
    "ordinal": rf"die|das|ins|ans|aufs|{_DETERMINER}e|(?:jed|dies|jen)es",
}
#: The rulesets for a masculine, a feminine and a neuter noun that has no determiner.
_STRONG = {_DATIVE: ("-m", "-r", "-m"), _ACCUSATIVE: ("-n", "", "-s"), "": ("-r", "", "-s")}
#: The ordinals that one shares its determiner with: "am 3. und 4. Mai".
_OTHERS = r"(?:\d+\.(?:,| und| oder| bis| ?[-–/]) ?)*"


class German(Words):
    """A word that shows no case is taken for the nominative."""

    def is_cased_as_a_noun(self, word: str) -> bool:
        """Every noun has a capital."""
        return word.istitle()

    def opens_a_sentence(self, word: str) -> bool:
        """A capital shows that only on a word that is no noun."""
        return word.istitle() and is_a(self.language.particles, word)

    def agreement(self, found: Match, number: int, noun: str) -> str:
        """Only "ein" has endings, and it has none in "ein Uhr"."""
        if number != 1 or not noun:
            return "numbering"
        gender = self._gender(noun.split()[-1 if noun.startswith("Schweizer") else 0])
        if noun != "Uhr" and _is_after(found, _DATIVE):
            return "cardinal-r" if gender == 1 else "cardinal-m"
        if noun != "Uhr" and gender == 0 and _is_after(found, _ACCUSATIVE):
            return "cardinal-n"
        return "cardinal-feminine" if gender == 1 else "cardinal-masculine"

    def ordinal(self, found: Match, number: int, noun: str) -> str:
        """With the ending that its determiner, or else its preposition and its noun, call for."""
        gender = self._gender(noun)
        for ruleset, determiners in _WEAK.items():
            if _is_after(found, determiners):
                return self.spell(number, ruleset)
        if _is_after(found, der := "(?:d|jed|dies|jen)er"):  # masculine, or a feminine's dative
            is_oblique = gender == 1 or _is_after(found, rf"{_DATIVE} {der}")
            return self.spell(number, "ordinal-n" if is_oblique else "ordinal")
        case = next(case for case in _STRONG if not case or _is_after(found, case))
        return self.spell(number, "ordinal" + _STRONG[case][gender])

    def day(self, found: Match, day: int) -> str:
        """Every day is an ordinal."""
        return self.ordinal(found, day, "Tag")

    def ruler(self, found: Match, number: int, *, is_queen: bool) -> str:
        """With its article, in the case of the preposition before the name."""
        name = r"(?: [A-ZÄÖÜ]\w+){1,3}"
        if before(found, rf"\b(?i:{_DATIVE}){name} "):
            article, ruleset = "der" if is_queen else "dem", "ordinal-n"
        elif before(found, rf"\b(?i:{_ACCUSATIVE}){name} ") and not is_queen:
            article, ruleset = "den", "ordinal-n"
        else:
            article, ruleset = "die" if is_queen else "der", "ordinal"
        return f"{article} {self.spell(number, ruleset).capitalize()}"

    def _gender(self, noun: str) -> int:
        """Its place in masculine, feminine, neuter."""
        if is_a(self.language.feminine, noun):
            return 1
        return 0 if not noun or is_a(_MASCULINE, noun) else 2


def _is_after(found: Match, words: str) -> bool:
    return bool(before(found, rf"(?<!\w)(?i:{words}){GAP}{_OTHERS}"))


@form(rf"{START}(?P<number>[1-9]\d{{0,3}})\.(?=[\s,)]|\Z)")
def dotted_ordinal(found: Match, words: Words) -> Reading:
    """`der 3. Platz`. With no sign of an ordinal, the dot ends a sentence or a list's number."""
    noun, value = words.noun_after(found), int(found["number"])
    determiners = "|".join([*_WEAK.values(), "der|jeder|dieser", _LIKE_EIN])
    # "das" may be a pronoun, and "ein" a verb's prefix: "Er war das 1990. Dann ..."
    is_determined = value <= 1000 and _is_after(found, determiners)
    is_listed = before(found, r"(?:\A|\n)\s*")
    goes_on = after(found, r" (?:und|oder|bis) \d" if is_listed else r",| [a-zäöü]")
    is_ranked = is_a(words.language.ranked, noun) and value <= 1000
    if not (is_determined or is_ranked or (goes_on and value < 1000)):
        return None
    return words.ordinal(found, value, noun) + words.stop(found)


@form(
    rf"{START}(?P<number>[1-9]\d{{0,3}})"
    rf"(?:(?P<ending>er(?:n|jahren?)?|-?(?:fach|mal|jährig|tägig|stündig|stellig|köpfig)\w*){END}"
    r"|(?=-[A-ZÄÖÜ][a-zäöü]))"
)
def compound(found: Match, words: Words) -> Reading:
    """`die 1980er`, `3-mal`, `1-Zimmer-Wohnung`."""
    ending, value = (found["ending"] or "").lstrip("-"), int(found["number"])
    if ending.startswith("er"):
        return words.spell(value, words.language.year) + ending
    return re.sub("eins$", "ein", words.spell(value)) + ending


def ends_in_an_ordinal(text: str) -> bool:
    """Whether it may. A year or a price before a full stop is none."""
    return bool(re.search(r"(?<![\w,.])(?:\d{1,3}|\d\d?\.\d\d?|[IVXL]+)\.\Z", text))
