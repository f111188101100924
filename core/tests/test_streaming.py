import asyncio
import threading
import time
from itertools import chain, count, islice

import numpy as np
import pytest

from voicehub import (
    FLUSH,
    InvalidInputError,
    LLMBackendRequestError,
    RunawaySpeechError,
    TruncatedSpeechError,
    VoiceHubWarning,
)
from voicehub.plugin import SpeechAdapter, wav_header
from voicehub_testing import Fault, Reply, tone_wav

TEXT = "Fetch six masks for the players."
STORY = " ".join(f"This is sentence number {number} of the story." for number in range(60))


def joined(chunks):
    return np.concatenate([chunk.audio for chunk in chunks])


async def gathered(stream):
    async with stream:
        return [chunk async for chunk in stream]


@pytest.mark.parametrize("text", [TEXT, STORY[:900]], ids=["short", "long"])
@pytest.mark.parametrize("form", ["sse", "audio"])
@pytest.mark.parametrize("dialect", ["vllm", "sglang", "openai"])
def test_a_stream_equals_generate(connect, dialect, form, text):
    _, model = connect(dialect, sample_rate=44100, channels=2)
    whole = model.generate(text).audio
    stream = model.stream(text, stream_format=form)
    for chunks in (list(stream), asyncio.run(gathered(model.astream(text, stream_format=form)))):
        assert np.array_equal(joined(chunks), whole)
        assert {chunk.sample_rate for chunk in chunks} == {44100}
    assert stream.metadata["audio_seconds"] == pytest.approx(len(whole) / 44100)


def test_an_engine_that_ignores_the_stream_flags_still_works(connect, dialect):
    engine, model = connect(dialect)
    engine.fail(Fault.IGNORES_STREAM)
    assert np.array_equal(joined(model.stream(TEXT)), engine.speech(TEXT))


def test_audio_is_handed_over_while_the_engine_is_still_working(connect):
    engine, model = connect()
    engine.fail(Reply([wav_header(24000) + tone_wav(0.1)[44:], 3600.0]))
    with model.stream(TEXT) as stream:
        assert len(next(stream).audio) > 0
        assert not engine.requests[0].finished
    engine.wait_until(lambda: engine.requests[0].aborted)
    assert list(stream) == []


def test_each_chunk_names_its_span_and_the_spans_run_through_the_text(connect):
    engine, model = connect()
    chunks = list(model.stream(STORY))
    spans = list(dict.fromkeys(chunk.span for chunk in chunks))
    assert "".join(STORY[start:end] for start, end in spans) == STORY
    for span in spans:
        own = [chunk for chunk in chunks if chunk.span == span]
        assert {chunk.text for chunk in own} == {STORY[slice(*span)]}
        assert np.array_equal(joined(own), engine.speech(own[0].text))


def test_speech_starts_before_the_text_has_ended(connect):
    engine, model = connect()
    heard = threading.Event()

    def tokens():
        yield from ("When the ", "rain stops", ", ")
        assert heard.wait(10)
        yield from ("we go. ", "Bring a hat")

    stream = model.stream(tokens())
    first = next(stream)
    heard.set()
    assert np.array_equal(
        joined([first, *stream]), engine.speech("When the rain stops, we go. Bring a hat")
    )
    assert sorted(body["input"] for body in engine.spoken) == [
        "Bring a hat",
        "When the rain stops,",
        "we go.",
    ]


def test_any_iterable_serves_any_call(connect):
    engine, model = connect()

    async def tokens():
        for character in STORY[:200]:
            await asyncio.sleep(0)
            yield character

    results = [
        joined(model.stream(tokens())),
        joined(asyncio.run(gathered(model.astream(tokens())))),
        joined(asyncio.run(gathered(model.astream(list(STORY[:200]))))),
        model.generate(iter(STORY[:200])).audio,
    ]
    assert all(np.array_equal(audio, engine.speech(STORY[:200])) for audio in results)


def test_the_text_sources_own_error_arrives_after_the_speech_before_it(connect):
    engine, model = connect()

    def tokens():
        yield "This part is fine. And th"
        raise ConnectionError("the LLM went away")

    heard = []
    with pytest.raises(ConnectionError, match="the LLM went away"):
        heard.extend(model.stream(tokens()))
    assert np.array_equal(joined(heard), engine.speech("This part is fine."))


def texts(engine):
    return [request["input"] for request in engine.spoken]


def test_a_flush_speaks_what_has_arrived_and_the_text_goes_on(connect):
    engine, model = connect()
    heard = threading.Event()

    def tokens():
        yield from (FLUSH, "Let me ", "check.", FLUSH, FLUSH)
        assert heard.wait(10)
        yield from (" ", FLUSH, "It", "", " ships today.")

    chunks = []
    for chunk in model.stream(tokens()):
        chunks.append(chunk)
        if len(joined(chunks)) == len(engine.speech("Let me check.")):
            heard.set()
    assert texts(engine) == ["Let me check.", "It ships today."]
    assert sorted({chunk.span[1] for chunk in chunks}) == [13, 29]
    assert "".join(tokens())[14:29] == "It ships today."


def test_async_text_can_flush(connect):
    engine, model = connect()

    async def main():
        heard = asyncio.Event()

        async def tokens():
            yield "One moment"
            yield FLUSH
            await asyncio.wait_for(heard.wait(), 10)
            yield " please."

        async for _ in model.astream(tokens()):
            heard.set()

    asyncio.run(main())
    assert texts(engine) == ["One moment", "please."]


def test_a_flush_warns_if_the_text_must_not_be_split(connect, monkeypatch):
    engine, model = connect()
    monkeypatch.setattr(SpeechAdapter, "piece_chars", lambda self, options: None)
    stream = model.stream(["One. ", FLUSH, "Two."])
    with pytest.warns(VoiceHubWarning, match="a flush does nothing"):
        list(stream)
    assert texts(engine) == ["One. Two."]
    assert "a flush does nothing" in stream.metadata["warnings"][0]


def test_the_calls_language_decides_where_sentences_end(connect):
    engine, model = connect()
    wanted = ["Das ist ein erster Satz.", "Es war 31. Dezember und sehr kalt."]
    text, options = " ".join(wanted), {"language": "de", "piece_chars": 50, "concurrency": 1}
    list(model.stream(iter(text), **options))
    model.generate(text, **options)
    assert texts(engine) == wanted * 2
    assert [piece.text.strip() for piece in model.plan(text, **options).pieces] == wanted


def test_the_next_piece_is_made_while_this_one_plays_but_no_more_than_a_few(connect):
    engine, model = connect()
    pulled = count()
    with model.stream(
        (f"Sentence {next(pulled)}. " for _ in range(10_000)), concurrency=2
    ) as stream:
        next(stream)
        engine.wait_until(lambda: len(engine.spoken) == 3)
        time.sleep(0.2)
        assert len(engine.spoken) == 3
    assert next(pulled) <= 4


def test_a_slow_listener_holds_the_engine_back_and_does_not_time_it_out(connect):
    engine, model = connect(config={"timeout": 1})
    sent, second = count(), tone_wav(1)[44:]
    engine.fail(Reply(chain([wav_header(24000)], (second for _ in range(3000) if next(sent) >= 0))))
    with model.stream(TEXT, max_audio_seconds=0) as stream:
        next(stream)
        time.sleep(1.3)
        assert next(sent) < 1000  # a minute in the stream, and what the sockets hold
        assert len(joined(islice(stream, 200))) > 0


@pytest.mark.parametrize("how", ["close", "cancel", "timeout"])
def test_an_async_stream_ends_its_request_before_the_first_byte(connect, how):
    engine, model = connect()
    engine.fail(Fault.HANG)

    async def interrupt():
        stream = model.astream(STORY)
        listener = asyncio.create_task(
            gathered(stream) if how != "timeout" else model.agenerate(STORY)
        )
        await asyncio.to_thread(engine.wait_until, lambda: len(engine.spoken) == 4)
        stream.close() if how == "close" else listener.cancel()
        await asyncio.to_thread(engine.wait_until, lambda: all(r.aborted for r in engine.requests))
        return (await asyncio.gather(listener, return_exceptions=True))[0]

    result = asyncio.run(interrupt())
    assert result == [] if how == "close" else isinstance(result, asyncio.CancelledError)
    assert len(engine.spoken) == 4


def test_another_thread_can_interrupt_a_stream_that_waits_for_text(connect):
    _, model = connect()
    waiting, never = threading.Event(), threading.Event()
    stream = model.stream(iter(lambda: waiting.set() or never.wait(10) or "", True))
    threading.Thread(target=lambda: waiting.wait(10) and stream.close()).start()
    assert list(stream) == []
    never.set()


def test_breaking_out_of_the_loop_ends_the_engines_work(connect):
    engine, model = connect(real_time_factor=1)
    for _ in model.stream(STORY):
        break
    engine.wait_until(lambda: all(request.aborted for request in engine.requests))
    assert 1 <= len(engine.spoken) <= 4


@pytest.mark.parametrize("fault", [Fault.BROKEN, Fault.CUT, Fault.FAILS_MIDWAY, Fault.TRUNCATED])
def test_a_failure_after_audio_raises_says_discard_and_repeats_nothing(connect, fault):
    engine, model = connect("sglang")
    engine.fail(fault, times=1)
    heard = []
    with pytest.raises(LLMBackendRequestError) as raised:
        heard.extend(model.stream(TEXT))
    assert np.array_equal(joined(heard), engine.speech(TEXT[:16]))
    assert (raised.value.discard, raised.value.span, len(engine.spoken)) == (
        True,
        (0, len(TEXT)),
        1,
    )


def test_a_failure_before_any_of_a_pieces_audio_says_that_what_was_played_stands(connect):
    engine, model = connect()
    engine.fail(Reply.error(500, "boom"), when=lambda text: "Second" in text)
    heard = []
    with pytest.raises(LLMBackendRequestError, match="boom") as raised:
        heard.extend(model.stream(["First one. ", "Second one."]))
    assert np.array_equal(joined(heard), engine.speech("First one."))
    assert (raised.value.discard, raised.value.span) == (False, (10, 22))


@pytest.mark.parametrize("fault", [Fault.BROKEN, Fault.TRUNCATED, Fault.RUNAWAY])
def test_a_piece_that_fails_ahead_of_the_listener_is_redone_unheard(connect, fault):
    engine, model = connect("sglang")
    engine.fail(fault, times=1, when=lambda text: "Second" in text)
    with model.stream(["First one. ", "Second one."]) as stream:
        first = next(stream)
        engine.wait_until(lambda: len(engine.spoken) == 3)
        assert np.array_equal(joined([first, *stream]), engine.speech("First one. Second one."))
        assert stream.metadata["retries"] == 1


def test_a_runaway_stream_is_stopped_at_the_bound(connect):
    engine, model = connect()
    engine.fail(Fault.RUNAWAY)
    heard = []
    with pytest.raises(RunawaySpeechError):
        heard.extend(model.stream(TEXT, max_audio_seconds=5))
    assert sum(len(chunk.audio) for chunk in heard) / 24000 <= 5


def test_a_take_whose_headers_say_that_it_is_cut_is_never_played(connect):
    engine, model = connect()
    engine.fail(Reply(tone_wav(1), headers={"X-Audio-Truncated": "true"}))
    with pytest.raises(TruncatedSpeechError) as raised:
        next(model.stream(TEXT))
    assert (raised.value.discard, len(raised.value.audio)) == (False, 24000)


def test_a_stream_takes_no_output_file(connect):
    with pytest.raises(InvalidInputError, match="only generate"):
        connect()[1].stream(TEXT, output_file="speech.wav")
