"""What commands build on: planning a call, checking its takes, and whole files."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voicehub
from voicehub.internal import check_options
from voicehub.plugin import AtomicFile, Clip, SpeechAdapter, Verdict, sentences
from voicehub_testing import tone_wav


def test_a_plan_sends_nothing_and_its_options_can_be_spoken(connect):
    engine, model = connect()
    plan = model.plan("One is here. Two is there.", ref_audio=tone_wav(), piece_chars=20)
    assert [piece.text.strip() for piece in plan.pieces] == ["One is here.", "Two is there."]
    assert isinstance(plan.options["reference_audio"], Clip)
    assert not engine.requests
    model.generate("One is here. Two is there.", **plan.options)
    assert [body["ref_audio"] for body in engine.spoken] == [
        plan.options["reference_audio"].url
    ] * 2


@pytest.mark.parametrize("options", [{"speed": 9}, {"tone": 1}, {"reference_audio": b"junk"}])
def test_a_plan_names_the_option_at_fault(connect, options):
    with pytest.raises(voicehub.VoiceHubError) as refusal:
        connect()[1].plan("Hello.", **options)
    assert [refusal.value.option] == list(options)


def test_a_plan_can_hold_an_invented_voice(connect):
    class Inventor(SpeechAdapter):
        holds_voice = True

    _, model = connect(record={"adapter": Inventor})
    plan, text = model.plan("Hello.", max_retries=0), "A first take, of a few seconds."
    held = model.plan("Hello.", **plan.in_voice_of(model.generate(text), text))
    assert (plan.invents_voice, held.invents_voice) == (True, False)
    assert (held.options["reference_text"], held.options["max_retries"]) == (text, 0)


class Fussy:
    def __init__(self, refusals):
        self.refusals, self.heard = refusals, []

    def check(self, audio, text, language):
        self.heard.append((len(audio.samples), text, language))
        return Verdict(len(self.heard) > self.refusals, "hollow", "it says hollow.")


def test_a_take_that_fails_its_check_is_redone(connect):
    (engine, model), checker = connect(), Fussy(1)
    output = model.generate("Hello.", language="en", check=checker)
    assert np.array_equal(output.audio, engine.speech("Hello."))
    assert checker.heard == [(len(output.audio), "Hello.", "English")] * 2
    assert output.metadata["retries"] == 1


@pytest.mark.parametrize(("options", "takes"), [({}, 3), ({"seed": 1}, 1)])
def test_what_still_fails_is_an_error_with_its_audio(connect, options, takes):
    engine, model = connect()
    with pytest.raises(voicehub.WrongWordsError, match="says hollow") as failure:
        model.generate("Hello.", check=Fussy(9), **options)
    assert (len(engine.spoken), failure.value.verdict.heard) == (takes, "hollow")
    assert np.array_equal(failure.value.audio, engine.speech("Hello."))


@pytest.mark.parametrize("check", ["nobody", 5])
def test_an_unknown_checker_is_refused_first(connect, check):
    engine, model = connect()
    with pytest.raises(voicehub.VoiceHubError, match="check"):
        model.generate("Hello.", check=check)
    assert not engine.requests


def test_sentences_gives_one_piece_for_each_sentence():
    text = "Dr. Lee is late, as she always is. Why?\n\n你好。再见。"
    assert [piece.text.strip() for piece in sentences(text, 300)] == [
        "Dr. Lee is late, as she always is.",
        *("Why?", "你好。", "再见。"),
    ]


@given(st.text("ab .,!\n好。", min_size=1), st.integers(20, 60))
def test_sentences_cover_the_text(text, limit):
    pieces = sentences(text, limit)
    assert "".join(piece.text for piece in pieces) == text
    assert all(len(piece.text.strip()) <= limit for piece in pieces)


def test_an_atomic_file_that_fails_leaves_the_old_one(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with pytest.raises(ZeroDivisionError), AtomicFile(path).open() as file:
        file.write(b"new" * (1 // 0))
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.txt", "old")]


def test_a_plan_with_no_text_checks_only_the_options(connect):
    engine, model = connect()
    plan = model.plan(speaker="ryan")
    assert (plan.pieces, plan.options, engine.requests) == ((), {"voice": "ryan"}, [])
    with pytest.raises(voicehub.LLMBackendCompatibilityError, match="speed"):
        model.plan(speed=9)


def test_options_can_be_checked_without_reading_their_clips(connect):
    _, model = connect()
    check_options(model, {"reference_audio": "no/such.wav"})
    with pytest.raises(voicehub.LLMBackendCompatibilityError, match="only with reference_audio"):
        check_options(model, {"reference_text": "Hello."})
