import pytest

from voicehub_testing import FakeEngine

from .processes import gateway, on


@pytest.fixture(scope="session")
def unconfigured(tmp_path_factory):
    """`voicehub serve` in an empty folder."""
    with gateway(tmp_path_factory.mktemp("unconfigured")) as process:
        yield process


@pytest.fixture(scope="session")
def engine():
    with FakeEngine(real_time_factor=0.5) as engine:
        yield engine


@pytest.fixture(scope="session")
def keyed(tmp_path_factory, engine):
    """A gateway before the fake engine, with the key `sesame`."""
    cloner = on(engine.endpoint, "Qwen/Qwen3-TTS-12Hz-1.7B-Base")
    podcast = {"model_type": "soulx", "backend": "soulx", "endpoint": engine.endpoint}
    config = {
        "models": {"main": on(engine.endpoint), "cloner": cloner, "podcast": podcast},
        "voices": {"<b>narrator</b>": {"options": {"voice": "vivian"}}},
        "server": {"voices_dir": "voices"},
    }
    with gateway(
        tmp_path_factory.mktemp("keyed"), config, VOICEHUB_SERVER_KEYS="sesame"
    ) as process:
        yield process
