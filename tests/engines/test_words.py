"""vLLM-Omni's word timestamps. Of the rig's engines, only qwen-custom has the aligner stage."""

import numpy as np
import pytest

from voicehub import OptionalDependencyError, Word
from voicehub._plugins.hooks import plugin_manager
from voicehub.plugin import Verdict

from .cases import least

TEXT = "“Don’t pay $12.50,” 你好。"
WORDS = [("Don’t", 0), ("pay", 0.2), ("$12.50", 0.4), ("你", 0.6), ("好", 0.8)]


class OneWord:
    """A checker that is an aligner too. It hears the whole text as one word."""

    def check(self, audio, text, language):
        return Verdict(True)

    def align(self, audio, text, language):
        return [Word(text, (0, len(text)), 0, 1)]


@pytest.fixture(autouse=True)
def _no_aligner_is_installed(monkeypatch):
    monkeypatch.setattr(plugin_manager().hook, "voicehub_aligner", lambda language: None)


@pytest.mark.parametrize("speed", [1, 2])
def test_the_engines_words_are_found_in_the_text(serve, speed):
    with serve("vllm/qwen-custom").model() as model:
        output = model.generate(TEXT, word_timings=True, speed=speed)
    assert [(word.text, word.start * speed) for word in output.words] == WORDS
    assert [TEXT[slice(*word.span)] for word in output.words] == [text for text, _ in WORDS]
    assert output.words[-1].end == pytest.approx(len(output.audio) / 24000, abs=0.03)


@pytest.mark.parametrize("form", ["sse", "audio", "websocket"])
def test_a_stream_has_them_too(serve, form):
    with serve("vllm/qwen-custom").model() as model:
        chunks = list(model.stream(TEXT, word_timings=True, stream_format=form))
        whole = model.generate(TEXT)
    assert [(word.text, word.start) for chunk in chunks for word in chunk.words] == [
        (text, pytest.approx(start)) for text, start in WORDS
    ]
    audio = np.concatenate([chunk.audio for chunk in chunks])
    np.testing.assert_allclose(audio, whole.audio, atol=2 / 32768)


@pytest.mark.parametrize("form", ["sse", "websocket"])
def test_an_engine_without_the_stage_and_no_aligner_is_an_error(serve, form):
    served, options = serve("vllm/qwen-design"), least("vllm/qwen-design")
    with served.model() as model:
        for _ in range(2):
            with pytest.raises(OptionalDependencyError, match="align extra"):
                list(model.stream("Hello.", word_timings=True, stream_format=form, **options))
    assert served.calls() == []  # no speech is made in vain


def test_an_engine_without_the_stage_is_asked_once(serve):
    options = least("vllm/qwen-design") | {"word_timings": True, "check": OneWord()}
    with serve("vllm/qwen-design").model() as model:
        outputs = [model.generate("Good day", **options) for _ in range(2)]
    assert [[word.text for word in output.words] for output in outputs] == [["Good day"]] * 2
    assert [output.metadata["retries"] for output in outputs] == [1, 0]


def test_words_that_overflow_the_header_come_from_the_aligner(serve):
    text, options = " ".join("a" * 100), {"word_timings": True, "min_audio_seconds": 1}
    with serve("vllm/qwen-custom").model() as model:
        assert [w.text for w in model.generate(text, check=OneWord(), **options).words] == [text]
        with pytest.raises(OptionalDependencyError, match="align extra"):
            model.generate(text, **options)
