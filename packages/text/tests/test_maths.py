import re
from contextlib import suppress
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub_text.internal import FormulaError, find_formulas, read_mathml, read_tex

quick = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def short(words):
    return words.replace("open bracket ", "(").replace(" close bracket", ")")


@pytest.mark.parametrize(
    ("tex", "words"),
    [
        (r"\frac{3}{4} + x \leq 10", "three quarters plus x is less than or equal to 10"),
        (r"\sqrt{16}", "the square root of 16"),
        (r"\frac{-b \pm \sqrt{b^2-4ac}}{2a}",
         "(minus b plus or minus the square root of (b squared minus 4 a c)) over 2 a"),
        (r"\sum_{i=1}^{n} i^3", "the sum from i equals 1 to n of i cubed"),
        (r"\int_0^\infty e^{-x}\,dx",
         "the integral from 0 to infinity of e to the power of minus x, d x"),
        (r"\lim_{x \to 0} \frac{\sin x}{x}", "the limit as x approaches 0 of (sine of x) over x"),
        (r"\cos^2(\theta) \ne \log_2 8", "cosine squared of theta is not equal to log base 2 of 8"),
        (r"f'(x) = |x-1|", "f prime of x equals the absolute value of (x minus 1)"),
        (r"P(A|B) < 2(a+b)^2", "P of (A given B) is less than 2 times (a plus b) squared"),
        (r"50% + \$1,000.50 - 3{,}14", "50 percent plus $1,000.50 minus 3,14"),
        (r"(1,200) \in \mathbb{R}", "(1, 200) is in the real numbers"),
        (r"2\frac{3}{4} \approx 0.1\overline{6}",
         "2 and three quarters is approximately 0.16 with 6 repeating"),
        (r"\text{Area} = length \times 2m", "Area equals length times 2 times m"),
        (r"9\,\mathrm{m} \cdot 90^\circ", "9 m times 90 degrees"),
        (r"\begin{aligned} a &= b \\ &= -2 \end{aligned}", "a equals b; equals minus 2"),
        (r"\begin{pmatrix} 1 & -2 \\ 3 & 4 \end{pmatrix}", "(1, minus 2; 3, 4)"),
        (r"\binom{n}{k} = \boxed{n!}", "(n choose k) equals n factorial"),
        (r"\bar{x}_1 + \Delta\lambda", "x bar sub 1 plus delta lambda"),
    ],
)  # fmt: skip
def test_tex_is_said_in_words(tex, words):
    assert short(read_tex(tex, "en")) == words


@pytest.mark.parametrize(
    ("tex", "problem"),
    [
        (r"\foo{x}", r"has \\foo"),
        (r"\frac{1}", "mfrac"),
        (r"\frac{1}{2", "brace"),
        ("x^", "not well formed"),
        (r"\def\a{\a\a}\a", r"has \\def"),
        ("{" * 41 + "x" + "}" * 41, "40 deep"),
        (r"\sqrt" * 390 + " x", "well formed|40 levels"),
        ("x+" * 1001, "2000 characters"),
        (r"a \bowtie b", "⋈"),
    ],
)
def test_a_formula_that_has_no_words_is_refused(tex, problem):
    with pytest.raises(FormulaError, match=problem):
        read_tex(tex, "en")


def test_a_formula_gets_no_english_words_in_another_language():
    assert read_tex(r"\sqrt{9} \le \frac34", "de") == "Wurzel aus 9 kleiner oder gleich 3 durch 4"
    assert read_tex("x - 1 = 2", "pl") == "x − 1 = 2"
    with pytest.raises(FormulaError, match="'the square root of' in pl"):
        read_tex(r"\sqrt{9}", "pl")


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ('xmlns="http://www.w3.org/1998/Math/MathML"', "2 times (x, 12) minus y"),
        ('alttext="twice a pair"', "twice a pair"),
        (r'alttext="{\displaystyle 2(x,12)-y}"', "2 times (x, 12) minus y"),
        ('alttext="No alt text"', "2 times (x, 12) minus y"),
    ],
)
def test_mathml_is_read_unless_its_alttext_is_prose(attributes, words):
    pair = "<mfenced><mi>𝑥</mi><mrow><mn>1</mn><mn>2</mn></mrow></mfenced>"
    math = f"<math {attributes}><mn>2</mn>{pair}<mo>−</mo>y<annotation>z</annotation></math>"
    assert short(read_mathml(fromstring(math), None)) == words


def test_signs_that_an_equation_editor_inserts_are_said():
    math = fromstring("<math><mo>⋀</mo><mi>〖ⅆ</mi><mi>y^2〗</mi></math>")
    assert read_mathml(math, "en") == "the conjunction of d y to the power of 2"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"So \(a+b\), $x$ and $ y^2 $ cost $5, or $2 + x$.", ["a+b", "x", " y^2 ", "2 + x"]),
        ("$$\na = b\n$$ and \\[\\text{all of it}\\]", ["\na = b\n", r"\text{all of it}"]),
        (r"The $n$th, $4ac$, $dx$ and 面积$S$是", ["n", "4ac", "dx", "S"]),
        (r"See \begin{cases} a \end{cases}.", [r"\begin{cases} a \end{cases}"]),
        ("$5 or $6, $5-$10, $5/$6 and 5$ or 6$, $ 5 + $ 6, $5 to US$ 6, $5 = $6", []),
        ("Pay $5 (US$), and then $5 (8$) or else $5/C$.", []),
        ("$HOME/$USER, ${a}_${b}, $$ or $$$, $$-$$$, $5元或$六", []),
        ("\\(see below\\), \\[sic\\] and $$ x\n\ny $$", []),
    ],
)
def test_formulas_are_told_from_prices_and_escapes(text, expected):
    assert [tex for _, _, tex in find_formulas(text)] == expected


FORMS = [r"\frac{%s}{%s}", "(%s)^{%s}", r"\sqrt{%s}+%s", "%s-%s", r"(%s)\cdot|%s|", "x_{%s}<%s"]
formulas = st.recursive(
    st.integers(10, 99).map(str),
    lambda inner: st.builds(str.__mod__, st.sampled_from(FORMS), st.tuples(inner, inner)),
    max_leaves=6,
)


@quick
@given(formulas)
def test_every_figure_is_said_in_order_and_no_sign_is_left(tex):
    words = read_tex(tex, "en")
    assert re.findall(r"\d+", words) == re.findall(r"\d+", tex)
    assert re.fullmatch(r"[a-z\d, ]+", words)


BITS = [*"{}{}()[]|^_&'.,-1x ", r"\\", r"\frac", r"\sqrt", r"\left", r"\right", r"\sum", r"\bar"]
BITS += [r"\text{", r"\begin{cases}", r"\end{cases}", r"\not", r"\over ", r"\log", r"\|"]


@quick
@given(st.lists(st.sampled_from(BITS), max_size=8).map("".join))
def test_any_tex_gives_words_or_a_reason(tex):
    with suppress(FormulaError):
        assert not re.search(r"[\\^_]", read_tex(tex.replace(r"\text{", r"\text{a}"), "en"))
