"""Which requests are equal: a name for all that decides a reply."""

import os
from contextlib import suppress
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

import voicehub
from voicehub.internal import CONTROLS, Inputs, merge
from voicehub_server.models.catalog import Choice
from voicehub_server.speech import Speech
from voicehub_voices import Voice
from voicehub_voices.internal import digest

#: A speech is held in memory while it is shared, so a longer text is only streamed.
_MOST_CHARS = 4096
#: They decide whether a whole reply is checked by default, and in which languages.
_VARIABLES = ("VOICEHUB_CHECK", "VOICEHUB_ALIGN_MODELS")


def is_cacheable(speech: Speech, choice: Choice) -> bool:
    """Not arriving text, nor a long one, nor a clip at a URL, which may change unseen."""
    if not isinstance(speech.text, str) or len(speech.text) > _MOST_CHARS:
        return False
    values = Inputs(choice.voice.model.options, choice.voice.options, speech.options).names
    return not any(value.lower().startswith(("http://", "https://")) for value in values)


def name_of(speech: Speech, choice: Choice, voice: Voice, key: str) -> str:
    """It reads clips and looks at files, so it blocks.

    Args:
        speech: As it was asked for.
        choice: What its names stand for.
        voice: That of `choice`, with the options of the caller's that the model takes.
        key: The name of the caller's key.
    """
    served, model, engine = choice.served, voice.model, voice.model.llm_backend_config
    options = merge([model.options, voice.options])
    sound = Voice(model, voice.model_options).key  # a new value, which reads its clips again
    files = [_stamp(name) for name in Inputs(model.options, choice.voice.options).names]
    controls = {name: repr(options.get(name)) for name in CONTROLS}
    return digest(
        [
            [key, software(), served.name, served.weights, engine and engine.endpoint],
            [sound, voice.tempo, repr(model.settings), files, controls, served.rules.check],
            [speech.text, speech.volume, speech.format, speech.sample_rate, speech.bit_rate],
            speech.delivery == "whole",
            # A reply's warnings name the options that were dropped.
            [sorted(speech.options), list(speech.warnings), dict(speech.optional)],
            [os.environ.get(name) for name in _VARIABLES],
        ]
    )


def _stamp(name: str) -> list[int] | None:
    """What changes with a file, if an option's value names one."""
    with suppress(OSError, ValueError, RuntimeError):
        if (path := Path(name).expanduser()).is_file():
            status = path.stat()
            return [status.st_ino, status.st_size, status.st_mtime_ns]
    return None


@cache
def software() -> list[str]:
    """VoiceHub's version, and each plugin's: the families, the text stage and the checkers."""
    plugins = (point.dist for point in entry_points(group="voicehub"))
    return [voicehub.__version__, *sorted({f"{p.name} {p.version}" for p in plugins if p})]
