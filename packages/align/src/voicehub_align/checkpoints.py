"""Which CTC checkpoint listens to which language."""

import os

from voicehub import InvalidInputError
from voicehub.options import language_code

ENGLISH = "facebook/wav2vec2-base-960h"
VARIABLE = "VOICEHUB_ALIGN_MODELS"


def code_of(language: str | None) -> str | None:
    """None if the language is not given. One that is not in our table keeps its spelling."""
    code = language and (language_code(language) or language.lower())
    return None if code in ("", "auto") else code


def checkpoints() -> dict[str | None, str]:
    """By language: ours, and those that the environment names, as `de=org/model,fr=folder`."""
    found: dict[str | None, str] = {"en": ENGLISH}
    for entry in filter(str.strip, os.environ.get(VARIABLE, "").split(",")):
        language, _, name = (part.strip() for part in entry.partition("="))
        if not (name and code_of(language)):
            raise InvalidInputError(f"{VARIABLE} takes entries such as de=MODEL, not {entry!r}.")
        found[code_of(language)] = name
    return found
