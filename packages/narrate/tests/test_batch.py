import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from voicehub_narrate import JobSettings, Table, UnfinishedJobError
from voicehub_testing import Reply, tone_wav

TEXT = 'Café, "so"; yes'


def manifest():
    return json.loads(Path("out/manifest.json").read_text("utf-8"))["rows"]


def files():
    return sorted(path.name for path in Path("out").glob("*.wav"))


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize(
    "content",
    [
        'id,text,speed\na,"Café, ""so""; yes",1.5\n',
        '\ufeffID; Text ;SPEED;;\r\n;;;;\r\n\r\na;"Café, ""so""; yes";1,5;;\r\n',
        'sep=;\nMy text, for May\n\nid;text;speed\ra;"Café, ""so""; yes";1.5'.encode("cp1252"),
        'Lines\t\t\nid\ttext\tspeed\na\t"Café, ""so""; yes"\t1.5\n'.encode("utf-16"),
        'speed|text|id\n1.5|Café, "so"; yes|a.wav\nspeed|text|id\n',
        'id, text, speed\na, "Café, ""so""; yes", 1.5\n',
        f"\n{json.dumps({'Id': 'a', 'text': TEXT, 'speed': 1.5, 'voice': None})}\r\n",
    ],
)
def test_a_table_is_read_as_spreadsheets_save_it(voicehub, engine, write, content):
    voicehub("batch", write("t.csv", content), "-o", "out")
    assert [(body["input"], body["speed"]) for body in engine.spoken] == [(TEXT, 1.5)]
    assert files() == ["a.wav"]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('text\nOne, two\n"Three, four"\ntext', ["One, two", "Three, four", "text"]),
        ('id\ttext\na\t"Go," I said\nb\tok', ['"Go," I said', "ok"]),
        ('id\ttext\na\t"Open\nb\tshut"', ['"Open', 'shut"']),
    ],
)
def test_commas_and_quotes_that_are_the_texts_own(model, write, content, texts):
    assert [piece["text"] for piece in Table(write("t.csv", content), model).preview()] == texts


@settings(
    max_examples=100, derandomize=True, deadline=None, database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)  # fmt: skip
@given(
    st.lists(st.text('ab雨 ,;|"\n', max_size=12), min_size=1, max_size=5), st.sampled_from(",;\t|")
)
def test_what_a_csv_writer_wrote_is_read_back(model, write, texts, separator):
    # Such a cell cannot be told from rows that a stray quotation mark has joined.
    assume(not any("\n" in text and re.search(f"[{separator}](?! )|\\|", text) for text in texts))
    rows = [(f"r{n}", f"{text}x".strip()) for n, text in enumerate(texts)]
    csv.writer(buffer := io.StringIO(), delimiter=separator).writerows([("id", "text"), *rows])
    pieces = Table(write("t.csv", buffer.getvalue()), model).preview()
    assert [(piece["id"], piece["text"]) for piece in pieces] == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *[
            (f"id,text\nok,Hi\n{name},Hi", "line 3: the id")
            for name in (
                "../x",
                "/tmp/x",
                "a\\b",
                "..",
                "C:x",
                "NUL",
                "-rf",
                "OK",
                "ok.wav",
                "é" * 101,
            )
        ],
        ("id,text\né,Hi\ne\u0301,Hi", "same file as that of line 2"),
        ("id,text\n0002,Hi\n,Hi", "same file"),
        ("id,text\na,Hi\nb,", "line 3: it has no text"),
        ("id,text\na,Hi\nb,#NAME?", "line 3: its text is a spreadsheet's error"),
        ("id,text\na,Hi\nb,🎉", "line 3: There is nothing to say"),
        ("text,speed\nHi,1\nHo,fast", "line 3"),
        ("text,voice\nHi,ryan\nHo,nobody", "line 3"),
        ("text,notes\nHi,x\nHo,y", "line 2 and 1 more: .*--ignore-column"),
        ("text,output_file\nHi,x.wav", "no option 'output_file'"),
        ("id,text\na,Hi, you", "line 2: more cells"),
        ('id,text\na,"Hi\nb,Ho', "line 2: not valid CSV"),
        ("id,text,Text\na,b,c", "twice"),
        ("id,words\na,Hi", "no column called text"),
        ("id,text\n", "no rows"),
        ('{"text": "a"}\n[1]', "line 2: write one object"),
        ('{"text": ' + "[" * 100_000, "nested too deep"),
        ('{"text": "a\\ud800"}', "not valid Unicode"),
        (b"PK\3\4", "not an xlsx or ods workbook"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_row_is_refused_before_any_speech(voicehub, engine, write, content, message):
    assert re.search(message, voicehub("batch", write("t.csv", content), "-o", "out", status=2))
    assert (engine.spoken, Path("out").exists()) == ([], False)


def test_every_bad_row_is_told_at_once(voicehub, write):
    said = voicehub("batch", write("t.csv", "text,seed\nA,x\nB,1\n,2"), "--dry-run", status=2)
    assert ("line 2" in said, "line 3" in said, "line 4" in said) == (True, False, True)


def test_a_failed_row_does_not_stop_the_rest_and_is_all_that_is_repeated(
    voicehub, engine, write, decode
):
    long = "A long row goes on and on. " * 20
    command = [
        "batch",
        write("t.csv", f"text,note\nOne,x\nTwo\n{long}\nOne"),
        "-o",
        "out",
        "--json",
    ]
    command += ["--ignore-column", "Note"]
    voicehub("batch", write("old/t.csv", "id,text\n0002,Stale"), "-o", "out")
    engine.fail(Reply.error(400, "no thanks"), times=1, when=lambda text: text == "Two")
    assert [problem["name"] for problem in voicehub(*command, status=1)["problems"]] == ["0002"]
    assert [(row["line"], row["status"], row["file"]) for row in manifest()] == [
        (2, "done", "0001.wav"),
        (3, "failed", None),
        (4, "done", "0003.wav"),
        (5, "done", "0004.wav"),
    ]
    assert "no thanks" in manifest()[1]["problem"]
    assert files() == ["0001.wav", "0003.wav", "0004.wav"]
    assert np.array_equal(decode("out/0003.wav")[0], engine.speech(long))
    untouched = Path("out/0001.wav").stat().st_ino
    assert voicehub(*command)["takes"] == 1
    assert (Path("out/0001.wav").stat().st_ino, len(files())) == (untouched, 4)
    assert voicehub(*command, "--redo", "0003")["takes"] == 2


def test_a_link_in_the_folder_is_replaced_and_not_followed(voicehub, write):
    Path("out").mkdir()
    Path("out/a.wav").symlink_to(Path(write("precious", "mine")).absolute())
    voicehub("batch", write("t.csv", "id,text\na,Hi"), "-o", "out", "--overwrite")
    assert (Path("precious").read_text(), Path("out/a.wav").is_symlink()) == ("mine", False)


def test_clips_are_found_beside_the_table_and_never_overwritten(voicehub, engine, write):
    write("data/me.wav", tone_wav())
    flags = [flag.replace("CustomVoice", "Base") for flag in engine.flags]
    table = write("data/t.csv", "id,text,Ref Audio,ref_text\nme,Hi,me.wav,Hum.")
    voicehub("batch", table, "-o", "out", "--voice", "ryan", flags=flags)
    assert engine.spoken[0]["ref_audio"].startswith("data:audio/wav")
    assert "would be replaced" in voicehub("batch", table, "-o", "data", flags=flags, status=2)
    Path("data/me.wav").unlink()
    assert "line 2" in voicehub("batch", table, "-o", "out", flags=flags, status=2)


def test_a_doubtful_row_is_listed_and_not_written(model, engine, write, ear):
    engine.misread("Two")
    with pytest.raises(UnfinishedJobError, match="1 row"):
        Table(write("t.csv", "id,text\na,One\nb,Two"), model).speak("out", JobSettings(check=ear))
    assert ([row["status"] for row in manifest()], files()) == (["done", "doubtful"], ["a.wav"])
    assert "<h3>Row b (" in Path("out/report.html").read_text()
    Table("t.csv", model).speak("out", JobSettings(check=ear, accept=["b"]))
    assert files() == ["a.wav", "b.wav"]
