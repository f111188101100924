"""With the real model, quantised. tests/test_real_speech.py has Whisper listen to the full one."""

import asyncio
import re
import shutil
import threading
import tracemalloc

import numpy as np
import onnx
import pytest
from kokoro_folder import kokoro_folder

from voicehub import (
    AutoModelForTextToSpeech,
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    VoiceHubWarning,
)
from voicehub.plugin import OnnxSession
from voicehub_kokoro.decoder.export import KNOWN, structure
from voicehub_kokoro.files import REPOSITORY
from voicehub_text import UnreadableTextError

load = AutoModelForTextToSpeech.from_pretrained


def test_a_stream_is_the_same_a_sentence_at_a_time_and_its_words_lie_on_the_sound(model):
    text = "It is $5. Go on."
    output = model.generate(text, word_timings=True)
    chunks = list(model.stream(text, word_timings=True))
    np.testing.assert_array_equal(np.concatenate([chunk.audio for chunk in chunks]), output.audio)
    said = [[word.text for word in chunk.words] for chunk in chunks if chunk.words]
    assert (output.sample_rate, said) == (24000, [["It", "is", "$5"], ["Go", "on"]])
    inside = np.zeros(len(output.audio), bool)
    for word in output.words:
        inside[round(word.start * 24000) : round(word.end * 24000)] = True
    assert (output.audio[inside] ** 2).sum() > 0.7 * (output.audio**2).sum()
    assert 0.2 < output.words[3].start - output.words[2].end < 0.8
    assert output.words[0].start < 0.2


def test_the_fused_graph_gives_the_same_speech(model, monkeypatch, tmp_path):
    fused = model.generate("Hi.", speed=2).audio
    monkeypatch.setenv("VOICEHUB_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("voicehub_kokoro.parts.fuse", lambda _: None)
    plain = load(kokoro_folder()).generate("Hi.", speed=2).audio
    # Rounding to 8 bits magnifies the last digit, which may also move the start of the sound.
    length = min(len(fused), len(plain))
    assert 0 < (fused[-length:] - plain[-length:]).std() < 0.2 * plain.std()


def test_the_quantised_export_is_told_from_the_known_one_in_less_memory_than_it_holds():
    graph = onnx.load(file := kokoro_folder() / "onnx/model_quantized.onnx")
    tracemalloc.start()
    try:
        assert structure(graph) != KNOWN
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size
    finally:
        tracemalloc.stop()


def test_a_sentence_of_over_510_phonemes_is_all_spoken_and_timed(model, asked):
    text = "seven thousand and " * 60 + "one."
    output = model.generate(text, piece_chars=2000, word_timings=True)
    assert [word.text for word in output.words] == re.findall(r"\w+", text)
    assert len(asked) == 3
    assert sum(len(ids) for ids, _ in asked) > 1100 > 510 >= max(len(ids) for ids, _ in asked)


def test_a_blend_is_the_weighted_mean_of_its_voices(model, asked):
    for voice in ("af_heart", "AF_Bella", "af_heart(2) + af_bella(1)", "af_heart,af_bella", None):
        model.generate("Hello.", voice=voice)
    heart, bella, weighted, even, default = (styles for _, styles in asked)
    np.testing.assert_allclose(weighted, (2 * heart + bella) / 3, atol=1e-6)
    np.testing.assert_allclose(even, (heart + bella) / 2, atol=1e-6)
    assert np.array_equal(default, heart)
    assert not np.allclose(heart, bella)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"voice": "af_hart"}, "Did you mean 'af_heart'"),
        ({"voice": "../tokenizer"}, "has no voice"),
        ({"voice": "af_heart(0)"}, "weights above 0"),
        ({"voice": "af_heart(-1)+af_sky"}, "not a blend"),
        ({"voice": "af_heart+"}, "not a blend"),
        ({"language": "de"}, "language"),
        ({"speed": 3}, "speed"),
    ],
)
def test_what_it_cannot_do_is_refused_in_a_dry_run(options, reason):
    with pytest.raises((LLMBackendCompatibilityError, InvalidInputError), match=reason):
        load("kokoro").plan("Hello.", **options)


@pytest.mark.parametrize(
    ("options", "spoken"),
    [
        ({}, "It is twelve dollars."),
        ({"voice": "jf_alpha", "language": "en"}, "It is twelve dollars."),
        ({"voice": "ef_dora"}, "It is doce dólares."),
        ({"language": "French"}, "It is douze dollars."),
    ],
)
def test_the_language_is_that_of_the_voice_unless_it_is_set(model, options, spoken):
    assert model.plan("It is $12.", **options).pieces[0].spoken == spoken


@pytest.mark.parametrize(
    ("text", "voice", "place"),
    [
        ("Send it to 北京.", "af_heart", "北京"),
        ("नमस्ते", "af_heart", "नमस्ते"),
        ("So x ∈ y.", "af_heart", "∈"),
        ("Son 3 ÷ 2.", "ef_dora", "÷"),
    ],
)
def test_text_that_it_cannot_read_is_refused_before_any_speech(model, asked, text, voice, place):
    with pytest.raises(UnreadableTextError) as caught:
        model.generate(text, voice=voice, spoken_forms=False)
    assert ([found.text for found in caught.value.places], asked) == ([place], [])


def test_a_voice_reads_its_own_script_and_transliterates_a_word_of_another(model):
    assert model.plan("नमस्ते", voice="hf_alpha").warnings == []
    with pytest.warns(VoiceHubWarning, match="transliterated"):
        assert model.plan("He said नमस्ते.").pieces[0].spoken == "He said namaste."


def test_a_cancel_stops_the_graph_in_the_middle_of_a_sentence(model, monkeypatch):
    began, ended, outcome, run = threading.Event(), threading.Event(), [], OnnxSession.run

    def watched(*arguments):
        began.set()
        try:
            outcome.append(run(*arguments))
        except Exception as error:
            outcome.append(str(error))
        ended.set()

    async def cancel():
        task = asyncio.create_task(model.agenerate("and on " * 40))
        await asyncio.to_thread(began.wait, 300)
        task.cancel()

    monkeypatch.setattr(OnnxSession, "run", watched)
    asyncio.run(cancel())
    assert ended.wait(300)
    assert "terminate" in outcome[0]


def test_the_hub_is_asked_for_the_voice_and_the_chosen_graph(model, monkeypatch, asked, tmp_path):
    def download(repository, name, revision):
        files.append((repository, name))
        if not (kokoro_folder() / name).exists():
            raise ConnectionError
        return str(kokoro_folder() / name)

    files = []
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda _: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    hub = load("hexgrad/Kokoro-82M")
    assert (hub.list_voices(), files) == (model.list_voices(), [])
    hub.generate("Hello.", voice="bf_emma", quantized=True)
    names = ("tokenizer.json", "voices/bf_emma.bin", "onnx/model_quantized.onnx")
    assert set(files) == {(REPOSITORY, name) for name in names}
    with pytest.raises(LLMBackendRequestError, match=r"onnx/model\.onnx.*local folder"):
        hub.generate("Hello.")


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("voices/af_heart.bin", b"a pointer to a large file", "not a Kokoro voice"),
        ("voices/af_heart.bin", bytes(510 * 1024), "not a Kokoro voice"),
        ("voices/af_heart.bin", None, "no Kokoro voice"),
        ("onnx/model.onnx", b"a pointer to a large file", "not Kokoro's graph"),
        ("onnx/model.onnx", b"", "not onnx-community's export"),
        ("tokenizer.json", None, "has no tokenizer.json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_folder_names_its_fault(tmp_path, name, content, reason):
    for folder in ("voices", "onnx"):
        (tmp_path / folder).mkdir()
    for file in ("voices/af_heart.bin", "tokenizer.json"):
        shutil.copy(kokoro_folder() / file, tmp_path / file)
    (tmp_path / name).unlink() if content is None else (tmp_path / name).write_bytes(content)
    with pytest.raises((InvalidInputError, FileNotFoundError), match=reason):
        load(tmp_path, model_type="kokoro").load()
