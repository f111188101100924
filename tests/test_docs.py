"""The examples that need no engine. tests/engines/test_examples.py runs the others."""

import re
import shlex

from voicehub import AutoModelForTextToSpeech, ConfigFile

from . import docs


def test_the_voice_agent_is_interrupted_half_way_on_piper(capsys):
    docs.run(*docs.blocks("docs/streaming.md"))
    assert capsys.readouterr().out.strip() in docs.HEARD_BY_THE_INTERRUPTION


def test_the_plugin_example_passes_its_own_test():
    assert docs.run("".join(docs.blocks("docs/plugins.md")))["output"].metadata["retries"] == 1


def test_the_config_example_loads(tmp_path, monkeypatch):
    monkeypatch.setenv("QWEN_KEY", "key-1234")
    (path := tmp_path / "voicehub.yaml").write_text(*docs.blocks("docs/cli.md", "yaml"))
    config = ConfigFile(path)
    assert [config.load(name).model_type for name in (None, "local", "narrator")] == [
        "qwen3tts",
        "piper",
        "qwen3tts",
    ]


def test_the_launch_commands_are_the_ones_that_doctor_prints():
    for command in docs.blocks("docs/engines.md", "sh")[0].splitlines():
        words = shlex.split(command)
        model = AutoModelForTextToSpeech.from_pretrained(
            next(word for word in words if "/" in word),
            llm_backend="vllm" if words[0] == "vllm" else "sglang",
            llm_backend_config={"endpoint": f"http://127.0.0.1:{words[words.index('--port') + 1]}"},
        )
        assert model.launch_command() == command


def test_ci_runs_the_readmes_test_command():
    assert docs.blocks("README.md", "sh")[1] in (docs.ROOT / ".ci/run").read_text()


def test_every_link_leads_to_a_page():
    pages = [docs.ROOT / "README.md", *docs.ROOT.glob("docs/*.md")]
    links = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    ]
    assert len(links) > 10
    assert [link for link in links if not link.is_file()] == []
