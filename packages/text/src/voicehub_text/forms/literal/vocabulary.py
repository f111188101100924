"""A language's words for signs, and the signs that its voices say without them."""

import re
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from voicehub_text.forms.cldr import minus
from voicehub_text.forms.names import table
from voicehub_text.forms.rules import Style
from voicehub_text.languages import row, translations

if TYPE_CHECKING:
    from babel import Locale

#: CLDR's name for what each sign stands for.
UNITS = table("""
    %=concentr-percent; ‰=concentr-permille; ‱=concentr-permyriad; °=angle-degree
    °C ℃=temperature-celsius; °F ℉=temperature-fahrenheit
""")
CURRENCIES = table("""
    $=USD; €=EUR; £ ₤=GBP; ¥=JPY; ₹ ₨=INR; ₽=RUB; ₴=UAH; ₺=TRY; ₩=KRW; ₪=ILS; ₫=VND; ฿=THB; ₱=PHP
    ₦=NGN; ₸=KZT; ₾=GEL; ֏=AMD; ৳=BDT; ₡=CRC; ₲=PYG; ₼=AZN; ₮=MNT; ₭=LAK; ₵=GHS; ﷼=IRR
""")


class Vocabulary:
    """A language that `languages.txt` lacks gets CLDR's words, and English for the rest."""

    def __init__(self, code: str, region: str) -> None:
        self._code, self._region = code, region
        self._kept = frozenset(row(code, "espeak"))
        self._words = translations(code, "signs", row("en", "signs")[:-1])

    def keeps(self, form: str) -> bool:
        """Whether espeak says this sign, or a figure of this shape, in the language."""
        return form in self._kept

    def __call__(self, names: str) -> str:
        """The words for an English name, or for several with commas between them."""
        return " ".join(self._words.get(name) or minus(self._code) for name in names.split(","))

    def unit(self, unit: str, count: float) -> str:
        """CLDR's name for a unit, in the form that follows `count`."""
        from babel.units import format_unit, get_unit_name

        counted = re.sub(r"[\d.,]+", "", format_unit(count, unit, "long", "0", self.locale))
        # After a number, some languages have only a sign for it.
        names = (counted.strip(), get_unit_name(unit, "long", self.locale) or "")
        words = (name for name in names if any(map(str.isalpha, name)) and "°" not in name)
        return next(words, None) or str(get_unit_name(unit, "long", "en"))

    def currency(self, sign: str, count: float) -> str:
        """CLDR's name for one of `CURRENCIES`, in the form that follows `count`."""
        from babel.numbers import get_currency_name

        return get_currency_name(CURRENCIES[sign], count, self.locale)

    def may_be_a_scale(self, word: str) -> bool:
        """Whether it begins as one of CLDR's words for thousands, millions and so on does."""
        lengths = [self.locale.compact_decimal_formats[length] for length in ("long", "short")]
        forms = (form for length in lengths for sizes in length.values() for form in sizes.values())
        scales = (scale for form in forms for scale in re.findall(r"[^\s\d'.;-]+", form.pattern))
        return any(word.lower().startswith(scale[:3].lower()) for scale in scales)

    @property
    def group_mark(self) -> str:
        """What the language writes between thousands."""
        if self._code == "en":
            return ","
        from babel.numbers import get_group_symbol

        return get_group_symbol(self.locale)

    @cached_property
    def locale(self) -> "Locale":
        """CLDR's data for the region, or else for the language."""
        from babel import Locale, localedata

        names = (f"{self._code}_{self._region}", self._code, "en")
        return Locale.parse(next(filter(localedata.exists, names)))


_shared = lru_cache(maxsize=256)(Vocabulary)


def vocabulary(style: Style) -> Vocabulary:
    """That of the style's language."""
    return _shared(style.language, style.region)
