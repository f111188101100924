"""Tables on `--ray local`: the CPU added to a row, the driver's memory, and a second worker."""

import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from benchmarks import harness
from benchmarks.jobs import sentences_of
from voicehub_audio.internal import Conversion
from voicehub_narrate.shards.job import ShardJob
from voicehub_narrate.shards.output import Receipt
from voicehub_narrate.shards.recipe import Recipe
from voicehub_narrate.shards.worker import Result, Review, Worker
from voicehub_narrate.tables.place import Place
from voicehub_narrate.tables.rows import Shape
from voicehub_ray.pool import RayPool
from voicehub_voices import ModelChoice


def write_table(path, rows):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({"text": sentences_of(rows)}), path)
    return str(path)


def speak(pool, table, shard_rows=None, on_progress=lambda _: None):
    with tempfile.TemporaryDirectory() as output:
        job = ShardJob(Place(table), Shape(), Place(output), "webdataset", Conversion(), shard_rows)
        assert not job.run(pool, on_progress).failed


def pool_of(choice, jobs=None):
    return closing(RayPool("local", Recipe(choice=choice, folder=Place("."), jobs=jobs)))


def on_engine(endpoint):
    return ModelChoice(harness.CHECKPOINT, backend="vllm", endpoint=endpoint)


def cpu_of(work, engine):
    """That of this process and all below it but the engine. Ray's are read as they run."""
    import psutil  # Ray brings it

    first, last, ended = {}, {}, threading.Event()

    def read():
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if process.pid != engine.pid:
                    last[process.pid] = sum(process.cpu_times()[:2])

    def watch():
        while not ended.wait(0.1):
            read()
        last["watcher"] = -time.thread_time()

    read()
    first |= last
    (watcher := threading.Thread(target=watch)).start()
    start = time.process_time()
    work()
    ended.set()
    watcher.join()
    return time.process_time() - start + sum(last.values()) - sum(first.values())


def cpu(few=1000, many=5000):
    """Start-up cancels out between the two sizes. The peer is one plain call for each row."""
    with tempfile.TemporaryDirectory() as folder, harness.engine_process() as (endpoint, engine):
        with harness.model(endpoint) as model:
            model.generate("Warm.")
            start = time.process_time()
            for text in sentences_of(500):
                model.generate(text)
            plain = (time.process_time() - start) / 500 * 1000
        tables = [write_table(Path(folder, f"{rows}.parquet"), rows) for rows in (few, many)]
        with pool_of(on_engine(endpoint), jobs=1) as pool:
            import ray.data

            ray.data.range(1).materialize()  # Ray Data starts its own actors on first use
            small, large = (cpu_of(lambda t=t: speak(pool, t, 1000), engine) for t in tables)
    each = (large - small) / (many - few) * 1000
    figures = f"{each:.1f} ms in all of Ray's processes, a plain call {plain:.1f} ms"
    yield "CPU added to a row on Ray", f"{each - plain:.1f} ms", "5 ms", each - plain <= 5, figures


def _unreviewed(worker, shard):
    return Review(shard.number, "0" * 32, [], [])


def _unspoken(worker, shard, speech, output, run):
    return Result(Receipt(run, shard.number, len(shard.rows)))


def drive(table):
    """The driver's whole work. Audio never reaches it, so here the workers make none."""
    with pool_of(on_engine("http://127.0.0.1:1"), jobs=1) as pool:
        stand_ins, real = {Worker.review: _unreviewed, Worker.speak: _unspoken}, pool.map
        pool.map = lambda method, *tasks: real(stand_ins[method], *tasks)
        speak(pool, table)


def memory():
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in (20_000, 200_000):
            table = write_table(Path(folder, "t.parquet"), rows)
            program = f"from benchmarks.shards import drive\ndrive({table!r})"
            peaks.append(harness.peak_megabytes(program))
    ratio, figures = peaks[1] / peaks[0], f"{peaks[0]:.0f} to {peaks[1]:.0f} MB"
    yield (
        "The driver's memory, 20,000 to 200,000 rows",
        f"{ratio:.2f}x",
        "1.3x",
        ratio <= 1.3,
        figures,
    )


def workers(rows=120):
    """Timed from a fifth of the rows to nine tenths, when every worker is loaded and busy."""
    speeds = []
    with tempfile.TemporaryDirectory() as folder:
        table = write_table(Path(folder, "t.parquet"), rows)
        for count in (1, 2):
            marks = {}

            def mark(progress, marks=marks):
                if 0.2 <= progress.done / progress.total <= 0.9:
                    marks[time.perf_counter()] = progress.audio_seconds

            with pool_of(ModelChoice(model_type="piper"), jobs=count) as pool:
                speak(pool, table, 2, mark)
            start, end = min(marks), max(marks)
            speeds.append((marks[end] - marks[start]) / (end - start))
    ratio, figures = speeds[1] / speeds[0], f"{speeds[0]:.1f} to {speeds[1]:.1f} times real time"
    yield "Piper on two Ray workers", f"{ratio:.2f}x one", "1.7x", ratio >= 1.7, figures
