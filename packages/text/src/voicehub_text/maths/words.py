"""The words of a formula: its functions and accents, and its commonest signs beyond English."""

import unicodedata

from voicehub_text.forms.names import table
from voicehub_text.languages import language_code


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

_ENGLISH = (
    "plus; minus; times; divided by; over; equals; is not equal to; is less than; is greater than;"
    "is less than or equal to; is greater than or equal to; is approximately; plus or minus;"
    "open bracket; close bracket; and; percent; degrees; squared; cubed; {} to the power of {};"
    "the square root of; sub; infinity; of"
)
_OTHERS = {
    "de": "plus; minus; mal; geteilt durch; durch; gleich; ungleich; kleiner als; größer als;"
    "kleiner oder gleich; größer oder gleich; ungefähr; plus minus; Klammer auf; Klammer zu; und;"
    "Prozent; Grad; zum Quadrat; hoch 3; {} hoch {}; Wurzel aus; Index; unendlich; von",
    "es": "más; menos; por; dividido por; sobre; es igual a; es distinto de; es menor que;"
    "es mayor que; es menor o igual que; es mayor o igual que; es aproximadamente; más o menos;"
    "abre paréntesis; cierra paréntesis; y; por ciento; grados; al cuadrado; al cubo;"
    "{} elevado a {}; la raíz cuadrada de; sub; infinito; de",
    "fr": "plus; moins; fois; divisé par; sur; égale; est différent de; est inférieur à;"
    "est supérieur à; est inférieur ou égal à; est supérieur ou égal à; vaut environ;"
    "plus ou moins; parenthèse ouvrante; parenthèse fermante; et; pour cent; degrés; au carré;"
    "au cube; {} puissance {}; la racine carrée de; indice; l'infini; de",
    "it": "più; meno; per; diviso; fratto; uguale a; diverso da; minore di; maggiore di;"
    "minore o uguale a; maggiore o uguale a; circa; più o meno; aperta parentesi;"
    "chiusa parentesi; e; per cento; gradi; al quadrato; al cubo; {} elevato a {};"
    "la radice quadrata di; pedice; infinito; di",
    "pt": "mais; menos; vezes; dividido por; sobre; é igual a; é diferente de; é menor que;"
    "é maior que; é menor ou igual a; é maior ou igual a; é aproximadamente; mais ou menos;"
    "abre parênteses; fecha parênteses; e; por cento; graus; ao quadrado; ao cubo;"
    "{} elevado a {}; a raiz quadrada de; índice; infinito; de",
    "ru": "плюс; минус; умножить на; разделить на; делить на; равно; не равно; меньше; больше;"
    "меньше или равно; больше или равно; примерно равно; плюс-минус; скобка открывается;"
    "скобка закрывается; и; процентов; градусов; в квадрате; в кубе; {} в степени {};"
    "квадратный корень из; с индексом; бесконечность; от",
    "zh": "加; 减; 乘以; 除以; 除以; 等于; 不等于; 小于; 大于; 小于等于; 大于等于; 约等于; 正负;"
    "左括号; 右括号; 又; %; 度; 的平方; 的立方; {} 的 {} 次方; 根号; 下标; 无穷大; ",
    "ja": "プラス; マイナス; かける; わる; わる; イコール; ノットイコール; 小なり; 大なり;"
    "小なりイコール; 大なりイコール; ニアリーイコール; プラスマイナス; かっこ; かっことじ; と;"
    "パーセント; 度; の二乗; の三乗; {} の {} 乗; ルート; 添字; 無限大; ",
}
# In any other language, arithmetic is written out as it would be in prose.
_ARITHMETIC = "+; −; ×; ÷; ÷; =; ≠; <; >; ≤; ≥; ≈; ±; (; ); &; %; °"


class Words:
    """One language's. With no language, they are English."""

    def __init__(self, language: str | None) -> None:
        self._code = language_code(language)
        self.are_english = self._code == "en"
        own = _OTHERS.get(self._code, _ARITHMETIC).split(";")
        self._own = dict(zip(map(str.strip, _ENGLISH.split(";")), own, strict=False))

    def __call__(self, english: str, *parts: str) -> str:
        """The words for an English phrase, with these parts in its gaps."""
        if not self.are_english and english not in self._own:
            raise FormulaError(f"needs {english.replace('{}', '…')!r} in {self._code[:20]}")
        return (english if self.are_english else self._own[english].strip()).format(*parts)

    def letter(self, char: str) -> str:
        """A letter or a digit without its typeface, and a Greek one by its name."""
        plain = unicodedata.normalize("NFKC", char) if char.isalpha() or char.isdecimal() else char
        name = unicodedata.name(plain[0], "").lower().replace("lamda", "lambda").split()
        if name[:1] != ["greek"] or "with" in name:
            return plain
        return f" capital {name[-1]} " if self.are_english and plain.isupper() else f" {name[-1]} "
