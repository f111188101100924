"""What a dub makes of a subtitle file."""

import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate import Dub, Voice

SRT = "1\n00:00:01,000 --> 00:00:02,000\nCafé au\nlait.\n\n2\n00:01:03,500 --> 00:01:04,000\n42\n"
VTT = """WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

REGION
id:top

NOTE
check this --> later

1
00:01.000 --> 00:02.000 align:start position:10%
Café au
lait.

NOTE and this

01:03.500 --> 01:04.000
42
"""
MARKS = [*"WWWWww,.?-[]()♪\n", "<i>", "...", "NOTE", "\n\n"]
properties = settings(
    max_examples=60, derandomize=True, deadline=None, database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)  # fmt: skip


def cues(*texts, every=2):
    return "".join(
        f"{n}\n00:00:{n * every:02},000 --> 00:00:{n * every + 1:02},900\n{text}\n\n"
        for n, text in enumerate(texts, 1)
    )


@pytest.fixture
def said(model, write):
    def said(content, *fields, **settings):
        pieces = Dub(write("a.srt", content), model, **settings).preview()
        return [tuple(piece[name] for name in fields or ("cue", "text")) for piece in pieces]

    return said


@pytest.mark.parametrize(
    "content",
    [
        SRT,
        VTT,
        "\ufeff" + VTT.replace("\n", "\r\n"),
        SRT.encode("utf-16"),
        SRT.replace("\n", "\r"),
        SRT.replace("\n", "\r\r\n"),
        SRT.replace("\n", " \n\n"),
        SRT.replace("\n\n", "\n"),
        SRT.replace("\n\n2", "\n\n\ufeff2"),
        re.sub(r"(?m)^\d\n", "", SRT),
        SRT.replace(",", ".").replace(" --> ", "-->").replace("00:0", "0:0"),
        SRT.replace("02,000", "02,000  X1:40 X2:600 Y1:20 Y2:50"),
        "\n\n".join(reversed(SRT.split("\n\n"))),
    ],
    ids=lambda content: ascii(content)[:30],
)
def test_a_file_is_read_as_people_save_it(said, content):
    assert said(content, "cue", "start", "text") == [("1", 1, "Café au lait."), ("2", 63.5, "42")]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ('{\\an8}<font color="#f00"><i>No</i></font>, <B>never</B>.', "No, never."),
        ("<c.loud>Go</c> <00:00:02.500><lang en>on</lang>\\Nnow.", "Go on now."),
        (
            "If a < b and c > d, R&D &amp; Q&copy go {on}.",
            "If a < b and c > d, R&D & Q&copy go {on}.",
        ),
        ("♪ Row your boat ♪", "Row your boat"),
        ("-5 degrees at night.", "-5 degrees at night."),
        ("- Come in.", "Come in."),
        ("10:30 -> 11:00", "10:30 -> 11:00"),
        ("One\n\nand two.", "One and two."),
        ("[door slams] (SIGHS) Go. [thud]", "Go."),
        ("He told [the mayor] to go (at last).", "He told [the mayor] to go (at last)."),
        ("[The mayor] was late.", "[The mayor] was late."),
        ("(I hope so.)", "(I hope so.)"),
        ("WARNING: wet paint.", "WARNING: wet paint."),
        ("Oh <laugh> dear.", "Oh <laugh> dear."),
    ],
)
def test_styling_and_sounds_are_not_spoken_and_all_else_is(said, written, spoken):
    assert said(cues(written)) == [("1", spoken)]


@pytest.mark.filterwarnings("ignore:.*which is a guess")
@pytest.mark.parametrize(
    ("texts", "encoding"),
    [
        (["Wo ist der Schlüssel?", "Ich weiß es nicht.", "Frag später deinen Bruder."], "cp1252"),
        (["Где ключ?", "Не знаю, спроси брата.", "Он уже ушёл."], "cp1251"),
    ],
)
def test_an_older_encoding_is_detected_or_given(said, texts, encoding):
    content, expected = cues(*texts).encode(encoding), [(text,) for text in texts]
    assert said(content, "text") == said(content, "text", encoding=encoding) == expected


def test_all_that_is_left_out_is_listed(model, write):
    text = "WEBVTT\n\nBy Jo\n\nNOTE hm\n\n" + cues("[thud]", "<ruby>雨<rt>ame</rt></ruby>")
    dub = Dub(write("a.vtt", text), model)
    assert {part.what: [p.text for p in part.passages] for part in dub.left_out} == {
        "text before the first cue": ["By Jo"],
        "comments": ["hm"],
        "descriptions of sounds": ["[thud]"],
        "ruby text": ["ame"],
    }
    assert Dub("a.vtt", model, keep_all=True).preview()[0]["text"] == "[thud]"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["<i>Nobody knew,</i>", "so we left."], {"1": "Nobody knew, so we left."}),
        (["We went to", "Paris.", "It rained."], {"1": "We went to Paris.", "3": "It rained."}),
        (["Ask Mr.", "Smith first."], {"1": "Ask Mr. Smith first."}),
        (
            ["It was then", "over. So we all", "left."],
            {"1": "It was then over.", "2": "So we all left."},
        ),
        (["雨が降って、", "帰りました。"], {"1": "雨が降って、帰りました。"}),
        (["I was going...", "...to say so."], {"1": "I was going... to say so."}),
        (["I said no.", "5 came."], {"1": "I said no.", "2": "5 came."}),
        (["Part One", "It rained."], {"1": "Part One", "2": "It rained."}),
        (["so we went", "and it rained"], {"1": "so we went", "2": "and it rained"}),
        (["今天很好", "你去吗？"], {"1": "今天很好", "2": "你去吗？"}),
        (["But I--", "Stop it."], {"1": "But I--", "2": "Stop it."}),
        (["And then", "- No."], {"1": "And then", "2": "No."}),
    ],
)
def test_a_sentence_over_several_cues_is_one_piece(said, texts, expected):
    assert said(cues(*texts)) == list(expected.items())


def test_a_sentence_waits_for_its_next_cue_after_a_long_gap(said):
    assert said(cues("And then,", "it fell.", every=9)) == [("1", "And then,"), ("2", "it fell.")]


@pytest.mark.parametrize("text", ["- How many?\n- 5 of them.", "-How many?\n-5 of them."])
def test_dashes_part_two_speakers(said, text):
    assert said(cues(text)) == [("1", "How many?"), ("1", "5 of them.")]


def test_rolling_captions_say_each_line_once(said):
    text = cues("so<00:00:02.500><c> we</c>", "so we", "so we\nwent<00:00:06.500><c> on</c>")
    assert said(text) == [("1", "so we"), ("3", "went on")]


def test_a_speaker_is_cast_by_a_tag_or_a_label_to_the_end_of_the_sentence(said):
    text = cues("<v.loud Ana>Hi.</v> <v Ben>Ho, and", "so on.", "Then.", "ANA (softly): Bye.")
    assert said(text, "voice", "text", cast={"ana": "vivian", "Ben": "ryan"}) == [
        ("ana", "Hi."),
        ("Ben", "Ho, and so on."),
        (None, "Then."),
        ("ana", "Bye."),
    ]


def test_a_speaker_may_have_a_voice_of_the_config(said, model):
    voices = {"ana": Voice(model, {"voice": "vivian"})}
    assert said(cues("<v Ana>Hi."), "voice", voices=voices) == [("ana",)]
    assert said(cues("NOTE: Hi."), voices=voices) == [("1", "NOTE: Hi.")]


def test_a_cast_must_have_every_speaker(said):
    text = cues("<v Ana>Hi.", "<v Ben>Ho.", "MAN 2: Hey.")
    with pytest.raises(InvalidInputError, match=r"Ben at cue 2 .* MAN 2 at cue 3"):
        said(text, cast={"Ana": "vivian"})
    with pytest.warns(VoiceHubWarning, match="One voice speaks for Ana, Ben"):
        assert said(text, "voice") == [(None,)] * 3


def test_every_damaged_cue_is_named_at_once(voicehub, write):
    times = ["00:00:01,000 -> 00:00:02,000", "00:00:05,000 --> 00:00:04,000", "00:0x:05,000 --> 9"]
    times += ["00:00:07,000 --> 99:00:00,000", "00:00:08,000 --> 00:00:09,000 Lost words"]
    text = "".join(f"{n}\n{line}\nHi.\n\n" for n, line in enumerate(times, 1))
    told = voicehub("dub", write("a.srt", text), "-o", "a.wav", status=2)
    assert re.findall(r"line (\d+)", told) == ["2", "6", "10", "14", "18"]
    assert "has no cues" in voicehub("dub", write("a.srt", "Hi."), "--dry-run", status=2)


@properties
@given(
    st.lists(st.lists(st.sampled_from(MARKS)), min_size=1, max_size=5),
    st.sampled_from(["", "WEBVTT\n\n"]),
)
def test_each_word_is_spoken_once_or_listed(model, write, marks, header):
    numbers = iter(range(1000))
    texts = [" ".join(f"{m}x{next(numbers)}" if m in "Ww" else m for m in each) for each in marks]
    dub = Dub(write("a.srt", header + cues("Hi.", *texts)), model)
    spoken = re.findall(r"x(\d+)", " ".join(piece["text"] for piece in dub.preview()))
    listed = re.findall(r"x(\d+)", " ".join(p.text for part in dub.left_out for p in part.passages))
    assert spoken == sorted(spoken, key=int)
    assert sorted(map(int, spoken + listed)) == list(range(next(numbers)))


@properties
@given(st.integers(0, len(VTT)), st.integers(0, 9), st.text("0:,.->\n<v/{[&", max_size=4))
def test_a_damaged_file_is_refused_or_keeps_its_words(said, at, cut, junk):
    with suppress(InvalidInputError):
        assert (
            said(VTT[:at] + junk + VTT[at + cut :] + "\n02:00.000 --> 02:01.000\nEnd.")[-1][1]
            == "End."
        )
