"""The examples that need no engine. tests/engines/test_examples.py runs the others."""

import io
import json
import re
import shlex
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

from voicehub import ConfigFile
from voicehub_audio.internal import loudness
from voicehub_cli import main
from voicehub_testing import FakeEngine, tone_wav
from voicehub_text.forms import Replacement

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


def test_the_first_speech_and_a_hurried_voice_are_heard(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docs.run(*docs.blocks("docs/start/first-speech.md"))
    docs.run(docs.blocks("docs/guides/voices.md")[0])
    docs.run(*docs.blocks("docs/guides/text.md"))
    for name in ("hello.wav", "hurried.wav", "order.wav"):
        audio, rate = soundfile.read(name)
        assert 0.5 < len(audio) / rate < 8
        assert audio.std() > 0.03


def test_the_dub_recipe_starts_each_line_on_its_cue(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("film.vtt").write_text(*docs.blocks("docs/guides/dub.md", "vtt"))
    assert main(shlex.split(docs.command("docs/guides/dub.md", "dub"))[1:]) == 0
    docs.run(*docs.blocks("docs/guides/dub.md"))
    audio, rate = soundfile.read("film.flac")
    assert np.array_equal(audio, soundfile.read("film.wav")[0])
    heard = np.flatnonzero(np.abs(audio) > 0.003) / rate
    assert list(heard[np.diff(heard, prepend=0) > 0.7]) == pytest.approx([1, 4], abs=0.04)


def test_the_read_along_recipe_gives_each_sentence_a_clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("novel.txt").write_text("The ferry leaves at six. We should pack tonight.")
    assert main(["narrate", "novel.txt", "-o", "novel.epub", "--job-folder", "spoken.job"]) == 0
    assert main(shlex.split(docs.command("docs/guides/read-along.md", "novel.epub"))[1:]) == 0
    with zipfile.ZipFile("spoken.epub") as book:
        overlay = book.read("book/narration/1.smil").decode()
        audio, rate = soundfile.read(io.BytesIO(book.read("book/narration/1.mp3")))
    cut, end = (round(float(time) * rate) for time in re.findall(r'End="0:00:(.*?)"', overlay))
    assert end == pytest.approx(len(audio), abs=0.1 * rate)
    assert audio[cut - 500 : cut + 500].std() < 0.001 < min(audio[:cut].std(), audio[cut:].std())


def test_the_paper_recipe_speaks_only_the_text(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lines = {700: "Ferries are slow [Lee et al., 2019].", 600: "Figure 1: A ferry."}
    page = "".join(f"BT /F 10 Tf 72 {y} Td ({line}) Tj ET " for y, line in lines.items())
    objects = (
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 612 792]>>",
        "<</Type/Page/Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1/BaseFont/Courier>>>>>>>>",
        f"<</Length {len(page)}>>stream\n{page}\nendstream",
    )
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    Path("paper.pdf").write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF")
    command = shlex.split(docs.command("docs/guides/read-along.md", "paper.pdf"))[1:]
    assert main([*command, "--subtitles", "paper.srt", "--json"]) == 0
    left_out = json.loads(capsys.readouterr().out)["left_out"]
    assert {part["what"] for part in left_out} == {"citations", "figures"}
    assert Path("paper.srt").read_text().split("\n", 2)[2].strip() == "Ferries are slow."


def test_the_novel_recipe_has_two_voices_and_its_script_needs_no_new_take(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Path("novel.md").write_text("# One\n\n“Is it for me?” asked Mara.", "utf-8")
    for part in ("novel.md -o", "--export", "narrate script.md"):
        assert main(shlex.split(docs.command("docs/guides/narrate.md", part))[1:]) == 0
    assert "3 piece(s), 3 reused" in capsys.readouterr().err
    assert '"en_US-john-medium">“Is it for me?”</voice>' in Path("script.md").read_text("utf-8")


def test_the_podcast_recipe_has_its_clip_its_speakers_and_its_level(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("episode.md").write_text(*docs.blocks("docs/guides/narrate.md", "markdown"))
    soundfile.write("intro.wav", np.sin(np.arange(48000) / 7.66) / 2, 48000)
    assert main(shlex.split(docs.command("docs/guides/narrate.md", "podcast"))[1:]) == 0
    audio, rate = soundfile.read("episode.mp3")
    assert np.abs(np.fft.rfft(audio[:rate])).argmax() == 997
    assert 20 * np.log10(audio[np.abs(audio) > 1e-4].std()) == pytest.approx(-16, abs=1.5)
    assert np.abs(audio).max() < 0.89
    cues = re.findall(r"00:00:(\S+) --> .*\n<v (\w+)>", Path("episode.vtt").read_text())
    assert (cues[0][1], cues[-1][1]) == ("HOST", "GUEST")
    assert float(cues[0][0]) == pytest.approx(1.6, abs=0.15)


def test_the_prompts_recipe_gives_clips_of_one_level_with_headroom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("prompts.csv").write_text(*docs.blocks("docs/guides/batch.md", "text"))
    assert main(shlex.split(docs.command("docs/guides/batch.md", "ulaw"))[1:]) == 0
    for name in ("hold", "digits/1"):
        audio, _ = soundfile.read(
            f"prompts/{name}.ulaw", format="RAW", samplerate=8000, channels=1, subtype="ULAW"
        )
        repeated = np.tile(audio, 8).astype(np.float32)  # one word is too short for the meter
        assert loudness.measure([repeated], 8000).lufs == pytest.approx(-20, abs=1)
        assert np.abs(audio).max() < 0.74


def test_the_library_example_speaks_in_a_stored_voice(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ada.wav").write_bytes(tone_wav())
    with FakeEngine("vllm", served="Qwen/Qwen3-TTS-12Hz-1.7B-Base") as engine:
        docs.run(
            docs.blocks("docs/guides/voices.md")[1], {"http://127.0.0.1:8091": engine.endpoint}
        )
    assert engine.spoken[-1]["ref_text"] == "Its exact words."
    assert soundfile.info("ada-morning.wav").frames == len(engine.speech("Good morning."))


def test_the_spoken_forms_example_gives_what_its_comments_say():
    imports, calls = docs.blocks("docs/reference/spoken-forms.md")[0].split("\n\n")
    names = docs.run(imports) | {"Replacement": Replacement}
    pairs = [line.split("  # ") for line in calls.splitlines()]
    assert [eval(call, names) for call, _ in pairs] == [eval(told, names) for _, told in pairs]


def test_links_from_outside_the_site_lead_to_a_page_and_its_heading():
    """The site's build checks those inside it."""
    pages = [*docs.ROOT.glob("*.md"), *(member / "README.md" for member in docs.MEMBERS.values())]
    links = [
        (page.parent / path, anchor)
        for page in pages
        for path, anchor in re.findall(r"\]\((?!/)([\w./-]+)#?([\w-]*)\)", page.read_text("utf-8"))
    ]
    assert len(links) > 10
    for path, anchor in links:
        headings = re.findall(r"^#+ (.+)", path.read_text("utf-8"), re.M)
        assert anchor in [
            "",
            *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings),
        ]


def test_each_page_that_a_file_names_exists():
    """tests/promise names the pages of the release instead."""
    command = ["git", "grep", "-IohE", r"(^|[^/])docs/[a-z/-]+\.md", ":!tests/promise"]
    found = subprocess.check_output(command, cwd=docs.ROOT, text=True)
    named = set(re.findall(r"docs/\S+", found))
    assert len(named) > 10
    assert [name for name in named if not (docs.ROOT / name).is_file()] == []


def test_the_sites_menu_has_every_page():
    listed = re.findall(r'"(\S+\.md)"', (docs.ROOT / "zensical.toml").read_text("utf-8"))
    assert {docs.ROOT / "docs" / name for name in listed} == {*docs.ROOT.glob("docs/**/*.md")}


def test_each_file_that_the_architecture_page_names_exists():
    page = (docs.ROOT / "docs/architecture.md").read_text("utf-8")
    named = re.findall(r"`(\w+)/([\w/]+(?:\.\w+|/))`", page)
    assert len(named) > 30
    for folder, path in named:
        source = (
            next(docs.MEMBERS[folder].glob("src/*/__init__.py")).parent
            if folder in docs.MEMBERS
            else docs.ROOT / folder
        )
        assert (source / path).exists()


def test_the_pronunciation_example_prints_what_its_comments_say(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    example = docs.blocks("docs/guides/pronunciation.md")[0]
    docs.run(example)
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.+)", example)
    assert soundfile.read("play.wav")[0].std() > 0.03
