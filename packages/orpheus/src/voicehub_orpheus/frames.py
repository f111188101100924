"""Orpheus's tokens. Seven make a frame, and each of the seven slots has its own range of ids."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from voicehub import GarbledSpeechError
from voicehub.plugin import Audio, Samples

BEGIN_TEXT, END_TEXT = 128000, 128009
START_SPEECH, END_SPEECH, START_HUMAN, END_HUMAN, START_AI, END_AI = range(128257, 128263)
FIRST_AUDIO = 128266
SLOTS, CODES = 7, 4096
#: The slots that hold each of SNAC's three levels.
LEVELS = ((0,), (1, 4), (2, 3, 5, 6))
SAMPLE_RATE, FRAME_SAMPLES = 24000, 2048

Frame = Sequence[int]

# Frames to decode at a time. The first sound needs three.
# Larger hops cost less CPU, up to four.
_STREAM_HOPS = (3, 1, 2, 2, 4)
_WHOLE_HOPS = (8,)


def frame_ids(frames: Sequence[Frame]) -> list[int]:
    return [
        FIRST_AUDIO + CODES * slot + code for frame in frames for slot, code in enumerate(frame)
    ]


class FrameStream(Protocol):
    def decode(self, frames: Sequence[Frame], *, last: bool) -> Samples: ...


class FrameDecoder:
    """Checks each token against its slot, and decodes the frames a hop at a time."""

    def __init__(self, codec: FrameStream, *, stream: bool) -> None:
        self._codec = codec
        self._hops = list(_STREAM_HOPS if stream else _WHOLE_HOPS)
        self._codes: list[int] = []
        self._count = 0

    def feed(self, token: int) -> Iterator[Audio]:
        if not self._count and token in (START_AI, START_SPEECH):  # some fine-tunes say it again
            return
        frame, slot = divmod(self._count, SLOTS)
        code = token - FIRST_AUDIO - CODES * slot
        if not 0 <= code < CODES:
            raise GarbledSpeechError(
                f"The codes are out of step: token {token} cannot be in slot {slot} of frame "
                f"{frame}, and all that follows is lost. Is this the right checkpoint?"
            )
        self._codes.append(code)
        self._count += 1
        if len(self._codes) == SLOTS * self._hops[0]:
            self._hops = self._hops[1:] or self._hops
            yield self._decode(last=False)

    def finish(self) -> Iterator[Audio]:
        if self._count >= SLOTS:
            yield self._decode(last=True)
        if spare := self._count % SLOTS:
            raise GarbledSpeechError(
                f"The codes are out of step: {spare} are left of a frame of 7."
            )

    def _decode(self, *, last: bool) -> Audio:
        codes, self._codes = self._codes, []
        frames = [codes[end - SLOTS : end] for end in range(SLOTS, len(codes) + 1, SLOTS)]
        return Audio(self._codec.decode(frames, last=last), SAMPLE_RATE)
