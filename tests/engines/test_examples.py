"""The docs' examples, as written but for the address."""

import pytest
import soundfile

from .. import docs
from .cases import CLIP


def test_the_readme_and_the_python_page(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "me.wav").write_bytes(CLIP)
    custom, base = serve("vllm/qwen-custom"), serve("sglang/qwen-base")
    addresses = {"http://127.0.0.1:8091": custom.endpoint, "http://127.0.0.1:8000": base.endpoint}
    for example in docs.blocks("README.md") + docs.blocks("docs/python.md"):
        docs.run(example, addresses)
    assert [soundfile.info(name).frames for name in ("morning.wav", "morning.flac")] == [24000] * 2
    assert (len(custom.calls()), len(base.calls())) == (3, 2)


@pytest.mark.parametrize("backend", ["vllm", "sglang"])
def test_the_voice_agent_is_interrupted_half_way(serve, backend, capsys):
    served = serve(f"{backend}/qwen-custom")
    model = (
        f"AutoModelForTextToSpeech.from_pretrained({served.checkpoint.name!r}, "
        f"llm_backend={backend!r}, llm_backend_config={{'endpoint': {served.endpoint!r}}})"
    )
    docs.run(*docs.blocks("docs/streaming.md"), {docs.PIPER: model})
    assert capsys.readouterr().out.strip() in docs.HEARD_BY_THE_INTERRUPTION
    assert len(served.calls()) >= 3
