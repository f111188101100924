"""SSML's tags mean the same in every format, whole or arriving."""

import pickle
import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staging import ADAPTER, PHONEMIC, arriving, heard, said, stage, whole

import voicehub
from voicehub import InvalidInputError
from voicehub.plugin import sentences
from voicehub_text.internal import (
    Excerpt,
    Lexicon,
    speech_tags,
    tagged_sentences,
    with_sites,
    without_speech_tags,
)

quick = settings(max_examples=200, deadline=None, derandomize=True, database=None)
TEXT = (
    'Ask the <sub alias="World Wide Web Consortium">W3C</sub>.<break time="250ms"/>'
    'Dial <say-as interpret-as="digits">112</say-as> now.'
)
SENT = ["Ask the World Wide Web Consortium.", "Dial 1 1 2 now."]
#: Each way in which a text with tags may be given.
WAYS = [
    ("{}", {}),
    ("{}", {"text_format": "tagged"}),
    ("**{}**", {"text_format": "markdown"}),
    ("{}", {"text_format": "ssml"}),
    ("<speak>{}</speak>", {}),
    ('<?xml version="1.0"?>\n<speak version="1.1">\n{}\n</speak>\n', {"text_format": "markdown"}),
]
PROSE_FORMATS = ["tagged", "markdown"]


@pytest.mark.parametrize(("form", "options"), WAYS)
def test_plan_generate_and_stream_honour_tags_alike(model, engine, form, options):
    text = form.format(TEXT)
    assert heard(model.plan(text, **options).pieces) == [SENT[0], 0.25, SENT[1]]
    output = model.generate(text, concurrency=1, **options)
    with model.stream(iter(text), concurrency=1, **options) as stream:
        streamed = sum(len(chunk.audio) for chunk in stream)
    assert [body["input"] for body in engine.spoken] == SENT * 2
    speech = sum(len(engine.speech(words)) for words in SENT)
    assert len(output.audio) == streamed == speech + round(output.sample_rate / 4)


@pytest.mark.parametrize("arrives", [False, True])
def test_the_plain_format_sends_tags_as_they_are_written(model, engine, arrives):
    text = 'Write <prosody rate="slow">this</prosody> <break/> down'
    model.generate(iter(text) if arrives else text, text_format="plain")
    assert [body["input"] for body in engine.spoken] == [text]


@pytest.mark.parametrize("arrives", [False, True])
def test_without_the_package_a_tag_is_refused_and_never_sent(model, engine, monkeypatch, arrives):
    hooks = voicehub._plugins.hooks.plugin_manager().hook
    monkeypatch.setattr(hooks, "voicehub_text_stage", lambda **_: None)
    with pytest.raises(voicehub.OptionalDependencyError, match="text extra"):
        model.generate(iter(TEXT) if arrives else TEXT)
    assert engine.spoken == []


@pytest.mark.parametrize(("form", "options"), WAYS)
@pytest.mark.parametrize(
    ("tagged", "problem"),
    [
        ('<prosody rate="slow">so</prosody>', "<prosody> is not supported"),
        ('<phoneme alphabet="ups" ph="L EH D">lead</phoneme>', "'ups' is not supported"),
        ("<emphasis>so</emphasis>", "<emphasis> is not supported"),
        ("<emphasis> so </emphasis>", "<emphasis> is not supported"),
        ('<audio src="bell.wav"/>', "<audio> is not supported"),
        ('<voice name="ann">so</voice>', "<voice> is not supported"),
        ('<mark name="here"/>', "<mark> is not supported"),
        ('<lang xml:lang="fr">oui</lang>', "<lang> is not supported"),
        ('<amazon:effect name="whispered">so</amazon:effect>', "<amazon:effect> is not"),
        ('<mstts:express-as style="sad">so</mstts:express-as>', "<mstts:express-as> is not"),
        ('<say-as interpret-as="bleep">so</say-as>', "cannot be read as 'bleep'"),
        ('<say-as format="dmy">1.2.3</say-as>', "needs interpret-as"),
        ('<sub alais="x">y</sub>', "does not take alais"),
        ('<sub alias="x" alias="y">z</sub>', "each attribute once"),
        ('<sub alias="x">y', "is not closed|mismatched tag"),
        ('<sub alias="x>y</sub>', "A tag is up to"),
        ('<break time="soon"/>', "not 'soon'"),
        ('<break length="1s"/>', "does not take length, but strength or time"),
        ('<break strength="long"/>', "a strength is one of"),
        ("<sub alias>x</sub>", "each attribute once"),
    ],
)
def test_a_tag_that_cannot_be_honoured_is_refused_and_never_sent(
    model, engine, form, options, tagged, problem
):
    text = form.format(f"It is {tagged} today.")
    for given_text in text, iter(text):
        with pytest.raises(InvalidInputError, match=problem):
            model.generate(given_text, **options)
    assert engine.spoken == []


@pytest.mark.parametrize("text_format", PROSE_FORMATS)
@pytest.mark.parametrize(
    "text",
    [
        "Well <sigh> fine <|speaker:1|> <speaker:1> [S1]",
        "If a<b and c > d, then x <3 <subject> <breakfast> <wave>",
        "Use the <voice> tag, the <prosody> tag or <speak>, with List<token> and <lang>",
    ],
)
def test_other_angle_brackets_are_text(text, text_format):
    assert said(text, text_format=text_format) == [text]
    assert heard(arriving(text, text_format=text_format, limit=None)) == [text]


@pytest.mark.parametrize(
    ("text", "tagged", "markdown"),
    [
        ("H<sub>2</sub>O", "H<sub>2</sub>O", "H 2 O"),
        ('x<sub class="i">1</sub>', 'x<sub class="i">1</sub>', "x 1"),
        ("Type `a <break/>` so", "Type `a <break/>` so", "Type a <break/> so"),
        ("`<emphasis>a</emphasis>`", "`<emphasis>a</emphasis>`", "<emphasis>a</emphasis>"),
    ],
)
def test_html_and_inline_code_hold_no_speech_tag(text, tagged, markdown):
    assert (said(text, text_format="tagged"), said(text)) == ([tagged], [markdown])


@pytest.mark.parametrize("text_format", PROSE_FORMATS)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<sub alias=“R&D's lab”>R&D < us</sub>", ["R&D's lab"]),
        ("<SUB ALIAS='a > b &amp; c'>x</SUB>", ["a > b & c"]),
        ('A<say-as interpret-as="cardinal">20</say-as>km', ["A twenty km"]),
        (
            "So: <speak><s>One</s><s>Two &amp; a half</s></speak> & on",
            ["So:", "One", "Two & a half", "& on"],
        ),
        ('<speak xml:lang="zh"><say-as interpret-as="cardinal">12</say-as></speak>', ["十二"]),
    ],
)
def test_tags_in_prose_take_an_editors_quotes_and_a_bare_ampersand(text, expected, text_format):
    assert said(text, text_format=text_format) == expected


def test_tags_work_in_a_heading_a_cell_and_a_link():
    tag = '<sub alias="water">H2O</sub>'
    text = f"# {tag}\n| a | {tag} |\n|-|-|\n\n[{tag}](/b)"
    assert said(text) == ["water", 0.5, "a, water", 0.3, "water"]


@pytest.mark.parametrize("text_format", PROSE_FORMATS)
def test_a_tag_that_a_family_calls_its_own_reaches_it(text_format):
    adapter = type(ADAPTER)(**{**vars(ADAPTER), "html_like_tags": ("<emphasis>", "</emphasis>")})
    text = "<emphasis>Now</emphasis>"
    assert said(text, text_format=text_format, adapter=adapter) == [text]


def test_espeak_loses_no_sign_of_an_alias_or_a_respelling():
    text, lexicon = '<sub alias="about -4">cold</sub> at Heller', {"Heller": "Catch 22, 5 < 6"}
    options = {"adapter": PHONEMIC, "spoken_forms": True, "lexicon": lexicon}
    assert said(text, **options) == ["about minus 4 at Catch 22, 5 less than 6"]


WORDS = ["word", "Other", "12", "Dr.", " ", " ", " ", ". ", ", ", "? ", "雨停了。"]
TAGS = ["<break/>", '<break time="20ms" />', '<sub alias="d. E f">g. H</sub>']
TAGS += ['<say-as interpret-as="digits">12</say-as>', '<say-as interpret-as="ordinal">3</say-as>']
NEAR = ["<", ">", " <speak> ", "<sub>", "</sub>", "<sigh>", "`", "<b", "<speak><s>i</s>j</speak>"]
NEAR += ["<emphasis>", '<sub alias="k">', "&", "\n"]


def texts(bits):
    return st.lists(st.sampled_from(bits), max_size=20).map("".join)


def outcome(make):
    """The letters and the pauses, in order, or else the error."""
    try:
        return "".join("".join(str(item).split()) for item in heard(make()))
    except InvalidInputError as error:
        return f"refused: {error}"


def cut(text, places):
    return [text[a:b] for a, b in pairwise([0, *sorted(places), len(text)])]


@quick
@given(texts(WORDS + TAGS).map("So ".__add__))
def test_every_format_says_the_same_for_the_same_tags(text):
    expected = said(text, text_format="ssml")
    assert said(text, text_format="tagged") == said(text, text_format="markdown") == expected
    assert said(f"<speak>{text}</speak>", text_format=None) == expected
    assert not any("<" in str(item) for item in expected)


@quick
@given(texts(WORDS + TAGS + NEAR), st.sampled_from(PROSE_FORMATS), st.lists(st.integers(0, 200)))
def test_arriving_text_says_or_refuses_what_whole_text_does(text, text_format, places):
    expected = outcome(lambda: whole(text, text_format=text_format))
    for parts in text, cut(text, places):
        assert outcome(lambda parts=parts: arriving(parts, text_format=text_format)) == expected


@quick
@given(texts(WORDS + TAGS), st.sampled_from(PROSE_FORMATS), st.lists(st.integers(0, 200)))
def test_a_flush_inside_a_tag_does_not_have_it_read_aloud(text, text_format, places):
    cutter = stage(text_format=text_format)
    pieces = [p for part in cut(text, places) for p in cutter.feed(part) + cutter.flush()]
    assert not re.search("[<>=]", "".join(p.spoken for p in pieces + cutter.finish()))


@quick
@given(texts([*WORDS, *TAGS, "<speak>A b. C d.</speak>"]), st.sampled_from([8, 300]))
def test_sentences_cover_the_text_and_cut_no_tag(text, limit):
    parts = [piece.text for piece in tagged_sentences(text, limit)]
    assert "".join(parts) == text
    found = [tag[0] for part in parts for tag in speech_tags(part)]
    assert found == [tag[0] for tag in speech_tags(text)]
    assert found or parts == [piece.text for piece in sentences(text, limit)]


def test_subtitles_show_what_the_tags_hold():
    shown = without_speech_tags(f"{TEXT} <speak><s>A &amp; b</s></speak> `<break/>` <sigh>")
    assert " ".join(shown.split()) == "Ask the W3C. Dial 112 now. A & b `<break/>` <sigh>"


def test_a_whole_text_has_its_addresses_shortened_as_markdown_has():
    text = "See https://www.a.org/b?c=1, or (http://x.org/z) https://y.org/a"
    assert [with_sites(text)] == said(text) == ["See a.org, or (x.org) y.org"]


def test_an_excerpt_may_be_a_heading_and_bring_a_lexicon(model):
    def plan(text):
        return model.plan(text, text_format="tagged", spoken_forms=True, language="en").pieces

    assert [plan(Excerpt("IV", heading=flag))[0].spoken for flag in (True, False)] == ["Four", "IV"]
    [piece] = plan(Excerpt("Read Heller.", lexicon=Lexicon({"Heller": "Catch 22"})))
    piece = pickle.loads(pickle.dumps(piece))
    assert (piece.spoken, piece.source(11, 21)) == ("Read Catch twenty-two.", (5, 11))
    assert sum(piece.pause for piece in plan(Excerpt('<break time="60s"/>' * 11))) == 660
