"""A native family that times its words: each is a quarter second of tone, and as much silence."""

import re
import time

import numpy as np

from voicehub import LLMBackendSupport, Word
from voicehub import options as o
from voicehub.plugin import Adapter, Audio, Family

RATE = 24000
WORD = np.float32(np.r_[np.sin(np.arange(RATE // 4) / 8) / 2, np.zeros(RATE // 4)])


class Counter(Adapter):
    def times_words(self, options):
        return True

    def start(self, job):
        if job.options.get("fails_at", "\0") in job.text:
            raise RuntimeError("lost count")
        for index, word in enumerate(re.finditer(r"\S+", job.text)):
            if job.word_timings:
                yield Word(word[0], word.span(), index / 2, index / 2 + 0.25)
            if word[0] == "stall":  # with the word announced, and half of its tone made
                yield Audio(WORD[: RATE // 8], RATE)
                for _ in range(3000):
                    time.sleep(0.01)
                    yield Audio(WORD[:0], RATE)
            yield Audio(WORD, RATE)


_OPTIONS = o.schema(fails_at=o.text("A word that it cannot say."))
_RECORD = LLMBackendSupport(
    "counter", "native", ("speech",), "speech", "numpy", "any", options=_OPTIONS, adapter=Counter
)
FAMILY = Family(api=1, model_type="counter", default_checkpoint="count", records=(_RECORD,))
