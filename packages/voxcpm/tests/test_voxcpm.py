import re

import numpy as np
import pytest

from voicehub import LLMBackendCompatibilityError, MissingSpeechError
from voicehub_testing import FakeEngine, Fault, Reply, tone_wav


@pytest.fixture
def engine():
    with FakeEngine(sample_rate=48000, voices=["default", "mine"]) as engine:
        yield engine


@pytest.fixture
def model(engine):
    with engine.model("openbmb/VoxCPM2") as model:
        yield model


@pytest.mark.parametrize(
    "options", [{}, {"voice": "Default"}, {"voice": "mine"}, {"reference_audio": tone_wav()}]
)
def test_voxcpm_speaks_alone_with_a_stored_voice_or_with_a_clip(engine, model, options):
    assert np.array_equal(model.generate("Hello.", **options).audio, engine.speech("Hello."))


@pytest.mark.parametrize(
    "options", [{"voice": "nobody"}, {"language": "en"}, {"instruct": "Calm."}, {"cfg_value": 2}]
)
def test_what_would_be_refused_or_ignored(model, options):
    with pytest.raises(LLMBackendCompatibilityError, match=next(iter(options))):
        model.generate("Hello.", **options)


def test_a_voice_described_in_the_text_is_cloned_without_a_transcript(engine, model):
    model.generate("(An old sailor)" + "One more sentence. " * 40)
    assert [("ref_audio" in body, "ref_text" in body) for body in engine.spoken] == [
        (False, False),
        (True, False),
        (True, False),
    ]


def test_a_description_of_the_voice_is_not_taken_for_lost_words():
    description = "(An elderly man with a deep, hoarse voice, who speaks slowly and with care)"
    with FakeEngine() as engine, engine.model("openbmb/VoxCPM2") as model:
        engine.fail(Reply(tone_wav(0.5, 8000)))
        assert len(model.generate(f"{description}Yes.").audio) == 4000
        with pytest.raises(MissingSpeechError):
            model.generate(f"Yes. {description}")


ASIDE = "(He had warned them all, and not one of them had listened.) They went on."
STORY = "Chapter One\n\nThe mill stood idle all that winter, and nobody came.\n\n" + ASIDE


def sent(engine):
    return [" ".join(body["input"].split()) for body in engine.spoken]


@pytest.mark.parametrize("form", [str, iter])
@pytest.mark.parametrize("direction", ["", "(A deep, old voice. Very slow.)", "（低沉的声音）"])
def test_only_the_opening_parenthesis_is_a_direction_and_every_piece_has_it(
    engine, model, form, direction
):
    model.generate(form(direction + STORY), piece_chars=80)
    assert len(sent(engine)) > 1
    assert all(text.startswith(direction) for text in sent(engine))
    spoken = [text.removeprefix(direction).lstrip() for text in sent(engine)]
    assert not any(text.startswith(("(", "（")) for text in spoken)
    assert sorted(re.findall(r"\w+", " ".join(spoken))) == sorted(re.findall(r"\w+", STORY))
    assert ["ref_audio" in body for body in engine.spoken].count(False) == 1


@pytest.mark.parametrize("form", [str, iter])
@pytest.mark.parametrize(
    ("text", "request_"),
    [
        ("(He had left.)", "He had left."),
        ("(Never closed, and so on.", "Never closed, and so on."),
        ("(soft)(a (very) short aside) Yes.", "(soft) a (very) short aside Yes."),
        ("  (soft)\n\nYes.", "(soft) Yes."),
        ("Yes (he said) indeed.", "Yes (he said) indeed."),
    ],
)
def test_a_parenthesis_that_is_no_direction_is_spoken(engine, model, form, text, request_):
    model.generate(form(text))
    assert sent(engine) == [request_]


def test_a_direction_outlasts_the_layout_and_the_pauses_of_markdown(engine, model):
    text = '(soft)\n- (a) One thing\n<break time="1s"/>(b) Another'
    model.generate(text, text_format="markdown", voice="mine", concurrency=1)
    assert sent(engine) == ["(soft) a One thing", "(soft)b Another"]


def test_the_halves_of_a_truncated_piece_keep_the_direction_and_their_words(engine, model):
    engine.fail(Fault.TRUNCATED, times=2)
    text = "(soft)The mill stood idle all that winter, and nobody came at all. " + ASIDE
    model.generate(text, voice="mine", max_retries=3)
    assert sent(engine)[2:] == [
        "(soft)The mill stood idle all that winter, and nobody came at all.",
        "(soft)He had warned them all, and not one of them had listened. They went on.",
    ]


@pytest.mark.parametrize("form", [str, iter])
def test_a_direction_beside_a_transcript_is_refused(engine, model, form):
    with pytest.raises(LLMBackendCompatibilityError, match=r"would read '\(soft\)' aloud"):
        model.generate(form("(soft)Yes."), reference_audio=tone_wav(2), reference_text="Hello.")
    assert not engine.spoken
