"""The kernel's workspace for one step of a take."""

import weakref

import numpy as np

from voicehub.plugin import Samples
from voicehub_kernels import Workspace

#: Memory that no array uses now. All voices share it, so it grows only with the steps at once.
_SPARE: list[Samples] = []


class Work(Workspace):
    """It reuses memory, since fresh pages would add a tenth to the time."""

    def empty(self, rows: int, channels: int) -> Samples:
        try:
            memory = _SPARE.pop()
        except IndexError:
            memory = np.empty(0, np.float32)
        if memory.size < rows * channels:
            memory = super().empty(rows, channels)
        # Every view of this array keeps it alive, so the memory is spare once all are gone.
        array = np.frombuffer(memory.data, np.float32, rows * channels)
        weakref.finalize(array, _SPARE.append, memory)
        return array.reshape(rows, channels)
