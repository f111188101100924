"""Files that a release wrote or read still open, and its jobs resume with no new request.

Commit c47665e made the folder of that name, with these tests' calls and a fake engine at 8 kHz.
Its finished audio is left out, and the report's path and port are shortened. Never make it again
with later code: a new release gets a folder of its own.
"""

import json
import shutil
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import soundfile

from voicehub import AutoModelForTextToSpeech, ConfigFile
from voicehub_cli import main
from voicehub_narrate import JobSettings, Table
from voicehub_testing import FakeEngine

RELEASED = Path(__file__).with_name("c47665e")
CHECKPOINT = "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"


@pytest.fixture(autouse=True)
def engine(tmp_path, monkeypatch):
    """Each test works in a copy of the files, whose config points at this engine."""
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))
    monkeypatch.setenv("QWEN_KEY", "key-1234")
    monkeypatch.setenv("QWEN_TEAM", "docs")
    with FakeEngine(served=CHECKPOINT, sample_rate=8000) as engine:
        config = Path("voicehub.yaml")
        config.write_text(config.read_text().replace("http://127.0.0.1:8091", engine.endpoint))
        yield engine


@pytest.fixture
def voicehub(capsys):
    def run(command):
        status = main([*command.split(), "--json"])
        out, err = capsys.readouterr()
        assert status == 0, out + err
        return json.loads(out)

    return run


def samples(path):
    return soundfile.read(path, dtype="float32")[0]


def stored(path):
    return json.loads(path.read_bytes())


def fields(value, place=""):
    """Each value of a JSON document, by its path."""
    if not isinstance(value, dict | list):
        return {place: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {path: v for key, item in items for path, v in fields(item, f"{place}/{key}").items()}


NARRATE = "narrate book.md -o book.wav --lexicon words.yaml"


def test_a_book_resumes_with_no_request(engine, voicehub):
    summary = voicehub(NARRATE)
    assert (summary["takes"], summary["reused"], engine.spoken) == (0, 5, [])
    takes = [samples(take) for take in RELEASED.glob("book.job/takes/*.wav")]
    sound = sum(map(np.count_nonzero, takes))
    assert np.count_nonzero(samples("book.wav")) == pytest.approx(sound, rel=0.01)


def test_a_sentence_added_to_a_book_clones_the_stored_voice(engine, voicehub):
    with Path("book.md").open("a") as book:
        book.write('\n<voice name="stranger">A dog, perhaps.</voice>\n')
    voicehub(NARRATE)
    (request,) = engine.spoken
    _, _, clip = request["ref_audio"].partition("base64,")
    (voice,) = RELEASED.glob("book.job/voices/*.wav")
    assert request["input"] == "A dog, perhaps."
    sent, kept = (np.trim_zeros(samples(file)) for file in (BytesIO(b64decode(clip)), voice))
    np.testing.assert_allclose(sent, kept, atol=1e-4)  # a short clip is padded with silence


@pytest.mark.parametrize(
    ("table", "folder"), [("lines.csv", "clips"), ("piper.csv -m local", "piper")]
)
def test_a_table_resumes_with_no_request_and_its_manifest_keeps_each_field(
    engine, voicehub, table, folder
):
    summary = voicehub(f"batch {table} -o {folder}")
    assert (summary["takes"], engine.spoken) == (0, [])
    clips, takes = Path(folder).glob("*.wav"), RELEASED.glob(f"{folder}/.job/takes/*.wav")
    assert {samples(c).tobytes() for c in clips} == {samples(t).tobytes() for t in takes}
    old, new = (fields(stored(root / folder / "manifest.json")) for root in (RELEASED, Path()))
    assert old.items() <= new.items()


def test_a_stored_verdict_spares_the_check(engine):
    class Ear:
        def check(self, audio, text, language):
            pytest.fail("The take was checked again.")

        def __repr__(self):
            return "Ear"

    with engine.model(CHECKPOINT) as model:
        summary = Table("checked.csv", model).speak("checked", JobSettings(check=Ear()))
    assert (summary.reused, summary.problems, engine.spoken) == (1, (), [])


def test_the_config_file_is_valid_and_its_settings_reach_the_engine(engine):
    assert main(["validate", "voicehub.yaml"]) == 0
    with ConfigFile("voicehub.yaml").load("witch") as model:
        np.testing.assert_array_equal(model.generate("Hello.").audio, engine.speech("Hello."))
    sent = {"voice": "vivian", "instructions": "Hoarse.", "language": "English", "priority": 2}
    assert sent.items() <= engine.spoken[0].items()
    headers = engine.requests[-1].headers
    assert (headers["authorization"], headers["x-team"]) == ("Bearer key-1234", "docs")


def test_a_saved_model_opens_and_speaks(engine):
    backend = {"llm_backend": "vllm", "llm_backend_config": {"endpoint": engine.endpoint}}
    with AutoModelForTextToSpeech.from_pretrained("saved", **backend) as model:
        audio = model.generate("Hello.", voice="ryan").audio
    np.testing.assert_array_equal(audio, engine.speech("Hello."))
    assert (model.model_type, engine.spoken[0]["model"]) == ("qwen3tts", CHECKPOINT)


def test_a_request_file_runs_and_its_report_keeps_each_field(engine, voicehub):
    voicehub("run request.yaml")
    np.testing.assert_allclose(samples("morning.wav"), engine.speech("Good morning."), atol=1e-4)
    assert {"voice": "vivian", "speed": 1.1}.items() <= engine.spoken[0].items()
    old, new = (fields(stored(root / "morning.report.json")) for root in (RELEASED, Path()))
    assert {path: type(value) for path, value in old.items()}.items() <= {
        path: type(value) for path, value in new.items()
    }.items()
