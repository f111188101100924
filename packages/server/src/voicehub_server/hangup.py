"""SIGHUP, which asks for a reload."""

import signal
import sys


class Hangup:
    """Notes the signal from now on. Make it first: an unhandled SIGHUP ends the process."""

    def __init__(self) -> None:
        self.pending = False
        if sys.platform != "win32":
            signal.signal(signal.SIGHUP, self._note)

    def _note(self, *_: object) -> None:
        self.pending = True
