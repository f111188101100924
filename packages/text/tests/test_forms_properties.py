"""What holds for any text. Values are checked by reading the words back, without the library."""

import re
import subprocess
import sys
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub_text.forms import say_as, spoken_forms
from voicehub_text.forms.rules import rewrite

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)

UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
UNITS += " fifteen sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SMALL = {word: n for n, word in enumerate(UNITS.split())} | {"oh": 0}
SMALL |= {word: 20 + 10 * n for n, word in enumerate(TENS.split())}
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
IRREGULAR = {"first": "one", "second": "two", "third": "three", "fifth": "five"}
IRREGULAR |= {"eighth": "eight", "ninth": "nine", "twelfth": "twelve"}

english = st.sampled_from(["en", "en-US", "en-GB"])
languages = english | st.sampled_from(["zh", "ja"])
integers = st.integers(0, 2200) | st.lists(
    st.sampled_from("0001123456789"), min_size=1, max_size=15
).map(lambda digits: int("".join(digits)))
figures = st.text("0123456789", min_size=1, max_size=5) | st.integers(0, 31).map(str)
FRAGMENTS = [
    *" \n.,:/-–−+$£€¥%°'\"()[]<>=#~x½²₂①Ⅳⅰ１٣∈年月点万",
    *[" ", " ", "st", "th", "s", "d.", "e", "k", "m", " km", " ft", " in.", "/h", " pm", "a.m."],
    *[" million", "March ", " Jan.", "Henry ", "Chapter ", "IV", "I", "Dr. ", "St.", "No. ", "v"],
    *["on ", "call ", "a.com", "@", "http://", "IT ", "STOP ", "etc.", "USD", "[S1]", "<|a:1|>"],
]
jumbles = st.lists(st.sampled_from(FRAGMENTS) | figures, max_size=12).map("".join)


def said(text, language):
    return rewrite(text, spoken_forms(text, language))


def number_words(spoken):
    words = re.findall("[a-z]+", spoken.lower())
    words = [IRREGULAR.get(w) or re.sub("ieth$", "y", w).removesuffix("th") for w in words]
    return [word for word in words if word in SMALL or word in SCALES or word == "hundred"]


def digits_heard(spoken):
    """The digits that a listener writes down: a word that cannot extend a number starts another."""
    numbers, total, group, room = [], 0, None, 0
    for word in number_words(spoken):
        if word == "hundred":
            group, room = group * 100, 100
        elif word in SCALES:
            total, group, room = total + group * SCALES[word], 0, 1000
        else:
            value = SMALL[word]
            if group is not None and not 0 < value < room:
                numbers.append(total + group)
                total, group = 0, None
            group, room = (group or 0) + value, 10 if value >= 20 else 0
    return "".join(map(str, [*numbers, total + group] if group is not None else []))


@seeded
@given(integers, english, st.sampled_from(["{}", "{:,}", "in {}", "{} km", "${:,}", "{}%"]))
def test_a_whole_number_keeps_its_value(number, language, form):
    spoken = said(form.format(number), language)
    assert not re.search(r"\d", spoken)
    assert digits_heard(spoken) == str(number)


@seeded
@given(integers, english)
def test_an_ordinal_keeps_its_value(number, language):
    assert digits_heard(say_as(str(number), "ordinal", None, language)) == str(number)


@seeded
@given(integers, figures, st.booleans(), english)
def test_a_decimal_keeps_its_sign_and_every_digit(whole, decimals, negative, language):
    spoken = said(f"is {'-' * negative}{whole:,}.{decimals}", language)
    left, right = spoken.split(" point ")
    assert (digits_heard(left), digits_heard(right)) == (str(whole), decimals)
    assert ("minus" in spoken) == negative


@seeded
@given(integers, st.integers(0, 99), english)
def test_a_price_keeps_its_value(dollars, cents, language):
    left, _, right = said(f"${dollars:,}.{cents:02}", language).rpartition("dollar")
    heard = int(digits_heard(left) or 0) + Decimal(digits_heard(right) or 0) / 100
    assert heard == dollars + Decimal(cents) / 100


@seeded
@given(st.integers(1, 23), st.integers(1, 59), english)
def test_a_time_keeps_its_digits(hour, minute, language):
    heard = digits_heard(said(f"at {hour}:{minute:02}", language))
    assert heard == f"{hour}{minute:02}"


@seeded
@given(st.dates().filter(lambda day: day.year >= 1000 and day.year < 3000), english)
def test_a_date_keeps_its_fields(day, language):
    start, year = said(f"on {day.isoformat()}", language).split(", ")
    assert f"{day:%B}" in start
    assert (digits_heard(start), digits_heard(year)) == (str(day.day), str(day.year))


@seeded
@given(
    st.lists(figures | st.sampled_from([*" .,:-–$%x(+", " km", " pm", "k"]), max_size=9), english
)
def test_no_digit_is_lost_or_altered_among_any_signs(parts, language):
    """Zeros aside, since "hundred" and "o'clock" stand for them. A date may be reordered."""
    text = "".join(parts)
    replacements = spoken_forms(text, language)
    for start, end, words in replacements:
        if not re.fullmatch(r"\d+([-.])\d+\1\d+", text[start:end]) or "point" in words:
            words = words.removesuffix(" second")  # the unit, in 1:02:01
            heard = "".join(str(SMALL.get(word, "")) for word in number_words(words))
            heard += re.sub(r"\D", "", words)  # a literal reading names only the marks
            written = re.sub(r"\D", "", text[start:end])
            assert re.sub("0", "", heard) == re.sub("0", "", written)


@seeded
@given(st.sampled_from([20, 90, 100, 2000]), st.sampled_from("-– \n"), st.integers(1, 9), english)
def test_two_numbers_never_run_into_one(first, gap, second, language):
    left, right = re.split(",| to | dash ", said(f"is {first}{gap}{second}", language))
    assert (digits_heard(left), digits_heard(right)) == (str(first), str(second))


@seeded
@given(integers.filter(lambda n: n < 10**12), st.sampled_from(["zh", "ja"]))
def test_a_chinese_or_japanese_number_keeps_its_value(number, language):
    total = group = digit = 0
    for sign in said(f"{number:,}", language):
        if sign in "十百千":
            group, digit = group + (digit or 1) * 10 ** ("十百千".index(sign) + 1), 0
        elif sign in "万亿億":
            total, group, digit = total + (group + digit) * 10 ** (4 if sign == "万" else 8), 0, 0
        else:
            digit = "零一二三四五六七八九".index(sign)
    assert total + group + digit == number


@settings(seeded, max_examples=500)
@given(jumbles | st.text(max_size=30), languages, st.booleans())
def test_replacements_are_in_order_inside_the_text_and_outside_tags(text, language, heading):
    done = 0
    replacements = spoken_forms(text, language, heading=heading)
    for start, end, words in replacements:
        assert done <= start < end <= len(text)
        assert words.strip()
        done = end
    for tag in ("[S1]", "<|a:1|>"):
        assert rewrite(text, replacements).count(tag) == text.count(tag)


@seeded
@given(
    jumbles,
    st.sampled_from(["cardinal", "ordinal", "date", "time", "fraction", "digits"]),
    st.sampled_from([None, "dmy", "yyyymmdd", "d", "x"]),
    languages,
)
def test_say_as_gives_words_or_nothing(text, kind, format, language):
    assert re.fullmatch("[^0-9]+", say_as(text, kind, format, language) or "none")


PLAIN = (
    "I may march in no mix did Mill May Sun art the A it us US IT Henry Chapter don't well-known"
)


@seeded
@given(
    st.lists(
        st.tuples(st.sampled_from(PLAIN.split()), st.sampled_from([" a ", ", ", "! ", "\n\n— "]))
    ),
    languages,
)
def test_text_with_nothing_to_rewrite_is_unchanged(words, language):
    assert spoken_forms("".join(word + gap for word, gap in words), language) == []


def test_no_library_is_loaded_until_a_number_needs_it():
    program = (
        "import sys; from voicehub_text.forms import spoken_forms as forms\n"
        "for text in ['Dr. Lee is in.', 'He is 5.']:\n"
        "    forms(text, 'en'); print('unicode_rbnf' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["False", "True"], done.stderr
