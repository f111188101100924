import pytest

from voicehub import options as o
from voicehub import register_llm_backend_support, unregister_llm_backend_support
from voicehub.plugin import speech_record
from voicehub_testing import FakeEngine


@pytest.fixture
def engine():
    with FakeEngine(served="Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice") as engine:
        yield engine


@pytest.fixture
def family(engine):
    """Makes a model on `engine` that takes `voice` and the options that are given."""

    def model(**options):
        schema = o.schema(voice=o.VOICE, **options)
        register_llm_backend_support(speech_record("steady", "vllm", "steady/*", options=schema))
        return engine.model("steady/one", "steady")

    yield model
    unregister_llm_backend_support("steady", "vllm", missing_ok=True)
