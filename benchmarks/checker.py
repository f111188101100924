"""How often the Whisper check catches a spoiled take, and how often it flags a good one.

python -m benchmarks.checker [tuning|report] [FOLDER]

Takes and transcripts are kept in FOLDER, so that thresholds can be tried again at no cost. They
are set on the tuning texts alone.
"""

import json
import sys
import tempfile
from collections import defaultdict
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
import soxr

from benchmarks.checker_engine import FAULTS, NOISES, spoiler
from voicehub.plugin import Audio
from voicehub_whisper.judge import judge
from voicehub_whisper.local import LocalWhisper
from voicehub_whisper.transcript import RATE, Transcript

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
GOOD, ONE_WORD = "none", "drops one word"


@cache
def _tools():
    return spoiler(), LocalWhisper("openai/whisper-base", "cpu")


def takes(texts, folder):
    """Each text spoken well and with one fault in turn; every fifth also with a word left out."""
    lines = Path(__file__).with_name(f"checker_{texts}.txt").read_text("utf-8").splitlines()
    for number, text in enumerate(lines[:210]):
        voice, noise = VOICES[number % 2], NOISES[number // 5 % 5]
        for fault in (GOOD, FAULTS[number % 5], *[ONE_WORD][: number % 5 == 0]):
            path = Path(folder, f"{texts} {number} {fault}.json")
            if not path.exists():
                engine, whisper = _tools()
                speech, rate = engine.generate(
                    text, voice=voice, fault=fault, noise=noise, min_audio_seconds=0, check=False
                )
                np.save(path.with_suffix(".npy"), samples := soxr.resample(speech, rate, RATE))
                path.write_text(json.dumps(asdict(whisper(samples, None))))
            audio = Audio(np.load(path.with_suffix(".npy")), RATE)
            yield fault, noise, text, audio, Transcript(**json.loads(path.read_text()))


def flagged(texts, folder):
    """For each fault, and each kind of noise: whether each of its takes was flagged."""
    found = defaultdict(list)
    for fault, noise, text, audio, transcript in takes(texts, folder):
        bad = not judge(audio.samples, text, transcript, None).ok
        found[fault].append(bad)
        if "noise" in fault:
            found[noise].append(bad)
    return found


def checker(texts="report", folder=None):
    with tempfile.TemporaryDirectory() as temporary:
        found = flagged(texts, folder or temporary)

    def count(name):
        return f"{name} {sum(found[name])} of {len(found[name])}"

    spoiled = [bad for fault in FAULTS for bad in found[fault]]
    caught, alarms = np.mean(spoiled), np.mean(found[GOOD])
    figures = "; ".join(map(count, FAULTS)) + f" ({', '.join(map(count, NOISES))})"
    yield "Spoiled takes caught", f"{caught:.1%}", "95%", caught >= 0.95, figures
    yield "Good takes flagged", f"{alarms:.1%}", "3%", alarms <= 0.03, count(GOOD)
    yield "One lost word caught", f"{np.mean(found[ONE_WORD]):.1%}", "none", True, count(ONE_WORD)


if __name__ == "__main__":
    for row in checker(*sys.argv[1:]):
        print(*row, sep=" | ")
