"""English spoken forms, kind by kind."""

import pytest

from voicehub_text.forms import Replacement, say_as, spoken_forms
from voicehub_text.forms.rules import rewrite

READINGS = """
took 1,200 | took one thousand two hundred
took -0.50 and .5 | took minus zero point five zero and point five
agent 007 | agent zero zero seven
took 10 000 or 1 234 567 | took ten thousand or one million two hundred thirty-four thousand five hundred sixty-seven
is 8675309 | is eight six seven five three zero nine
the 21st and 1,000th | the twenty-first and one thousandth
is 1e-5 | is one times ten to the power of minus five
a 640x480 screen, 3x faster | a six hundred forty by four hundred eighty screen, three times faster
in 1897, 1905, 2005 and 2024 | in eighteen ninety-seven, nineteen oh five, two thousand five and twenty twenty-four
in 1066 and 1234 more | in ten sixty-six and one thousand two hundred thirty-four more
has 1897 pages | has one thousand eight hundred ninety-seven pages
in 2020 5 left | in twenty twenty, five left
the 1920s, '80s and her 30s | the nineteen twenties, eighties and her thirties
after 30s | after thirty seconds
costs $12.50. | costs twelve dollars fifty cents.
costs $1, $0.99 or £2.01 | costs one dollar, ninety-nine cents or two pounds one penny
costs €5 million or $1.5B | costs five million euros or one point five billion dollars
costs $5-10k or $20/mo | costs five to ten thousand dollars or twenty dollars per month
owes -$5 and a $5 bill | owes minus five dollars and a five dollar bill
won $5 million dollars | won five million dollars
costs 50¢, 20 EUR or USD 30 | costs fifty cents, twenty euros or thirty US dollars
paid 4s. 6d. for it | paid four shillings and six pence for it
up 8.25% or 5-10% | up eight point two five percent or five to ten percent
add 1/2, ½, 2½ or 1 3/4 | add one half, one half, two and a half or one and three quarters
add ¾ tsp | add three quarters of a teaspoon
rated 8/10, open 24/7 | rated eight out of ten, open twenty-four seven
see pp. 12–15 | see pages twelve to fifteen
from 1914-18 | from nineteen fourteen to eighteen
at 20-1 or 20-1-3 | at twenty dash one or twenty, one, three
costs $30 M, so 5- 2 = 3 | costs thirty million dollars, so five minus two equals three
on SEPT. 15 call (555)-123-4567 | on September fifteenth call five five five, one two three, four five six seven
from -10–-5 or 10^-3 or `-2` | from minus ten to minus five or ten to the power of minus three or `minus two`
the 1st-3rd, 1 1/2-2 cups | the first to third, one and a half to two cups
so x = 2. Step 2 - 5 tips | so x equals two. Step two dash five tips
scored 3/5 at 5'11 in room 404 | scored three out of five at five foot eleven in room four oh four
It was cheap.¹ He left. | It was cheap. Note one. He left.
won 3-2 | won three to two
at 8:00, 8:05 or 14:00 | at eight o'clock, eight oh five or fourteen hundred
at 3:30 p.m., or 8:00 a.m. Then go. | at three thirty PM, or eight AM. Then go.
open 9am-5pm Mon-Fri | open nine AM to five PM Monday to Friday
ran 1:02:03 | ran one hour two minutes and three seconds
a ratio of 16:9 | a ratio of sixteen to nine
on March 3, 1897 | on March third, eighteen ninety-seven
on Sat, 3 Jan. 1897 | on Saturday, the third of January eighteen ninety-seven
on 2006-08-05 | on August fifth, two thousand six
due 12/25. | due December twenty-fifth.
ran 1 km at 12 km/h in 30 °C | ran one kilometer at twelve kilometers per hour in thirty degrees Celsius
stood 6 ft. 2 in. tall | stood six feet two inches tall
has 40 sq. mi. of land | has forty square miles of land
has 5 m² or 9.8 m/s² | has five square meters or nine point eight meters per second squared
a 5 km race, 5 in 10 people | a five kilometer race, five in ten people
took 5 min. Then 1 hr. more | took five minutes. Then one hour more
at 40°26′N | at forty degrees twenty-six minutes north
call 555-0142 | call five five five, zero one four two
call +1 (555) 123-4567 | call plus one, five five five, one two three, four five six seven
call 911 | call nine one one
get v2.10.1 or Python 3.11 | get version two point ten point one or Python three point eleven
ping 10.0.0.1 | ping one zero dot zero dot zero dot one
the code is 482913 | the code is four eight two nine one three
at 221 W. Baker St. | at two twenty-one West Baker Street.
see https://example.org/a_b?x=1. | see example dot org slash a underscore b question mark x equals one.
ask ann2@example.org | ask ann two at example dot org
so Henry VIII met Louis XIV | so Henry the Eighth met Louis the Fourteenth
after World War II and World War I | after World War two and World War one
in Chapter IV, Part XL, vol. ii | in Chapter four, Part forty, volume two
under Elizabeth I, he left | under Elizabeth the First, he left
Dr. Lane of Elm Dr. near St. Paul's | Doctor Lane of Elm Drive near Saint Paul's
Capt. Reed and Lieut. Moss | Captain Reed and Lieutenant Moss
see No. 5, e.g. this, etc. Then go. | see Number five, for example this, et cetera. Then go.
STOP IT, THEY SAW US. | STOP it, THEY SAW us.
if x∈S and x ≤ 3 | if x is in S and x is less than or equal to three
so 6 * 7 = 42, x² - 1 = 0 | so six times seven equals forty-two, x squared minus one equals zero
is 10⁻³ in C# | is ten to the power of minus three in C sharp
is #1, ~5 or <10 | is number one, about five or less than ten
has １２, ٣٤, ⑳ and ５０％ | has twelve, thirty-four, twenty and fifty percent
has １,２３ | has one comma twenty-three
if age > 18, n1>=10 or cost < limit | if age greater than eighteen, n1 is greater than or equal to ten or cost less than limit
it takes < 5 ms if done != all | it takes less than five milliseconds if done not equal to all
won $5 hundred, $2 mil or $5-million | won five hundred dollars, two million dollars or five-million dollars
costs ₹1,00,000 or $2/token | costs one hundred thousand rupees or two dollars per token
at 125-3000 rpm | at one hundred twenty-five to three thousand revolutions per minute
so order 5000 units | so order five thousand units
the total is 1999 | the total is one thousand nine hundred ninety-nine
saw 1850 of them | saw one thousand eight hundred fifty of them
in May 20 students left | in May twenty students left
the May 5 elections | the May fifth elections
call 713/853-5025 | call seven one three, eight five three, five zero two five
has 20 $5 or 20  5 | has twenty, five dollars or twenty,  five
at $9 T shirts sell | at nine dollars T shirts sell
paid $5 bucks | paid five bucks
has 20 - 5, 20—5 or 100 (5 left) | has twenty dash five, twenty, —five or one hundred, (five left)
so x - 5 or 20 - n | so x minus five or twenty minus n
in 2024-01 | in twenty twenty-four dash zero one
He left. 10 stayed. | He left. Ten stayed.
"""  # noqa: E501

DOUBTFUL = [
    "10 500",
    "5m users, 4K, MP3, 11st, 2th",
    "Genesis 1:1 and 120/80 and 31/31/100",
    "(960-1279)",
    "50/60 Hz, 5/10 mg, 8/16 GB, a 40/60 split and the 30s timeout",
    "File > Open, a <b> tag, a => b\n> Quoted, Ann < ann@home >",
    "I told John I was late, and the book I read was Part C.",
    "Henry V. Smith, Malcolm X, an IV drip, size XL, Xi, a MIX of CD and DC",
    "The US and IT teams. THE US ARMY IS HERE. US IT JOBS.",
    "snake_case, C++, main.py, os.Path, example.Com, *that*, R&D",
    "Ave Maria. M. Blanc sat in the Sun. It was cheap¹, it was.[3]",
]


def said(text, language="en-US", **options):
    return rewrite(text, spoken_forms(text, language, **options))


@pytest.mark.parametrize("line", READINGS.strip().splitlines())
def test_a_form_is_read_as_a_reader_would(line):
    written, spoken = line.split(" | ")
    assert said(written) == spoken


@pytest.mark.parametrize("text", DOUBTFUL)
def test_a_doubtful_form_that_a_voice_says_whole_stays_as_written(text):
    assert spoken_forms(text, "en-US") == []


def test_each_replacement_is_one_written_word():
    text = "Pay $12.50 or $1.5 million by March 3, 1897 for 5 km."
    written = [text[start:end] for start, end, _ in spoken_forms(text, "en")]
    assert written == ["$12.50", "$1.5", "million", "3", "1897", "5", "km"]


@pytest.mark.parametrize(
    ("language", "spoken"),
    [
        ("en-US", "on December third, nineteen eighty-five, one hundred one"),
        ("en_GB", "on the twelfth of March, nineteen eighty-five, one hundred and one"),
        ("en", "on twelve, oh three, nineteen eighty-five, one hundred one"),
    ],
)
def test_the_region_orders_a_date_and_none_is_guessed(language, spoken):
    assert said("on 12/03/1985, 101", language) == spoken


@pytest.mark.parametrize("language", [None, "", "nl", "enm", "sv-FI"])
def test_another_language_is_not_read_as_english(language):
    assert spoken_forms("Dr. Lee: 21 € １", language) == []
    assert say_as("21", "cardinal", None, language) is None


@pytest.mark.parametrize(
    ("heading", "spoken"),
    [("I", "One"), ("I. THE WHEEL", "One. THE WHEEL"), ("XL", "Forty"), ("I Am Born", "I Am Born")],
)
def test_a_numeral_that_opens_a_heading_is_a_number(heading, spoken):
    assert said(heading, heading=True) == spoken
    assert said(heading) == heading


@pytest.mark.parametrize(
    "tag",
    ["<laugh>", "[pause 2s]", "[S1]", "<|speaker:0|>", "[[ h@l'oU 1 ]]", '<break time="2s" />'],
)
def test_a_tag_is_untouched_and_its_neighbours_are_read(tag):
    assert spoken_forms(f"a 1{tag}2", "en") == [
        Replacement(2, 3, "one"),
        Replacement(3 + len(tag), 4 + len(tag), "two"),
    ]


@pytest.mark.parametrize(
    ("text", "kind", "format", "spoken"),
    [
        ("ab-1", "characters", None, "A, B, dash, one"),
        ("1897", "digits", None, "one eight nine seven"),
        ("1897", "cardinal", None, "one thousand eight hundred ninety-seven"),
        ("XIV", "cardinal", None, "fourteen"),
        ("３", "ordinal", None, "third"),
        ("1+1/2", "fraction", None, "one and a half"),
        ("9/4", "fraction", None, "nine quarters"),
        ("12/03/1985", "date", "dmy", "March twelfth, nineteen eighty-five"),
        ("19850312", "date", "yyyymmdd", "March twelfth, nineteen eighty-five"),
        ("1066", "date", "y", "ten sixty-six"),
        ("2006-08-05", "date", None, "August fifth, two thousand six"),
        ("2:30pm", "time", "hms12", "two thirty PM"),
        ("555 0142", "telephone", None, "five five five, zero one four two"),
        ("$5", "currency", None, "five dollars"),
        ("31/02/1985", "date", "dmy", None),
        ("12/03", "date", "dmy", None),
        ("-1.5", "digits", None, None),
        ("many", "cardinal", None, None),
        ("25:61", "time", None, None),
        ("", "characters", None, None),
        ("5", "colour", None, None),
    ],
)
def test_say_as_reads_the_named_kind_or_nothing(text, kind, format, spoken):
    assert say_as(text, kind, format, "en-US") == spoken
