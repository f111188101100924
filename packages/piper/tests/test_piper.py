"""With the real voice, which downloads on first use."""

import re
import shutil

import numpy as np
import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
)
from voicehub.internal import SoundMeter, least_seconds
from voicehub.plugin import Audio
from voicehub_piper.voices import DEFAULT_VOICE, REPOSITORY, voices_of
from voicehub_text import UnreadableTextError

STEADY = {"noise_scale": 0, "noise_w_scale": 0}
TEXT = "The rain has stopped at last. We can go home now."


@pytest.fixture(scope="module")
def model():
    return AutoModelForTextToSpeech.from_pretrained(model_type="piper")


def test_a_stream_is_the_whole_speech_a_window_at_a_time(model):
    output = model.generate(TEXT, **STEADY)
    chunks = list(model.stream(TEXT, **STEADY))
    assert (output.sample_rate, output.metadata["backend"]) == (22050, "native")
    assert len(chunks[0].audio) < 0.3 * 22050
    assert 1.5 < len(output.audio) / 22050 < 5
    assert output.audio.std() > 0.05
    np.testing.assert_array_equal(np.concatenate([chunk.audio for chunk in chunks]), output.audio)


def test_speed_changes_the_length(model):
    slow, fast = (len(model.generate(TEXT, speed=speed, **STEADY).audio) for speed in (0.5, 1))
    assert 1.5 < slow / fast < 2.2


def test_brackets_and_control_characters_stay_text(model):
    plain = len(model.generate("See the rain page now.", **STEADY).audio)
    for text in ("See [[the rain page]] now.", "See\0 the rain page now."):
        assert len(model.generate(text, **STEADY).audio) == pytest.approx(plain, rel=0.3)


def test_the_end_of_one_text_is_not_spoken_with_the_next(model):
    alone = len(model.generate("Hello.", **STEADY).audio)
    model.generate("Well..", **STEADY)
    assert len(model.generate("Hello.", **STEADY).audio) == alone


@pytest.mark.parametrize(
    ("text", "voice"),
    [
        ("Take π and ΔT to the café in Hawaiʻi.", DEFAULT_VOICE),
        ("Ο λόγος, in Greek.", "el_GR-rapunzelina-low"),
        ("Она сказала да.", "ru_RU-irina-medium"),
        ("નમસ્તે દુનિયા, ૧૨૩.", "gu_IN-google-medium"),
        ("ನಮಸ್ಕಾರ ಜಗತ್ತು.", "kn_IN-google-medium"),
        ("ආයුබෝවන් ලෝකය.", "si_LK-google-medium"),
        ("東京のラーメン。", "ja_JP-hi_fi_captain-medium"),
        ("Ech sinn ëmmer do.", "lb_LU-marylux-medium"),
        ("ሰላም ለዓለም", "am_ET-unlisted-low"),
    ],
)
def test_a_named_letter_and_the_script_of_the_voice_do_not_warn(model, text, voice):
    plan = model.plan(text, voice=voice, spoken_forms=False)
    assert (plan.pieces[0].spoken.replace("'", "ʻ"), plan.warnings) == (text, [])


@pytest.mark.parametrize("spoken_forms", [True, False])
def test_each_written_word_is_timed_though_espeak_joins_some_and_spreads_others(
    model, spoken_forms
):
    text = "In the end of a day, it cost $42.50 — for a well-known book... Why? Ask."
    output = model.generate(text, word_timings=True, spoken_forms=spoken_forms, **STEADY)
    assert [word.text for word in output.words] == re.findall(r"\$42.50|\w[\w-]*", text)
    edges = [edge for word in output.words for edge in (word.start, word.end)]
    assert edges == sorted(edges)
    lengths = {word.text: word.end - word.start for word in output.words}
    assert 0 < lengths["a"] < lengths["cost"] < 0.6 < 1.2 < lengths["$42.50"]
    assert 0 < len(output.audio) / 22050 - edges[-1] < 0.4


def test_the_words_lie_where_the_sound_is_and_stream_before_it(model):
    options = {"word_timings": True, "speed": 0.8, **STEADY}
    output, heard, words = model.generate(TEXT, **options), 0, []
    for chunk in model.stream(TEXT, **options):
        assert all(word.end >= heard for word in chunk.words)
        heard, words = heard + len(chunk.audio) / 22050, words + list(chunk.words)
    assert tuple(words) == output.words
    inside = np.zeros(len(output.audio), bool)
    for word in words:
        inside[round(word.start * 22050) : round(word.end * 22050)] = True
    assert (output.audio[inside] ** 2).sum() > 0.85 * (output.audio**2).sum()


@pytest.mark.parametrize("sign", ["１２３", "٣", "①", "∈", "₿", "℃"])
def test_a_sign_that_the_phonemiser_drops_is_spoken_or_refused(model, sign):
    try:
        spoken = model.plan(f"It is {sign} here.").pieces[0].spoken
    except UnreadableTextError as error:
        assert [place.text for place in error.places] == [sign]  # noqa: PT017
    else:
        assert re.fullmatch(r"It is [a-zA-Z -]+ here\.", spoken)


def test_a_comparison_that_no_spoken_form_reads_is_refused(model):
    with pytest.raises(UnreadableTextError, match=r"column 6 \('<'\)"):
        model.generate("If x < 5.", spoken_forms=False)
    assert model.generate("If x < 5 <laugh> 6.").metadata["warnings"] == []


@pytest.mark.parametrize("speed", [0.5, 1, 2, 4])
@pytest.mark.parametrize(
    "text",
    [
        "A.",
        "Shh.",
        "Through thick thoughts, she sought straight strengths.",
        "[S1] <laugh> (sighs) *** Nooooooo!!!!!! ---------- ... ___ ### ((( )))",
    ],
)
def test_real_speech_is_never_taken_for_missing_speech(model, text, speed):
    output = model.generate(text, speed=speed, max_retries=0, **STEADY)
    assert output.metadata["warnings"] == []
    assert has_speech(Audio(output.audio / 10, output.sample_rate), text, speed)


def test_speech_that_peaks_at_minus_54_dbfs_is_not_missing(model):
    output = model.generate(TEXT, **STEADY)
    assert has_speech(Audio(output.audio / 500, output.sample_rate), TEXT)


def has_speech(audio, text, speed=1):
    meter = SoundMeter(least_seconds(text, speed))
    meter.feed(audio)
    return meter.seconds >= meter.enough


def test_a_local_voice_works_as_a_file_or_in_a_folder(model, tmp_path):
    for source, name in zip(
        voices_of(REPOSITORY).find(None), ("mine.onnx", "mine.onnx.json"), strict=True
    ):
        shutil.copy(source, tmp_path / name)
    expected = len(model.generate("Hello.", **STEADY).audio)
    for checkpoint in (tmp_path, tmp_path / "mine.onnx"):
        local = AutoModelForTextToSpeech.from_pretrained(checkpoint, model_type="piper")
        assert local.list_voices() == ["mine"]
        assert len(local.generate("Hello.", voice="Mine", **STEADY).audio) == expected
    (tmp_path / "mine.onnx").write_text("not a model")
    with pytest.raises(InvalidInputError, match="not a Piper voice"):
        AutoModelForTextToSpeech.from_pretrained(tmp_path / "mine.onnx").load()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"voice": "ljspeech"}, f"Did you mean .*{DEFAULT_VOICE}"),
        ({"speaker_id": 1}, "speaker_id 0 to 0"),
        ({"speaker_name": "spike"}, "no speaker 'spike' in this voice. It has: only one"),
        ({"language": "fr"}, "speaks en_US in this voice, not French"),
        ({"seed": 1}, "seed"),
    ],
)
def test_options_that_a_voice_cannot_honour_are_refused(model, options, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        model.generate("Hello.", **options)


def test_a_cached_voice_needs_no_network_and_a_failed_download_says_what_to_do(model, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no route to host")

    model.load()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    assert AutoModelForTextToSpeech.from_pretrained(DEFAULT_VOICE).load().sample_rate == 22050
    with pytest.raises(LLMBackendRequestError, match=r"no route to host.*local \.onnx"):
        AutoModelForTextToSpeech.from_pretrained("acme/piper-voices").load()


@pytest.mark.parametrize(
    ("options", "spoken"),
    [
        ({}, "It is twelve dollars."),
        ({"voice": "en_GB-alan-low"}, "It is twelve dollars."),
        ({"voice": "de_DE-thorsten-low"}, "It is zwölf Dollar."),
        ({"spoken_forms": False}, "It is $12."),
    ],
)
def test_figures_are_read_in_the_language_of_the_voice(model, options, spoken):
    assert model.plan("It is $12.", **options).pieces[0].spoken == spoken
