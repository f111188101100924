import numpy as np
import pytest
from conftest import QWEN, audio_of, samples, word_starts
from websockets import ConnectionClosedError, ConnectionClosedOK

from voicehub_testing import Fault, Reply

STORY = "One more sentence of the story. " * 30
TAGGED = (
    'Drink <sub alias="water">H2O</sub> at gate <say-as interpret-as="characters">AB</say-as>.'
    ' <break time="700ms"/> Then rest.'
)
REFUSED = 'Say <prosody rate="slow">this</prosody> now.'


def hear(socket):
    """The messages up to the next final one."""
    messages = [socket.next()]
    while not messages[-1]["isFinal"]:
        messages.append(socket.next())
    return messages


def failure(socket):
    """The error message, which the close frame must repeat."""
    while "error" not in (message := socket.next()):
        assert not message["isFinal"]
    with pytest.raises(ConnectionClosedError) as closed:
        socket.next()
    assert closed.value.rcvd.code == message["code"]
    assert closed.value.rcvd.reason.encode() == message["message"].encode()[:123]
    return message


def test_the_single_socket_speaks_early_and_closes_at_the_end(session, engine):
    with session("stream-input") as socket:
        socket.tell(text=" ", generation_config={"chunk_length_schedule": [50]})
        for token in ("Your par", "cel is here. S", "ign"):
            socket.tell(text=token, try_trigger_generation=True)
        first = socket.next()
        socket.tell(text="")
        messages = [first, *hear(socket)]
        with pytest.raises(ConnectionClosedOK):
            socket.next()
    assert np.array_equal(audio_of(messages), engine.speech("Your parcel is here. Sign"))
    (warning,) = messages[-1]["warnings"]
    assert "estimated" in warning


def test_words_that_come_with_close_context_are_spoken(session, engine):
    with session() as socket:
        socket.tell(context_id="a", text="Pay by ")
        socket.tell(context_id="a", text="Friday.", close_context=True)
        assert np.array_equal(audio_of(hear(socket)), engine.speech("Pay by Friday."))


def test_words_after_the_end_of_the_input_are_an_error(session):
    with session("stream-input", model_id="paced") as socket:
        for text in (STORY, "", "And by Friday."):
            socket.tell(text=text)
        assert "after the end" in failure(socket)["message"]


@pytest.mark.filterwarnings("ignore:Some text is left out")
def test_unreadable_text_is_an_error_on_every_route_unless_it_is_skipped(session, http):
    text, skip = "Go to 北京 now. ", {"unreadable": "skip"}
    path = "/v1/text-to-speech/default?output_format=pcm_24000&model_id=timed"
    refused = http.post(path, json={"text": text})
    assert (refused.status_code, "北京" in refused.json()["error"]["message"]) == (400, True)
    assert len(http.post(path, json={"text": text, **skip}).content) == 3 * 24000
    with session(model_id="timed") as socket:
        socket.tell(text=text, close_socket=True)
        assert failure(socket)["status"] == 400
    for query, first in ((skip, {}), ({}, skip)):
        with session(model_id="timed", **query) as socket:
            socket.tell(text=text, close_socket=True, **first)
            assert len(audio_of(hear(socket))) == 3 * 12000


def test_tags_are_honoured_or_refused_on_every_route_as_in_python(session, http, engine):
    with engine.model(QWEN) as model:
        expected = pytest.approx(model.generate(TAGGED, language="Korean").audio, abs=1e-4)
    for suffix in ("", "/stream"):
        path = f"/v1/text-to-speech/default{suffix}?output_format=pcm_24000"
        assert samples(http.post(path, json={"text": TAGGED}).content) == expected
        assert "<prosody>" in http.post(path, json={"text": REFUSED}).json()["error"]["message"]
    for route in ("stream-input", "multi-stream-input"):
        with session(route) as socket:
            socket.tell(text=TAGGED[:20])
            socket.tell(text=TAGGED[20:], close_socket=True)
            assert audio_of(hear(socket)) == expected
        with session(route) as socket:
            socket.tell(text=REFUSED, close_socket=True)
            assert "<prosody>" in failure(socket)["message"]


def test_a_request_may_say_how_its_text_is_read(http, engine):
    fields = {"text": "Run ~~SQL~~ now.", "text_format": "plain", "lexicon": {"SQL": "sequel"}}
    assert "x-voicehub-warnings" not in http.post("/v1/text-to-speech/default", json=fields).headers
    assert engine.spoken[-1]["input"] == "Run ~~sequel~~ now."


def test_json_of_too_many_values_is_refused_here_and_over_http(session, http):
    fields = {"text": "Hi.", "voice_settings": dict.fromkeys(map(str, range(20_000)), 1)}
    with session() as socket:
        socket.tell(**fields)
        assert "limit of 20000 values" in failure(socket)["message"]
    assert "limit of 20000 values" in http.post("/v1/text-to-speech/default", json=fields).text


@pytest.mark.parametrize("sync_alignment", [True, False])
def test_each_client_gets_times_on_its_own_clock(session, sync_alignment):
    with session(model_id="timed", auto_mode=True, sync_alignment=sync_alignment) as socket:
        for sentence in (" ", "It is far.", "Go\nleft"):
            socket.tell(context_id="a", text=sentence)
        socket.tell(context_id="a", flush=True)
        socket.tell(context_id="a", close_context=True)
        messages = hear(socket)
    characters, starts, clock = [], [], 0
    for times in filter(None, (message.get("alignment") for message in messages)):
        characters += times["chars"]
        starts += [(clock + start) / 1000 for start in times["charStartTimesMs"]]
        if not sync_alignment:
            clock += times["charStartTimesMs"][-1] + times["charDurationsMs"][-1]
    # The end of a short line is a pause of 0.3 s.
    expected = [("It", 0.1), ("is", 0.6), ("far.", 1.1), ("Go", 1.6), ("left", 2.4)]
    assert (word_starts(characters, starts), messages[-1]["warnings"]) == (expected, [])
    assert all(m.get("alignment") == m.get("normalizedAlignment") for m in messages)


@pytest.mark.parametrize("model", ["spared", "failing", "on-vllm"])
def test_timings_that_turn_out_to_be_missing_cost_no_speech(session, engine, vllm, model):
    text = "Crash here. Then go on. "
    vllm.fail(Reply.error(400, "Start the server with --forced-aligner."), times=model == "on-vllm")
    with session(model_id=model) as socket:
        socket.tell(text=text.replace("Crash", "Stop") if model == "spared" else text)
        socket.tell(close_socket=True)
        messages = hear(socket)
    assert len(audio_of(messages)) == (60000 if model == "spared" else len(engine.speech(text)))
    assert any("estimated" in warning for warning in messages[-1]["warnings"])
    timed = "".join(c for m in messages if m.get("alignment") for c in m["alignment"]["chars"])
    assert timed.endswith(" here. Then go on. ")


def test_an_idle_socket_closes_without_an_error(gateway, session, monkeypatch):
    monkeypatch.setitem(gateway.settings.__dict__, "idle_seconds", 0.2)
    with session() as socket, pytest.raises(ConnectionClosedOK, match="idle"):
        socket.next()


@pytest.mark.parametrize(("query", "fields"), [({"auto_mode": True}, {}), ({}, {"flush": True})])
def test_a_sentence_need_not_wait_for_the_next(session, query, fields):
    with session(**query) as socket:
        socket.tell(text="Let me check", **fields)
        assert socket.next()["audio"]


def test_contexts_keep_their_own_text_and_speed_and_close_socket_speaks_them(session, engine):
    with session() as socket:
        socket.tell(text="")  # Pipecat's sign of life
        socket.tell(context_id="gone", close_context=True)
        socket.tell(context_id="a", text="One ")
        socket.tell(contextId="b", text="Left ", voice_settings={"speed": 2})
        socket.tell(context_id="blank", text=" ")
        socket.tell(context_id="a", text="two.")
        socket.tell(close_socket=True)
        messages = [message for _ in range(3) for message in hear(socket)]
        with pytest.raises(ConnectionClosedOK):
            socket.next()
    a, b, blank = (
        audio_of(m for m in messages if m["contextId"] == n) for n in ("a", "b", "blank")
    )
    assert np.array_equal(a, engine.speech("One two."))
    assert (len(b), len(blank)) == (len(engine.speech("Left")) / 2, 0)


def test_a_name_that_is_used_again_waits_for_its_first_speech(session, paced):
    with session(model_id="paced") as socket:
        for text in ("First one.", "Two."):
            socket.tell(context_id="a", text=text, flush=True, close_context=True)
        assert np.array_equal(audio_of(hear(socket)), paced.speech("First one."))
        assert np.array_equal(audio_of(hear(socket)), paced.speech("Two."))


@pytest.mark.parametrize("how", ["close", "close twice", "leave"])
def test_an_interruption_stops_the_engine(gateway, session, paced, how):
    start = len(paced.requests)
    with session(model_id="paced", auto_mode=True) as socket:
        socket.tell(context_id="a", text=STORY)
        if how == "close twice":
            socket.tell(context_id="a", flush=True, close_context=True)
        assert socket.next()["audio"]
        if how != "leave":
            socket.tell(context_id="a", close_context=True)
            assert "was interrupted" in hear(socket)[-1]["warnings"][-1]
            socket.tell(context_id="b", text="Hi.", flush=True, close_context=True)
            assert np.array_equal(audio_of(hear(socket)), paced.speech("Hi."))
    paced.wait_until(lambda: gateway.models["paced"].active == 0)
    paced.wait_until(lambda: all(request.finished for request in paced.requests[start:]))
    assert len(paced.requests) - start < 12


def test_an_engines_failure_names_its_context_and_is_never_final(session, engine):
    engine.fail(Fault.EMPTY, when=lambda text: "Doomed" in text)
    with session() as socket:
        socket.tell(context_id="a", text="Fine. Doomed.", flush=True, close_context=True)
        message = failure(socket)
    assert (message["contextId"], message["status"], message["code"]) == ("a", 502, 1011)


@pytest.mark.parametrize(
    ("query", "messages", "problem"),
    [
        ({"auto_mode": "perhaps"}, [], "auto_mode"),
        ({"output_format": "ulaw_16000"}, [{"text": " "}], "8000"),
        ({"voice": "nobody"}, [{"text": "Hi.", "flush": True}], "no voice 'nobody'"),
        ({}, [{"text": 5}], "text: Input should be a valid string"),
        ({}, [{"text": " ", "context_id": "x" * 201}], "context_id"),
        ({}, [{"text": "x" * 1500}] * 2, "limit of 2000"),
        ({}, [{"text": " ", "context_id": str(name)} for name in range(17)], "16 contexts"),
    ],
)
def test_bad_input_closes_the_socket_with_the_reason(session, query, messages, problem):
    with session(**query) as socket:
        for message in messages:
            socket.tell(**message)
        assert problem in failure(socket)["error"]


@pytest.mark.parametrize("key", ["sesame", "wrong"])
@pytest.mark.parametrize("place", ["header", "query", "xi-api-key", "xi_api_key", "authorization"])
def test_the_key_may_come_in_any_of_its_places(session, engine, place, key):
    headers = {"xi-api-key": key} if place == "header" else {}
    query = {"authorization": f"Bearer {key}"} if place == "query" else {}
    with session("stream-input", headers=headers, **query) as socket:
        if not (headers or query):
            socket.tell(text=" ", **{place: key})
        if key == "wrong":
            assert failure(socket)["status"] == 401
        else:
            socket.tell(text="Hi.")
            socket.tell(text="")
            messages = hear(socket)
            assert np.array_equal(audio_of(messages), engine.speech("Hi."))
            assert "no effect" not in str(messages[-1]["warnings"])


def test_no_key_gets_no_speech(session):
    with session(headers={}) as socket:
        socket.tell(text="Hi.", flush=True)
        assert failure(socket)["status"] == 401
