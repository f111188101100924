"""What CLDR does not say about a language. Each table is loaded when it is first needed."""

from dataclasses import dataclass, field
from importlib import import_module

from voicehub_text.forms.rules import Style


@dataclass(frozen=True, kw_only=True)
class Language:
    """A pattern is for whole words, in any case. A noun is `singular/plural`, or has one form."""

    #: The locale whose spell-out rules are used, and mends for their faults, by pattern.
    spelling: str
    mends: dict[str, str] = field(default_factory=dict)
    #: A pattern for the words that espeak says wrongly, although it says their digits rightly.
    misspoken: str = "(?!)"
    #: What espeak is given between the parts of a compound, which CLDR marks with soft hyphens.
    seam: str = ""
    #: The rulesets for ordinals: the masculine, the feminine, and any others.
    ordinals: tuple[str, ...]
    year: str = "numbering"
    #: The most decimals that are said as one number.
    joined_decimals: int = 2

    #: Patterns: words that are no noun; nouns that are feminine; the plural's ending.
    particles: str
    feminine: str
    plural: str
    #: A pattern for the nouns before which "one" has the form that it has by itself.
    unshortened: str = ""
    #: The whole numbers whose noun is singular.
    singulars: tuple[int, ...] = (1,)
    #: Whether 21 and 200 agree with their noun, as 1 does.
    compounds_agree: bool = True
    #: Patterns for singular determiners, which make an ordinal likely and show its gender.
    the_masculine: str
    the_feminine: str
    #: Patterns for what stands before a number that counts nothing: a label, a year, a day.
    labels: str
    before_year: str
    before_day: str

    #: A pattern for the end of `1.º` or `2e`, and one for the nouns that ordinals often count.
    ordinal_suffix: str
    ranked: str
    #: A pattern for words near which `30º` is a temperature or an angle.
    degrees: str = "(?!)"
    #: Whether a full stop after a figure or a numeral makes it an ordinal, as in `3. Mai`.
    has_dotted_ordinals: bool = False
    #: What stands between a date's fields, as "de" does in "3 de mayo de 2020".
    date_link: str = ""
    #: Whether the first of a month is an ordinal.
    has_ordinal_first: bool = True

    #: The noun after a clock's hour, and what joins the minutes to it.
    oclock: str = ""
    and_minutes: str
    #: Patterns for what stands before and after a time, and for words near a score or a verse.
    before_time: str
    after_time: str
    scores: str
    #: A pattern for what shows that `20,30` is a time, where newspapers write one so.
    before_comma_time: str = "(?!)"

    #: The everyday names of currencies, each perhaps with that of its hundredth after a comma.
    currencies: dict[str, str]
    and_cents: str
    #: What joins a price to the unit that it buys.
    per: str
    #: What joins "million" to its noun, and its form before a vowel if that differs.
    of: str
    #: The nouns for which `M`, `Mio.` and the like stand.
    scales: dict[str, str]
    #: CLDR's names for the signs of units that only this language has.
    units: dict[str, str] = field(default_factory=dict)

    #: Patterns for the nouns that a Roman numeral follows, and the names of kings and queens.
    parts: str
    kings: str
    queens: str
    #: Up to these, a numeral is an ordinal after a ruler's name, and after a part's.
    ordinal_rulers: int
    ordinal_parts: int = 0

    #: Abbreviations: before a name; before a number; before anything; perhaps a sentence's last.
    titles: dict[str, str]
    references: dict[str, str]
    leading: dict[str, str]
    trailing: dict[str, str]


def language_of(style: Style) -> Language:
    """The table of the style's region, or else of its language."""
    module = import_module(f"{__name__}.{style.language}")
    language: Language = module.REGIONS.get(style.region, module.LANGUAGE)
    return language


def one_of(words: str) -> str:
    """A pattern for any of these patterns, which have spaces between them."""
    return f"(?:{'|'.join(words.split())})"
