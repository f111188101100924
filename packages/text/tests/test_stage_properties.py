import re
from itertools import pairwise

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from staging import arriving, stage, whole

from voicehub._media.text.cutting import split
from voicehub._media.text.measure import weight
from voicehub._media.text.splitter import Splitter

pytestmark = pytest.mark.filterwarnings("ignore:Some text is left out")
quick = settings(max_examples=150, deadline=None, derandomize=True, database=None)

WORDS = ["word", "Other", "the", "sql", "New York", "12", "3.5", "Dr.", "雨停了。", "e\u0301"]
PROSE = [*WORDS, " ", " ", " ", ". ", ", ", "? ", "."]
MARKS = [
    *"*_~`[]()<>!#|-=\\&:\n\n\r",
    *(
        "**",
        "~~",
        "```",
        "\n\n",
        "\n- ",
        "\n1. ",
        "\n## ",
        "\n> ",
        "\n```\n",
        "\n| ",
        " |\n",
        "---",
    ),
    *("](a.b)", "https://a.org/b", "htt", "<think>", "</think>", "<!--", "-->", "<b>", "<br>"),
    *("<break/>", "&amp;", "🎉", "❤", "\ufe0f", "\u200d", "[S1]", "<sigh>", "[^1]", "[x] ", "• "),
    *("</b>", " <a> ", "<sup>st</sup>", "\n[a]: /b", "[A]", "x**", "x*"),
    *("$", "$$", "$x$", "\\(", "\\)", "\\[", "\\]", "\\frac", "\\pi", "{", "}", "^", "\n~~~\n"),
    *("<s>", "</s>", "<del>", "</del>", "<td>", "</td>", "✅", "⭐", "[ ]", "```py\n", "\n- +\n"),
]
SSML = ["<break/>", "&amp;", "<s>a b</s>", "<p>c.</p>", '<sub alias="d e">f</sub>', "<!-- g -->"]
SSML += ['<say-as interpret-as="digits">12</say-as>']
WORDING = {"lexicon": {"sql": "ess cue ell", "new york": "city", "the": ""}, "spoken_forms": True}


def texts(bits):
    return st.lists(st.sampled_from(bits), max_size=40).map("".join)


cases = st.one_of(
    st.tuples(texts(PROSE + MARKS), st.just("markdown")),
    st.tuples(texts(PROSE + MARKS), st.just("markdown")),
    st.tuples(texts(PROSE + SSML), st.just("ssml")),
    st.tuples(texts(PROSE + MARKS), st.just("plain")),
)
options = st.builds(
    lambda limit, wording: {"limit": limit, "unreadable": "skip", **wording},
    st.sampled_from([20, 300]),
    st.sampled_from([{}, WORDING]),
)


def cut(text, places):
    return [text[a:b] for a, b in pairwise([0, *sorted(places), len(text)])]


def traced(pieces):
    return [(piece, list(piece.starts), list(piece.ends)) for piece in pieces]


@quick
@given(cases, options, st.lists(st.integers(0, 150), max_size=8))
def test_any_cutting_gives_the_same_pieces(case, options, places):
    text, options["text_format"] = case
    expected = traced(arriving([text], **options))
    assert traced(arriving(text, **options)) == expected
    assert traced(arriving(cut(text, places), **options)) == expected


@quick
@given(cases, options, st.lists(st.integers(0, 150), max_size=3))
def test_pieces_cover_the_text_in_order_and_fit(case, options, places):
    text, options["text_format"] = case
    cutter = stage(**options)
    flushed = [p for part in cut(text, places) for p in cutter.feed(part) + cutter.flush()]
    for pieces in whole(text, **options), arriving(text, **options), flushed + cutter.finish():
        assert "".join(piece.text for piece in pieces) == text
        assert all(text[slice(*piece.span)] == piece.text for piece in pieces)
        # The splitter keeps a figure whole, though its digits may outweigh a small limit.
        sizes = [weight(re.sub(r"\d", "x", piece.spoken.strip())) for piece in pieces]
        assert max(sizes, default=0) <= options["limit"]
        assert not any(piece.pause and piece.spoken for piece in pieces)
        spans = [p.source(i, i + 1) for p in pieces for i in range(len(p.spoken))]
        assert spans == sorted(spans)
        assert all(0 <= start <= end <= len(text) for start, end in spans)


@quick
@given(texts(PROSE + MARKS))
def test_whole_and_arriving_markdown_say_the_same(text):
    def words(pieces):
        return "".join("".join(piece.spoken.split()) for piece in pieces)

    assert words(whole(text, unreadable="skip")) == words(arriving(text, unreadable="skip"))


@quick
@given(texts(PROSE).map("Well ".__add__), st.sampled_from([20, 300]))
def test_text_without_markup_is_cut_and_sent_as_it_is_without_the_stage(text, limit):
    def sent(pieces):
        return [piece.spoken.strip() for piece in pieces if piece.spoken.strip()]

    splitter = Splitter(limit, eager=True)
    assert sent(whole(text, limit=limit)) == sent(split(text, limit))
    assert sent(arriving(text, limit=limit)) == sent(splitter.feed(text) + splitter.finish())


@quick
@given(texts([bit for bit in PROSE + MARKS if not re.search(r"```|~|<|\]|://|&|[$\\⭐]", bit)]))
def test_no_figure_is_lost_or_joined_to_another(text):
    if "```" not in text:
        spoken = " ".join(piece.spoken for piece in whole(text))
        said = iter(re.findall(r"\d+", spoken))  # which also counts signs: "2 asterisk"
        assert all(figure in said for figure in re.findall(r"\d+", text))


# No two of one list make a pair that hides words. A fence may stand once, as a second closes it.
STRAY = [*"*_`[(<>!#|=&$~{\\", "**", "\n", "\r", "\n\n", "\n~~~\n", "\n- ", "\n> ", "\n# ", "\n| "]
STRAY += ["\n|-|-|\n", "\n---\n", "<b>", "[^", "![", "\n[a]: https://a.org/b ", "✅", "$5", "- [ ]"]
OPENERS = ["<!--", "\n<!--", " ~~", "<del>", "<s>", "\\(", "\\[", "$$", "\n```py\n", "\n~~~sh\n"]
OPENERS += ["[x](", "![x](data:", "![x](data:image/png;base64,QQ== ", "<a href=", "\\frac{", "&#"]
CLOSERS = ["-->", "~~ ", "</del>", "</s>", "</think>", "\\)", "\\]", "]", ")", "}", "</b>"]
SENTENCES = ["Your refund comes on Friday.", "pay the rent", "Index", "Then call home,", "Note:"]


@st.composite
def littered(draw):
    marks = st.sampled_from(STRAY + draw(st.sampled_from([OPENERS, CLOSERS])))
    between = st.lists(marks, max_size=2).map(" ".join)
    bit = st.tuples(between, st.sampled_from(["", " "]), st.sampled_from(SENTENCES))
    bits = draw(st.lists(bit, min_size=1, max_size=10))
    parts = [f"{mark}{space}{sentence} " for mark, space, sentence in bits]
    parts.insert(draw(st.integers(0, len(parts))), draw(st.sampled_from(["", "\n```\n"])))
    return "".join(parts), " ".join(sentence for _, _, sentence in bits)


@quick
@given(littered(), st.lists(st.integers(0, 300), max_size=8))
def test_no_stray_or_unclosed_mark_loses_a_word(case, places):
    text, prose = case
    assume(not re.search(r"(?s)(```|~~~)(?:py|sh)\n.*\n\1\n", text))  # a fence, and closed
    for pieces in whole(text), arriving(text), arriving(cut(text, places)):
        rest = " ".join(piece.spoken for piece in pieces)
        for word in re.findall(r"\w+", prose):
            assert word in rest
            rest = rest.partition(word)[2]


phrases = st.recursive(
    st.sampled_from(["word", "Two words.", "12", "a_b", "`x*y`", "a\\*", "&lt;3", "6 * 7"]),
    lambda inner: st.one_of(
        st.builds("{} {}".format, inner, inner),
        st.builds(
            lambda form, text: form.format(text) if form[0] not in text else text,
            st.sampled_from(["**a {} b**", "*a {} b*", "_a {} b_", "[{}](/u 't')"]),
            inner,
        ),
    ),
    max_leaves=6,
)
blocks = st.builds(
    str.format,
    st.sampled_from(
        ["{0}", "## {0}", "- {0}\n  - {0}", "> {0}", "> * {0}", "{0}\n===", "|{0}|\n|-|\n|{0}|"]
    ),
    phrases,
)


@quick
@given(st.lists(blocks, min_size=1, max_size=4).map("\n\n".join))
def test_the_words_are_those_that_markdown_it_renders(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    rendered = " ".join("".join(c.content for c in token.children or []) for token in tokens)
    assert " ".join(piece.spoken for piece in arriving(text)).split() == rendered.split()
