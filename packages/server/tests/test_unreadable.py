"""Text that a voice cannot read is the caller's to mend, and no fault of the model's."""

import asyncio
import json
import string
from itertools import pairwise

import httpx
import numpy as np
import pytest
from conftest import refusal, samples

from voicehub import (
    LLMBackendRequestError,
    LLMBackendSupport,
    register_llm_backend_support,
    unregister_llm_backend_support,
)
from voicehub.options import schema
from voicehub.plugin import Adapter, Audio
from voicehub_server import Gateway, GatewayError, Speech

pytestmark = pytest.mark.filterwarnings("ignore:Some text is left out")

SHORT = "Send it to 北京 today."
#: Long enough to be read only once the speech has its slot.
LONG = "Send it to the old address. " * 40 + SHORT


class Reader(Adapter):
    """Gives a tenth of a second for each word. Its checkpoint says what it can read."""

    def alphabet(self, options):
        return {"latin": string.printable, "han": "北京 ."}.get(self.target.checkpoint)

    def start(self, job):
        if self.target.checkpoint == "broken" and job.text != "Hello.":
            raise LLMBackendRequestError("It crashed.", status_code=501)
        yield Audio(np.sin(np.arange(2400 * len(job.text.split()), dtype="f") / 8) / 2, 24000)


@pytest.fixture
def gateway_of(tmp_path):
    """Makes a gateway of these checkpoints, each of which falls back on the next."""
    record = ("reader", "native", ("speech",), "speech", "numpy", "any")
    register_llm_backend_support(LLMBackendSupport(*record, options=schema(), adapter=Reader))

    def make(*names, **options_of_the_first):
        common = {"model_type": "reader", "options": {"min_audio_seconds": 0}}
        models = {name: {"checkpoint": name, **common} for name in names}
        models[names[0]]["options"] = common["options"] | options_of_the_first
        rules = {name: {"fallback": spare} for name, spare in pairwise(names)}
        config = {"models": models, "server": {"models": rules}}
        (path := tmp_path / "voicehub.yaml").write_text(json.dumps(config))
        return Gateway(config=path)

    yield make
    unregister_llm_backend_support("reader", "native")


def post(gateway, text, **fields):
    async def call():
        transport = httpx.ASGITransport(gateway)
        async with gateway.running(), httpx.AsyncClient(transport=transport) as client:
            body = {"input": text, "response_format": "pcm", **fields}
            return await client.post("http://127.0.0.1/v1/audio/speech", json=body)

    return asyncio.run(call())


def words_in(reply):
    assert reply.status_code == 200, reply.text
    return len(samples(reply.content)) / 2400


@pytest.mark.parametrize("text", [SHORT, LONG, "北京"], ids=["short", "long", "nothing else"])
@pytest.mark.parametrize("stream", [True, False])
def test_unreadable_text_is_a_400_that_neither_falls_back_nor_marks_the_model_down(
    gateway_of, text, stream
):
    gateway = gateway_of("latin", "any")
    message = refusal(post(gateway, text, stream=stream))
    assert ("北京" in message, "skip" in message, gateway.models["latin"].up) == (True, True, True)
    assert "voicehub_fallbacks_total{" not in gateway.metrics()


def test_a_long_list_of_places_keeps_the_ways_out_at_its_end(gateway_of):
    message = refusal(post(gateway_of("latin"), f"Go to {'北京' * 20}.\n" * 40))
    assert all(f"line {number}, column 7" in message for number in range(1, 41))
    assert "set unreadable to skip" in message


@pytest.mark.parametrize("unreadable", ["error", "skip"])
def test_a_voice_that_reads_no_latin_is_ready_and_listed(gateway_of, unreadable):
    gateway = gateway_of("han", unreadable=unreadable)
    asyncio.run(gateway.models["han"].preload())
    assert [voice.model for voice in asyncio.run(gateway.voices())] == ["han"]
    assert (gateway.models["han"].ready, words_in(post(gateway, "北京."))) == (True, 1)


@pytest.mark.parametrize(
    ("config", "fields"),
    [
        ({"unreadable": "skip"}, {}),
        ({}, {"unreadable": "skip"}),
        ({"unreadable": "error"}, {"extra_params": {"unreadable": "skip"}}),
    ],
)
def test_skip_leaves_unreadable_text_out_with_a_warning(gateway_of, config, fields):
    reply = post(gateway_of("latin", **config), SHORT, **fields)
    (warning,) = json.loads(reply.headers["x-voicehub-warnings"])
    assert (words_in(reply), "北京" in warning) == (4, True)


def test_a_request_overrules_the_configs_skip_and_takes_no_other_value(gateway_of):
    skipping = gateway_of("latin", unreadable="skip")
    assert "北京" in refusal(post(skipping, SHORT, unreadable="error"))
    assert "one of error, skip" in refusal(post(gateway_of("latin"), "Hi.", unreadable="drop"))


@pytest.mark.parametrize("text", [SHORT, LONG], ids=["short", "long"])
def test_a_fallback_that_cannot_read_the_text_gives_way_or_says_so(gateway_of, text):
    reply = post(gateway_of("broken", "latin", "any"), text)
    assert (words_in(reply), reply.headers["x-voicehub-model"]) == (len(text.split()), "any")
    message = refusal(post(gateway := gateway_of("broken", "latin"), text), 502)
    assert ("crashed" in message, "北京" in message, gateway.models["latin"].up) == (True,) * 3


def test_a_fallback_follows_the_config_of_the_model_that_was_asked_for(gateway_of):
    assert words_in(post(gateway_of("broken", "latin", unreadable="skip"), SHORT)) == 4


def test_arriving_text_fails_where_it_cannot_be_read_unless_skipped(gateway_of):
    async def seconds(gateway, **options):
        async def arriving():
            for token in ("It is here. ", "Send it to 北", "京 today."):
                yield token

        async def listener(part):
            parts.append(part)

        parts = []
        async with gateway.running():
            speech = Speech(arriving(), options=options, format="pcm")
            await gateway.caller("test").speak(speech, listener)
        return sum(part.seconds for part in parts)

    assert asyncio.run(seconds(gateway_of("latin"), unreadable="skip")) == pytest.approx(0.7)
    with pytest.raises(GatewayError, match="北京") as refused:
        asyncio.run(seconds(gateway := gateway_of("latin")))
    assert (refused.value.status, gateway.models["latin"].up) == (400, True)
