import json

TEXT = "# Order\nUse **sql** 12 times.\n"


def test_a_markdown_file_is_read_as_markdown(voicehub, engine):
    for name, content in {"a.md": TEXT, "a.txt": TEXT, "words.yaml": "sql: sequel"}.items():
        (voicehub.folder / name).write_text(content)
    flags = ["--lexicon", "words.yaml", "--spoken-forms", "--language", "en", *engine.flags]
    voicehub("say", "-f", "a.md", *flags)
    assert sorted(body["input"] for body in engine.spoken) == ["Order", "Use sequel twelve times."]
    for plain in ["a.txt"], ["a.md", "--text-format", "plain"]:
        voicehub("say", "-f", *plain, *engine.flags)
        assert engine.spoken[-1]["input"] == "# Order Use **sql** 12 times."


def test_a_dry_run_shows_what_is_written_and_what_is_said(voicehub, engine):
    command = ["say", TEXT, "--dry-run", "--text-format", "markdown", *engine.flags]
    assert voicehub(*command)[0].decode().splitlines() == [
        *["0-8  # Order", "    says Order", "8-8", "    pause 0.5 s"],
        *["8-30  Use **sql** 12 times.", "    says Use sql 12 times."],
    ]
    pieces = json.loads(voicehub(*command, "--json")[0])
    assert pieces[0] == {"span": [0, 8], "text": "# Order\n", "spoken": "Order\n", "pause": 0}
    assert (engine.spoken, list(voicehub.folder.iterdir())) == ([], [])
