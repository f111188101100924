"""The native backend. `tests/indextts` runs these on the makers' own classes too."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    LLMBackendCompatibilityError,
    LLMBackendTimeoutError,
    TruncatedSpeechError,
    VoiceHubWarning,
)
from voicehub_testing import tone_wav
from voicehub_text import UnreadableTextError

TEXT = "Good morning."
VOICE, OTHER = tone_wav(1), tone_wav(1, pitch=350)
TWO_SEGMENTS = {"text": "Good day to you. Good day to all.", "max_text_tokens_per_segment": 5}
both_modes = pytest.mark.parametrize("mode", ["segment", "token_window"])


def samples(codes):
    return int(codes * 1.72) * 256


@pytest.fixture
def model(makers):
    return AutoModelForTextToSpeech.from_pretrained(makers.folder, model_type="indextts")


def say(model, text=TEXT, **options):
    return model.generate(text, **{"reference_audio": VOICE, **options})


def test_the_model_loads_on_first_use_and_once(makers, model):
    assert not makers.built
    output = say(model)
    say(model)
    assert (len(makers.built), len(makers.segments), makers.clips_read) == (1, 2, 1)
    assert (output.sample_rate, len(output.audio)) == (22050, samples(50))
    assert output.metadata["audio_tokens"] == 50
    assert 0.001 < np.abs(output.audio).max() <= 1


def test_a_preload_warms_up(makers, model):
    model.load()
    assert len(makers.steps) == 16
    assert len(say(model).audio) == samples(50)


@both_modes
def test_segments_stream_with_a_pause_only_between_them(makers, model, mode):
    makers.codes = [30, 20]
    options = {"reference_audio": VOICE, "interval_silence_ms": 100, "streaming_mode": mode}
    chunks = [chunk.audio for chunk in model.stream(**TWO_SEGMENTS, **options)]
    audio = np.concatenate(chunks)
    assert len(audio) == samples(30) + 2205 + samples(20)
    assert len(chunks[0]) == samples(30)
    assert not audio[samples(30) : -samples(20)].any()
    assert len(say(model, **TWO_SEGMENTS, interval_silence_ms=0).audio) == 2 * samples(20)


def test_one_window_is_exactly_the_makers_own_sound(model):
    options = {**TWO_SEGMENTS, "seed": 7, "num_beams": 1, "emo_vector": [0, 0, 0.7, 0, 0, 0, 0, 0]}
    theirs = say(model, **options).audio
    np.testing.assert_allclose(say(model, **options, token_window_size=99).audio, theirs, atol=1e-6)


@pytest.mark.parametrize("context", [0, 8])
def test_windows_sound_while_codes_are_made(makers, model, context):
    makers.step_seconds = 0.005
    options = {"token_window_size": 10, "token_window_hop": 25, "token_window_context": context}
    stream = model.stream(TEXT, reference_audio=VOICE, **options)
    heard = [(len(makers.steps), len(chunk.audio)) for chunk in stream]
    assert heard[0][0] < 50
    overlap = 60 * 22050 // 1000
    assert list(np.cumsum([length for _, length in heard])) == [
        *(samples(10) - overlap, samples(35) - overlap),
        samples(50),
    ]


@both_modes
def test_truncation_is_an_error_that_carries_the_audio(makers, model, mode):
    with pytest.raises(TruncatedSpeechError, match="budget of 30 tokens") as caught:
        say(model, **TWO_SEGMENTS, max_new_tokens=30, streaming_mode=mode)
    assert (len(caught.value.audio), len(makers.segments)) == (samples(30), 1)


@both_modes
def test_a_segment_with_no_sound_is_redone(makers, model, mode):
    makers.codes = [20, 0, 20]
    output = say(model, **TWO_SEGMENTS, streaming_mode=mode, interval_silence_ms=0)
    assert (output.metadata["retries"], len(output.audio)) == (1, 2 * samples(20))


def test_a_seed_repeats_whether_or_not_the_voice_is_cached(model):
    first, again, other = (say(model, seed=seed).audio for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_path_that_holds_another_voice_gives_another_voice(model, tmp_path):
    takes = []
    for clip in (VOICE, OTHER):
        (path := tmp_path / "me.wav").write_bytes(clip)
        takes.append(say(model, reference_audio=path, seed=1).audio)
    assert not np.array_equal(*takes)


@both_modes
def test_each_emotion_option_changes_the_sound(model, mode):
    angry = [0, 0.8, 0, 0, 0, 0, 0, 0]
    emotions = [{}, {"emo_vector": angry}, {"emo_vector": angry, "emo_alpha": 0.5}]
    emotions += [{"emo_audio": OTHER}, {"emo_text": "Good"}]
    takes = {say(model, seed=1, streaming_mode=mode, **e).audio.tobytes() for e in emotions}
    assert len(takes) == len(emotions)


def test_sampling_reaches_the_gpt(makers, model):
    sampling = {"temperature": 1, "top_p": 0.5, "top_k": 7, "repetition_penalty": 2, "num_beams": 2}
    say(model, **sampling)
    say(model, do_sample=False, min_audio_seconds=0)  # the stand-in's code 0 is silence
    assert sampling.items() <= makers.segments[0].items()
    assert [segment["do_sample"] for segment in makers.segments] == [True, False]


def test_requests_take_turns(makers, model):
    makers.codes, makers.step_seconds = [20], 0.002
    with ThreadPoolExecutor(3) as pool:
        outputs = list(pool.map(lambda _: say(model, num_beams=1), range(3)))
    assert makers.steps == 3 * list(range(21))
    assert {len(output.audio) for output in outputs} == {samples(20)}


def test_a_closed_stream_frees_the_model(makers, model):
    makers.codes, makers.step_seconds = [1000, 20], 0.01
    options = {"token_window_size": 10, "token_window_hop": 900}
    with model.stream(TEXT, reference_audio=VOICE, **options) as stream:
        next(iter(stream))
    assert len(say(model).audio) == samples(20)
    assert len(makers.steps) < 300


def test_a_timeout_frees_the_model_in_mid_segment(makers):
    makers.codes, makers.step_seconds = [1400], 0.01
    model = AutoModelForTextToSpeech.from_pretrained(
        makers.folder, model_type="indextts", llm_backend_config={"timeout": 1}, lazy_load=False
    )
    with pytest.raises(LLMBackendTimeoutError):
        say(model)
    time.sleep(0.5)
    steps = len(makers.steps)
    time.sleep(0.2)
    assert 16 < steps == len(makers.steps) < 300


def test_a_listener_who_stalls_does_not_hold_the_model(model):
    with model.stream(**TWO_SEGMENTS, reference_audio=VOICE) as stalled:
        next(iter(stalled))
        assert len(say(model).audio) == samples(50)


def test_nothing_reaches_stdout_and_the_text_is_never_printed(model, capsys):
    say(model, "Good secret, good secret good secret.", max_text_tokens_per_segment=4)
    print("still ours")
    sys.stdout.flush()
    out, err = capsys.readouterr()
    assert out == "still ours\n"
    assert "secret" not in err.lower()


def test_letters_that_the_model_lacks_are_refused_before_any_speech(makers, model):
    with pytest.raises(UnreadableTextError, match=r"column 12 \('北京'"):
        say(model, "Good morn, 北京.")
    assert not makers.segments


def test_a_word_in_an_alphabet_that_the_model_lacks_is_transliterated(model):
    with pytest.warns(VoiceHubWarning, match="transliterated"):
        say(model, "Good утро.")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"reference_audio": None}, "no voice of its own"),
        ({"reference_audio": tone_wav(16, 8000)}, "15 s"),
        ({"reference_audio": "http://127.0.0.1:1/me.wav"}, "URL"),
        ({"reference_text": "Hello."}, "reference_text"),
        ({"emo_audio": OTHER, "emo_text": "Oh!"}, "ignore emo_audio"),
        ({"num_beams": 3, "streaming_mode": "token_window"}, "ignore num_beams"),
        ({"seed": 1, "use_random": True, "use_emo_text": True}, "cannot seed"),
    ],
)
def test_what_the_model_would_ignore_is_refused(makers, model, options, named):
    with pytest.raises(LLMBackendCompatibilityError, match=named):
        say(model, **options)
    assert not makers.segments
