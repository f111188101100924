import errno
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from voicehub import InvalidInputError
from voicehub_audio import books
from voicehub_audio.levels import levelled, speech_level
from voicehub_narrate import Book, Edition, JobSettings, Table
from voicehub_testing import Reply, tone_wav

BASE = "Qwen/Qwen3-TTS-12Hz-1.7B-Base"
BOOK = "# One\n\nThe first chapter.\n\n# Two\n\nThe second chapter.\n"
SPLIT = ("narrate", "book.md", "--split-chapters", "-o", "out")


def contents(folder="."):
    return {str(p): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def names(folder="out"):
    return sorted(path.name for path in Path(folder).iterdir())


@pytest.fixture
def inputs(write, engine):
    """Every kind of file that a command reads, and flags that make it read them all."""
    write("book.md", BOOK), write("t.csv", "id,text\na,Hello.\n")
    write("me.wav", tone_wav()), write("words.json", '{"sql": "sequel"}')
    write("conf.json", "{}"), write("r.txt", "Hello there.")
    write("cover.bmp", b"BM:\0\0\0\0\0\0\x006\0\0\0(\0\0\0\1\0\0\0\1\0\0\0\1\0\x18\0" + bytes(28))
    model = ["-m", BASE, *engine.flags[2:], "--config", "conf.json"]
    return [
        *model,
        "--reference-audio",
        "me.wav",
        "--reference-text",
        "Hi.",
        "-O",
        "lexicon=words.json",
    ]


SHARED = ["me.wav", "words.json", "conf.json"]
PAIRS = [
    (command, output, source)
    for command, outputs, sources in [
        ("say -f r.txt -o o.wav --subtitles o.srt", "o.wav o.srt", ["r.txt"]),
        (
            "narrate book.md -o o.wav --subtitles o.srt --cover cover.bmp",
            "o.wav o.srt",
            ["book.md", "cover.bmp"],
        ),
        (
            "narrate book.md --split-chapters -o . --subtitles srt --overwrite",
            "01_One.mp3 02_Two.srt",
            ["book.md"],
        ),
        ("batch t.csv -o . --overwrite", "a.wav manifest.json", ["t.csv"]),
        ("batch t.csv -o . --overwrite --layout ljspeech", "wavs/a.wav metadata.csv", ["t.csv"]),
    ]
    for output in outputs.split()
    for source in [*sources, *SHARED]
]


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize(("command", "output", "source"), PAIRS)
def test_an_output_that_is_an_input_is_refused(
    voicehub, engine, inputs, command, output, source, link
):
    (output := Path(output.replace("_", " "))).parent.mkdir(exist_ok=True)
    link(output, Path(source).absolute())
    before = contents()
    assert "would be replaced" in voicehub(*command.split(), flags=inputs, status=2)
    assert (contents(), engine.spoken) == (before, [])


@pytest.mark.parametrize(
    "command",
    [
        "say Hello -o me.wav",
        "say Hello -o a.wav --subtitles words.json",
        "say -f in.srt -o a.wav --subtitles ./in.srt",
        "narrate book.md -o new/../me.wav",
        "narrate book.md -o a.wav --lexicon more.json --subtitles more.json",
    ],
)
def test_an_input_named_as_the_output_survives(voicehub, write, inputs, command):
    write("in.srt", "Hello."), write("more.json", '{"a": "b"}')
    before = contents()
    assert "would be replaced" in voicehub(*command.split(), flags=inputs, status=2)
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "batch t.csv -o s3://bucket/clips",
        "batch t.csv -o out --job-folder s3://bucket/job",
        "narrate book.md -o gs://bucket/a.wav",
        "narrate book.md --split-chapters -o s3://bucket/out",
        "say Hello -o s3://bucket/a.wav",
    ],
)
def test_an_address_is_no_output(voicehub, inputs, command):
    before = names(".")
    assert "Use a local path" in voicehub(*command.split(), status=2)
    assert names(".") == before


def test_a_table_refuses_a_folder_of_the_users_own_files_and_names_them(voicehub, engine, write):
    for name in ("a.wav", "b.wav"):
        write(f"rec/{name}", tone_wav())
    write("rec/manifest.json", '{"format": 1, "rows": [{"id": "a", "file": "a.wav"}]}')
    command = ("batch", write("t.csv", "id,text\na,One\nb,Two\nc,Three"), "-o", "rec")
    before = contents()
    message = voicehub(*command, status=2)
    assert all(name in message for name in ("a.wav", "b.wav", "manifest.json", "--overwrite"))
    assert (contents(), names("rec"), engine.spoken) == (
        before,
        ["a.wav", "b.wav", "manifest.json"],
        [],
    )
    engine.fail(Reply.error(400, "no"), when=lambda text: text == "Two")
    voicehub(*command, "--overwrite", status=1)
    assert Path("rec/a.wav").read_bytes() != tone_wav() == Path("rec/b.wav").read_bytes()


def test_a_data_sets_own_list_and_recordings_are_not_replaced(voicehub, write):
    write("LJ/metadata.csv", "LJ001-0001|One.|One.\nLJ001-0002|Two.|Two.\n")
    write("LJ/wavs/LJ001-0001.wav", tone_wav())
    before = contents()
    voicehub("batch", "LJ/metadata.csv", "-o", "LJ/wavs", status=2)
    voicehub("batch", write("t.csv", "text\nHi"), "-o", "LJ", "--layout", "ljspeech", status=2)
    assert contents() == before | {"t.csv": b"text\nHi"}


def test_a_clip_that_the_user_changes_during_a_run_is_not_replaced(model, write):
    Table(write("t.csv", "id,text\na,One"), model).speak("out")
    job = JobSettings(on_progress=lambda _: write("out/a.wav", b"mine"))
    with pytest.raises(FileExistsError, match=r"a\.wav"):
        Table(write("t.csv", "id,text\na,Another"), model).speak("out", job)
    assert Path("out/a.wav").read_bytes() == b"mine"


def test_a_stale_chapter_that_the_user_changes_during_a_run_is_not_deleted(model, write):
    edition = Edition(split_chapters=True)
    Book(write("book.md", BOOK), model).narrate("out", edition=edition)
    job = JobSettings(on_progress=lambda _: write("out/02 Two.mp3", b"mine"))
    Book(write("book.md", "# One\n\nAll of it."), model).narrate("out", job, edition=edition)
    assert Path("out/02 Two.mp3").read_bytes() == b"mine"


@pytest.mark.parametrize("has_job_folder", [True, False])
def test_a_clip_that_the_user_changed_is_no_longer_the_jobs(voicehub, write, has_job_folder):
    command = ("batch", write("t.csv", "id,text\na,One"), "-o", "out")
    voicehub(*command)
    if not has_job_folder:
        shutil.rmtree("out/.job")
    write("out/a.wav", edited := Path("out/a.wav").read_bytes()[:-2] + b"\1\1")
    assert "out/a.wav" in voicehub(*command, status=2)
    assert Path("out/a.wav").read_bytes() == edited


@pytest.mark.parametrize("layout", ["flat", "ljspeech"])
@pytest.mark.parametrize("gone", [[".job/written.jsonl"], [".job"], []])
def test_a_tables_folder_is_its_own_after_a_move_and_with_no_record(voicehub, write, layout, gone):
    flags = ("--layout", layout, "--json")
    voicehub("batch", write("t.csv", "id,text\na,One\nb,Two\nc,Three"), "-o", "old", *flags)
    shutil.copytree("old", "out", copy_function=shutil.copyfile)
    for path in (Path("out", name) for name in gone):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    voicehub("batch", write("t.csv", "id,text\na,Another\nb,Two"), "-o", "out", *flags)
    voicehub("batch", write("t.csv", "id,text\nc,Back again"), "-o", "out", *flags)
    clips = [
        {
            p.name: p.read_bytes()
            for p in Path(f).glob("[!.]*/*.wav" if layout != "flat" else "*.wav")
        }
        for f in ("old", "out")
    ]
    assert [name for name in sorted(clips[0]) if clips[0][name] == clips[1][name]] == ["b.wav"]


def test_a_killed_run_that_kept_no_record_is_resumed(voicehub, write):
    long = "A long row goes on and on. " * 20
    voicehub("batch", write("t.csv", f"id,text\na,One\nb,{long}"), "-o", "out")
    Path("out/manifest.json").unlink(), Path("out/.job/written.jsonl").unlink()
    table = write("t.csv", f"id,text\na,Edited\nb,{long}")
    assert voicehub("batch", table, "-o", "out", "--json")["takes"] == 1


def test_a_page_of_the_users_is_not_taken_for_the_checks_report(model, write, ear):
    book = Book(write("book.md", BOOK), model)
    write("a.report.html", "<!doctype html>mine")
    with pytest.raises(InvalidInputError, match=r"a\.report\.html"):
        book.narrate("a.wav", JobSettings(check=ear))
    Path("a.report.html").unlink()
    book.narrate("a.wav", JobSettings(check=ear))
    Path("a.job/written.jsonl").unlink()
    assert book.narrate("a.wav", JobSettings(check=ear)).report == "a.report.html"


@pytest.mark.parametrize("kind", ["mp3", "wav", "opus", "m4a", "flac"])
@pytest.mark.parametrize("has_record", [True, False])
def test_split_chapters_lose_their_stale_files_and_no_others(voicehub, write, kind, has_record):
    flags = ("--format", kind, "--subtitles", "srt")
    write("book.md", "---\ntitle: Tale\n---\n" + BOOK)
    voicehub(*SPLIT, *flags)
    mine = [write(f"out/00 Credits.{kind}", tone_wav()), write("out/09 Notes.srt", "mine")]
    if not has_record:
        Path("out.job/written.jsonl").unlink()
    write("book.md", "---\ntitle: Tale\n---\n# New\n\nA new start.\n\n" + BOOK)
    voicehub(*SPLIT, *flags)
    made = [f"{stem}.{end}" for stem in ("01 New", "02 One", "03 Two") for end in (kind, "srt")]
    assert names() == sorted(made + [Path(name).name for name in mine])


def test_some_chapters_or_another_book_leave_the_other_files(voicehub, write):
    write("book.md", BOOK)
    voicehub(*SPLIT)
    voicehub(*SPLIT, "--chapters", "2")
    voicehub("narrate", write("other.md", "# Else\n\nAnother tale."), *SPLIT[2:])
    assert names() == ["01 Else.mp3", "01 One.mp3", "02 Two.mp3"]


@pytest.mark.parametrize(
    ("command", "suffix", "form"),
    [
        (["batch"], "csv", "text\n{}"),
        (["batch", "--layout", "ljspeech"], "csv", "id,text\n{0},{0}"),
        (["narrate", "--split-chapters"], "md", "# One\n\n{}"),
    ],
)
def test_what_another_source_gave_is_replaced_only_with_overwrite(
    voicehub, write, command, suffix, form
):
    first, second = (write(f"{name}.{suffix}", form.format(name)) for name in ("May", "June"))
    voicehub(*command, first, "-o", "out")
    before = contents("out")
    assert f"from June.{suffix}" in voicehub(*command, second, "-o", "out", status=2)
    assert contents("out") == before
    voicehub(*command, second, "-o", "out", "--overwrite")
    voicehub(*command, second, "-o", "out")


def test_a_recording_under_a_chapters_name_is_refused(voicehub, engine, write):
    write("book.md", BOOK), write("out/02 Two.mp3", tone_wav())
    assert "02 Two.mp3" in voicehub(*SPLIT, status=2)
    assert (names(), engine.spoken) == (["02 Two.mp3"], [])


def test_a_full_disk_leaves_the_old_subtitles_beside_the_old_audio(voicehub, write, monkeypatch):
    command = ("narrate", write("book.md", BOOK), "-o", "out/a.mp3", "--subtitles", "out/a.srt")
    voicehub(*command, "--job-folder", "job")
    before = contents("out")

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(books, "write_book", full)
    write("book.md", BOOK + "\nAnd a little more.")
    assert "It was writing: out/a.mp3" in voicehub(*command, "--job-folder", "job", status=2)
    assert contents("out") == before


def test_controls_reach_neither_a_files_name_nor_a_data_sets_list(voicehub, write):
    write("book.md", "# Safe\u202e3pm.exe\x9b\n\nSome words.")
    voicehub(*SPLIT, "--raw")
    assert all(name.isprintable() for name in names())
    table = write("t.jsonl", json.dumps({"text": "\x1b[31mRed\x1b[0m \x1b]0;x\a\u202eone\x08"}))
    voicehub("batch", table, "-o", "data", "--layout", "ljspeech")
    assert Path("data/metadata.csv").read_text().split("|")[1] == "Red one"
    assert Path("data/metadata.csv").read_text().strip().isprintable()


def test_speech_with_high_peaks_is_brought_to_the_loudness():
    time = np.arange(48000) / 24000
    speech = (0.05 * np.sin(2 * np.pi * 200 * time)).astype(np.float32)
    speech[::6000] = 0.6
    samples, level = levelled(speech, 24000, -16)
    assert level == speech_level(samples, 24000) == pytest.approx(-16, abs=0.1)
    assert np.abs(samples).max() <= 10 ** (-1 / 20) + 1e-6


def test_a_loudness_that_cannot_be_reached_is_an_error(voicehub, write):
    message = voicehub("narrate", write("a.md", BOOK), "-o", "a.wav", "--loudness=-1", status=2)
    assert "not a loudness of -1" in message
    assert not Path("a.wav").exists()


def test_a_model_with_no_seed_is_redone_at_another_pace_or_says_what_helps(voicehub, engine, write):
    flags = ["--model-type", "openai", "-m", "any", "--endpoint", engine.endpoint]
    command = ("batch", write("t.csv", "id,text\na,Hello there."), "-o", "out")
    voicehub(*command, flags=flags)
    # The fake engine ignores `speed`, so its second take is the first again.
    assert "Change its punctuation" in voicehub(*command, "--redo", "a", flags=flags, status=2)
    assert 0.019 < abs(engine.spoken[-1]["speed"] - 1) < 0.041
