"""For plugins: the options that families share, as JSON Schema, and builders for their own."""

from voicehub._media.text.languages import language_code
from voicehub._schema.options import *
from voicehub._schema.validate import canonical, merge

__all__ = [
    "CONTROLS",
    "INITIAL_CHUNK",
    "INSTRUCT",
    "OMNI_LANGUAGES",
    "REFERENCE_AUDIO",
    "REFERENCE_TEXT",
    "REPETITION_PENALTY",
    "SEED",
    "SPEED",
    "STREAM_FORMAT",
    "VOICE",
    "budget",
    "canonical",
    "clip",
    "flag",
    "integer",
    "language",
    "language_code",
    "merge",
    "number",
    "sampling",
    "schema",
    "text",
    "token_options",
]
