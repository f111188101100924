"""Other libraries load the shards as they are."""

import json
from pathlib import Path

import datasets
import pytest
import webdataset

from voicehub import TTSModel
from voicehub_cli import main
from voicehub_testing import Reply

IDS = ["a", "b", "c", "d", "e", "f", "1.5", "1.6", "1%2E5", "x/y.z", "__é__", "長" * 60]
IDS += ["A", "a.wav", "<urn:uuid:1>", "-dQw4", "../up"]
TEXTS = {name: f"Row {chr(97 + number)} is here." for number, name in enumerate(IDS)}
# Both libraries leave files for the garbage collector to close.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture
def write(engine, monkeypatch):
    """One row fails, and only a late one has a warning."""
    generate = TTSModel.agenerate

    async def warning(model, text, **options):
        output = await generate(model, text, **options)
        output.metadata["warnings"] = ["Odd."] * (text == TEXTS["x/y.z"])
        return output

    def write(layout):
        rows = [json.dumps({"id": name, "text": text}) for name, text in TEXTS.items()]
        Path("t.jsonl").write_text("\n".join([*rows, '{"id": "bad", "text": "Refused."}']))
        assert main(["batch", "t.jsonl", "-o", "out", "--layout", layout, *engine.flags]) == 1

    monkeypatch.setattr(TTSModel, "agenerate", warning)
    engine.fail(Reply.error(400, "no"), when=lambda text: text == "Refused.")
    return write


def loaded(column):
    data = datasets.load_dataset("out", split="train", cache_dir="cache")
    assert isinstance(data.features[column], datasets.Audio)
    return list(data.cast_column(column, datasets.Audio(decode=False)))


def test_webdataset_finds_each_row_whatever_its_id(write, says):
    write("webdataset")
    rows = list(webdataset.WebDataset("out/train-{000000..000001}.tar", shardshuffle=False))
    assert [json.loads(row["json"])["id"] for row in rows] == IDS
    keys = [row["__key__"] for row in rows[-3:]]
    assert keys == ["%3Curn%3Auuid%3A1%3E", "%2DdQw4", "%2E%2E%2Fup"]
    assert all(says(row["wav"], text) for row, text in zip(rows, TEXTS.values(), strict=True))


def test_datasets_loads_a_folder_of_tar_shards(write, says, monkeypatch):
    write("webdataset")
    # It imports torchcodec before it finds that a file's bytes need no encoding.
    monkeypatch.setattr(datasets.Audio, "encode_example", lambda _, value: value)
    rows = loaded("wav")
    assert [row["json"]["id"] for row in rows] == IDS
    assert all(says(row["wav"]["bytes"], TEXTS[row["json"]["id"]]) for row in rows)
    assert json.loads(rows[9]["json"]["warnings"]) == ["Odd."]


def test_datasets_loads_a_folder_of_parquet_shards(write, says):
    write("parquet")
    rows = loaded("audio")
    assert [row["id"] for row in rows] == IDS
    assert all(says(row["audio"]["bytes"], TEXTS[row["id"]]) for row in rows)
    assert rows[9]["warnings"] == ["Odd."]
