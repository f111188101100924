"""Real Ray with two nodes, and a real S3 server. `nox -s cluster` runs this file."""

import io
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
import pytest

from voicehub_testing import Reply, Server

KEY, S3_SECRET = "engine-key-5821", "made-up-secret-7745"
TEXTS = {f"r{n}": f"Row {chr(97 + n // 26)}{chr(97 + n % 26)} is here." for n in range(300)}
MAIN = "import sys, voicehub_cli; sys.exit(voicehub_cli.main())"
PIPELINE = """
import sys, ray
from voicehub_ray import Speak
from voicehub_voices import ModelChoice

ray.init(sys.argv[1])
model = ModelChoice(sys.argv[2], backend="vllm", endpoint=sys.argv[3])
ray.data.from_items([{"text": "One."}, {"text": "Two."}]).map_batches(
    Speak,
    fn_constructor_args=(model,),
    batch_format="pyarrow",
    batch_size=64,
    compute=ray.data.ActorPoolStrategy(size=1),
).write_parquet(sys.argv[4])
"""


@pytest.fixture(scope="module", autouse=True)
def _environment():
    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "Run nox -s cluster."
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "RAY_TMPDIR": folder,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            # A busy machine is not a lost node.
            "RAY_worker_niceness": "0",
            "RAY_health_check_timeout_ms": "60000",
            "RAY_health_check_period_ms": "1000",
            "RAY_raylet_start_wait_time_s": "300",
            "RAY_agent_register_timeout_ms": "300000",
            "RAY_worker_register_timeout_seconds": "300",
            "RAY_AUTH_TOKEN": "made-up-token",  # or Ray stores one in the home folder
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": S3_SECRET,
            "VOICEHUB_API_KEY": KEY,
        }.items():
            patch.setenv(name, value)
        yield


@contextmanager
def running(*command, **settings):
    with subprocess.Popen(command, **settings) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    end = time.monotonic() + 300
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < end
        time.sleep(0.1)


@pytest.fixture
def s3(tmp_path):
    """The file system, and the address of a path in its bucket."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    own = {"MINIO_ROOT_USER": "made-up", "MINIO_ROOT_PASSWORD": S3_SECRET, "HOME": str(tmp_path)}
    own |= dict.fromkeys(("MINIO_BROWSER", "MINIO_UPDATE", "MINIO_CALLHOME_ENABLE"), "off")
    command = [os.environ["MINIO"], "server", "--quiet", "--address", f"127.0.0.1:{port}", "minio"]
    query = f"?endpoint_override=127.0.0.1:{port}&scheme=http&region=us-east-1"
    store, _ = pa.fs.FileSystem.from_uri(f"s3://speech{query}&allow_bucket_creation=true")

    def has_bucket():
        with suppress(OSError):
            return store.create_dir("speech") is None

    with running(*command, env=own) as server:
        wait_until(has_bucket, server)
        yield store, lambda path: f"s3://speech/{path}{query}"


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 100 * 2**20}
    cluster = Cluster()
    try:
        cluster.add_node(include_dashboard=False, **node)
        cluster.add_node(**node)
        yield cluster
    finally:
        cluster.shutdown()


def workers(node):
    found = []
    for child in psutil.Process(node.all_processes["raylet"][0].process.pid).children(True):
        with suppress(psutil.Error):
            found += [child] if "MapWorker" in " ".join(child.cmdline()) else []
    return found


# Ray leaves files for the garbage collector to close, and warns of its own plans.
pytestmark = pytest.mark.filterwarnings("default")


def test_speak_is_a_stage_of_a_pipeline(cluster, engine, says, tmp_path):
    arguments = [cluster.address, engine.served, engine.endpoint, tmp_path / "out"]
    subprocess.run([sys.executable, "-c", PIPELINE, *arguments], check=True)
    rows = pq.read_table("out").to_pylist()
    assert sorted(row["text"] for row in rows) == ["One.", "Two."]
    assert all(says(row["audio"]["bytes"], row["text"]) for row in rows)


def test_each_row_ends_once_after_a_worker_the_driver_and_a_node_are_killed(
    cluster, s3, engine, says, request
):
    (store, address), head, (second,) = s3, cluster.head_node, cluster.worker_nodes
    table = pa.table({"id": list(TEXTS), "text": list(TEXTS.values())})
    pq.write_table(table, "speech/t.parquet", filesystem=store)
    command = [sys.executable, "-c", MAIN, "batch", address("t.parquet"), "-o", address("out")]
    command += ["--ray", cluster.address, "--layout", "parquet", "--jobs", "4", "--json"]
    command += ["--shard-rows", "10"]
    allowed, held = 40, []
    middles = {text: n for n, text in enumerate(TEXTS.values()) if n % 10 in (4, 5, 6)}

    def answer(request):
        """Past the rows allowed, holds each shard in its middle, so that the kills fall there."""
        reply = engine.answer(request)
        if request.method == "POST" and (row := middles.get(request.json["input"], -1)) >= allowed:
            held.append(row)
            while row >= allowed and not is_over.wait(0.05):
                pass
        return reply

    def files():
        found = store.get_file_info(pa.fs.FileSelector("speech/out", recursive=True))
        return {f.path: store.open_input_file(f.path).read() for f in found if f.is_file}

    def rows():
        found = store.get_file_info(pa.fs.FileSelector("speech/out"))
        paths = sorted(file.path for file in found if file.extension == "parquet")
        tables = (pq.read_table(io.BytesIO(store.open_input_file(p).read())) for p in paths)
        return [row for table in tables for row in table.to_pylist()]

    def hold(driver):
        """Wait until both workers have their two requests open. Neither may open a third."""
        wait_until(lambda: sum(row >= allowed for row in held) >= 4, driver)
        time.sleep(0.5)
        assert sorted(row % 10 for row in held if row >= allowed) == [4, 4, 5, 5]

    engine.fail(Reply.error(400, "no thanks"), when=lambda text: text == TEXTS["r123"])
    gate, is_over = Server(answer), threading.Event()
    request.addfinalizer(gate.stop)
    request.addfinalizer(is_over.set)
    command += ["--model-type", "fishtts", "--backend", "vllm", "--endpoint", gate.endpoint]
    with running(*command) as driver:
        hold(driver)
        workers(head)[0].kill()
        allowed = 100
        hold(driver)
    allowed = 10_000  # the dead driver's workers end the shards that they have begun
    wait_until(lambda: not workers(head) + workers(second), head.all_processes["raylet"][0].process)
    kept, asked = {row["text"] for row in rows()}, len(engine.spoken)
    assert 30 <= len(kept) <= 200

    allowed = 200
    with running(*command, stdout=subprocess.PIPE) as driver:
        hold(driver)
        cluster.remove_node(second, allow_graceful=False)
        allowed = 10_000
        totals = json.loads(driver.communicate(timeout=600)[0])
    assert (driver.returncode, totals["done"], totals["failed"]) == (1, 299, 1)
    assert [row["id"] for row in rows()] == [name for name in TEXTS if name != "r123"]
    assert all(says(row["audio"]["bytes"], TEXTS[row["id"]]) for row in rows())
    assert json.loads(files()["speech/out/failures.jsonl"])["id"] == "r123"
    assert kept.isdisjoint(body["input"] for body in engine.spoken[asked:])

    sample, *clones = engine.spoken
    assert "ref_audio" not in sample
    assert len({body["ref_audio"] for body in clones}) == 1
    assert {r.headers["authorization"] for r in engine.requests} == {f"Bearer {KEY}"}
    logs = [p.read_bytes() for p in Path(os.environ["RAY_TMPDIR"]).rglob("*") if p.is_file()]
    assert len(logs) > 10
    for data in (*logs, *files().values()):
        assert KEY.encode() not in data
        assert S3_SECRET.encode() not in data


def test_ray_local_listens_only_on_loopback_and_reports_bad_rows(engine, monkeypatch):
    monkeypatch.delenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER")
    Path("t.csv").write_text("text,voice\nOne.,ryan\nTwo.,nobody\n")
    command = [sys.executable, "-c", MAIN, "batch", "t.csv", "-o", "out", "--ray", "local"]
    listening = set()

    def has_ended():
        with suppress(psutil.Error):
            for process in (root, *root.children(True)):
                found = process.net_connections()
                listening.update(c.laddr.ip for c in found if c.status == "LISTEN")
        time.sleep(0.5)
        return driver.poll() is not None

    with running(*command, *engine.flags, stderr=subprocess.PIPE, text=True) as driver:
        root = psutil.Process(driver.pid)
        while not has_ended():
            pass
        told = driver.stderr.read()
    assert (driver.returncode, "t.csv, line 3: " in told, engine.spoken) == (2, True, []), told
    assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}
