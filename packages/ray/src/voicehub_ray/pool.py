"""Runs a job's tasks on Ray Data, which schedules them, retries them and holds the reader back.

A task and its result each travel as one pickled cell, in a block of its own. No audio does.
"""

import logging
import os
import pickle
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from voicehub import InvalidInputError, LLMBackendRequestError, VoiceHubError
from voicehub_narrate.internal import Recipe, Tasks, Worker, problem_of
from voicehub_ray.cluster import connect, share

T = TypeVar("T")
Cell = dict[str, bytes]


class RayPool:
    def __init__(self, address: str, recipe: Recipe) -> None:
        self._recipe = recipe
        connect(address)
        import ray.data

        logging.getLogger("ray.data").setLevel(logging.ERROR)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        context.target_max_block_size = 1

    def map(self, method: Callable[..., T], tasks: Tasks, count: int) -> Generator[T]:
        import ray.data

        each = share(self._recipe, ray.cluster_resources(), count)
        recipe = replace(self._recipe, jobs=each.jobs)
        variables = {name: os.environ[name] for name in ("VOICEHUB_CHECK",) if name in os.environ}
        if not each.on_gpu:
            variables |= {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
        # The pool may shrink, so that a lost node's workers find room on the others.
        workers = ray.data.ActorPoolStrategy(
            min_size=1, max_size=each.workers, initial_size=each.workers
        )
        # The table is read on this node, so that no other needs it.
        here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        results = (
            ray.data.from_items([0])
            .flat_map(partial(_read, tasks), num_cpus=0, label_selector=here)
            .map(
                _Actor,
                fn_constructor_args=(recipe, method, variables, Path.cwd()),
                compute=workers,
                num_cpus=1,
                num_gpus=int(each.on_gpu),
            )
        )
        try:
            for batch in results.iter_batches(
                batch_size=None, batch_format="pyarrow", prefetch_batches=0
            ):
                for result in map(pickle.loads, cast(Any, batch)["cell"].to_pylist()):
                    if isinstance(result, VoiceHubError):
                        raise result
                    yield result
        except ray.exceptions.RayError as error:
            problem = f"Ray could not finish. Run it again to resume. {error}"
            raise LLMBackendRequestError(problem) from None

    def close(self) -> None:
        import ray

        ray.shutdown()


def _read(tasks: Tasks, _: Any) -> Iterator[Cell]:
    try:
        for task in tasks():
            yield {"cell": pickle.dumps(task)}
    except (VoiceHubError, OSError) as error:
        yield {"cell": pickle.dumps(_plain(error))}


class _Actor:
    def __init__(
        self, recipe: Recipe, method: Callable[..., Any], variables: dict[str, str], folder: Path
    ) -> None:
        os.environ.update(variables)
        with suppress(OSError):  # a node needs the command's folder only if a path starts there
            os.chdir(folder)
        self._recipe, self._method = recipe, method

    @cached_property
    def _worker(self) -> Worker:
        """Made in a task, so that its errors reach the user as they are."""
        return Worker(self._recipe)

    def __call__(self, row: Cell) -> Cell:
        if isinstance(task := pickle.loads(row["cell"]), VoiceHubError):
            return row
        try:
            return {"cell": pickle.dumps(self._method(self._worker, *task))}
        except (VoiceHubError, OSError) as error:
            return {"cell": pickle.dumps(_plain(error))}


def _plain(error: Exception) -> VoiceHubError:
    """Its message and its exit status, without the audio or the request that it may hold."""
    is_engines = isinstance(error, LLMBackendRequestError)
    return (LLMBackendRequestError if is_engines else InvalidInputError)(problem_of(error))
