import sys
from contextlib import ExitStack

import pytest

from . import rig


@pytest.fixture(scope="session")
def engines(tmp_path_factory):
    """A function from a backend to its served checkpoints. Each engine starts when first asked."""
    if sys.platform != "linux":
        pytest.skip("the engines are published for Linux only")
    started = {}
    with ExitStack() as stack:

        def engine(backend):
            if backend not in started:
                folder = tmp_path_factory.mktemp(backend)
                started[backend] = stack.enter_context(rig.running(backend, folder))
            return started[backend]

        yield engine


@pytest.fixture
def serve(engines):
    """A function from "backend/key" to that checkpoint, with a clean slate."""

    def served(where):
        backend, key = where.split("/")
        engines(backend)[key].reset()
        return engines(backend)[key]

    return served
