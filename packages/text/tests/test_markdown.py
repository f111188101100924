from types import SimpleNamespace

import pytest
from staging import arriving, heard, said, stage, whole

from voicehub import InvalidInputError, LLMBackendCompatibilityError, VoiceHubWarning
from voicehub_text import UnreadableTextError

PROSE = (
    "The mill stood where the river bent, and every morning the miller\n"
    "walked down to it with his dog, who had no name that anyone in\n"
    "Marlow could remember."
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It ships on **Friday**, or *maybe* __later__.", "It ships on Friday, or maybe later."),
        ("I _never_ said ***that***, _ever_.", "I never said that, ever."),
        ("**One. Two.** Three.", "One. Two. Three."),
        ("**3** steps, *2 of them* un**believ**able", "3 steps, 2 of them unbelievable"),
        ("**Note: ** it is late", "Note: it is late"),
        ("the end of a bold run.**", "the end of a bold run."),
        ("这是**重点。**内容", "这是重点。内容"),
        ("Run `a_b *c*` or ``x`y``.", "Run a_b *c* or x`y."),
        ("Open [your **own** account](https://a.org/x_(y) 'Title').", "Open your own account."),
        ("See [the docs][1] and [this](url).[^2]", "See the docs and this."),
        ("Look ![a cat](cat.png) [![badge](b.svg)](https://a.org) here", "Look a cat badge here"),
        pytest.param(f"A ![b](data:image/png;base64,{'QUJD' * 900}) c", "A b c", id="embedded"),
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
        "Pass *args and **kwargs to f(*a,**b), or _private to 2^3^4",
        "2*x*y and a*b*c and (a+b)*(c+d)*e and f(x)*g(x)",
        "x**2 + y**2 and 2**n or 3**k and 10**-3",
        "the card ****1234",
        "The <a> tag makes a link, and <table>, a table. Put it for <code>.",
        "f[0](1) and g[i](x2), [sic](1999), [Smith][2020] and [A][B]",
        "[Update]: #1 priority is safety.",
        "[Note]: /usr/bin holds the programs.",
        "[1]: www.example.org is the best site.",
        "[x] marks the spot.",
        "[Name](optional), [Fee]($5), [Ann Lee][Director], List<S> and an empty [ ] list",
        "$5-$10 and 5$ or 6$, $HOME/$USER, $$ or $$$",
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
         ["Buy:", 0.3, "Milk", 0.3, "Eggs", 0.3, "checked, Tea", 0.3, "Jam"]),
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
    "fence", ["```py\nx = 1\n\n~~~\n```", "  ~~~sh\n  x\n  ~~~~", "> ````\n> ```\n> ````"]
)
def test_a_fenced_block_is_skipped_with_a_warning(fence):
    warnings = []
    assert said(f"Run this:\n{fence}\nDone.", warnings=warnings) == ["Run this:", 0.3, "Done."]
    assert warnings == ["A fenced block of code was not spoken."]


def test_reasoning_that_no_tag_opens_is_reported():
    warnings = []
    assert said("Let me see</think>Yes.", warnings=warnings) == ["Let me see Yes."]
    assert warnings == ["Reasoning may have been spoken: no tag opens it, and one closes it."]


def words(text, **settings):
    """They must be the same whether the text is whole or comes a character at a time."""
    results = [
        " ".join(item for item in heard(pieces) if isinstance(item, str))
        for pieces in (whole(text, **settings), arriving(text, **settings))
    ]
    assert results[0].replace(" ", "") == results[1].replace(" ", "")
    return results[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello.\n\n~~~\n\nYour refund comes.", "Hello. Your refund comes."),
        ("One.\n~~~\nTwo.\n~~~~\nThree.\n~~~ Four ~~~", "One. Two. Three. Four"),
        ("Use <!-- to start. Then more.", "Use <!-- to start. Then more."),
        ("<!-- One.\n\nTwo <!-- no --> three.", "<!-- One. Two three."),
        ("Use <!-- here.\n\nThen A --> B.", "Use <!-- here. Then A --> B."),
        ("Run:\n```\nThen **rest**.\n- Wake", "Run: Then rest. Wake"),
        ("```Note\nIt is late.", "Note It is late."),
        ("```\nOne.\n```py\nx = 1\n```\nTwo.", "One. Two."),
        ("````\nOne.\n```\nx\n```\nTwo.", "One. Two."),
        ("``` opens a block.\nThis is prose.\n```", "``` opens a block. This is prose."),
        ("See ```py\na\n```\nOne.\n```\nx\n```\nTwo.", "See ```py a One. Two."),
        ("```c++ numbered\nx```\nOne.\n```\nx\n```\nTwo.", "One. Two."),
        ("[](https://a.org) 2<sup>n+1</sup>", "a.org 2^(n+1)"),
        ("A ![b](data: it goes on. And on.", "A ![b](data: it goes on. And on."),
        ("A ![b](data:image/png;base64,QUJD and on (yes).", "A b and on (yes)."),
        ("It is ~~late. Go <del>home <s>now.", "It is late. Go home now."),
        ("- ~~One\n- two~~", "One two"),
        ("Take 3~~5 or 6~~8. 好的~~走吧~~", "Take 3~~5 or 6~~8. 好的走吧"),
        (r"So \(\frac{1}{2} is it. $$ more", "So (one half is it. $$ more"),
        ("See below.\n[Website]: https://example.org/help", "See below. Website: example.org"),
        ("[1]:https://example.org/a 'The site'", "1: example.org 'The site'"),
        ("See <https://a.org/b|the docs> and [Ann][ann]", "See <a.org|the docs> and Ann"),
        ("10\n- 5\n+ 2", "10 − 5 + 2"),
        ("- >5 people\n> >= 3", ">5 people >= 3"),
        ("# One\r- two\r```\rx\r```\rthree\r", "One two three"),
    ],
)
def test_no_mark_takes_words_that_it_does_not_enclose(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The price is ~~$50~~ $30.", "The price is $30."),
        ("It is <del>$50</del><ins>$30</ins>, <s>no</s> <STRIKE>or</STRIKE> yes", "It is $30, yes"),
        ("~~It is on **Monday**. Be there\nearly.~~ It is off.", "It is off."),
        ("Pay<del class='old'>50</del>30 or ~~50~~30", "Pay 30 or 30"),
        ("<del>\n- old\n</del> new", "new"),
        ("原价~~50元~~现价30元", "原价现价30元"),
        ("- ~~Milk~~\n- <s>Eggs</s>\n- Tea `~~a~~`", "Tea ~~a~~"),
        ("<s>The whole answer.</s>", "The whole answer."),
    ],
)
def test_struck_words_go(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Contains nuts: ❌ Vegan: ✅", "Contains nuts: no, Vegan: yes"),
        ("✔️ **Fast**\n✗ errors\n☐ One ☑ Two", "yes, Fast no, errors not checked, One checked, Two"),
        ("- [x] Pay rent\n- [ ] Call home", "checked, Pay rent not checked, Call home"),
        ("[X] Pay\n[ ] call\nPaid: [ ]", "checked, Pay not checked, call Paid: not checked"),
        ("Press the ❌ to close. 3 ✖️ 4 ➕ 1", "Press the cross mark to close. 3 × 4 + 1"),
        ("🟢 Web\n🔴 Mail", "green circle, Web red circle, Mail"),
        ("Food ⭐⭐⭐⭐ ✅, room ★★☆☆☆", "Food 4 stars, yes, room 2 out of 5 stars"),
        ("**Mood:** 😴. I ❤️ it.", "Mood: sleeping face. I red heart it."),
        ("Buy 3 🍎.", "Buy 3 red apple."),
        ("- 🍕\n- 😴\n- +\n- *\n- ?", "pizza sleeping face plus sign asterisk question mark"),
        ("🇫🇷 or 🇩🇪? Docs ⏳, A ⬅️ B", "France or Germany? Docs hourglass not done, A ← B"),
        ("1. ?\n2. ![A cat](a.png)\n3. ✔︎", "1. question mark 2. A cat 3. yes"),
        ("👍🏽", "thumbs up"),
        ("€", "euro sign"),
        ("🚀 Sure! 👍\n\n😊🎉", "Sure!"),
    ],
)  # fmt: skip
def test_marks_that_carry_a_value_are_said(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("- [ ] Miete: ✅ $x^2$", "de-AT", "nicht abgehakt, Miete: ja, x zum Quadrat"),
        ("| Lun | | - | 🍕 |", "es", "Lun, vacío, vacío, pizza"),
        ("The capital, 北京: ✅", None, "The capital, 北京: yes"),
        ("素食：❌，$1+1$", None, "素食： 否，1 加 1"),
    ],
)
def test_marks_are_said_in_the_language_of_the_voice_or_the_script(text, language, expected):
    assert words(text, language=language) == expected


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("| Mon | | 2 |", "Mon, blank, 2"),
        ("| Tue | 2 | |", "Tue, 2, blank"),
        ("| Wed | 2", "Wed, 2, blank"),
        ("|| 2 | ~~3~~", "blank, 2, blank"),
        ("Mon | &nbsp; | <!-- 2 -->", "Mon, blank, blank"),
        ("| - | — | - |", "dash, dash, dash"),
        ("| - | - | - |", "dash, dash, dash"),
        ("| * | $$$ | × |", "asterisk, 3 dollar signs, no"),
        ("| ✅ | **❌** | 🚀 |", "yes, no, rocket"),
        ("| [x] | [ ] | ![Yes](y.png) |", "checked, not checked, Yes"),
        ("| a, b | c | <think>d</think>e |", "a, b; c; e"),
        ("\n<tr><td>Mon</td> <td></td><td>2</td></tr>", "Mon, blank, 2"),
    ],
)
def test_a_listener_can_count_the_columns(row, expected):
    assert words(f"| | A | B\n|-|-|-|\n{row}") == f"blank, A, B {expected}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\(\frac{3}{4} + x \leq 10\)", "three quarters plus x is less than or equal to 10"),
        (r"It is $\sqrt{16}$, for $5 or $6.", "It is the square root of 16, for $5 or $6."),
        ("So\n$$\na_1\n- b_1\n$$\nand \\[x^2\\].", "So a sub 1 minus b sub 1 and x squared."),
        ("$$\nArea of circle = \\pi r^2\n$$", "Area of circle equals pi r squared"),
        (r"The $n$th is **$2*3$**, or 2\times3.", "The nth is 2 times 3, or 2 times 3."),
        (r"\[sic\] \(see below\) `$x^2$` \$5 \$", "[sic] (see below) $x^2$ $5 $"),
        (r"C:\times\alpha and \section{One}", r"C:\times\alpha and \section{One}"),
    ],
)
def test_formulas_are_read(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("text", "problem", "rest"),
    [
        ("Yes. <think>But\n\nno", "no </think> closes", "Yes."),
        ("| Yes <think>But | no |", "no </think> closes", "Yes , no"),
        (r"Take $\foo{x}$ or \(\frac{1\).", r"has \\foo.*a brace", "Take or ."),
    ],
)
def test_open_reasoning_and_hard_formulas_are_unreadable(text, problem, rest):
    with pytest.raises(UnreadableTextError, match=problem):
        whole(text)
    with pytest.raises(UnreadableTextError):
        arriving(text)
    with pytest.warns(VoiceHubWarning, match="left out"):
        assert words(text, unreadable="skip") == rest


def test_a_table_with_no_outer_bars_has_its_empty_cells_too():
    assert words("A | B\n---|---\nAnn | \n | 5") == "A | B Ann, blank blank, 5"


def test_a_speak_element_in_markdown_is_ssml():
    text = '<?xml version="1.0"?>\n<speak><s>Hi</s><s><sub alias="you">u</sub></s></speak>'
    assert words(text) == "Hi you"
    assert words("Say <speak><s>Hi</s></speak>") == "Say Hi"
    with pytest.raises(InvalidInputError, match="<prosody> is not supported"):
        whole("<speak>Hi <prosody>you</prosody></speak>")


@pytest.mark.parametrize(
    "opening",
    ["It is $5 now.", "It is \\(not it.", "~~~\nIt is.", "It ~~is.\n\n", "It <!-- is.\n\n"],
)
def test_a_stray_mark_does_not_hold_speech_past_its_paragraph(opening):
    cutter = stage()
    assert heard(piece for char in f"{opening} And then" for piece in cutter.feed(char))


def test_a_fence_that_is_never_closed_is_spoken_at_the_end_even_after_a_flush():
    cutter = stage()
    assert heard(cutter.feed("One.\n```\nTwo. ") + cutter.flush()) == ["One."]
    assert heard(cutter.feed("Three.") + cutter.finish()) == [0.3, "Two.", "Three."]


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
    assert cutter.feed("Look **It [up") == []
    assert heard(cutter.flush()) == ["Look It [up"]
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


def test_a_limit_under_its_label_is_no_quotation():
    assert words("Dose:\n> 5 mg") == "Dose: > 5 mg"
    assert words("She wrote:\n> 5 people came late.") == "She wrote: 5 people came late."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- 5 dollars", "dash 5 dollars"),
        ("Balance:\n- $5\n\nPay it.", "Balance: dash $5 Pay it."),
        ("- 5 eggs\n- 2 figs", "5 eggs 2 figs"),
        ("- 5 eggs\n\n- 2 figs\n\nMix.", "5 eggs 2 figs Mix."),
        ("1. Buy\n   these\n   - 2 figs", "1. Buy these 2 figs"),
        ("Pass *args, *very* **often\nindeed**.", "Pass *args, very often indeed."),
        ("It is *one. Two **and** three* now", "It is one. Two and three now"),
        ("Press ![Save](s.png) or <img src='x.png' alt='Quit'>.", "Press Save or Quit."),
        ("![Save](s.png) keeps it.\n\n![A chart](c.png)", "Save keeps it."),
        ("10^6^ for $29<sup>99</sup> in 2019<sup>3</sup>", "10^6 for $29⁹⁹ in 2019³"),
    ],
)
def test_a_mark_that_may_be_a_sign_or_a_word_is_said(text, expected):
    assert words(text) == expected


def test_a_refused_tag_names_the_ways_to_have_it_read():
    with pytest.raises(InvalidInputError, match=r"^Speech tags, at character 4.*plain.*backticks"):
        whole("Say <emphasis>it</emphasis>", text_format="tagged")
