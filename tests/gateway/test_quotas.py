"""Two replicas that count in a real Redis."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx

from tests.environments import free_port
from voicehub_testing import FakeEngine, Reply

from .processes import gateway, on, running, until

TEN = "Ten signs."


@contextmanager
def redis(folder, port):
    """It keeps its data in `folder`."""

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return "Ready to accept" in log.read_text()

    flags = f"--bind 127.0.0.1 --port {port} --requirepass hush --appendonly yes".split()
    with running(["redis-server", *flags], log := folder / "redis.log") as process:
        until(listens, process)
        yield process


def test_replicas_share_a_quota_and_an_outage_refuses_only_the_keys_that_have_one(tmp_path):
    port = free_port()
    server = {
        "keys": {"team": {"env": "TEAM", "chars_per_day": 255}, "free": {"env": "FREE"}},
        "limits_store": f"redis://127.0.0.1:{port}",
        "limits_password_env": "PASSWORD",
    }
    variables = {"TEAM": "team", "FREE": "free", "PASSWORD": "hush"}
    with (
        FakeEngine(latency=0.05) as engine,
        gateway(
            tmp_path / "a",
            config := {"models": {"main": on(engine.endpoint)}, "server": server},
            **variables,
        ) as a,
        gateway(tmp_path / "b", config, **variables) as b,
        httpx.Client(trust_env=False, timeout=60) as http,
    ):

        def speak(replica, text=TEN, key="team"):
            body, headers = (
                {"input": text, "response_format": "pcm"},
                {"authorization": f"Bearer {key}"},
            )
            return http.post(
                f"{replica.url}/v1/audio/speech", json=body, headers=headers
            ).status_code

        assert (speak(a), speak(a, key="free")) == (503, 200)
        with redis(tmp_path, port) as store:
            engine.fail(Reply.error(400, "No."), times=2)
            assert (speak(a), speak(b)) == (400, 400)
            before = len(engine.spoken)
            with ThreadPoolExecutor(40) as pool:
                statuses = sorted(pool.map(speak, [a, b] * 40))
            assert statuses == [200] * 25 + [429] * 55
            assert (len(engine.spoken) - before, speak(b, "A.")) == (25, 200)
            store.send_signal(signal.SIGSTOP)
            assert (speak(a, "B."), speak(a, key="free")) == (503, 200)
        assert (speak(b, "B."), speak(b, key="free")) == (503, 200)
        assert http.get(f"{b.url}/ready").is_success
        with redis(tmp_path, port):
            assert [speak(b, "Four"), speak(a, "Ah."), speak(b, "C")] == [429, 200, 429]
    assert "hush" not in a.log.read_text() + b.log.read_text()
