"""Whatever the caller's own code does, nothing hangs and no part passes for the whole."""

import asyncio
import logging
import sqlite3
import subprocess
import sys
import threading

import pytest

from voicehub import LLMBackendRequestError, RunawaySpeechError
from voicehub.plugin import wav_header
from voicehub_testing import Fault, Reply, tone_wav


class Odd(BaseException):
    pass


def test_a_source_that_is_cancelled_is_an_error_after_the_speech_before_it(connect):
    engine, model = connect(latency=0.05)

    async def tokens():
        yield "This much is said. "
        raise asyncio.CancelledError

    heard = []
    with pytest.raises(LLMBackendRequestError, match="source was cancelled") as raised:
        heard.extend(model.stream(tokens()))
    assert sum(len(chunk.audio) for chunk in heard) == len(engine.speech("This much is said."))
    assert (raised.value.span[0], raised.value.discard) == (18, False)


@pytest.mark.parametrize("kind", [SystemExit, KeyboardInterrupt, Odd])
def test_any_exception_of_the_callers_reaches_them_and_later_calls_work(connect, kind):
    engine, model = connect()

    def fail(*_):
        raise kind

    def tokens():
        yield "Hello there. "
        fail()

    with pytest.raises(kind):
        model.generate(tokens())
    with pytest.raises(kind):
        model.generate("Hello.", on_progress=fail)
    assert len(model.generate("Hello.").audio) == len(engine.speech("Hello."))


def test_a_source_may_close_its_stream_but_not_make_a_blocking_call(connect):
    _, model = connect()

    async def tokens():
        stream.close()
        yield "Hello."

    stream = model.stream(tokens())
    assert list(stream) == []
    with pytest.raises(RuntimeError, match="wait for itself"):
        model.generate("Hello.", on_progress=lambda _: model.generate("Again."))


def test_a_stream_whose_wait_timed_out_does_not_later_look_finished(connect):
    engine, model = connect()
    engine.fail(Fault.HANG)

    async def listen():
        stream = model.astream("Hello.")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(stream), 0.05)
        await anext(stream, None)

    with pytest.raises(LLMBackendRequestError, match="ended early"):
        asyncio.run(listen())


def test_babble_that_is_still_queued_is_never_played(connect):
    engine, model = connect()
    second = tone_wav(1)[44:]
    engine.fail(Reply([wav_header(24000) + second[:4800], 0.2, *[second] * 40, 3600.0]))
    with model.stream("Hello.") as stream:
        next(stream)
        engine.wait_until(lambda: engine.requests[0].aborted)
        with pytest.raises(RunawaySpeechError) as raised:
            next(stream)
    assert raised.value.discard


def test_a_generator_runs_on_one_thread_and_is_closed_with_the_stream(connect):
    _, model = connect()
    closed = threading.Semaphore(0)

    def rows():
        database = sqlite3.connect(":memory:")
        try:
            while True:
                yield database.execute("select 'One more sentence. '").fetchone()[0]
        finally:
            database.close()
            closed.release()

    async def tokens():
        try:
            while True:
                yield "One more sentence. "
        finally:
            closed.release()

    for source in (rows(), tokens()):
        with model.stream(source) as stream:
            assert next(chunk for chunk in stream if chunk.span[0] > 100).text
        assert closed.acquire(timeout=10)


def test_an_error_before_any_take_still_says_where_to_resume(connect):
    engine, model = connect()
    engine.fail(Reply(tone_wav(1, 16000)), when=lambda text: "Second" in text)
    with pytest.raises(LLMBackendRequestError, match="sample rate changed") as raised:
        list(model.stream(["First one. ", "Second one."]))
    assert (raised.value.span[0], raised.value.discard) == (10, False)


def test_debug_logging_never_shows_the_key(connect, caplog):
    _, model = connect("sglang", config={"api_key": "sk-SECRET"})
    with caplog.at_level(logging.DEBUG):
        model.generate("Hello.")
        with pytest.raises(LLMBackendRequestError, match="answered"):
            list(model.stream("Hello.", stream_format="websocket"))
    assert caplog.text
    assert "SECRET" not in caplog.text


def test_python_exits_promptly_with_a_stream_left_open():
    program = """if True:
        import time, numpy, voicehub
        from voicehub.plugin import Adapter, Audio
        class Endless(Adapter):
            def start(self, job):
                while not time.sleep(0.01):
                    yield Audio(numpy.ones(1, "f4"), 8000)
        voicehub.register_llm_backend_support(voicehub.LLMBackendSupport(
            "endless", "native", ["speech"], "speech", "here", "any", adapter=Endless))
        model = voicehub.AutoModelForTextToSpeech.from_pretrained("x", model_type="endless")
        stream = model.stream("Hello.")
        print(len(next(stream).audio))
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, b"1", b"")
