"""The core is tested with no family installed, through records registered by hand."""

from contextlib import ExitStack

import pytest
from hypothesis import settings

from voicehub import register_llm_backend_support, unregister_llm_backend_support
from voicehub.plugin import speech_record
from voicehub_testing import FakeEngine

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150
)
settings.load_profile("seeded")


@pytest.fixture
def register():
    """Registers a record until the test ends."""
    with ExitStack() as stack:

        def add(record):
            register_llm_backend_support(record)
            stack.callback(
                unregister_llm_backend_support, record.model_type, record.backend, missing_ok=True
            )
            return record

        yield add


@pytest.fixture
def connect(register):
    """Gives a new fake engine and a model on it, both closed when the test ends."""
    with ExitStack() as stack:
        names = (f"sample{number}" for number in range(100))

        def pair(dialect="vllm", config=None, record=None, **settings):
            support = register(speech_record(next(names), dialect, "any", **(record or {})))
            engine = stack.enter_context(FakeEngine(dialect, **settings))
            model = engine.model("acme/sample", support.model_type, **(config or {}))
            return engine, stack.enter_context(model)

        yield pair


@pytest.fixture(params=["vllm", "sglang"])
def dialect(request):
    return request.param


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("voicehub._dispatch.retry.FIRST_WAIT", 0.001)
