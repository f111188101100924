"""What commit d7920a0 stored still opens whole, and its jobs resume with no new request.

That commit made the folder of its name, with these tests' calls, Piper and a fake engine at 8 kHz.
Never make it again with later code: a new release gets a folder of its own.
"""

import asyncio
import json
import shutil
from base64 import b64decode
from pathlib import Path

import httpx
import pytest

from voicehub import ConfigFile
from voicehub_cli import main
from voicehub_narrate import Book, Edition, JobSettings
from voicehub_server import Gateway
from voicehub_testing import FakeEngine

RELEASED = Path(__file__).with_name("d7920a0")
SPLIT = "narrate book.md --split-chapters -o chapters --subtitles srt --lexicon words.yaml"
BATCH = "batch lines.csv -o data --layout ljspeech --lexicon words.yaml"


@pytest.fixture(autouse=True)
def engine(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))
    with FakeEngine(served="Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice", sample_rate=8000) as engine:
        config = Path("voicehub.yaml")
        config.write_text(config.read_text().replace("http://127.0.0.1:8091", engine.endpoint))
        yield engine


def said(engine):
    return sorted(request["input"] for request in engine.spoken)


def test_a_book_keeps_its_takes_verdicts_and_word_timings():
    class Ear:
        def check(self, audio, text, language):
            pytest.fail("The take was checked again.")

        def __repr__(self):
            return "Ear"

    with ConfigFile().load("local") as piper:
        book = Book("timed.md", piper, lexicon="words.yaml")
        job, untrimmed = JobSettings(check=Ear()), Edition(trim=False)
        summary = book.narrate("timed.wav", job, subtitles="timed.json", edition=untrimmed)
    assert (summary.takes, summary.reused) == (0, 2)
    old, new = (json.loads((root / "timed.json").read_text()) for root in (RELEASED, Path()))
    assert new == old


def test_split_chapters_are_still_the_jobs_own(engine):
    book = Path("book.md")
    book.write_text(book.read_text().replace("# One", "# New\n\nA new start.\n\n# One"))
    assert main([*SPLIT.split(), "--no-word-timings"]) == 0
    assert said(engine) == ["A new start.", "New"]
    assert sorted(path.name for path in Path("chapters").iterdir()) == [
        f"{stem}.{suffix}" for stem in ("01 New", "02 One", "03 Two") for suffix in ("mp3", "srt")
    ]


def test_a_data_set_is_still_the_jobs_own(engine):
    table = Path("lines.csv")
    table.write_text(table.read_text().replace("$5", "$6"))
    assert main(BATCH.split()) == 0
    assert said(engine) == ["Pay six dollars."]
    assert Path("data/metadata.csv").read_text().splitlines() == [
        "first|Read Heller.|Read Catch twenty-two.",
        "second|Pay $6.|Pay six dollars.",
    ]


def test_the_gateways_config_serves_its_voices_and_the_stored_one(engine):
    assert main(["validate", "voicehub.yaml"]) == 0
    config = ConfigFile()
    gateway = Gateway({name: config.load(name) for name in config.models}, config=config)

    async def speak(key, **fields):
        transport, headers = httpx.ASGITransport(gateway), {"Authorization": f"Bearer {key}"}
        async with httpx.AsyncClient(transport=transport, headers=headers) as client:
            body = {"input": "Read **Heller**.", "response_format": "wav", **fields}
            return (await client.post("http://127.0.0.1/v1/audio/speech", json=body)).status_code

    async def calls():
        key = "caller-key-1234"
        return [
            await speak("wrong"),
            await speak(key, voice="witch"),
            await speak(key, voice="ada"),
        ]

    assert asyncio.run(calls()) == [401, 200, 200]
    witch, ada = engine.spoken
    assert (witch["voice"], witch["input"]) == ("vivian", "Read Catch 22.")
    clip = b64decode(ada["ref_audio"].partition(",")[2])[44:]
    assert (clip, ada["ref_text"]) == ((b"\x00\x20" * 10 + b"\x00\xe0" * 10) * 400, "Hello.")
