"""Stopping an adapter that runs in this process, in the middle of a take."""

import subprocess
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import pytest

from voicehub.plugin import Adapter, Audio, Job

Take = Generator[Any, None, None]


@dataclass
class Midway:
    """What was seen of the takes that `interrupted` stood in."""

    #: The programs that were started meanwhile.
    programs: list[subprocess.Popen[Any]] = field(default_factory=list)
    #: Set once a take has given its first audio, and once its generator has been closed.
    reached: Event = field(default_factory=Event)
    closed: Event = field(default_factory=Event)
    #: Whether `kill` found a program running.
    killed: bool = False

    def running(self) -> list[subprocess.Popen[Any]]:
        return [program for program in self.programs if program.poll() is None]


#: Acts on a paused take, and gives the rest of its events.
Mishap = Callable[[Midway, Take, Job], Iterator[Any]]


def crash(_: Midway, take: Take, job: Job) -> Iterator[Any]:
    """The engine raises, as torch does when it runs out of memory."""
    try:
        yield take.throw(RuntimeError("The conformance kit made the engine fail."))
    except StopIteration:
        return
    yield from take


def kill(midway: Midway, take: Take, job: Job) -> Iterator[Any]:
    """The programs that the take started are killed."""
    for program in midway.running():
        program.kill()
        midway.killed = True
    yield from take


def stall(_: Midway, take: Take, job: Job) -> Iterator[Any]:
    """The take gets no further until it is cancelled, however fast its engine is."""
    job.end.then((ended := Event()).set)
    ended.wait()
    yield from ()


@contextmanager
def interrupted(adapter: Adapter, mishap: Mishap) -> Iterator[Midway]:
    """Each take meets `mishap` after its first audio."""
    midway, launch = Midway(), subprocess.Popen.__init__
    start: Callable[[Job], Any] = adapter.start

    def record(program: subprocess.Popen[Any], *arguments: Any, **keywords: Any) -> None:
        launch(program, *arguments, **keywords)
        midway.programs.append(program)

    def speak(job: Job) -> Take:
        try:
            with closing(start(job)) as take:
                for event in take:
                    yield event
                    if isinstance(event, Audio) and len(event.samples):
                        midway.reached.set()
                        yield from mishap(midway, take, job)
                        return
        finally:
            midway.closed.set()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subprocess.Popen, "__init__", record)
        patch.setattr(adapter, "start", speak)
        yield midway
