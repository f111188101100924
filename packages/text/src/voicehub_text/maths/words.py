"""The words of a formula: its functions and accents, and those that the language has."""

import unicodedata

from voicehub_text.forms.names import table
from voicehub_text.languages import language_code, translations


class FormulaError(ValueError):
    """A formula cannot be read. Its text is a `reason` for `Unreadable` or `Gap`."""

    def __str__(self) -> str:
        return f"a formula that {self.args[0]} cannot be read. Write it in words"


#: What is said before the whole of what stands between these brackets.
ENCLOSURES = table("||=the absolute value; ‖‖=the norm; ⌊⌋=the floor; ⌈⌉=the ceiling")
FUNCTIONS = table("""
    sin=sine; cos=cosine; tan=tangent; cot=cotangent; sec=secant; csc=cosecant
    arcsin=arc sine; arccos=arc cosine; arctan=arc tangent; sinh=hyperbolic sine
    cosh=hyperbolic cosine; tanh=hyperbolic tangent; log lg=log; ln=the natural log
    exp=the exponential; det=the determinant; gcd=the greatest common divisor
    max=the maximum; min=the minimum; lim=the limit; sup=the supremum; inf=the infimum
    ∑=the sum; ∏=the product; ∫=the integral; ∬=the double integral; ∭=the triple integral
    ∮=the contour integral; ⋃=the union; ⋂=the intersection; ⨄=the disjoint union
    ∯=the surface integral; ∰=the volume integral; ⋀=the conjunction; ⋁=the disjunction
    ∐=the coproduct; ⨁=the direct sum; ⨂=the tensor product; ⨀=the circled dot product
""")
#: Marks that are raised after a letter, or stand over it.
ACCENTS = table("""
    ′ '=prime; ″ ′′ ''=double prime; ‴=triple prime; ∘ ° ◦=degrees; * ∗ ⋆=star; †=dagger
    ⊤=transpose; +=plus; - −=minus; ^ ˆ \u0302=hat; ¯ ― ‾ \u0304 \u0305=bar; ~ ˜ \u0303=tilde
    ˙ \u0307=dot; ¨ \u0308=double dot; → \u20d7=vector; ⊥ ⟂=perpendicular
""")

# In a language with no words for formulas, arithmetic is written out as it would be in prose.
_ARITHMETIC = "+−×÷÷=≠<>≤≥≈±()&%°"


class Words:
    """One language's. With no language, they are English."""

    def __init__(self, language: str | None) -> None:
        self._code = language_code(language)
        self.are_english = self._code == "en"
        self._own = translations(self._code, "formulas", [*_ARITHMETIC])

    def __call__(self, english: str, *parts: str) -> str:
        """The words for an English phrase, with these parts in its gaps."""
        if not self.are_english and english not in self._own:
            raise FormulaError(f"needs {english.replace('{}', '…')!r} in {self._code[:20]}")
        return (english if self.are_english else self._own[english]).format(*parts)

    def letter(self, char: str) -> str:
        """A letter or a digit without its typeface, and a Greek one by its name."""
        plain = unicodedata.normalize("NFKC", char) if char.isalpha() or char.isdecimal() else char
        name = unicodedata.name(plain[0], "").lower().replace("lamda", "lambda").split()
        if name[:1] != ["greek"] or "with" in name:
            return plain
        return f" capital {name[-1]} " if self.are_english and plain.isupper() else f" {name[-1]} "
