"""Waits for an engine that goes away during a job, and gives up on one that stays away."""

import asyncio
import logging
import time

from voicehub import (
    LLMBackendRequestError,
    LLMBackendTimeoutError,
    TTSModel,
    TTSOutput,
    VoiceHubError,
)
from voicehub_narrate.script.lines import Line
from voicehub_voices import Voice

#: The longest that a piece waits for its engine to come back, in seconds.
MAX_WAIT = 30.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 4.0
#: After this many failures in a row that are no fault of the piece, the rest is not tried.
GIVE_UP_AFTER = 20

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


class OutageCount:
    """The failures in a row that are no fault of their pieces."""

    def __init__(self) -> None:
        self._count = 0
        #: Why pieces are no longer tried, if they are not.
        self.gave_up = ""

    def note(self, error: VoiceHubError | None) -> None:
        """Count how a take ended: with this error, or with none."""
        is_outage = isinstance(error, LLMBackendTimeoutError) or (
            isinstance(error, LLMBackendRequestError)
            and (error.retry_after is not None or error.status_code in (401, 403, 404))
        )
        self._count = self._count + 1 if is_outage else 0
        if self._count >= GIVE_UP_AFTER:
            self.gave_up = f"Not tried, after {GIVE_UP_AFTER} failures in a row: {error}"
