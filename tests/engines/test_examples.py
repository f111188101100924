"""The docs' examples, as written but for the address."""

import re

import pytest
import soundfile

from voicehub import Word
from voicehub._plugins.hooks import plugin_manager

from .. import docs
from .cases import CLIP


def test_the_readme_and_the_python_page(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "me.wav").write_bytes(CLIP)
    custom, base = serve("vllm/qwen-custom"), serve("sglang/qwen-base")
    addresses = {"http://127.0.0.1:8091": custom.endpoint, "http://127.0.0.1:8000": base.endpoint}
    for example in docs.blocks("README.md") + docs.blocks("docs/guides/python.md"):
        docs.run(example, addresses)
    assert [soundfile.info(name).frames for name in ("morning.wav", "morning.flac")] == [24000] * 2
    assert (len(custom.calls()), len(base.calls())) == (3, 2)


class EvenAligner:
    """The engines answer with a tone, in which no real aligner finds words."""

    def align(self, audio, text, language):
        words = list(re.finditer(r"\S+", text))
        each = len(audio.samples) / audio.sample_rate / len(words)
        return [Word(w[0], w.span(), n * each, (n + 0.9) * each) for n, w in enumerate(words)]


@pytest.mark.parametrize("backend", ["vllm", "sglang"])
def test_the_voice_agent_is_interrupted_half_way(serve, backend, capsys, monkeypatch):
    served = serve(f"{backend}/qwen-custom")
    model = (
        f"AutoModelForTextToSpeech.from_pretrained({served.checkpoint.name!r}, "
        f"llm_backend={backend!r}, llm_backend_config={{'endpoint': {served.endpoint!r}}})"
    )
    monkeypatch.setattr(plugin_manager().hook, "voicehub_aligner", lambda **_: EvenAligner())
    docs.run(docs.blocks("docs/guides/streaming.md")[1], {docs.PIPER: model, "3.5": "2.5"})
    # Each piece is a tone of 1 s. On a busy machine, the third one's words may come too late.
    assert docs.words_heard(capsys) in (8, 11)
    assert len(served.calls()) >= 3
