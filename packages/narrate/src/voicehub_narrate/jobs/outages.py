"""Waits for an engine that goes away during a job, as when it restarts."""

import asyncio
import logging
import time

from voicehub import LLMBackendRequestError, TTSModel, TTSOutput
from voicehub_narrate.script.lines import Line
from voicehub_voices import Voice

#: The longest that a piece waits for its engine to come back, in seconds.
MAX_WAIT = 30.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 4.0

_log = logging.getLogger("voicehub.narrate")


class OutageWaiter:
    """Repeats a request that fails in a passing way, for longer than the core's retries last.

    It waits only for an engine that has spoken in this run, so a wrong endpoint fails at once.
    After a wait in vain, the engine must speak again before any other piece waits for it.
    """

    def __init__(self) -> None:
        self._working: set[TTSModel] = set()

    async def generate(self, line: Line, voice: Voice) -> TTSOutput:
        """Speak the line, trying again for up to `MAX_WAIT` seconds after its first failure."""
        model, deadline, pause = voice.model, None, _FIRST_PAUSE
        while True:
            try:
                output = await voice.agenerate(line.text, check=False)  # the job checks it
            except LLMBackendRequestError as error:
                may_wait = model in self._working and line.voice.retries
                if error.retry_after is None or not may_wait:
                    raise
                deadline = deadline or time.monotonic() + MAX_WAIT
                if error.retry_after >= (left := deadline - time.monotonic()):
                    self._working.discard(model)
                    raise
                _log.info("Waiting up to %.0f s for %s.", left, model.support.label)
                await asyncio.sleep(max(error.retry_after, min(pause, left)))
                pause = min(2 * pause, _LONGEST_PAUSE)
            else:
                self._working.add(model)
                return output
