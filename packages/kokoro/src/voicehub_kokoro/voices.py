"""A voice is a style for each length of utterance. A blend is a weighted mean of several."""

import re
from pathlib import Path

import numpy as np

from voicehub import InvalidInputError, LLMBackendCompatibilityError
from voicehub.plugin import Samples, suggest

DEFAULT_VOICE = "af_heart"
_PART = re.compile(r"([^()]+?) *(?:\( *(\d{1,9}(?:\.\d*)?|\.\d+) *\))?")
_STYLE = 256
#: By the letter that opens a voice's name.
_LANGUAGES = dict(
    zip("abefhijpz", ("en_US", "en_GB", "es", "fr", "hi", "it", "ja", "pt_BR", "zh"), strict=True)
)


def blend(voice: str, known: list[str]) -> dict[str, float]:
    """The voices that "af_heart(2)+af_bella" names, with shares that add up to 1."""
    if voice == "default":
        return {DEFAULT_VOICE if DEFAULT_VOICE in known else known[0]: 1}
    names, weights = {name.lower(): name for name in known}, dict[str, float]()
    for part in re.split("[+,]", voice):
        if not (found := _PART.fullmatch(part.strip())) or not float(found[2] or 1):
            raise InvalidInputError(
                f"{voice!r} is not a blend. Write af_heart(2)+af_bella(1), with weights above 0."
            )
        if not (name := names.get(found[1].lower())):
            raise LLMBackendCompatibilityError(
                f"kokoro has no voice {found[1]!r}.{suggest(found[1], known)}"
            )
        weights[name] = weights.get(name, 0) + float(found[2] or 1)
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def language_of(voice: str) -> str:
    """A voice of the user's own, with a name of another form, is taken to be American."""
    return _LANGUAGES[voice[0] if re.match(f"[{''.join(_LANGUAGES)}][fm]_", voice) else "a"]


def read_styles(file: Path) -> Samples:
    """One row for each number of phonemes."""
    numbers = np.fromfile(file, "<f4")
    if len(numbers) % _STYLE or len(numbers) < 510 * _STYLE or not 0 < abs(numbers).max() < 100:
        raise InvalidInputError(f"{file} is not a Kokoro voice: 510 rows of {_STYLE} float32.")
    return numbers.reshape(-1, _STYLE)[:510]
