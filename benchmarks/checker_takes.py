"""The takes that the checkers are measured on. Each is made once, and kept in a folder."""

import json
import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soxr

from benchmarks.checker_engine import FAULTS, NOISES, ONE_WORD, damaged, misread, sentences
from voicehub import AutoModelForTextToSpeech

RATE = 16000
GOOD, DROPPED = "none", ONE_WORD[0]
#: Each voice's family. Only the first two speak the tuning texts.
VOICES = {
    "en_US-ljspeech-medium": "piper",
    "en_US-john-medium": "piper",
    "en_GB-cori-high": "piper",
    "af_heart": "kokoro",
}


@dataclass(frozen=True)
class Take:
    path: Path
    fault: str
    #: What was asked for, and what the voice was given.
    text: str
    said: str

    @property
    def samples(self):
        return np.load(self.path.with_suffix(".npy")).astype(np.float32)

    @property
    def starts(self):
        """When the voice says that each word starts, by the word's place in `said`."""
        return dict(json.loads(self.path.with_suffix(".starts").read_text()))


@cache
def _model(family):
    if family == "kokoro":
        from packages.kokoro.tests.kokoro_folder import kokoro_folder

        return AutoModelForTextToSpeech.from_pretrained(kokoro_folder("model"))
    return AutoModelForTextToSpeech.from_pretrained(model_type=family)


def _speak(take, voice):
    model = _model(VOICES[voice])
    output = model.generate(take.said, voice=voice, word_timings=True)
    starts = [(word.span[0], word.start) for word in output.words]
    take.path.with_suffix(".starts").write_text(json.dumps(starts))
    return soxr.resample(output.audio, output.sample_rate, RATE)


def takes(texts, voice, folder, faults):
    """Each text spoken well, with a word dropped, and with each other group's faults in turn.

    A fault of one word is put into one sentence of the text, which is spoken alone.
    """
    lines = Path(__file__).with_name(f"checker_{texts}.txt").read_text("utf-8").splitlines()
    for number, line in enumerate(lines):
        for fault in (GOOD, DROPPED, FAULTS[number % 5], ONE_WORD[1 + number % 3]):
            chance = random.Random(f"{fault} {voice} {line}")
            long_enough = [each for each in sentences(line) if len(each.split()) > 3] or [line]
            text = chance.choice(long_enough) if fault in ONE_WORD else line
            path = Path(folder, f"{texts} {voice} {number} {fault}")
            take = Take(path, fault, text, misread(text, fault, chance))
            if fault == GOOD:
                good = take
            elif fault not in faults:
                continue
            if not path.with_suffix(".npy").exists():
                speech = good.samples if take != good and take.said == text else _speak(take, voice)
                speech = damaged(speech, RATE, fault, NOISES[number // 5 % 5], chance)
                np.save(path.with_suffix(".npy"), speech.astype(np.float16))
            yield take
