"""All of the speech, or an error that says why."""

import math
import time
from email.utils import formatdate
from itertools import chain, repeat

import pytest

from voicehub import (
    CutReplyError,
    LLMBackendRequestError,
    LLMBackendTimeoutError,
    RunawaySpeechError,
    TruncatedSpeechError,
)
from voicehub._dispatch.http import status_error
from voicehub_testing import Fault, Reply, tone_wav

TEXT = "Your parcel has arrived."


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("fault", "reason", "retried"),
    [
        (Fault.EMPTY, "empty", False),
        (Fault.NO_SAMPLES, "empty", False),
        (Fault.NOT_AUDIO, "not audio: the model is not loaded", False),
        (Fault.CUT, "cut", None),
        (Fault.BROKEN, "cut", None),
        (Fault.FAILS_MIDWAY, "cut|the vocoder died", None),
        (Fault.TRUNCATED, "truncated", False),
        (Fault.RUNAWAY, "ran away", False),
        (Fault.DROP, "connection to .* failed", True),
        (Fault.BUSY, "503: the queue is full", True),
    ],
)
def test_a_failure_is_never_a_success(connect, dialect, fault, reason, retried, stream):
    """With a budget set, a bad take is not redone. A cut one is, if none of it was heard."""
    engine, model = connect(dialect)
    engine.fail(fault)
    with pytest.raises(LLMBackendRequestError, match=reason) as raised:
        list((model.stream if stream else model.generate)(TEXT, max_new_tokens=100))
    if retried is None:
        retried = isinstance(raised.value, CutReplyError) and not raised.value.discard
    assert len(engine.spoken) == (3 if retried else 1)


@pytest.mark.parametrize("dialect", ["vllm", "sglang", "openai"])
def test_truncation_carries_the_partial_audio(connect, dialect):
    engine, model = connect(dialect)
    engine.fail(Fault.TRUNCATED)
    with pytest.raises(TruncatedSpeechError) as raised:
        model.generate(TEXT, max_new_tokens=100)
    assert (raised.value.audio == engine.speech(TEXT[:12])).all()
    assert (raised.value.sample_rate, raised.value.span) == (24000, (0, len(TEXT)))


@pytest.mark.parametrize("stream", [False, True])
def test_a_usual_limit_counts_as_truncation_where_the_models_own_is_unknown(connect, stream):
    engine, model = connect("vllm")
    engine.fail(Fault.TRUNCATED)
    with pytest.raises(TruncatedSpeechError, match="exactly 4096 tokens"):
        list((model.stream if stream else model.generate)(TEXT))


def test_a_clean_stop_on_the_last_token_is_not_truncation(connect):
    _, model = connect("sglang")
    assert model.generate(TEXT, max_new_tokens=12).metadata["output_tokens"] == 12


@pytest.mark.parametrize("fault", [Fault.RUNAWAY, Fault.TRUNCATED])
def test_a_bad_take_is_redone_with_a_new_seed(connect, fault):
    engine, model = connect("sglang")
    engine.fail(fault, times=1)
    output = model.generate(TEXT)
    assert (output.audio == engine.speech(TEXT)).all()
    assert "seed" not in engine.spoken[0]
    assert (output.metadata["retries"], output.metadata["seed"]) == (1, engine.spoken[1]["seed"])


@pytest.mark.parametrize("fault", [Fault.RUNAWAY, Fault.TRUNCATED])
@pytest.mark.parametrize("fixed", [{"seed": 0}, {"max_new_tokens": 100}, {"max_retries": 0}])
def test_a_bad_take_is_not_redone_when_the_caller_fixed_it(connect, fault, fixed):
    engine, model = connect("sglang")
    engine.fail(fault, times=1)
    with pytest.raises((RunawaySpeechError, TruncatedSpeechError)):
        model.generate(TEXT, **fixed)
    assert len(engine.spoken) == 1


def test_an_endless_reply_is_cut_off_at_the_bound(connect):
    engine, model = connect()
    second = tone_wav(1)[44:]
    engine.fail(
        Reply(
            chain([0.0], repeat(second, 100_000)),
            headers={"Content-Type": "audio/pcm", "X-Sample-Rate": "24000"},
        )
    )
    with pytest.raises(RunawaySpeechError) as raised:
        model.generate(TEXT, seed=1)
    assert 16 < len(raised.value.audio) / 24000 < 30
    engine.wait_until(lambda: engine.requests[0].aborted)


@pytest.mark.parametrize(
    ("text", "seconds", "options"),
    [
        ("Hi.", 8, {}),
        (TEXT, 40, {"speed": 0.25}),
        ("雨停了我们出发吧" * 10, 40, {}),
        ("987654321 123456789", 25, {}),
        (TEXT, 150, {"max_audio_seconds": 200}),
        (TEXT, 150, {"max_audio_seconds": 0}),
        (TEXT, 150, {"max_audio_seconds": math.inf}),
    ],
)
def test_slow_speech_has_room_and_the_bound_can_be_lifted(connect, text, seconds, options):
    engine, model = connect()
    engine.fail(Reply(tone_wav(seconds, 8000)))
    assert len(model.generate(text, **options).audio) == seconds * 8000


@pytest.mark.parametrize(
    "fault", [Fault.DROP, Fault.BROKEN, *(Reply.error(s, "later") for s in (429, 502, 503, 504))]
)
def test_a_passing_failure_is_retried_and_counted(connect, fault):
    engine, model = connect()
    engine.fail(fault, times=2)
    output = model.generate(TEXT, seed=5)
    assert (output.audio == engine.speech(TEXT)).all()
    assert output.metadata["retries"] == 2
    assert engine.spoken[0] == engine.spoken[2]


@pytest.mark.parametrize("status", [400, 401, 404, 422, 500])
def test_other_statuses_are_not_retried(connect, status):
    engine, model = connect()
    engine.fail(Reply.json({"detail": [{"loc": ["body", "top_k"], "msg": "too large"}]}, status))
    with pytest.raises(LLMBackendRequestError, match=f"{status}: top_k: too large") as raised:
        model.generate(TEXT)
    assert (raised.value.status_code, raised.value.retries, len(engine.spoken)) == (status, 0, 1)


def test_retry_after_is_waited_for_unless_it_outlasts_the_timeout(connect):
    engine, model = connect(config={"timeout": 20})
    engine.fail(Reply.error(429, "slow down", {"Retry-After": "0.3"}), times=1)
    assert model.generate(TEXT).metadata["wall_seconds"] >= 0.3
    engine.fail(Reply.error(429, "slow down", {"Retry-After": "30"}))
    with pytest.raises(LLMBackendRequestError, match="slow down") as raised:
        model.generate(TEXT)
    assert (raised.value.retry_after, len(engine.spoken)) == (30, 3)


def test_retry_after_may_be_a_date_or_nonsense():
    date = formatdate(time.time() + 100, usegmt=True)
    assert status_error(503, date, b"").retry_after == pytest.approx(100, abs=30)
    assert [status_error(503, text, b"").retry_after for text in ("soon", "-4", "nan")] == [0, 0, 0]


@pytest.mark.parametrize("drips", [False, True])
def test_the_timeout_bounds_the_whole_request(connect, drips):
    engine, model = connect(config={"timeout": 0.3})
    engine.fail(
        Reply(chain([tone_wav(5)[:44]], *repeat([0.02, b"\0\0"], 5000))) if drips else Fault.HANG
    )
    with pytest.raises(LLMBackendTimeoutError, match=r"0\.3 s"):
        model.generate(TEXT)
    engine.wait_until(lambda: engine.requests[0].aborted)
    assert len(engine.spoken) == 1


def test_an_engine_that_is_not_there_is_named(connect):
    engine, model = connect()
    engine.close()
    with pytest.raises(
        LLMBackendRequestError, match=f"{engine.endpoint} failed: Connection refused"
    ) as raised:
        model.generate(TEXT)
    assert raised.value.retries == 2


def test_the_log_tells_each_retry_new_seed_and_split_without_the_text(connect, caplog):
    engine, model = connect("sglang")
    engine.fail(Reply.error(503, f"too busy for {TEXT}"), times=1)
    engine.fail(Fault.RUNAWAY, times=1)
    engine.fail(Fault.TRUNCATED, times=1)
    with caplog.at_level("INFO", "voicehub"):
        model.generate(f"{TEXT} " * 4, max_retries=3)
    retry, seed, split = (r.getMessage() for r in caplog.records if r.name == "voicehub")
    assert retry.startswith("Retry 1 of 3") and retry.endswith("HTTP 503.")  # noqa: PT018
    assert seed == (
        f"Characters 0 to 100: RunawaySpeechError. Making another take, with seed "
        f"{engine.spoken[2]['seed']}."
    )
    assert split == "Characters 0 to 100: TruncatedSpeechError. Splitting them into 2 pieces."
    assert "parcel" not in caplog.text
