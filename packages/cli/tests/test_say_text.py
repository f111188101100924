import json

import numpy as np
import pytest
import soundfile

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
    assert pieces[0].pop("phonemes") is None
    assert pieces[0] == {"span": [0, 8], "text": "# Order\n", "spoken": "Order\n", "pause": 0}
    assert (engine.spoken, list(voicehub.folder.iterdir())) == ([], [])


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.ssml"])
def test_speech_tags_mean_the_same_in_every_kind_of_file(voicehub, engine, name):
    text = 'Ask <sub alias="the doctor">Dr</sub> about <say-as interpret-as="ordinal">3</say-as>'
    text += ' place.<break time="2s"/>Then go.'
    (voicehub.folder / name).write_text(f"<s>{text}</s>" if "ssml" in name else text)
    voicehub("say", "-f", name, "--language=en", "-o=a.wav", *engine.flags)
    first, second = map(engine.speech, ["Ask the doctor about third place.", "Then go."])
    audio, rate = soundfile.read(voicehub.folder / "a.wav", dtype="float32")
    assert np.array_equal(audio, np.concatenate([first, np.zeros(2 * rate), second]))


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_a_tag_that_cannot_be_honoured_is_refused_before_any_speech(voicehub, engine, name):
    (voicehub.folder / name).write_text('Go <prosody pitch="high">now</prosody>.')
    _, error = voicehub("say", "-f", name, *engine.flags, status=2)
    assert ("prosody" in error, engine.spoken) == (True, [])


def test_a_web_page_is_left_to_narrate_unless_its_format_is_named(voicehub, engine):
    (voicehub.folder / "a.html").write_text("<h1>Order</h1>")
    assert "voicehub narrate" in voicehub("say", "-f", "a.html", *engine.flags, status=2)[1]
    voicehub("say", "-f", "a.html", "--text-format=markdown", *engine.flags)
    assert [body["input"] for body in engine.spoken] == ["Order"]


def test_a_requests_text_file_is_read_as_say_reads_it(voicehub, engine):
    request = {"text_file": "a.md", "model": "acme/one", "backend": "vllm"}
    (voicehub.folder / "r.json").write_text(json.dumps({**request, "endpoint": engine.endpoint}))
    (voicehub.folder / "a.md").write_text(TEXT)
    voicehub("run", "r.json")
    assert sorted(body["input"] for body in engine.spoken) == ["Order", "Use sql 12 times."]
