"""Figures of different values never sound alike, in any language that Piper reads with espeak."""

import random
from functools import cache

import pytest
from piper.phonemize_espeak import EspeakPhonemizer

from voicehub_text.forms.literal.vocabulary import vocabulary
from voicehub_text.forms.reading import read
from voicehub_text.forms.rules import rewrite, style_of

# As espeak names them. Japanese has a phonemiser of its own.
LANGUAGES = """
af ar bg bn ca cmn cs cy da de el en en-us es es-419 et eu fa fi fr gu he hi hu hy id is it ka kk kn
ko ku lb lt lv ml mr nb ne nl pl pt pt-br ro ru si sk sl sq sr sv sw ta te th tr uk ur uz vi
""".split()  # noqa: SIM905
SIGNED = """
13 -13 +13 ±13 ~13 <13 >13 ≤13 ≥13 ≠13 =13 √13 13% 13‰ 13° 13°C 13°F $13 13€ £13 ¥13 13₽ ₹13 13"
13² 13³ 13⁴ 13½ 13¼ -13€ 134 13-4 13/4 13:4 13×4 13÷4 13+4 13^5 13.4 13,4 13.04 13,04 13.14159
""".split()  # noqa: SIM905

espeak = cache(EspeakPhonemizer)


def sounds(text, language):
    """Without stress, spaces and pauses, which a listener cannot rely on."""
    sentences = espeak().phonemize(language, text + " ")
    return "".join(p for sentence in sentences for p in sentence if p.isalnum() and p not in "ˈˌ")


def alike(figures, language):
    """The groups of these figures that have one sound."""
    groups = {}
    for figure in dict.fromkeys(figures):
        said = rewrite(figure, read(figure, style_of(language), for_espeak=True))
        groups.setdefault(sounds(said, language), []).append(figure)
    return [group for group in groups.values() if len(group) > 1]


@pytest.mark.parametrize("language", LANGUAGES)
def test_changing_a_sign_or_a_decimal_mark_changes_the_phonemes(language):
    assert alike(SIGNED, language) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_changing_a_digit_changes_the_phonemes(language):
    choose = random.Random(language)
    figures = [*map(str, range(30)), *(str(5 * 10**power) for power in range(1, 17))]
    for length in (3, 7, 12, 18):
        digits = choose.choices("123456789", k=length)
        for place in range(length):
            digits[place] = choose.choice("123456789")
            figures += "".join(digits), "0," + "".join(digits)
    assert alike(figures, language) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_espeak_says_each_sign_that_is_left_to_it(language):
    kept = filter(vocabulary(style_of(language)).keeps, "→+−±×÷=≤≥≠≈%‰°$€£¥₹¢/*~√∞½¼¾")
    bare = len(sounds("6 4", language))
    assert [sign for sign in kept if len(sounds(f"6 {sign} 4", language)) <= bare] == []
