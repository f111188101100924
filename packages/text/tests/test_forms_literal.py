"""What a voice that reads through espeak is given, where a value could change or vanish."""

import re

import pytest
from staging import PHONEMIC, arriving, heard, whole

from voicehub_text import UnreadableTextError

VOICE = {"text_format": "plain", "spoken_forms": True, "adapter": PHONEMIC, "language": "en_US"}

ENGLISH = """
is ‑5, ‐5 or ‒5 degrees | is minus five, minus five or minus five degrees
take 1,5 mg or 1,05 g | take one comma five milligrams or one comma zero five grams
rows 1,2,3 | rows 1 comma 2 comma 3
pay 1.500 € | pay one thousand five hundred euros
pay $10 500 | pay ten thousand five hundred dollars
pay CHF 1'000 | pay one thousand Swiss francs
pay €3,50 or R$ 1.500,00 | pay three euros fifty cents or one thousand five hundred reais
pay $3.499 or €1.859 | pay three point four nine nine dollars or one point eight five nine euros
has 1.234,5 or 1,00,000 | has one thousand two hundred thirty-four point five or one hundred thousand
has 10\xa0500, 10 050 or 1_000 | has ten thousand five hundred, ten thousand fifty or one thousand
take 2 500 mg tablets | take 2 500 mg tablets
Blood type O- or AB-, rated BBB-. | Blood type O minus or AB minus, rated BBB minus.
the A- and B-list | the A- and B-list
if x<y and y>z | if x is less than y and y is greater than z
if price > cost, see <ann@home> | if price greater than cost, see <ann@home>
solve 3 - 2 | solve three minus two
so x-1, y = -x or a - b | so x minus one, y equals minus x or a minus b
in UTC-5, +/-3 or 5k-10k | in UTC minus five, plus or minus three or 5k dash 10k
cut 6"-8" deep | cut six inches dash eight inches deep
so $5-$3 = $2 | so five minus three dollars equals two dollars
call +34 612 345 678 | call plus three four, six one two, three four five, six seven eight
It cost $5.Then we left. | It cost five dollars. Then we left.
at 40°42′46″N 74° 0' 22'' W | at forty degrees forty-two minutes forty-six seconds north seventy-four degrees zero minutes twenty-two seconds west
at N40º42'46" | at N forty degrees forty-two minutes forty-six seconds
is $29⁹⁹, $1,200⁵⁰ or 3⁹⁵ € | is twenty-nine dollars ninety-nine cents, one thousand two hundred dollars fifty cents or three point nine five euros
in 2019³ it³ cost $29² (see below)² | in twenty nineteen superscript three it superscript three cost twenty-nine dollars superscript two (see below) superscript two
is 1024³, (a+b)² or $10¹² | is one thousand twenty-four cubed, (a plus b)squared or ten dollars to the power of twelve
tea and/or. #1 pick, etc. #2 is not | tea and or. Number one pick, et cetera. Number two is not
a 3/4 split | a 3/4 split
is 5 in² | is five in squared
in Q3'24 | in Q3, twenty-four
add 2 x 400g | add two times four hundred grams
I <3 you | I less than three you
a Map<K, V> or if a<b, c>d | a Map<K, V> or if a is less than b, c is greater than d
Oslo - 5 °C | Oslo dash five degrees Celsius
is 3·5 or 2**8 | is three point five or two to the power of eight
has 16" wheels and a 6' fence | has sixteen inch wheels and a six foot fence
"The 16" wheels," he said | "The sixteen inch wheels," he said
"Hello there, you. I am 16" he said | "Hello there, you. I am sixteen" he said
has Na⁺ and Cl⁻ on the 1ˢᵗ | has Na plus and Cl minus on the first
onto Mill St. Keep right | onto Mill Street. Keep right
down Elm Dr. Parking is free | down Elm Drive. Parking is free
on Mill St. John said | on Mill S T. John said
Visit St. Paul at Mount St. Helens | Visit Saint Paul at Mount Saint Helens
Hurt? No. 3 cars were damaged. | Hurt? No. Three cars were damaged.
Well, no. 3 cars were damaged. | Well, no. Three cars were damaged.
No. 5 is the No. 1 fan | Number five is the Number one fan
it is 28 - 30, or 2 - 9 days | it is twenty-eight to thirty, or two to nine days
on 28 - 30 May | on the twenty-eighth to thirtieth of May
so May 15 - 20 people died | so May fifteenth dash twenty people died
from 1990 upwards | from nineteen ninety upwards
has 1990 awards | has one thousand nine hundred ninety awards
at no. 10 Downing Street, the no. 10 bus | at number ten Downing Street, the number ten bus
call ext. 204 | call extension two zero four
then press *, dial *67 or press # | then press star, dial star sixty-seven or press pound
gave error 404, error code 404, a 404 error | gave error four oh four, error code four oh four, a four oh four error
see Figure 7-26 | see Figure seven, twenty-six
see Section 7-26, pages 7-26 | see Section seven dash twenty-six, pages seven to twenty-six
𝐒𝐚𝐥𝐞, ＦＵＬＬ, ﬁne of\u200bfi\xadce cafe\u0301 | Sale, FULL, fine office café
is 𝟓𝟎％ of x² or 2½ ㎡ | is fifty percent of x squared or two and a half square meters
[Reward: $30] | [Reward: thirty dollars]
He left.She stayed!Then see os.Path here.Yes | He left. She stayed! Then see os.Path here. Yes
so \\(\\frac{3}{4} \\leq x\\) holds | so three quarters is less than or equal to x holds
"""  # noqa: E501

OTHERS = """
ca | fa -4 graus | fa menys 4 graus
hi | कीमत ₹500 है | कीमत 500 भारतीय रुपए है
hi | कीमत ₹5 लाख है | कीमत भारतीय रुपए 5 लाख है
ru_RU | по €21 в день | по 21 евро в день
hi | तापमान -4°C, धारा-370 | तापमान ऋण 4 डिग्री सेल्सियस, धारा-370
pl_PL | jest -4 i 2.5 za 7 € | jest minus 4 i 2 kropka 5 za 7 euro
ru_RU | будет -4 °C или 21° | будет минус 4 градуса Цельсия или 21 градус
ru_RU | днём -3…-5, ночью -7...-9 | днём минус 3…минус 5, ночью минус 7...минус 9
ru_RU | это 1,05 и 10 500 ₽ | это 1 запятая 05 и 10500 российских рублей
es | son 5-10 o 18–14 | son 5 guion 10 o 18 guion 14
ru_RU | это 10 000 или 1914–1918 | это 10000 или 1914 тире 1918
es | si 3 < 5 y 2×10⁻³ | si tres menor que cinco y 2 por 10 elevado a menos 3
es | son 5€-10€ o 1e-5 | son 5€ guion 10€ o 1e menos 5
es | son 2½ o 16" | son 2 más 1 dividido por 2 o dieciséis pulgadas
fr | le 33/44/2025, 3/4 et 20 5 | le 33, 44, 2025, 3 sur 4 et vingt, cinq
de_DE | mit 3:2 und 1'000 | mit 3 zu 2 und ein tausend
hi | यह १२,५ है | यह 12 कॉमा 5 है
uk_UA | це 1000000 | це один мільйон
lb_LU | et sinn 13 | et sinn dräizéng
zh_CN | 3<5 | 三小于五
es | en gmt-3 | en gmt menos 3
es | son 2'5 kg | son 2 coma 5 kg
es | son 29⁹⁹ € | son veintinueve euros con noventa y nueve céntimos
pl_PL | w 2019³ i Q3'24 | w 2019, 3 i Q3, 24
pl_PL | to (promień)² | to (promień)do potęgi 2
hr_HR | je -4 | je minus 4
"""


def spoken(text, **settings):
    """The same, whether the text is whole or arrives a character at a time."""
    settings = VOICE | settings
    said = " ".join(heard(whole(text, **settings)))
    assert " ".join(heard(arriving(text, **settings))) == said
    return said


@pytest.mark.parametrize("line", ENGLISH.strip().split("\n"))
def test_english_keeps_every_sign_and_value(line):
    written, said = line.split(" | ")
    assert spoken(written) == said


@pytest.mark.parametrize("line", OTHERS.strip().split("\n"))
def test_another_language_has_words_for_what_espeak_would_drop(line):
    language, written, said = line.split(" | ")
    assert spoken(written, language=language) == said


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("nl_NL", "Het is 1.500 € of 3,5% meer, om 7:30."),
        ("de_DE", "Es sind 5-10 EU- und US-Bürger."),
        ("fr", "A-t-il le 007 ? Prix : à voir."),
        ("ru_RU", "Это 5-й раз, кто-то сказал: «1,5»."),
        ("fa_IR", "می\u200cخواهم"),
        ("zh_CN", "你好，世界！"),
        ("en_US", "A well‑known man - a friend - said <laugh> so.[3]"),
    ],
)
def test_what_espeak_says_rightly_stays_as_written(language, text):
    assert "".join(piece.spoken for piece in whole(text, **VOICE | {"language": language})) == text


@pytest.mark.parametrize(
    ("text", "settings", "ending"),
    [
        ("on 03/04/2025", {}, "oh three, oh four"),
        ("on 03/04/2025", {"language": "en_GB"}, "oh three, oh four"),
        ("on 03/04/2025", {"language_option": "en-GB"}, "April third"),
        ("on 03/04/2025", {"language_option": "en-US"}, "March fourth"),
        ("13/04/2025 and 03/04/2025", {}, "April third"),
        ("By 13/04/2025. Not 03/04/2025", {"language_option": "en-US"}, "April third"),
        ("As MM/DD/YYYY: 03/04/2025", {}, "March fourth"),
        ("13/04/2025, 04/13/2025 or 03/04/2025", {}, "oh three, oh four"),
    ],
)
def test_the_text_or_the_caller_orders_a_date_and_never_the_voice(text, settings, ending):
    assert spoken(text, **settings).endswith(f"{ending}, twenty twenty-five")


def test_a_later_paragraph_of_whole_text_orders_an_earlier_date():
    pieces = whole("On 03/04/2025.\n\nThen 13/04/2025.", **VOICE | {"text_format": "markdown"})
    assert heard(pieces)[0].startswith("On April third")


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("an exam-\nple, hy\xad\r\n  phen", "an example, hyphen"),
        ("well-\nknown Anglo-\nSaxon", "well-known Anglo-Saxon"),
        ("pre-\nand post-war", "pre- and post-war"),
    ],
)
def test_a_word_that_is_broken_at_the_end_of_a_line_is_one_word(written, said):
    assert spoken(written) == said


def test_normalised_words_map_to_where_they_were_written():
    text = "𝐒𝐚𝐥𝐞 of\u200bﬁce exam-\nple ‑５"
    (piece,) = whole(text, **VOICE)
    sources = [text[slice(*piece.source(*w.span()))] for w in re.finditer(r"\w+", piece.spoken)]
    assert sources == ["𝐒𝐚𝐥𝐞", "of\u200bﬁce", "exam-\nple", "‑５", "‑５"]


def test_the_lexicon_matches_any_typeface():
    assert spoken("𝐒𝐐𝐋 ﬁle", lexicon={"SQL": "sequel", "ｆｉｌｅ": "log"}) == "sequel log"


def test_a_formula_that_cannot_be_read_is_refused():
    with pytest.raises(UnreadableTextError, match="nosuch"):
        whole("So $\\nosuch{x}$ holds.", **VOICE)


@pytest.mark.parametrize("text_format", ["plain", "markdown"])
@pytest.mark.parametrize("wrap", ["-\n", "–\r\n"])
def test_a_minus_that_a_line_end_parts_from_its_figure_is_named(wrap, text_format):
    assert spoken(f"it is {wrap}5 outside", text_format=text_format) == "it is dash five outside"
