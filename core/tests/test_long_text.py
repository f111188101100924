import base64
import re

import numpy as np
import pytest

from voicehub import LLMBackendRequestError, TruncatedSpeechError, VoiceHubWarning
from voicehub.plugin import SpeechAdapter, pcm16, wav_header
from voicehub_testing import Fault, Reply, tone_wav

STORY = " ".join(f"This is sentence number {number} of the story." for number in range(60))
STORY = STORY.translate(str.maketrans("0123456789", "abcdefghij"))  # a digit would weigh more


def test_text_that_fits_is_one_request_with_line_breaks_as_spaces(connect):
    engine, model = connect()
    model.generate(" One line.\r\nAnother.\n\n  A new paragraph.\n")
    assert [body["input"] for body in engine.spoken] == ["One line. Another. A new paragraph."]


def test_a_family_may_keep_its_line_breaks(connect):
    verse = type("Verse", (SpeechAdapter,), {"keeps_line_breaks": True})
    engine, model = connect(record={"adapter": verse})
    model.generate("One line.\nAnother.\n")
    assert engine.spoken[0]["input"] == "One line.\nAnother."


def test_long_text_comes_out_whole_and_in_order_four_pieces_at_a_time(connect, dialect):
    engine, model = connect(dialect, latency=0.1)
    engine.fail(Fault.BUSY, times=1, when=lambda text: "number a " in text)  # the first ends last
    done = []
    output = model.generate(STORY, voice="ryan", seed=3, on_progress=done.append)
    assert np.array_equal(output.audio, engine.speech(STORY))
    assert (output.metadata["pieces"], output.metadata["output_tokens"], engine.peak) == (
        9,
        9 * 12,
        4,
    )
    assert all(
        len(body["input"]) <= 300 and body["input"].endswith("story.") for body in engine.spoken
    )
    assert {(body["voice"], body["seed"]) for body in engine.spoken} == {("ryan", 3)}
    assert (done, done[-1]) == (sorted(done), len(STORY))


def test_concurrency_and_piece_size_can_be_set(connect):
    engine, model = connect(latency=0.01)
    assert model.generate(STORY, concurrency=1, piece_chars=50).metadata["pieces"] == 60
    assert (engine.peak, engine.connections) == (1, 1)


def test_an_unspeakable_piece_is_skipped(connect):
    engine, model = connect()
    model.generate(f"{STORY}\n\n🎉🎉\n\n* * *\n\nThe end.")
    assert " ".join(sorted(body["input"] for body in engine.spoken)).count("🎉") == 0
    assert "The end." in [body["input"] for body in engine.spoken]
    model.generate(["\x1b[1mThe sign is this. ", "∞"], concurrency=1)
    assert [body["input"] for body in engine.spoken[-2:]] == ["The sign is this.", "∞"]


@pytest.mark.parametrize("text", [STORY, STORY[:250]], ids=["long", "one piece"])
def test_a_truncated_piece_is_split_again(connect, text):
    engine, model = connect("sglang")
    engine.fail(Fault.TRUNCATED, when=lambda piece: len(piece) > 100)
    output = model.generate(text)
    assert np.array_equal(output.audio, engine.speech(text))
    assert output.metadata["retries"] == sum(len(body["input"]) > 100 for body in engine.spoken)


def test_splitting_again_has_an_end(connect):
    engine, model = connect("sglang")
    engine.fail(Fault.TRUNCATED)
    with pytest.raises(TruncatedSpeechError):
        model.generate(STORY[:290])
    assert len(engine.spoken) <= 8


def test_a_failed_piece_stops_the_rest_and_the_error_holds_what_came_before(connect):
    engine, model = connect()
    engine.fail(Reply.error(500, "boom"), when=lambda text: "number bf " in text)
    with pytest.raises(LLMBackendRequestError, match="boom") as raised:
        model.generate(STORY, concurrency=1)
    start, end = raised.value.span
    assert "number bf " in STORY[start:end]
    assert np.array_equal(raised.value.audio, engine.speech(STORY[:start]))
    assert len(engine.spoken) == 3


def test_pieces_that_do_not_meet_are_joined_without_a_click_or_a_lost_sample(connect):
    engine, model = connect()
    for level in (0.5, -0.5):
        engine.fail(
            Reply(wav_header(24000, 4800) + pcm16(np.full(2400, level, np.float32))), times=1
        )
    audio = model.generate(["One. ", "Two."], concurrency=1).audio
    assert len(audio) == 4800
    assert np.abs(np.diff(audio)).max() < 0.03
    assert (set(audio[:2400]), set(audio[2448:])) == ({0.5}, {-0.5})


class Inventor(SpeechAdapter):
    holds_voice = True


@pytest.mark.parametrize("stream", [False, True])
def test_an_invented_voice_is_held_by_cloning_the_first_take(connect, stream):
    engine, model = connect(record={"adapter": Inventor})
    list(model.stream(iter(STORY[:700])) if stream else model.generate(STORY, instruct="Elderly."))
    first, *rest = engine.spoken
    assert "ref_audio" not in first
    ((clip, transcript),) = {(body["ref_audio"], body["ref_text"]) for body in rest}
    assert base64.b64decode(clip.partition(",")[2])[44:] == pcm16(engine.speech(first["input"]))
    assert transcript == first["input"]


def test_a_first_take_too_short_to_clone_is_padded_and_one_too_long_warns(connect):
    engine, model = connect(record={"adapter": Inventor})
    model.generate(["Hi.\n\n", STORY[:100]])
    assert len(base64.b64decode(engine.spoken[1]["ref_audio"].partition(",")[2])) >= 44 + 48000
    engine.fail(Reply(tone_wav(31)), times=1)
    with pytest.warns(VoiceHubWarning, match="too long to clone"):
        assert model.generate(STORY).metadata["pieces"] == 9


def test_a_voice_that_cannot_be_held_warns_only_when_there_are_several_pieces(connect):
    drifting = type("Drifting", (SpeechAdapter,), {"invents_voice": lambda *_: True})
    _, model = connect(record={"adapter": drifting})
    model.generate("Short.")
    with pytest.warns(VoiceHubWarning, match="voice may change between pieces"):
        model.generate(STORY)


def test_pieces_do_not_wait_for_a_voice_that_cannot_be_held(connect):
    drifting = type("Drifting", (SpeechAdapter,), {"invents_voice": lambda *_: True})
    engine, model = connect(record={"adapter": drifting}, latency=0.3)
    with pytest.warns(VoiceHubWarning, match="voice may change") as caught:
        model.generate(STORY[:700])
    assert (len(engine.spoken), engine.peak, len(caught)) == (3, 3, 1)


def test_a_piece_that_starts_inside_a_turn_keeps_its_speaker(connect):
    dialogue = type("Dialogue", (SpeechAdapter,), {"turn_tag": re.compile(r"\[S\d\]")})
    engine, model = connect(record={"adapter": dialogue})
    model.generate(
        "[S1]Hello there. [S2]Good day to you. It is a fine one. [S1]So it is.",
        piece_chars=24,
        concurrency=1,
    )
    assert [body["input"] for body in engine.spoken] == [
        "[S1]Hello there.",
        "[S2]Good day to you.",
        "[S2]It is a fine one.",
        "[S1]So it is.",
    ]


def test_a_heading_is_not_the_sample_and_nothing_is_spoken_twice(connect):
    engine, model = connect(record={"adapter": Inventor})
    text = f"One.\n\n{STORY[:700]}"
    assert np.array_equal(model.generate(text).audio, engine.speech(text))
    sample, *rest = engine.spoken
    assert sample["input"].startswith("This is sentence number a")
    assert [body["ref_text"] for body in rest] == [sample["input"]] * 3


def test_the_sample_is_made_at_normal_speed_so_that_no_piece_gets_speed_twice(connect):
    engine, model = connect(record={"adapter": Inventor})
    output = model.generate(STORY[:700], speed=1.3)
    assert np.array_equal(output.audio, engine.speech(STORY[:700]))
    assert [("ref_audio" in body, body.get("speed")) for body in engine.spoken] == [
        (False, None),
        *[(True, 1.3)] * 3,
    ]
    assert output.metadata["pieces"] == 3


def test_a_timeout_after_a_piece_was_split_again_names_only_the_half_that_failed(connect):
    engine, model = connect("sglang", config={"timeout": 1})
    text = STORY[:200]
    engine.fail(Fault.TRUNCATED, when=lambda piece: len(piece) > 150)
    engine.fail(Fault.HANG, when=lambda piece: "number e" in piece)
    with pytest.raises(LLMBackendRequestError, match="timed out") as raised:
        model.generate(text)
    assert raised.value.span[0] > 0
    assert np.array_equal(raised.value.audio, engine.speech(text[: raised.value.span[0]]))
