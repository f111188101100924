from types import SimpleNamespace

import pytest
from staging import arriving, heard, said, stage, whole

from voicehub import InvalidInputError, LLMBackendCompatibilityError

PROSE = (
    "The mill stood where the river bent, and every morning the miller\n"
    "walked down to it with his dog, who had no name that anyone in\n"
    "Marlow could remember."
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It ships on **Friday**, or *maybe* __later__.", "It ships on Friday, or maybe later."),
        ("I _never_ said ***that***, ~~ever~~.", "I never said that, ever."),
        ("**One. Two.** Three.", "One. Two. Three."),
        ("**3** steps, *2 of them* un**believ**able", "3 steps, 2 of them unbelievable"),
        ("**Note: ** it is late", "Note: it is late"),
        ("the end of a bold run.**", "the end of a bold run."),
        ("这是**重点。**内容", "这是重点。内容"),
        ("Run `a_b *c*` or ``x`y``.", "Run a_b *c* or x`y."),
        ("Open [your **own** account](https://a.org/x_(y) 'Title').", "Open your own account."),
        ("See [the docs][1] and [this](url).[^2]", "See the docs and this."),
        ("Look ![a cat](cat.png) [![badge](b.svg)](https://a.org) here", "Look here"),
        pytest.param(f"A ![b](data:image/png;base64,{'QUJD' * 900}) c", "A c", id="embedded"),
        ("At https://www.example.org/a_b?x=1, or <https://b.org/c>.", "At example.org, or b.org."),
        ("(see https://example.org/a).", "(see example.org)."),
        ("Write to <ann@example.org>.", "Write to ann@example.org."),
        ("Done 🎉 now👩‍👩‍👧go ❤️ 1️⃣ 🔟 🇫🇷", "Done now go 1 10"),
        ("⚠ Mind it ❤ and ♠", "Mind it and ♠"),
        ("Fish &amp; chips \\*fresh\\* &#36;5", "Fish & chips *fresh* $5"),
        ("<b>Bold</b> <a href='x'>link</a><!-- no --> 10<sup>3</sup>", "Bold link 10^3"),
        ("<think>\nLet me *see*.\n\n```\n</think>\n\nYes.", "Yes."),
        ("> Quoted words,\n> > and more of them.", "Quoted words, and more of them."),
        ("> [!NOTE]\n> Mind the gap.", "Note: Mind the gap."),
        ("Yes.\n\n[1]: https://example.org/a 'A'", "Yes."),
        (PROSE, PROSE),
        ("**2*x*y** and *x*2* and **f(x)**-like", "2*x*y and x*2 and f(x)-like"),
        ("It is**very good** now, *un*true", "It isvery good now, untrue"),
        ("这是*重点*内容[这里](a)", "这是重点内容这里"),
        ("Done![Open it](https://a.org) now.", "Done! Open it now."),
        ("See https://a.org/b—it is (https://a.org/c)[1]", "See a.org—it is (a.org)[1]"),
        ("On the 1<sup>st</sup> it is <b> bold </b>", "On the 1st it is bold"),
    ],
)
def test_marks_are_not_spoken(text, expected):
    assert " ".join(said(text)) == " ".join(expected.split())


@pytest.mark.parametrize(
    "text",
    [
        "-3 degrees",
        "6 * 7 is 2*3*7, and 2**3 is 8 and so is 2 ** 3",
        "C# and F#, #1 of them all",
        "snake_case and a_b_c",
        "a 5* hotel, ~20 rooms, *.py files",
        "a*b",
        "2*x*y and a*b*c and (a+b)*(c+d)*e and f(x)*g(x)",
        "x**2 + y**2 and 2**n or 3**k and 10**-3",
        "the card ****1234",
        "The <a> tag makes a link, and <table>, a table. Put it for <code>.",
        "f[0](1) and g[i](x2), [sic](1999), [Smith][2020] and [A][B]",
        "[Update]: #1 priority is safety.",
        "[Note]: /usr/bin holds the programs.",
        "[1]: www.example.org is the best site.",
        "[x] marks the spot.",
        ">$100 is too much",
        ">5 items, a<b, 3 < 4 > 2, List<T>",
        "AT&T and R&D; C:\\Users\\me",
        "a[0][1] and [1][2] and [0, 1)",
        "|x| is 3",
        "it`s © 2020 ™",
        "<sigh> Well <|laughter|> <|throat_clearing|> <speaker:1> [breath] (excited) yes",
        "[S1](laughs) Hi. [S2][sigh] <laughter>No.</laughter> <SE>[Music]</SE>",
        "[S1]: Hello.\n[S2]: Hi.",
        "\x1b[31mRed\x1b[0m(really)",
    ],
)
def test_signs_and_tags_stay(text):
    assert [piece.spoken for piece in whole(text)] == [text]
    assert "".join(piece.spoken for piece in arriving(text)) == text


def test_a_family_keeps_the_html_that_is_its_own():
    family = SimpleNamespace(
        html_like_tags=("<strong>", "</strong>"), turn_tag=None, reads_figures=True
    )
    assert said("A <strong>b</strong> <b>c</b>", adapter=family) == ["A <strong>b</strong> c"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Your order 🎉 ##\nIt is here.", ["Your order", 0.5, "It is here."]),
        ("Hello.\n# Next\n", ["Hello.", 0.5, "Next"]),
        ("<think>hm</think># Title\nText.", ["Title", 0.5, "Text."]),
        ("Title\n=====\nText.\n\n---\n\nMore.", ["Title", 0.3, "Text.", 0.3, "More."]),
        ("Buy:\n- Milk\n    * Eggs\n+ [x] Tea\n• Jam",
         ["Buy:", 0.3, "Milk", 0.3, "Eggs", 0.3, "Tea", 0.3, "Jam"]),
        ("2. Pay by 3:30 p.m.\n3. Call Dr. Lee", ["2. Pay by 3:30 p.m.", 0.3, "3. Call Dr. Lee"]),
        ("milk\r\neggs\r\nbread", ["milk", 0.3, "eggs", 0.3, "bread"]),
        ("- An item that an editor wrapped at\n  this word\n\nAfter.",
         ["An item that an editor wrapped at this word", 0.3, "After."]),
        ("| A | B |\n|:--|--:|\n| **1** | `a|b` |\nEnd.", ["A, B", 0.3, "1, a|b", 0.3, "End."]),
        ("A | B\n--- | ---\n1 | 2 | 3", ["A | B", 0.3, "1, 2, 3"]),
        ("One<br>two", ["One", 0.3, "two"]),
        ('Wait.<break time="2s"/>Go.', ["Wait.", 2, "Go."]),
        ('<break time="1s"/> Go <break strength="weak"/>', [1, "Go", 0.25]),
        ('# Title\n<break time="100ms"/>\n- Item', ["Title", 0.1, "Item"]),
        ('# Title\n<break time="0s"/>Text', ["Title", "Text"]),
        ("<break/>", [0.5]),
        ("---", []),
        ("😊", []),
    ],
)  # fmt: skip
def test_pauses(text, expected):
    assert said(text) == expected
    assert heard(arriving(text)) == expected


@pytest.mark.parametrize(
    "fence", ["```py\nx = 1\n\n~~~\n```", "  ~~~\n  x\n  ~~~~", "> ````\n> ```\n> ````"]
)
def test_a_fenced_block_is_skipped_with_a_warning(fence):
    warnings = []
    assert said(f"Run this:\n{fence}\nDone.", warnings=warnings) == ["Run this:", 0.3, "Done."]
    assert warnings == ["A fenced block of code was not spoken."]


@pytest.mark.parametrize(
    ("text", "expected", "warning"),
    [
        ("Let me see</think>Yes.", ["Let me see Yes."], "Reasoning may have been spoken"),
        ("<speak>Hi <prosody>you</prosody></speak>", ["Hi <prosody>you</prosody>"], "to ssml"),
    ],
)
def test_what_may_not_be_heard_as_it_was_meant_is_reported(text, expected, warning):
    warnings = []
    assert said(text, warnings=warnings) == expected
    assert [warning in message for message in warnings] == [True]


def test_reasoning_that_never_ends_is_reported():
    warnings = []
    assert said("Yes. <think>But", warnings=warnings) == ["Yes."]
    assert warnings == ["The end of the text was not spoken: no </think> closes it."]


@pytest.mark.parametrize(
    "opening",
    ["It is here.", "**It is here.", "- It *is* `here`.", "> [It](https://a.org) is <b>here</b>."],
)
def test_the_first_sentence_is_not_held_for_its_paragraph(opening):
    cutter = stage()
    pieces = [piece for char in f"{opening} And" for piece in cutter.feed(char)]
    assert heard(pieces) == ["It is here."]


def test_a_flush_gives_up_what_is_held_and_the_text_goes_on():
    cutter = stage()
    assert cutter.feed("Look **it [up") == []
    assert heard(cutter.flush()) == ["Look it [up"]
    assert cutter.flush() == []
    assert heard(cutter.feed("Found** it.\n```\nx") + cutter.flush()) == ["Found it."]
    assert heard(cutter.feed("y\n```\nBye") + cutter.finish()) == [0.3, "Bye"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('<break time="61s"/>', "up to 60s"),
        ('<break time="soon"/>', "not 'soon'"),
        ("<break 2s>", "write <break"),
        ('<break time="60s"/>' * 11, "more than 600 s"),
    ],
)
def test_a_bad_pause_is_refused(text, problem):
    with pytest.raises(InvalidInputError, match=problem):
        whole(text)


def test_a_text_that_must_not_be_split_takes_pauses_only_at_its_ends():
    assert said("<break/>\n# One\n- two<br>three<break/>", limit=None) == [
        0.5,
        "One two three",
        0.5,
    ]
    with pytest.raises(LLMBackendCompatibilityError, match="cannot be split"):
        whole("One<break/>two", limit=None)
