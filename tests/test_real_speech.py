"""Piper and Kokoro speak, and Whisper must hear the text."""

import json
import re
from pathlib import Path

import httpx
import jiwer
import numpy as np
import pytest
import soundfile
import soxr
from packages.kokoro.tests.kokoro_folder import kokoro_folder

from voicehub import AutoModelForTextToSpeech
from voicehub_cli import main
from voicehub_testing import FakeEngine, Reply

from . import docs
from .gateway.processes import gateway

pytestmark = pytest.mark.filterwarnings("ignore")  # transformers' own

TEXT = (
    "The ferry left the island just after sunrise. Most of the passengers stood outside and "
    "watched the houses grow smaller. A young woman opened her bag and took out a letter from her "
    "brother. She read it slowly, smiled, and put it away again.\n\nWhen they reached the city it "
    "was raining, but nobody seemed to mind."
)
# Kokoro takes five times as long as Piper, so each way of using it gets a part.
OPENING, LETTER = TEXT[: TEXT.index(" A young")], TEXT[TEXT.index("A young") : TEXT.index("\n")]
STEADY = {"noise_scale": 0, "noise_w_scale": 0}


@pytest.fixture(scope="module")
def word_errors():
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    processor = WhisperProcessor.from_pretrained("openai/whisper-base")
    whisper = WhisperForConditionalGeneration.from_pretrained("openai/whisper-base")

    def measure(audio, rate, said=TEXT):
        features = processor(
            soxr.resample(audio, rate, 16000), sampling_rate=16000, return_tensors="pt"
        )
        heard = processor.batch_decode(
            whisper.generate(**features, language="en"), skip_special_tokens=True
        )
        errors = jiwer.wer(
            *(" ".join(re.findall(r"[a-z']+", text.lower())) for text in (said, heard[0]))
        )
        print(f"word errors: {errors:.1%}")
        return errors

    return measure


def test_say_with_no_model_named_makes_the_speech_and_half_of_it_would_not_pass(
    word_errors, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert main(["say", TEXT, "-o", "story.wav", *(f"-O{name}=0" for name in STEADY)]) == 0
    audio, rate = soundfile.read("story.wav", dtype="float32")
    assert word_errors(audio, rate) <= 0.1
    assert word_errors(audio[: len(audio) // 2], rate) > 0.3


def test_text_that_arrives_a_character_at_a_time_is_all_spoken(word_errors):
    chunks = list(
        AutoModelForTextToSpeech.from_pretrained(model_type="piper").stream(iter(TEXT), **STEADY)
    )
    assert (
        word_errors(np.concatenate([chunk.audio for chunk in chunks]), chunks[0].sample_rate) <= 0.1
    )


def test_kokoro_says_a_long_text_in_pieces(word_errors, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ["-m", str(kokoro_folder("model")), "--subtitles", "words.json"]
    assert main(["say", TEXT, "-o", "story.wav", *flags]) == 0
    audio, rate = soundfile.read("story.wav", dtype="float32")
    assert word_errors(audio, rate) <= 0.05
    words = json.loads(Path("words.json").read_bytes())["words"]
    assert [word["text"] for word in words] == re.findall(r"\w+", TEXT)
    # Cut out by its timings, a sentence's second half is heard, and nothing around it.
    part = words[13:19]
    clip = audio[round(part[0]["start"] * rate) : round(part[-1]["end"] * rate)]
    assert word_errors(clip, rate, " ".join(word["text"] for word in part)) <= 0.35


def test_kokoro_streams_a_blend_through_the_gateway(word_errors, tmp_path):
    body = {"input": OPENING, "voice": "af_heart(2)+af_bella(1)", "response_format": "pcm"}
    with gateway(
        tmp_path, {"models": {"main": {"checkpoint": str(kokoro_folder("model"))}}}
    ) as process:
        url = f"{process.url}/v1/audio/speech"
        reply = httpx.post(url, json=body, timeout=600, trust_env=False).raise_for_status()
    assert word_errors(np.frombuffer(reply.content, "<i2") / 32768, 24000, OPENING) <= 0.05


def test_kokoro_narrates_and_the_check_passes_each_take(word_errors, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("book.txt").write_text(LETTER)
    flags = ["-m", str(kokoro_folder("model")), "--voice", "bm_george", "--check", "--json"]
    assert main(["narrate", "book.txt", "-o", "book.wav", *flags]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["pieces"], summary["takes"], summary["problems"]) == (2, 2, [])
    assert word_errors(*soundfile.read("book.wav", dtype="float32"), LETTER) <= 0.05


def test_kokoro_speaks_text_that_arrives_a_character_at_a_time(word_errors):
    text = TEXT.partition("\n\n")[2]
    model = AutoModelForTextToSpeech.from_pretrained(kokoro_folder("model"))
    chunks = list(model.stream(iter(text)))
    assert len({chunk.span for chunk in chunks}) == 2
    assert word_errors(np.concatenate([chunk.audio for chunk in chunks]), 24000, text) <= 0.05


def test_the_example_of_kokoro_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hub = 'model_type="kokoro"'
    names = docs.run(
        *docs.blocks("docs/guides/cpu-voices.md"), {hub: repr(str(kokoro_folder("model")))}
    )
    assert [word.text for word in names["output"].words] == ["Good", "morning"]


def test_say_with_no_flag_redoes_a_take_that_lacks_not(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("VOICEHUB_CHECK")
    text, takes = "Do not press the red button.", [tmp_path / "bad.wav", tmp_path / "good.wav"]
    with AutoModelForTextToSpeech.from_pretrained(model_type="piper") as piper:
        piper.generate(text.replace("not ", ""), output_file=takes[0], **STEADY)
        piper.generate(text, output_file=takes[1], **STEADY)
    with FakeEngine(served="Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice") as engine:
        for take in takes:
            engine.fail(Reply(take.read_bytes()), times=1)
        model = ["-m", engine.served, "--backend", "vllm", "--endpoint", engine.endpoint]
        assert main(["say", text, "-o", str(tmp_path / "said.wav"), "--json", *model]) == 0
    metadata = json.loads(capsys.readouterr().out)
    assert (metadata["checked"], metadata["retries"]) == (True, 1)
    said, good = (soundfile.read(path)[0] for path in (tmp_path / "said.wav", takes[1]))
    assert said == pytest.approx(good, abs=1e-3)
