"""What a server controls in a call."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from voicehub import LLMBackendRequestError
from voicehub.plugin import Supervisor
from voicehub_testing import Reply

TEXT = "The first sentence. The second one. And a third."


async def arriving(text):
    for character in text:
        yield character


def chunks_of(model, text, **settings):
    async def listen():
        return [chunk async for chunk in model.astream(text, supervisor=Supervisor(**settings))]

    return asyncio.run(listen())


@pytest.mark.parametrize("source", [str, arriving])
@pytest.mark.parametrize("start", [4, 19, 20, 35, len(TEXT)])
def test_a_call_starts_where_another_stopped_and_keeps_the_texts_spans(connect, source, start):
    engine, model = connect()
    chunks = chunks_of(model, source(TEXT), start=start)
    assert sum(len(chunk.audio) for chunk in chunks) == len(engine.speech(TEXT[start:]))
    assert "".join(TEXT[slice(*span)] for span in sorted({c.span for c in chunks})) == TEXT[start:]


def test_only_a_supervised_calls_requests_carry_its_id(connect):
    engine, model = connect()
    chunks_of(model, TEXT, request_id="call-42")
    model.generate(TEXT)
    assert [request.headers.get("x-request-id") for request in engine.requests] == ["call-42", None]


def test_each_piece_is_made_inside_working_which_may_refuse_it(connect):
    engine, model = connect()
    seen = []

    @asynccontextmanager
    async def working(piece):
        seen.append(piece and piece.text.strip())
        if len(seen) == 4:
            raise LookupError
        yield

    with pytest.raises(LookupError):
        chunks_of(model, arriving(TEXT), working=working)
    assert seen == [None, "The first sentence.", "The second one.", "And a third."]
    assert sorted(body["input"] for body in engine.spoken) == seen[1:3]


@pytest.mark.parametrize(("wait", "requests"), [("0", 3), ("1", 1)])
def test_an_impatient_call_never_waits_to_retry(connect, caplog, wait, requests):
    engine, model = connect()
    engine.fail(Reply.error(503, "busy", {"Retry-After": wait}))
    with caplog.at_level("DEBUG", "voicehub"), pytest.raises(LLMBackendRequestError):
        chunks_of(model, TEXT, patient=False)
    assert (len(engine.spoken), caplog.text.count("in 0.00 s")) == (requests, requests - 1)
