"""Piper, wrapped in an engine that spoils takes on purpose."""

import random
import re

import numpy as np

from voicehub import AutoModelForTextToSpeech, LLMBackendSupport, register_llm_backend_support
from voicehub import options as o
from voicehub.plugin import Adapter, Audio

FAULTS = (
    "drops a sentence",
    "drops three words",
    "cuts the end",
    "repeats a phrase",
    "adds noise after the end",
)
NOISES = ("hiss", "hum", "rumble", "crackle", "babble")
ONE_WORD = ("drops one word", "adds one word", "repeats one word", "replaces one word")
#: What a word is replaced by, or what is added.
_STRAY = "the a not and very never some again left house seven green before people took water"


def sentences(text):
    return re.split(r"(?<=[.?!])(?<!Mr\.)(?<!Dr\.)(?<!Mrs\.) (?=[A-Z\"])", text)


def misread(text, fault, chance):
    """The text that a language model speaks when it loses its place."""
    words = text.split()
    if fault == "drops a sentence":
        kept = sentences(text)
        del kept[chance.randrange(len(kept))]
        return " ".join(kept)
    if fault in ("drops three words", "drops one word"):
        count = 3 if "three" in fault else 1
        start = chance.randrange(len(words) - count + 1)
        del words[start : start + count]
    elif fault == "repeats a phrase":
        count = chance.randint(3, 5)
        start = chance.randrange(len(words) - count + 1)
        words[start:start] = words[start : start + count]
    elif fault in ONE_WORD:
        at = chance.randrange(len(words))
        word = words[at].strip('.,?!;:"“”‘’')
        stray = chance.choice([other for other in _STRAY.split() if other != word.lower()])
        said = {"adds": f"{stray} {word}", "repeats": f"{word} {word}", "replaces": stray}
        words[at] = words[at].replace(word, said[fault.split()[0]])
    return " ".join(words)


def noise(kind, speech, rate, chance):
    """One to four seconds, 3 to 20 dB below the speech."""
    count = min(round(chance.uniform(1, 4) * rate), len(speech))
    numbers = np.random.default_rng(chance.getrandbits(32))
    white, time = numbers.standard_normal(count), np.arange(count) / rate
    pitch = chance.uniform(80, 400)
    sound = {
        "hiss": lambda: white,
        "hum": lambda: sum(np.sin(2 * np.pi * pitch * n * time) / n for n in range(1, 6)),
        "rumble": lambda: np.convolve(white, np.hanning(64), "same"),
        "crackle": lambda: np.convolve(white * (numbers.random(count) < 0.002), white[:40], "same"),
        "babble": lambda: speech[:count][::-1],
    }[kind]()
    gain = 10 ** (-chance.uniform(3, 20) / 20) * np.std(speech) / np.std(sound)
    return (gain * sound).clip(-1, 1).astype(np.float32)


def damaged(speech, rate, fault, kind, chance):
    """The speech with a fault that is one of sound, and not of words."""
    if fault == "cuts the end":
        last_sound = np.flatnonzero(np.abs(speech) > 0.03)[-1]
        return speech[: last_sound - round(chance.uniform(0.5, 1.5) * rate)]
    if fault == "adds noise after the end":
        return np.concatenate([speech, noise(kind, speech, rate, chance)])
    return speech


class Spoiler(Adapter):
    concurrency = 1
    #: The faults of the next takes of a text, if its options name none.
    planned: dict[str, list[str]] = {}  # noqa: RUF012

    def load(self, options):
        self._piper = AutoModelForTextToSpeech.from_pretrained(model_type="piper")

    def start(self, job):
        options = dict(job.options)
        fault = options.pop("fault", None) or (self.planned.get(job.text) or [None]).pop(0)
        kind, chance = options.pop("noise", "hiss"), random.Random(f"{fault} {job.text}")
        speech, rate = self._piper.generate(misread(job.text, fault, chance), **options)
        yield Audio(damaged(speech, rate, fault, kind, chance), rate)


RECORD = LLMBackendSupport(
    "spoiler",
    "native",
    ("speech",),
    "speech",
    "Piper, spoiled",
    "any",
    options=o.schema(
        voice=o.VOICE,
        fault=o.text("How to spoil the take."),
        noise=o.text("Which noise to add."),
        noise_scale=o.number("As for Piper."),
        noise_w_scale=o.number("As for Piper."),
    ),
    adapter=f"{__name__}:Spoiler",
)


def spoiler():
    register_llm_backend_support(RECORD, exist_ok=True)
    return AutoModelForTextToSpeech.from_pretrained("any", model_type="spoiler")
