"""The examples that need no engine. tests/engines/test_examples.py runs the others."""

import re

from voicehub import ConfigFile

from . import docs, families_page


def test_the_voice_agent_is_interrupted_half_way_on_piper(capsys):
    words, agent = docs.blocks("docs/guides/streaming.md")
    docs.run(words)
    assert re.findall(r"^\S+", capsys.readouterr().out, re.M) == ["It", "costs", "$12.50", "today"]
    docs.run(agent)
    assert 6 <= docs.words_heard(capsys) <= 13


def test_the_plugin_example_passes_its_own_test():
    assert (
        docs.run("".join(docs.blocks("docs/reference/plugins.md")))["output"].metadata["pieces"]
        == 1
    )


def test_the_families_page_is_current():
    assert families_page.PAGE.read_text("utf-8") == families_page.page(), "Run nox -s docs."


def test_the_config_example_loads(tmp_path, monkeypatch):
    monkeypatch.setenv("QWEN_KEY", "key-1234")
    (path := tmp_path / "voicehub.yaml").write_text(*docs.blocks("docs/reference/cli.md", "yaml"))
    config = ConfigFile(path)
    assert [config.load(name).model_type for name in (None, "local", "narrator")] == [
        "qwen3tts",
        "piper",
        "qwen3tts",
    ]


def test_every_link_leads_to_a_page():
    pages = [*docs.ROOT.glob("*.md"), *docs.ROOT.glob("docs/**/*.md")]
    links = [
        page.parent / link
        for page in pages
        for link in re.findall(
            r"\]\((?!https://)([^)#]+)", re.sub("`.*?`", "", page.read_text("utf-8"))
        )
    ]
    assert len(links) > 10
    assert [link for link in links if not link.is_file()] == []
