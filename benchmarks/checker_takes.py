"""The takes that the align checker is measured on. Each is made once, and kept in a folder."""

import html
import json
import random
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soxr

from benchmarks.checker_engine import NOISES, ONE_WORD, damaged, misread
from voicehub import AutoModelForTextToSpeech

RATE = 16000
GOOD = "none"
DROPPED, ADDED, REPEATED, REPLACED = ONE_WORD
NEGATION, NUMBER, SIGN = "drops a negation", "drops a number", "drops a sign"
CUT, NOISE = "cuts the end", "adds noise after the end"
#: The faults that a voice's spoiled takes have, in turn.
_FAULTS = (
    *(DROPPED, REPLACED, REPEATED, NEGATION, DROPPED, REPLACED, REPEATED, NUMBER, ADDED, CUT),
    *(DROPPED, REPLACED, REPEATED, NEGATION, DROPPED, REPLACED, REPEATED, SIGN, NEGATION, NOISE),
)
#: Each voice, with how many good and spoiled takes it makes. No voice is in two sets.
VOICES = {
    "tuning": {
        **dict.fromkeys(["en_US-ljspeech-medium", "en_US-john-medium"], (200, 140)),
        **dict.fromkeys(["bm_daniel", "bm_lewis"], (40, 20)),
        **dict.fromkeys(["af_nova", "af_sarah", "bf_alice", "bf_lily", "am_adam"], (10, 10)),
        **dict.fromkeys(["am_echo", "am_eric", "am_liam", "am_onyx", "am_puck"], (10, 10)),
    },
    "retuning": {
        "en_GB-cori-high": (70, 0),
        **dict.fromkeys(["en_US-kristin-medium", "en_US-norman-medium"], (230, 120)),
        **dict.fromkeys(["af_heart", "af_bella", "am_michael", "am_fenrir"], (60, 20)),
        **dict.fromkeys(["bf_emma", "bm_fable"], (65, 20)),
        "bm_george": (100, 20),
    },
    "report": {
        "af_alloy": (78, 24),
        "af_aoede": (82, 24),
        "af_jessica": (77, 24),
        "af_kore": (82, 24),
        "af_nicole": (77, 24),
        "af_river": (82, 24),
        "af_sky": (77, 24),
        "am_santa": (82, 24),
        "bf_isabella": (77, 24),
        "am_santa+bf_isabella": (81, 24),
    },
}
#: What each of these faults takes out of a sentence that has it.
_LOST = {
    NEGATION: r" (?:not|no|never)\b(?= )|(?<!wo|ca)(?<!sha)(?<!do)(?<!ai)n’t|(?<=can)(?:not|’t)",
    NUMBER: r" (?:two|three|four|five|six|seven|eight|nine|ten|twenty|fifty|hundred)\b(?= )",
    SIGN: r"[-+%$£<°]",
}
#: A novel has no signs, so these are model-written.
_SIGNS = [
    "It was -{} at dawn.",
    "The score is now +{}.",
    "Sales fell by {}% in May.",
    "She paid ${} for it.",
    "Keep the dose <{} a day.",
    "He owed them £{} then.",
    "Turn it by {}° and stop.",
    "We ended on -{} again.",
]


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
def sentences(book):
    """The sentences of 4 to 12 words in a Standard Ebooks repository, shuffled."""
    found = []
    for page in sorted(Path(book, "src/epub/text").glob("*.xhtml")):
        source = page.read_text("utf-8")
        for paragraph in re.findall("<p>(.*?)</p>", source) if "bodymatter" in source else ():
            text = html.unescape(re.sub("<.*?>|[\u200a\u2060\ufeff]", "", paragraph))
            # After a title such as "Mr." comes a space that does not break.
            parts = re.split(r"(?:(?<=[.?!])|(?<=[.?!]”)) (?=[A-Z“])", text)
            found += (" ".join(part.split()) for part in parts if 4 <= len(part.split()) <= 12)
    # Each "word" must have a letter, or a take could lose it and be good.
    found = [s for s in dict.fromkeys(found) if all(re.search(r"\w", word) for word in s.split())]
    random.Random(0).shuffle(found)
    return found


def _texts(fault, book, chance):
    """What is asked for, and what is said."""
    if fault == SIGN:
        text = chance.choice(_SIGNS).format(chance.randint(2, 60))
    else:
        text = chance.choice([s for s in sentences(book) if re.search(_LOST.get(fault, ""), s)])
    if fault in _LOST:
        return text, re.sub(_LOST[fault], "", text, count=1)
    return text, misread(text, fault, chance)


@cache
def _model(voice):
    if "-" in voice:
        return AutoModelForTextToSpeech.from_pretrained(model_type="piper")
    if voice:
        return _model("")
    from packages.kokoro.tests.kokoro_folder import kokoro_folder

    return AutoModelForTextToSpeech.from_pretrained(kokoro_folder("model"))


def _speak(take, voice):
    output = _model(voice).generate(take.said, voice=voice, word_timings=True)
    starts = [(word.span[0], word.start) for word in output.words]
    take.path.with_suffix(".starts").write_text(json.dumps(starts))
    return soxr.resample(output.audio, output.sample_rate, RATE)


def planned(part, book, voice, folder):
    """The voice's takes. No two good takes of a set have the same sentence."""
    voices = VOICES[part]
    good, spoiled = voices[voice]
    own = sentences(book)[list(voices).index(voice) :: len(voices)]
    for number, text in enumerate(own[:good]):
        yield Take(Path(folder, f"{voice} good {number}"), GOOD, text, text)
    for number in range(spoiled):
        fault, chance = _FAULTS[number % len(_FAULTS)], random.Random(f"{voice} {number}")
        yield Take(Path(folder, f"{voice} spoiled {number}"), fault, *_texts(fault, book, chance))


def made(take, voice):
    """The take, once its audio is in the folder."""
    if not take.path.with_suffix(".npy").exists():
        chance = random.Random(take.path.name)
        speech = damaged(_speak(take, voice), RATE, take.fault, chance.choice(NOISES), chance)
        np.save(take.path.with_suffix(".npy"), speech.astype(np.float16))
    return take
