import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from voicehub import LLMBackendRequestError
from voicehub.plugin import End
from voicehub_phonemes import take_cores, usable_cores
from voicehub_phonemes.runtime import cores as module
from voicehub_phonemes.runtime.cores import Cores


def until_waiting(cores, count):
    deadline = time.monotonic() + 60
    while len(cores._waiting) < count:
        assert time.monotonic() < deadline
        time.sleep(0.001)


def test_a_step_alone_gets_as_many_threads_as_the_variable_says(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "6")
    with take_cores(End()) as threads:
        assert threads == usable_cores() == 6


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no affinity here")
def test_a_process_that_is_held_to_one_core_counts_one():
    program = (
        "import os, voicehub_phonemes; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
        "print(voicehub_phonemes.usable_cores())"
    )
    variables = os.environ | {"OMP_NUM_THREADS": ""}
    assert int(subprocess.check_output([sys.executable, "-c", program], env=variables)) == 1


@pytest.mark.parametrize(("steps", "share"), [(1, 2), (4, 1)])
def test_steps_that_waited_share_the_cores_with_each_other_and_the_one_before(steps, share):
    cores, together = Cores(4), threading.Barrier(steps, timeout=60)

    def step():
        with cores.take(End()) as threads:
            together.wait()
            return threads

    with ThreadPoolExecutor(steps) as pool:
        with cores.take(End()):
            results = [pool.submit(step) for _ in range(steps)]
            until_waiting(cores, steps)
        assert [result.result() for result in results] == [share] * steps
    with cores.take(End()) as threads:
        assert threads == 4


def test_steps_beyond_the_cores_wait_in_order_and_a_cancelled_one_leaves():
    cores, ends, order, results = Cores(1), [End() for _ in range(4)], [], []

    def step(number):
        with cores.take(ends[number]):
            order.append(number)

    with ThreadPoolExecutor(4) as pool, cores.take(End()):
        for number in range(4):
            results.append(pool.submit(step, number))
            until_waiting(cores, number + 1)
        ends[1].reach()
        assert isinstance(results[1].exception(60), LLMBackendRequestError)
        assert order == []
    assert order == [0, 2, 3]


@pytest.mark.parametrize(("limit", "steps"), [("max", 8), (2**29, 1), (2**31, 2), (3 * 2**30, 4)])
def test_no_more_steps_run_at_once_than_fit_a_containers_memory(
    tmp_path, monkeypatch, limit, steps
):
    (path := tmp_path / "memory.max").write_text(f"{limit}\n")
    monkeypatch.setattr(module, "_MEMORY_LIMITS", [tmp_path / "none", path])
    cores = Cores(8, module._most_steps.__wrapped__())
    cores._steps = 100  # a crowd, in which each step gets the least share
    with ExitStack() as running:
        for _ in range(steps):
            running.enter_context(cores.take(End()))
        threading.Timer(0.05, (end := End()).reach).start()
        with pytest.raises(LLMBackendRequestError, match="cancelled"), cores.take(end):
            pass
