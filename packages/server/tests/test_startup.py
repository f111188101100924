"""Settings, resident models, and plugins' routes."""

import json
import re
import socket
import subprocess
import sys

import numpy as np
import pytest
from conftest import CUSTOM_VOICE, entry, refusal, samples

from voicehub import ConfigFile, InvalidInputError
from voicehub.plugin import call_hook
from voicehub_cli import main
from voicehub_cli.hookspecs import voicehub_config_problems
from voicehub_server import Gateway
from voicehub_testing import FakeEngine, tone_wav

HUMMER = {
    "models": {"hum": {"model_type": "hummer", "options": {"cache": "here"}}},
    "voices": {"soft": {"options": {"level": 0.25}}},
}
MODEL = "models:\n  main: {model_type: qwen3tts, backend: vllm, endpoint: 'http://127.0.0.1:9'}\n"


def test_a_native_model_is_loaded_once_and_warm_before_the_gateway_is_ready(serve, tmp_path):
    gateway = serve(HUMMER, "--concurrency", "8")
    assert gateway.http.get("/health").status_code == 200
    assert "hum is not ready. It is loading." in refusal(gateway.http.get("/ready"), 503)
    assert gateway.http.get("/hum").json() == {"hum": ["hummer", False]}
    (tmp_path / "weights").touch()
    gateway.wait_for("(?s)hummer spoke.*hum is ready")
    assert gateway.http.get("/ready").status_code == 200
    assert np.median(samples(gateway.speak(voice="soft").content)) == pytest.approx(0.25, abs=0.001)
    assert (gateway.log.count("hummer loaded"), gateway.metric("slots")) == (1, 1)


def test_a_config_file_may_hold_only_the_gateways_settings(serve, tmp_path):
    (tmp_path / "weights").touch()
    gateway = serve({"server": {"queue": 1}}, "--model-type", "hummer")
    assert len(samples(gateway.speak().content))


def test_a_model_that_fails_to_load_says_why_and_can_recover(serve, tmp_path):
    (tmp_path / "weights").write_text("damaged")
    gateway = serve(HUMMER)
    gateway.wait_for(f"hum failed to load.*{tmp_path}")
    for reply, status in ((gateway.http.get("/ready"), 503), (gateway.speak(), 502)):
        assert "cannot read <hidden>" in refusal(reply, status)
    (tmp_path / "weights").write_text("")
    assert gateway.speak().status_code == gateway.http.get("/ready").status_code == 200


def test_a_model_that_fails_to_load_leaves_the_gateway_ready_if_a_fallback_speaks(
    serve, tmp_path, engine
):
    (tmp_path / "weights").write_text("damaged")
    models = {**HUMMER["models"], "spare": entry(engine)}
    gateway = serve({"models": models, "server": {"models": {"hum": {"fallback": "spare"}}}})
    gateway.wait_for("hum failed to load")
    gateway.wait_for("spare is ready")
    assert gateway.http.get("/ready").status_code == 200
    assert np.array_equal(samples(gateway.speak("Hi.").content), engine.speech("Hi."))
    assert (gateway.metric("up", model="hum"), gateway.metric("up", model="spare")) == (0, 1)


def test_a_misspelt_option_to_ignore_is_named_before_any_outage(serve, engine):
    rules = {"fallback": "spare", "ignore_options": ["instrutions", "ref_text", "seed"]}
    models = {"main": entry(engine), "spare": entry(engine)}
    gateway = serve({"models": models, "server": {"models": {"main": rules}}})
    gateway.wait_for("main is ready")
    assert re.findall("ignore_options of .*", gateway.log) == [
        "ignore_options of main has 'instrutions', which no model here takes. "
        "Did you mean 'instruct'?"
    ]


def test_a_plugins_route_has_the_gateways_checks_metrics_and_log(serve, tmp_path):
    (tmp_path / "weights").touch()
    gateway = serve(HUMMER)
    reply = gateway.http.post("/hum", json={"words": "Hi."})
    assert reply.headers["content-type"] == "audio/L16; rate=16000"
    assert len(samples(reply.content)) == 16000
    gateway.wait_for("route=/hum status=200 model=hum")
    for fields in ({}, {"words": ["Hi."]}, {"words": "Hi.", "cache": "there"}):
        refusal(gateway.http.post("/hum", json=fields))
    assert gateway.metric("requests_total", route="/hum", status=400) == 3
    assert "cache" not in gateway.http.get("/v1/audio/models").json()["models"][0]["options"]
    paths = gateway.http.get("/openapi.json").json()["paths"]
    assert paths["/hum"]["post"]["summary"] == "Hum, in an older service's dialect."


@pytest.mark.parametrize("asked", [None, 8])
def test_a_limit_for_all_models_does_not_raise_one_that_speaks_one_at_a_time(tmp_path, asked):
    def remote(model_type, backend, **options):
        place = {"backend": backend, "endpoint": "http://127.0.0.1:9"}
        return {"model_type": model_type, **place, "options": options}

    models = {
        "engine": remote("qwen3tts", "vllm"),
        "piece_by_piece": remote("qwen3tts", "vllm", concurrency=1),
        "needs_clips": remote("soulx", "soulx"),
        "many_pieces": remote("soulx", "soulx", concurrency=4),
        "replicas": remote("soulx", "soulx"),
    }
    server = {"models": {"replicas": {"concurrency": 3}}}
    (path := tmp_path / "voicehub.yaml").write_text(
        json.dumps({"models": models, "server": server})
    )
    gateway = Gateway(config=ConfigFile(path), concurrency=asked)
    assert [m.concurrency for m in gateway.models.values()] == [*[asked or 256] * 2, 1, 1, 3]


@pytest.fixture
def refused(tmp_path, monkeypatch, capsys):
    def run(section, *flags):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "voicehub.yaml").write_text(MODEL + section)
        assert main(["serve", "--port", "0", *flags]) == 2
        return capsys.readouterr().err

    monkeypatch.delenv("VOICEHUB_SERVER_KEYS", raising=False)
    monkeypatch.setattr("voicehub_server.process.serve", lambda *_: pytest.fail("It would serve."))
    return run


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("prot: 80", "(server.prot): unknown key. Did you mean 'port'?"),
        ("port: 70000", "(server.port): Input should be less than"),
        ("keys: [sk-secret]", "(server.keys): secrets are named"),
        ("keys_env: sk-secret", "(server.keys_env): this must be the name"),
        (
            "reference_domains: ['https://a.example']",
            "(server.reference_domains.0): write a domain",
        ),
        ("unknown_models: mane", "(server.unknown_models): no model is named 'mane'"),
        ("models: {other: {queue: 1}}", "(server.models.other): no model is named"),
        ("models: {main: {concurrency: 0}}", "(server.models.main.concurrency): Input should be"),
        ("allow_origins: ['*']", "(server.allow_origins.0): name each site"),
        ("allow_origins: ['https://a.example/']", "(server.allow_origins.0): name each site"),
        ("models: {main: 4}", "(server.models.main): this must be a mapping"),
    ],
)
def test_a_mistake_in_the_server_section_is_placed(refused, line, problem):
    message = refused(f"server:\n  {line}\n")
    assert f"voicehub.yaml, line 4 {problem}" in message
    assert "sk-secret" not in message
    (problems,) = call_hook(voicehub_config_problems, config=ConfigFile())
    assert [f"error: {problem}\n" for problem in problems] == [message]


def test_a_clip_that_the_model_would_refuse_stops_the_start(refused, tmp_path):
    (tmp_path / "long.wav").write_bytes(tone_wav(45))
    voice = {"options": {"reference_audio": "long.wav", "reference_text": "Hm."}}
    flags = ("--model-type", "fishtts")
    assert "narrator: The reference clip is too long" in refused(
        f"voices: {json.dumps({'narrator': voice})}", "-m", "main", *flags
    )


def test_a_flag_may_give_the_endpoint_that_the_file_lacks(serve, engine):
    main = {"checkpoint": CUSTOM_VOICE, "backend": "vllm"}
    config = {"models": {"main": main}, "voices": {"tom": {"options": {"voice": "ryan"}}}}
    assert serve(config, "--endpoint", engine.endpoint).speak(voice="tom").status_code == 200
    assert engine.spoken[-1]["voice"] == "ryan"


def test_a_model_of_the_flags_takes_nothing_from_an_entry_named_as_its_type(serve, engine):
    config = {"models": {"qwen3tts": entry(engine, options={"instruct": "Loud."})}}
    flags = ("-m", CUSTOM_VOICE, "--backend", "vllm", "--endpoint", engine.endpoint)
    assert serve(config, *flags).speak().status_code == 200
    assert "instructions" not in engine.spoken[-1]


def test_stock_voices_reach_only_a_server_that_needs_one(serve):
    with FakeEngine(voices=["ryan", "Sage"]) as engine:
        plain = {"model_type": "openai", "endpoint": engine.endpoint}
        gateway = serve({"models": {"main": entry(engine), "plain": plain}})
        listed = gateway.http.get("/v1/audio/voices").json()["voices"]
        assert [voice["id"] for voice in listed] == ["default", "ryan"]
        assert gateway.speak(model="plain", voice="Sage").status_code == 200
        assert engine.spoken[-1]["voice"] == "Sage"


def test_the_gateway_does_not_listen_beyond_loopback_without_a_key(refused):
    assert "Set VOICEHUB_SERVER_KEYS to a key, or pass --no-auth" in refused(
        "", "--host", "0.0.0.0"
    )
    assert "--no-auth" in refused("server: {host: '0'}\n")
    assert "NO_SUCH_KEYS, which is not set" in refused("server: {keys_env: NO_SUCH_KEYS}\n")


def test_a_taken_port_and_a_bad_flag_are_one_line_each(refused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another" in refused("", "--port", str(taken.getsockname()[1]))
    assert refused("", "--queue", "-1").startswith("error: queue: Input should be greater")


def test_other_commands_do_not_pay_for_the_gateway():
    program = (
        "import sys, argparse, voicehub_server\n"
        "voicehub_server.voicehub_commands(argparse.ArgumentParser().add_subparsers())\n"
        "assert not {'numpy', 'uvicorn', 'av', 'pydantic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_importing_the_gateway_loads_neither_the_command_nor_ffmpeg():
    program = (
        "import sys\n"
        "from voicehub_server import *\n"
        "assert not {'voicehub_cli', 'av'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_key_of_a_plugin_that_is_not_installed_is_refused_with_that_advice():
    with pytest.raises(InvalidInputError, match=r"(?s)dialect_port: unknown key.*plugin to be"):
        Gateway(dialect_port=10200)
