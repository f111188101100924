"""Streams, failures and cancellation, in each engine's own framing."""

import threading
import time

import numpy as np
import pytest

from voicehub import LLMBackendRequestError, TruncatedSpeechError

from .cases import CLIP, EVERYWHERE, least

FORMATS = ["sse", "audio", "websocket"]
WHOLE = ["vllm/omnivoice", "vllm/index", "vllm/index-2.5"]
STREAMING = [where for where in EVERYWHERE if where not in WHOLE]
ENGINES = ["vllm/qwen-custom", "sglang/qwen-custom"]


def eventually(condition):
    give_up = time.monotonic() + 10
    while not condition() and time.monotonic() < give_up:
        time.sleep(0.01)
    return condition()


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("where", STREAMING)
def test_a_stream_is_the_same_speech_at_the_same_rate(serve, where, form):
    served = serve(where)
    with served.model() as model:
        if (where, form) == ("vllm/moss-effect", "websocket"):
            with pytest.raises(ValueError, match="drops ambient_sound on a WebSocket"):
                list(model.stream("Rain.", stream_format=form, **least(where)))
            return
        whole = model.generate("Hello there", **least(where))
        chunks = list(model.stream("Hello there", stream_format=form, **least(where)))
    assert {chunk.sample_rate for chunk in chunks} == {served.checkpoint.sample_rate}
    # The engines round to 16 bits in slightly different ways for streams and for files.
    np.testing.assert_allclose(
        np.concatenate([c.audio for c in chunks]), whole.audio, atol=2 / 32768
    )


def test_a_model_that_cannot_stream_is_streamed_piece_by_piece(serve):
    with serve("vllm/omnivoice").model() as model:
        chunks = list(
            model.stream(iter(["This first sentence is long enough to clone. ", "And on."]))
        )
    seconds = {
        span: sum(len(c.audio) for c in chunks if c.span == span) / 24000
        for span in {c.span for c in chunks}
    }
    assert seconds == {(0, 44): 1, (44, 52): 1}


@pytest.mark.parametrize("where", ENGINES)
def test_speed_works_on_a_stream(serve, where):
    with serve(where).model() as model:
        chunks = list(model.stream("Hello there.", speed=2))
    assert sum(len(c.audio) / c.sample_rate for c in chunks) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("where", STREAMING)
def test_a_failure_in_mid_stream_raises_and_repeats_nothing(serve, where, form):
    served, heard = serve(where), []
    served.reset("fail")
    form = "sse" if (where, form) == ("vllm/moss-effect", "websocket") else form
    with served.model() as model, pytest.raises(LLMBackendRequestError) as raised:
        heard.extend(model.stream("Hello there", stream_format=form, **least(where)))
    assert sum(len(chunk.audio) for chunk in heard) == served.checkpoint.sample_rate // 2
    assert raised.value.discard
    assert len(served.calls()) == 1


@pytest.mark.parametrize("where", EVERYWHERE)
def test_a_failure_shows_the_engines_reason(serve, where):
    served = serve(where)
    served.reset("fail")
    with (
        served.model() as model,
        pytest.raises(LLMBackendRequestError, match="tone generator failed"),
    ):
        model.generate("Hello there.", **least(where))
    assert len(served.calls()) == 1


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("where", [where for where in EVERYWHERE if where != "vllm/omnivoice"])
def test_a_take_that_ran_out_of_budget_is_an_error(serve, where, stream):
    served = serve(where)
    served.reset("length")
    with served.model() as model, pytest.raises(TruncatedSpeechError, match=r"budget|length"):
        list((model.stream if stream else model.generate)("Hello there.", **least(where)))


def test_a_raw_stream_on_sglang_is_asked_how_it_ended(serve):
    served = serve("sglang/fish")
    served.reset("length")
    with served.model() as model, pytest.raises(TruncatedSpeechError):
        list(model.stream("Hello there.", stream_format="audio"))


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("script", ["stall", "mute"])
@pytest.mark.parametrize("where", ENGINES)
def test_closing_reaches_the_engine_even_before_the_first_byte(serve, where, script, form):
    served = serve(where)
    # vLLM-Omni sees that a WebSocket has closed only when it next has audio to send.
    served.reset("slow" if (served.backend, form) == ("vllm", "websocket") else script)
    with served.model() as model:
        stream = model.stream("Hello there.", stream_format=form)
        listener = threading.Thread(target=list, args=[stream])
        listener.start()
        assert eventually(served.calls)
        assert eventually(lambda: script == "mute" or stream.metadata["audio_seconds"])
        stream.close()
        listener.join()
        assert eventually(lambda: served.calls()[0]["cancelled"])


@pytest.mark.parametrize("where", ENGINES)
def test_qwens_first_chunk_size_reaches_the_model_on_a_stream(serve, where):
    served = serve(where)
    with served.model() as model:
        list(model.stream("Hello there.", initial_codec_chunk_frames=777))
    assert "777" in str(served.calls())


@pytest.mark.parametrize(
    "where",
    [
        "vllm/fish",
        "sglang/fish",
        "vllm/voxcpm",
        "vllm/higgs",
        "vllm/omnivoice",
        "sglang/moss",
        "vllm/higgs3",
        "sglang/higgs3",
    ],
)
def test_the_engine_accepts_its_own_first_take_as_the_voice_of_the_rest(serve, where):
    served = serve(where)
    with served.model() as model:
        output = model.generate("One more sentence. " * 40, min_audio_seconds=1)  # the rig's tone
    assert len(output.audio) == 3 * output.sample_rate
    assert len(served.calls()) == 3


TWO_SENTENCES = "Come in. Sit down."


@pytest.mark.parametrize(
    ("where", "text", "options"),
    [
        ("sglang/moss", TWO_SENTENCES, {}),
        ("sglang/moss", TWO_SENTENCES, {"reference_audio": CLIP, "token_count": 12}),
        ("sglang/moss", "${token:12} " + TWO_SENTENCES, {"reference_audio": CLIP}),
        ("sglang/fish", TWO_SENTENCES, {}),
        ("sglang/qwen-design", TWO_SENTENCES, {"instruct": "An old sailor."}),
    ],
)
def test_what_sglangs_websocket_would_spoil_by_cutting_is_refused(serve, where, text, options):
    served = serve(where)
    with served.model() as model:
        with pytest.raises(ValueError, match="stream_format='sse'"):
            list(model.stream(text, stream_format="websocket", **options))
        assert served.calls() == []
        list(model.stream(text, **options))
        list(model.stream(text.replace(". ", ", "), stream_format="websocket", **options))
    assert len(served.calls()) == 2


def test_sglangs_websocket_may_cut_when_the_voice_is_given(serve):
    served = serve("sglang/moss")
    with served.model() as model:
        list(model.stream(TWO_SENTENCES, stream_format="websocket", reference_audio=CLIP))
    assert len(served.calls()) == 2
