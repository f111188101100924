"""The webdataset and parquet layouts, and Parquet as input, with no Ray."""

import io
import json
import shutil
import sys
import tarfile
import wave
from pathlib import Path

import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voicehub import InvalidInputError
from voicehub_narrate.commands import job as job_command
from voicehub_narrate.jobs.settings import CheckerChoice
from voicehub_narrate.shards.output import Output
from voicehub_narrate.shards.worker import Worker
from voicehub_narrate.tables import rows as table_rows
from voicehub_narrate.tables.place import Place
from voicehub_testing import Reply, tone_wav

TEXTS = {f"r{number}": f"This is row {chr(97 + number)} of the table." for number in range(25)}
layouts = pytest.mark.parametrize("layout", ["webdataset", "parquet"])


def stored(folder="out"):
    """Each row, read with no code of ours."""
    rows = []
    for shard in sorted(Path(folder).glob("train-*")):
        if shard.suffix == ".parquet":
            rows += (r | {"audio": r["audio"]["bytes"]} for r in pq.read_table(shard).to_pylist())
            continue
        with tarfile.open(shard) as tar:
            files = [tar.extractfile(member).read() for member in tar]
        for facts, audio in zip(map(json.loads, files[::2]), files[1::2], strict=True):
            rows.append(facts | {"audio": audio, "words": json.loads(facts["words"])})
    return rows


def samples(row):
    with wave.open(io.BytesIO(row["audio"])) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768


def failures():
    return list(map(json.loads, Path("out/failures.jsonl").read_text().splitlines()))


def contents():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


@pytest.fixture
def batch(voicehub):
    pq.write_table(pa.table({"id": list(TEXTS), "text": list(TEXTS.values())}), "t.parquet")

    def run(*flags, layout="parquet", table="t.parquet", **how):
        return voicehub("batch", table, "-o", "out", "--layout", layout, *flags, **how)

    return run


@layouts
def test_shards_hold_each_row_once_with_the_audio_of_its_text(batch, engine, layout):
    totals = batch("--json", layout=layout)
    assert [(row["id"], row["text"]) for row in stored()] == list(TEXTS.items())
    for row in stored():
        assert np.array_equal(samples(row), engine.speech(row["text"]))
        assert row["seconds"] == pytest.approx(len(samples(row)) / row["sample_rate"])
    assert (totals["done"], totals["shards"], failures()) == (25, 3, [])


@layouts
def test_a_rerun_speaks_only_failed_rows_and_missing_shards(batch, engine, layout):
    engine.fail(Reply.error(400, "no thanks"), times=1, when=lambda text: " c " in text)
    assert "1 row(s) failed" in batch(layout=layout, status=1)
    ((name, problem),) = [(row["id"], row["problem"]) for row in failures()]
    assert (name, "no thanks" in problem, len(stored())) == ("r2", True, 24)
    max(Path("out").glob("train-*")).unlink()
    engine.requests.clear()
    assert batch("--json", layout=layout)["reused"] == 19
    assert sorted(engine.texts) == [TEXTS[f"r{number}"] for number in (2, *range(20, 25))]
    assert ([row["id"] for row in stored()], failures()) == (list(TEXTS), [])
    assert all(np.array_equal(samples(row), engine.speech(row["text"])) for row in stored())


def test_a_shard_with_no_good_row_is_not_written(batch, engine):
    engine.fail(Reply.error(400, "no"), when=lambda text: text.split()[3] < "k")
    batch(status=1)
    assert not Path("out/train-000000.parquet").exists()
    assert [row["id"] for row in failures() + stored()] == list(TEXTS)


def test_a_row_that_fails_its_check_is_retaken_and_then_listed(batch, engine, ear, monkeypatch):
    monkeypatch.setattr(CheckerChoice, "load", lambda _: ear)
    engine.misread(" c ")
    engine.misread(" d ", times=1)
    batch("--check", status=1)
    assert [(row["id"], row["status"]) for row in failures()] == [("r2", "doubtful")]
    assert [row["checked"] for row in stored()] == [True] * 24


def test_an_engine_that_refuses_the_key_stops_the_job(batch, engine):
    engine.fail(Reply.error(401, "who are you"))
    assert "20 failures in a row" in batch(status=1)
    assert not Path("out/failures.jsonl").exists()


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--voice", "ryan", "--seed", "3"], "another model, voice"),
        (["--lexicon", "words.json"], "another model, voice"),
        (["--layout", "webdataset"], "another --layout"),
        (["--layout", "flat"], "holds shards"),
        (["--format", "flac"], "another --format"),
        (["--shard-rows", "7"], "another --shard-rows"),
        (["--overwrite"], "does not go with shards"),
    ],
)
def test_an_output_that_was_made_in_another_way_is_refused(batch, write, flags, told):
    write("words.json", '{"row": "line"}')
    batch()
    before = contents()
    assert told in batch(*flags, status=2)
    assert contents() == before


def test_another_table_or_a_newer_format_or_a_strangers_shard_is_refused(batch, write):
    batch()
    assert "another table" in batch(table=write("u.csv", "id,text\nr0,Other.\n"), status=2)
    plan = Path("out/.shards/plan.json")
    plan.write_text(json.dumps(json.loads(plan.read_text()) | {"format": 2}))
    assert "has format 2" in batch(status=2)
    plan.unlink()
    assert "did not write" in batch(status=2)


@layouts
def test_a_shard_that_is_cut_or_misplaced_is_named_and_kept(batch, layout):
    batch(layout=layout)
    first, second, _ = sorted(Path("out").glob("train-*"))
    for data in (second.read_bytes()[:-20480], b"", first.read_bytes()):
        second.write_bytes(data)
        assert f"{second} is damaged" in batch(layout=layout, status=2)
        assert second.read_bytes() == data


def test_bad_rows_in_any_shard_are_refused_before_any_speech(batch, engine, write):
    lines = [f"{name},{text}," for name, text in TEXTS.items()]
    for last, told in [
        ("r3,Again.,", "line 27: the id 'r3' is also that of line 5"),
        (f"{'x' * 201},Long.,", "line 27: the id 'xxx"),
        ("new,Who?,nobody", "line 27: "),
        ("new,,ryan", "line 27: it has no text"),
    ]:
        assert told in batch(
            table=write("t.csv", "\n".join(["id,text,voice", *lines, last])), status=2
        )
    assert (engine.spoken, Path("out").exists()) == ([], False)


def test_a_task_that_runs_twice_leaves_the_better_shard(batch, engine, monkeypatch):
    speak, write = Worker.speak, Output.write

    def overtaken(worker, *task):
        def after_another(output, run, number, ends):
            monkeypatch.setattr(Output, "write", write)
            engine.fail(Reply.error(400, "no"), times=1)
            ends = list(ends)
            speak(worker, *task)
            return write(output, run, number, ends)

        monkeypatch.setattr(Output, "write", after_another)
        return speak(worker, *task)

    monkeypatch.setattr(Worker, "speak", overtaken)
    assert batch("--json")["done"] == 25
    assert ([row["id"] for row in stored()], len(engine.spoken)) == (list(TEXTS), 50)


@pytest.mark.parametrize(
    ("plan", "told"), [(None, "does not see"), ('{"run": "b"}', "Another run")]
)
def test_a_worker_writes_only_beside_the_plan_of_its_own_run(batch, monkeypatch, plan, told):
    def meddle(*_):
        path = Path("out/.shards/plan.json")
        path.write_text(plan) if plan else path.unlink()

    monkeypatch.setattr(job_command.ProgressBar, "update", meddle)
    assert (told in batch(status=2), stored()) == (True, [])


def test_a_table_that_changes_after_its_review_is_not_spoken(batch, engine, monkeypatch):
    edited = pa.table({"id": list(TEXTS), "text": ["Other words."] * 25})
    monkeypatch.setattr(
        job_command.ProgressBar, "update", lambda *_: pq.write_table(edited, "t.parquet")
    )
    assert ("not as they were checked" in batch(status=2), engine.spoken) == (True, [])


def test_an_invented_voice_is_the_same_in_every_shard_and_run(batch, engine):
    flags = ["--model-type", "fishtts", *engine.flags[2:]]
    batch(flags=flags)
    Path("out/train-000001.parquet").unlink()
    batch(flags=flags)
    sample, *clones = engine.spoken
    assert ("ref_audio" in sample, len(clones)) == (False, 35)
    assert len({(body["ref_audio"], body["ref_text"]) for body in clones}) == 1
    shutil.rmtree(next(Path("out/.shards").glob("*/*.json")).parent)
    assert "lost the sample" in batch(flags=flags, status=2)


def test_shards_have_the_format_and_rate_that_are_asked_for(batch, decode):
    batch("--format", "flac", "--sample-rate", "16000", "--loudness", "-20", layout="webdataset")
    Path("a.flac").write_bytes(stored()[0]["audio"])
    audio, rate, _ = decode("a.flac")
    assert (rate, stored()[0]["sample_rate"]) == (16000, 16000)
    assert 10 * np.log10(np.mean(audio**2)) == pytest.approx(-20, abs=0.6)


def test_pipers_words_are_timed_as_written_and_after_the_pause(batch, write):
    table = write("t.csv", 'text\n"It costs $5. <break time=""1s""/> Thanks."\n')
    batch(table=table, flags=["--model-type", "piper"])
    (row,) = stored()
    assert [word["text"].rstrip(".") for word in row["words"]] == ["It", "costs", "$5", "Thanks"]
    assert row["words"][2]["end"] + 0.99 < row["words"][3]["start"] < row["seconds"]


def test_a_table_its_clips_and_the_output_may_be_at_an_fsspec_address(voicehub, engine, tmp_path):
    store, root = fsspec.filesystem("memory"), f"/{tmp_path.name}"
    store.pipe(f"{root}/t.csv", b"text,reference_audio,reference_text\nHello.,clips/a.wav,Hi.\n")
    store.pipe(f"{root}/clips/a.wav", tone_wav())
    flags = ["--model-type", "fishtts", *engine.flags[2:]]
    command = ["batch", f"memory:/{root}/t.csv", "-o", f"memory:/{root}/out", "--layout", "parquet"]
    assert [voicehub(*command, "--json", flags=flags)["reused"] for _ in range(2)] == [0, 1]
    store.get(f"{root}/out/train-000000.parquet", "out/")
    assert np.array_equal(samples(stored()[0]), engine.speech("Hello."))
    assert engine.spoken[0]["ref_audio"].startswith("data:")


@pytest.mark.parametrize(
    "address",
    [
        "memory://name:secret@bucket/out",
        "s3://name:the/secret@bucket/out",
        "abfs://box/out?sv=1&sig=secret",
        "s3://bucket/t.csv?X-Amz-Signature=secret",
        "simplecache::s3://name:secret@bucket/out",
    ],
)
def test_an_address_with_a_key_is_refused_and_not_shown(address):
    with pytest.raises(InvalidInputError, match="no key") as raised:
        Place(address)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    "address",
    [
        "hf://datasets/org/set@main/t.csv",
        "hdfs://host:8020/jo@home/out",
        "s3://bucket/out?endpoint_override=127.0.0.1:9000&scheme=http",
        "simplecache::memory://t.csv",
    ],
)
def test_an_address_with_no_key_is_taken_for_an_address(address):
    assert not Place(address).is_local


def test_a_model_of_the_config_may_have_the_name_of_the_output(batch, engine, write):
    model = {"checkpoint": engine.served, "backend": "vllm", "endpoint": engine.endpoint}
    flags = ["-m", "out", "--config", write("c.json", json.dumps({"models": {"out": model}}))]
    assert [batch("--json", flags=flags)["reused"] for _ in range(2)] == [0, 25]


def test_ray_asks_for_its_extra(batch, monkeypatch):
    monkeypatch.setitem(sys.modules, "voicehub_ray", None)
    assert "ray extra" in batch("--ray", "local", status=2)


def test_parquet_is_read_as_pandas_and_spark_write_it(voicehub, engine):
    Path("t").mkdir()
    Path("t/_SUCCESS").touch()
    for number, (speed, seed) in enumerate([(1.1, float("nan")), (None, 7.0)]):
        columns = {
            "ID": [number],
            "Text": pa.array([f"Part {'ab'[number]}."]).dictionary_encode(),
            "speed": pa.array([speed], pa.float32()),
            "seed": [seed],
            "__index_level_0__": [9],
        }
        pq.write_table(pa.table(columns), f"t/part-{number}.parquet")
    voicehub("batch", "t", "-o", "out", "-j", "1")
    asked = [(body["input"], body.get("speed"), body.get("seed")) for body in engine.spoken]
    assert asked == [("Part a.", 1.1, None), ("Part b.", None, 7)]
    assert sorted(path.name for path in Path("out").glob("*.wav")) == ["0.wav", "1.wav"]
    Path("t/part-1.parquet").write_bytes(Path("t/part-1.parquet").read_bytes()[:-9])
    assert "part-1.parquet, which cannot be read" in voicehub("batch", "t", "-o", "o", status=2)


def test_a_parquet_cell_may_hold_the_clip_itself(batch, engine):
    clip = {"bytes": tone_wav(), "path": "gone.wav"}
    row = {"text": "Hello.", "reference_audio": clip, "reference_text": "Hi."}
    pq.write_table(pa.Table.from_pylist([row]), "t.parquet")
    batch(flags=["--model-type", "fishtts", *engine.flags[2:]])
    assert engine.spoken[0]["ref_audio"].startswith("data:")


@pytest.mark.filterwarnings("ignore::voicehub.VoiceHubWarning")
@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(["id,text\n", "id\ttext\r\n", "text\r"]), st.text('ab,\t" \r\né'))
def test_a_streamed_table_has_the_rows_of_one_that_is_read_whole(monkeypatch, header, body):
    monkeypatch.setattr(table_rows, "MIB", 3)
    (path := Path("t.csv").absolute()).write_bytes((header + body).encode())

    def outcome(read, source):
        try:
            return list(read(source, table_rows.Shape(encoding="utf-8")))
        except InvalidInputError as error:
            return str(error)

    assert outcome(table_rows.stream_rows, Place(path)) == outcome(table_rows.read_rows, path)
