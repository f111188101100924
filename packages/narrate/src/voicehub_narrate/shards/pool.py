"""Where a job's tasks run."""

from collections.abc import Callable, Generator, Iterable
from typing import Any, Protocol, TypeVar

from voicehub_narrate.shards.recipe import Recipe
from voicehub_narrate.shards.worker import Worker

T = TypeVar("T")
#: Gives the arguments of each task. It can be pickled, and gives the same every time.
Tasks = Callable[[], Iterable[tuple[Any, ...]]]


class Pool(Protocol):
    def map(self, method: Callable[..., T], tasks: Tasks, count: int) -> Generator[T]:
        """The result of a method of `Worker` for each of `count` tasks: once, and in any order."""

    def close(self) -> None: ...


class LocalPool:
    """One worker, in this process."""

    def __init__(self, recipe: Recipe) -> None:
        self._worker = Worker(recipe)

    def map(self, method: Callable[..., T], tasks: Tasks, count: int) -> Generator[T]:
        return (method(self._worker, *arguments) for arguments in tasks())

    def close(self) -> None:
        self._worker.close()
