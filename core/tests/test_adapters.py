"""The contract carries other wire protocols and in-process models."""

import asyncio
import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    LLMBackendSupport,
    VoiceHubWarning,
)
from voicehub.plugin import Adapter, Audio, Exchange, SpeechAdapter, read_speech, speech_record
from voicehub_testing import Reply, tone_wav


def test_a_multipart_exchange_can_lead_to_another(connect):
    class Ticket:
        body = b""

        def feed(self, data):
            self.body += data
            return []

        def finish(self):
            return [Exchange(f"/download/{self.body.decode()}", method="GET", reader=read_speech)]

    class Tasks(Adapter):
        def start(self, job):
            clip = ("clip", ("a.wav", job.options["reference_audio"].wav, "audio/wav"))
            return Exchange(
                "/submit", form={"text": job.text}, files=[clip], reader=lambda _: Ticket()
            )

    engine, model = connect(record={"adapter": Tasks})
    seen = []
    engine._server.answer = lambda request: (
        seen.append(request) or Reply(b"42" if request.body else tone_wav(1))
    )
    assert len(model.generate("Grüß dich.", reference_audio=tone_wav(2)).audio) == 24000
    assert [request.path for request in seen] == ["/submit", "/download/42"]
    assert tone_wav(2) in seen[0].body
    assert "Grüß dich.".encode() in seen[0].body


@pytest.fixture
def in_process(register):
    def model(speak):
        adapter = type("Local", (Adapter,), {"start": lambda _, job: speak(job)})
        register(
            LLMBackendSupport(
                "local", "native", ["speech"], "speech", "here", "any", adapter=adapter
            )
        )
        return AutoModelForTextToSpeech.from_pretrained("x", model_type="local")

    return model


def test_closing_a_stream_closes_an_in_process_generator(in_process):
    release, cleaned, steps = threading.Event(), threading.Event(), []

    def speak(job):
        try:
            for step in range(100):
                steps.append(step)
                yield Audio(np.ones(800, np.float32), 8000)
                release.wait(10)
        finally:
            cleaned.set()

    with in_process(speak).stream("Hello.") as stream:
        assert len(next(stream).audio) == 800
    release.set()
    assert cleaned.wait(10)
    assert len(steps) <= 2


def test_an_in_process_failure_is_a_request_error_with_its_cause(in_process):
    def speak(job):
        yield Audio(np.ones(800, np.float32), 8000)
        raise MemoryError("no room")

    with pytest.raises(LLMBackendRequestError, match="no room") as raised:
        in_process(speak).generate("Hello.")
    assert isinstance(raised.value.__cause__, MemoryError)
    assert len(raised.value.audio) == 800


@pytest.mark.parametrize("text", ["Hello.", ["One. ", "Two. ", "Three."] * 3], ids=["one", "many"])
@pytest.mark.parametrize(
    ("kind", "seen"), [(SystemExit, SystemExit), (asyncio.CancelledError, LLMBackendRequestError)]
)
def test_nothing_that_an_adapter_raises_can_hang_a_call(in_process, text, kind, seen):
    def speak(job):
        raise kind

    with pytest.raises(seen):
        in_process(speak).generate(text)


class Checked(SpeechAdapter):
    checks_voice = True
    preset_voices = ("builtin",)


def test_a_voice_is_checked_against_the_engines_list_which_is_asked_again_on_a_miss(connect):
    engine, model = connect(record={"adapter": Checked})
    model.generate("Hi.", voice="builtin")
    assert len(engine.requests) == 1
    for _ in range(3):
        model.generate("Hi.", voice="RYAN")
    assert len(engine.requests) == 5
    with pytest.raises(
        LLMBackendCompatibilityError, match=r"no voice 'vivien'\. Did you mean 'vivian'"
    ):
        model.generate("Hi.", voice="vivien")
    engine.voices.append("vivien")
    model.generate("Hi.", voice="vivien")
    assert [body["voice"] for body in engine.spoken] == [
        "builtin",
        "RYAN",
        "RYAN",
        "RYAN",
        "vivien",
    ]


def test_an_engine_without_a_list_judges_for_itself(connect):
    engine, model = connect(record={"adapter": Checked}, voices=None)
    assert model.list_voices() == ["builtin"]
    model.generate("Hi.", voice="anyone")
    assert engine.spoken[0]["voice"] == "anyone"


def test_a_failed_poll_is_repeated_and_the_work_is_submitted_once(connect):
    class Ticket:
        def feed(self, data):
            return []

        def finish(self):
            return [Exchange("/result", method="GET", reader=read_speech)]

    class Tasks(Adapter):
        def start(self, job):
            return Exchange("/submit", json={}, reader=lambda _: Ticket())

    engine, model = connect(record={"adapter": Tasks})
    seen, replies = [], iter([Reply(b"42"), Reply.error(503, "Busy"), Reply(tone_wav(1))])
    engine._server.answer = lambda request: seen.append(request.path) or next(replies)
    output = model.generate("Hello.")
    assert seen == ["/submit", "/result", "/result"]
    assert (len(output.audio), output.metadata["retries"]) == (24000, 1)


def test_an_exclusive_models_calls_take_turns_across_threads_and_loops(connect):
    speaking, crowd = [], []

    class Alone(Adapter):
        exclusive = True

        def start(self, job):
            speaking.append(job)
            time.sleep(0.02)
            crowd.append(len(speaking))
            speaking.remove(job)
            yield Audio(np.ones(8000, np.float32), 8000)

    _, model = connect(record={"adapter": Alone})

    async def one_gives_up():
        calls = [asyncio.create_task(model.agenerate(f"Async {n}.")) for n in range(4)]
        await asyncio.sleep(0)
        calls.pop().cancel()
        return await asyncio.gather(*calls)

    with ThreadPoolExecutor() as pool:
        blocking = pool.map(model.generate, [f"Sync {n}." for n in range(4)])
        outputs = [*asyncio.run(one_gives_up()), *blocking]
    assert [len(output.audio) for output in outputs] == [8000] * 7
    assert set(crowd) == {1}


def test_a_probe_over_an_adapters_own_connection_shows_no_secret(connect):
    class Talkative(Adapter):
        def probe(self):
            raise LLMBackendRequestError(f"Bad key {self.target.config.api_key}")

    _, model = connect(record={"adapter": Talkative}, config={"api_key": "open-sesame"})
    with pytest.raises(LLMBackendRequestError, match="Bad key <redacted>"):
        model.probe()


def test_an_adapter_with_no_probe_claims_no_engine_and_its_bug_has_a_place(connect):
    class Buggy(Adapter):
        def start(self, job):
            return job.options["missing"]

    _, model = connect(record={"adapter": Buggy})
    assert (model.probe().engine, model.probe().models) == ("", ())
    with pytest.raises(
        LLMBackendRequestError, match=r"failed in start \(test_adapters, line \d+\): KeyError"
    ):
        model.generate("Hello.")


TONE = np.full(24000, 0.1, np.float32)


@pytest.mark.parametrize(
    ("work", "problem"),
    [
        ([TONE], "gave ndarray, and not Audio"),
        ([b"ab"], "gave bytes, and not Audio"),
        (Audio(TONE, 24000), "'Audio' object is not iterable"),
        (None, "'NoneType' object is not iterable"),
    ],
)
def test_an_adapter_that_gives_anything_but_audio_is_told_so(connect, work, problem):
    _, model = connect(record={"adapter": type("Lax", (Adapter,), {"start": lambda *_: work})})
    with pytest.raises(LLMBackendRequestError, match=problem):
        model.generate("Hello.")


def test_a_plugin_may_name_the_scheme_of_its_endpoint(register):
    class Wire(Adapter):
        def start(self, job):
            yield Audio(np.full(24000, 0.1, np.float32), 24000)

    record = LLMBackendSupport(
        "wire", "wire", ["speech"], "speech", "Wire", "any", adapter=Wire, schemes=["tcp"]
    )
    register(record)

    def load(endpoint, model_type="wire"):
        return AutoModelForTextToSpeech.from_pretrained(
            "x", model_type=model_type, llm_backend_config={"endpoint": endpoint}
        )

    assert len(load("tcp://127.0.0.1:1").generate("Hi.").audio) == 24000
    register(speech_record("web", "web", "any"))
    for endpoint, model_type, reason in [
        ("http://127.0.0.1:1", "wire", "such as tcp://"),
        ("tcp://me:pw@127.0.0.1:1", "wire", "credentials"),
        ("tcp://127.0.0.1:1", "web", "HTTP"),
    ]:
        with pytest.raises(InvalidInputError, match=reason):
            load(endpoint, model_type)


@pytest.mark.parametrize("method", ["start", "confirm", "list_voices", "probe"])
def test_a_plugins_exception_names_its_own_line_and_not_a_librarys(connect, method):
    def dial(self, *_):
        socket.create_connection(("127.0.0.1", int(self.target.config.endpoint.split(":")[2])))

    engine, model = connect(record={"adapter": type("Dialling", (Adapter,), {method: dial})})
    engine.close()
    place = rf"failed in dial \(test_adapters, line {dial.__code__.co_firstlineno + 1}\)"
    with pytest.raises(LLMBackendRequestError, match=place + ": ConnectionRefusedError"):
        getattr(model, method, lambda: model.generate("Hi."))()


def test_a_clean_up_that_fails_loses_neither_the_speech_nor_the_other_clean_ups(connect):
    cleaned = []

    class Untidy(Adapter):
        def start(self, job):
            job.end.then(lambda: cleaned.append(True))
            job.end.then(lambda: os.close(-1))
            yield Audio(np.full(24000, 0.1, np.float32), 24000)

    _, model = connect(record={"adapter": Untidy})
    with pytest.warns(VoiceHubWarning, match=r"test_adapters, line \d+\): OSError"):
        assert len(model.generate("Hi.").audio) == 24000
    assert cleaned == [True]


def test_an_upload_replaces_an_engines_voice_only_with_overwrite(connect):
    engine, model = connect()
    engine.voices = ["Ada"]
    with model:
        with pytest.raises(InvalidInputError, match="ada exists already"):
            model.upload_voice("ada", tone_wav(2), consent="form 7")
        assert [request.method for request in engine.requests] == ["GET"]
        model.upload_voice("ada", tone_wav(2), consent="form 7", overwrite=True)
        assert engine.requests[-1].method == "POST"
