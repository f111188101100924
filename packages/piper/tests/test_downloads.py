"""Downloads, from a stand-in for the hub that serves the default voice under any name."""

import asyncio
import json
import threading
from types import SimpleNamespace

import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
)
from voicehub.plugin import Supervisor
from voicehub_piper.downloads import AT_ONCE, FOR_CALLERS, Downloads
from voicehub_piper.voices import DEFAULT_VOICE, REPOSITORY, voices_of

NAMES = [f"en_US-v{number}-low" for number in range(FOR_CALLERS + 3)]
CALLER = {"supervisor": Supervisor(request_id="1")}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    graph, settings = voices_of(REPOSITORY).find(None)
    (catalogue := tmp_path / "voices.json").write_text(json.dumps({name: {} for name in NAMES}))
    hub = SimpleNamespace(open=threading.Event(), begun=[], done=set(), fails=False)

    def cached(_, file, revision=None):
        if file == "voices.json":
            return str(catalogue)
        here = DEFAULT_VOICE in file or file in hub.done
        return str(settings if file.endswith(".json") else graph) if here else None

    def download(repository, file, revision):
        hub.begun.append(file)
        assert hub.open.wait(60)
        if hub.fails:
            raise ConnectionError("no route to host")
        hub.done.add(file)
        return cached(repository, file)

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", cached)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("voicehub_piper.voices.DOWNLOADS", Downloads())
    yield hub
    hub.open.set()


@pytest.fixture
def model():
    return AutoModelForTextToSpeech.from_pretrained(model_type="piper")


@pytest.fixture
def no_graph(monkeypatch):
    """Ends each call once its files are here."""

    def refuse(*_):
        raise FileNotFoundError("downloaded")

    monkeypatch.setattr("voicehub_piper.adapter.LoadedVoice", refuse)


def test_a_download_blocks_only_its_own_callers_and_few_run_at_once(hub, model):
    async def calls():
        voices = [NAMES[0], NAMES[0], *NAMES[1 : AT_ONCE + 1]]
        waiting = [asyncio.create_task(model.agenerate("Hi.", voice=v, **CALLER)) for v in voices]
        for _ in range(6000):
            if len(hub.begun) < AT_ONCE:
                await asyncio.sleep(0.01)
        assert len((await model.agenerate("Hello.", **CALLER)).audio)
        assert len(set(hub.begun)) == len(hub.begun) == AT_ONCE
        assert not any(task.done() for task in waiting)
        hub.open.set()
        assert all(len(output.audio) for output in await asyncio.gather(*waiting))

    asyncio.run(asyncio.wait_for(calls(), 120))
    assert len(hub.begun) == 2 * (AT_ONCE + 1)


def ask(model, voice, **options):
    return asyncio.run(model.agenerate("Hi.", voice=voice, **options))


def test_a_servers_callers_can_have_only_so_many_voices_downloaded(hub, model, no_graph):
    hub.open.set()
    for name in NAMES[:FOR_CALLERS]:
        with pytest.raises(FileNotFoundError):
            ask(model, name, **CALLER)
    with pytest.raises(LLMBackendCompatibilityError, match=f"{FOR_CALLERS} voices, which is the"):
        ask(model, NAMES[-1], **CALLER)
    assert len(hub.begun) == 2 * FOR_CALLERS
    for options in ({}, CALLER):  # the operator may, and the voice is then there for all
        with pytest.raises(FileNotFoundError):
            ask(model, NAMES[-1], **options)


def test_a_name_that_a_caller_makes_up_asks_nothing_of_the_hub(hub, model):
    with pytest.raises(LLMBackendCompatibilityError, match="has no voice"):
        ask(model, "en_US-nobody-low", **CALLER)
    assert not hub.begun


def test_a_failed_download_does_not_count(hub, model):
    hub.fails = True
    hub.open.set()
    for name in NAMES:
        with pytest.raises(LLMBackendRequestError, match="no route to host"):
            ask(model, name, **CALLER)


def test_a_pieces_phonemes_need_only_the_voices_settings(model, hub):
    hub.open.set()
    assert model.plan("[Ma](/mɑː/)", voice=NAMES[0]).pieces[0].phonemes == "mˈɑː"
    assert [file.rpartition("/")[2] for file in hub.begun] == [f"{NAMES[0]}.onnx.json"]


def test_phonemes_are_checked_before_speech_with_no_download_on_the_event_loop(model, hub):
    async def call():
        stream = model.astream("Hello there. " * 30 + "[Ma](/maʬ/)", voice=NAMES[0], **CALLER)
        assert hub.begun == []
        await anext(stream)

    hub.open.set()
    with pytest.raises(InvalidInputError, match="no phoneme 'ʬ'"):
        asyncio.run(call())
