import pytest

import voicehub
from voicehub.plugin import speech_record
from voicehub_testing import FakeEngine


@pytest.fixture
def engine():
    with FakeEngine("sglang", sample_rate=22050) as engine:
        yield engine


@pytest.fixture
def model(engine):
    voicehub.register_llm_backend_support(speech_record("staged", "sglang", "any"))
    with engine.model("acme/staged", "staged") as model:
        yield model
    voicehub.unregister_llm_backend_support("staged", "sglang")
