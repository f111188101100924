"""SIGHUP, and `Gateway.reload`."""

import asyncio
import re
import signal

import numpy as np
import pytest
import yaml
from conftest import entry, hear, refusal, samples, send, session

from voicehub import InvalidInputError
from voicehub_server import Gateway, GatewayError
from voicehub_testing import FakeEngine

LINE = "This one is still being spoken."


def reload(gateway, folder, config):
    """The log's line about it."""
    done = r"(?:Reloaded|Not reloaded).*"
    before = len(re.findall(done, gateway.log))
    if config:
        (folder / "voicehub.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    gateway.process.send_signal(signal.SIGHUP)
    return gateway.wait_for(rf"(?:{done}\n(?s:.*?)){{{before}}}({done})")[1]


def test_streams_go_on_while_models_voices_limits_and_keys_change(serve, tmp_path, paced, engine):
    (keys := tmp_path / "keys").write_text("old\n")
    gateway = serve({"models": {"main": entry(paced)}, "server": {"keys_file": "keys"}})
    gateway.http.headers["authorization"] = "Bearer old"
    changed = {
        "models": {"other": entry(engine)},
        "voices": {"anna": {"options": {"voice": "vivian"}}},
        "server": {
            "keys_file": "keys",
            "max_text_chars": 10,
            "host": "localhost",
            "dialect_port": 9,
        },
    }
    with gateway.stream(LINE * 2) as reply:
        keys.write_text("new\n")
        assert reload(gateway, tmp_path, changed) == "Reloaded. Serving other."
        refusal(gateway.speak(), 401)
        gateway.http.headers["authorization"] = "Bearer new"
        assert np.array_equal(samples(reply.read()), paced.speech(LINE * 2))
    assert gateway.speak("Hi.", voice="anna").headers["x-voicehub-model"] == "other"
    assert engine.spoken[-1]["voice"] == "vivian"
    assert "limit of 10" in refusal(gateway.speak(LINE))
    assert [card["id"] for card in gateway.http.get("/v1/models").json()["data"]] == [
        "other",
        "anna",
    ]
    assert list(gateway.http.get("/hum").json()) == ["other"]
    assert (gateway.metric("slots", model="main"), gateway.metric("slots")) == (0, 256)
    assert gateway.metric("requests_total", model="main", status=200) == 1
    assert re.findall(r"The new (\w+) needs a restart", gateway.log) == ["dialect_port", "host"]


def test_a_signal_during_the_start_is_a_reload_after_it(serve, engine):
    gateway = serve({"models": {"main": entry(engine)}}, HANG_UP_AT_START="1")
    gateway.wait_for("Reloaded. Serving main.")
    assert np.array_equal(samples(gateway.speak(LINE).content), engine.speech(LINE))


def test_a_wrong_config_changes_nothing_and_a_model_that_is_the_same_stays_loaded(serve, tmp_path):
    (tmp_path / "weights").touch()
    models = {"hum": {"model_type": "hummer"}}
    gateway = serve({"models": models})
    gateway.wait_for("hum is ready")
    (tmp_path / "weights").write_text("damaged")
    with session(gateway) as socket:
        for config, problem in [
            ({"models": models, "server": {"prot": 1}}, "line 5 (server.prot)"),
            ({"models": models, "server": {"keys_file": "none"}}, "none cannot be read"),
            ({"models": {"hum": {"model_type": "nothing"}}}, "nothing"),
            ({"models": {**models, "new": {"model_type": "hummer"}}}, "cannot read"),
        ]:
            assert problem in reload(gateway, tmp_path, config).partition("config stays:")[2]
        (tmp_path / "voicehub.yaml").unlink()
        assert "Not reloaded" in reload(gateway, tmp_path, None)
        assert list(gateway.http.get("/hum").json()) == ["hum"]
        voices = {"soft": {"options": {"level": 0.25}}}
        config = {"models": models, "voices": voices, "server": {"text_format": "plain"}}
        assert "Reloaded" in reload(gateway, tmp_path, config)
        send(socket, "session.config", voice="soft")
        send(socket, "input.text", text="Hi.")
        send(socket, "input.done")
        assert np.median(samples(hear(socket)[0])) == pytest.approx(0.25, abs=0.001)
    assert (gateway.log.count("hummer loaded"), gateway.http.get("/ready").status_code) == (1, 200)


def test_a_reload_keeps_the_queue_and_an_apps_routes_but_no_option_that_was_removed(tmp_path):
    async def own(_):
        return {}

    def config(**options):
        path = tmp_path / "voicehub.yaml"
        path.write_text(yaml.safe_dump({"models": {"main": entry(engine, options=options)}}))
        return path

    async def work(gateway):
        async with gateway.running():
            slots = gateway.models["main"].slots
            await gateway.reload(config=config())
            await gateway.models["main"].warm_up()
            assert gateway.models["main"].slots is slots

    with FakeEngine() as engine:
        gateway = Gateway(config=config(instruct="Loud."))
        gateway.add_endpoint("GET", "/own", own)
        asyncio.run(work(gateway))
    assert "instructions" not in engine.spoken[-1]
    with pytest.raises(ValueError, match="has a handler"):
        gateway.add_endpoint("GET", "/own", own)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_keys_may_have_comments_and_cannot_be_given_up(tmp_path, engine, encoding):
    (keys := tmp_path / "keys").write_text("# old one\r\nfirst # Ann\r\n\r\nb#2, c\r\n", encoding)
    models = {"main": engine.model(None, "qwen3tts")}
    gateway = Gateway(models, keys_file=keys)
    for key in ("first", "b#2", "c"):
        gateway.caller("test", key=key)
    for key in ("old", "Ann", "#"):
        with pytest.raises(GatewayError, match="not valid"):
            gateway.caller("test", key=key)
    with pytest.raises(InvalidInputError, match="no key"):
        asyncio.run(gateway.reload(models))
    keys.write_text("# none\n")
    with pytest.raises(InvalidInputError, match="holds no key"):
        Gateway(models, keys_file=keys)
