"""The options that families share, as JSON Schema, and builders for their own."""

from collections.abc import Iterable, Mapping
from typing import Any

Schema = dict[str, Any]

CLIP_FORMAT = "audio-clip"
LANGUAGE_FORMAT = "language"
FILE_FORMAT = "mapping-or-file"


def schema(**options: Mapping[str, Any]) -> Schema:
    """A closed schema of these options."""
    return {"type": "object", "properties": options, "additionalProperties": False}


def text(description: str, **rules: Any) -> Schema:
    """A string option that is not blank. `rules` are JSON Schema keywords."""
    return {"type": "string", "pattern": r"\S", "description": description, **rules}


def number(description: str, **rules: Any) -> Schema:
    """A numeric option. `rules` are JSON Schema keywords."""
    return {"type": "number", "description": description, **rules}


def integer(description: str, **rules: Any) -> Schema:
    """A whole-number option. `rules` are JSON Schema keywords."""
    return {"type": "integer", "description": description, **rules}


def flag(description: str) -> Schema:
    """A true-or-false option."""
    return {"type": "boolean", "description": description}


def clip(description: str) -> Schema:
    """A path, bytes, an HTTP(S) URL or a data URL. The adapter receives a `Clip`."""
    return {"type": "string", "format": CLIP_FORMAT, "description": description}


def language(names: Iterable[str] = ()) -> Schema:
    """One of `names`, or any if there are none. The adapter receives its English name."""
    rules = {"enum": list(names)} if names else {}
    return text("The language, by name or code.", format=LANGUAGE_FORMAT, **rules)


def budget(**rules: Any) -> Schema:
    """`max_new_tokens`. A `default` is sent unasked, so that reaching it can be noticed."""
    return integer("The most audio tokens for each piece of text.", minimum=1, **rules)


VOICE = text("A voice that the engine lists.")
INSTRUCT = text("How to speak, in words.")
REFERENCE_AUDIO = clip("A recording of the voice to clone.")
REFERENCE_TEXT = text("The exact words of the recording.")
REVISION = text("A commit or tag of the checkpoint's repository.", pattern=r"^\w[\w./+-]*$")
SEED = integer("Seeds the sampler.", minimum=0, maximum=2**63 - 1)
SPEED = number("The pace; 1 is normal.", minimum=0.25, maximum=4)
TEMPERATURE = number("Higher gives more variety.", minimum=0)
TOP_P = number("Nucleus sampling.", exclusiveMinimum=0, maximum=1)
TOP_K = integer("Sample among this many tokens; 0 or -1 for all.", minimum=-1)
REPETITION_PENALTY = number("Above 1 discourages repeats.", exclusiveMinimum=0, maximum=2)
INITIAL_CHUNK = integer("Codec frames in a stream's first chunk: fewer sound sooner.", minimum=0)
STREAM_FORMAT = text(
    "How `stream` receives audio. The default, sse, reveals the most failures.",
    enum=["sse", "audio", "websocket"],
)


def sampling(**defaults: float) -> dict[str, Schema]:
    """`temperature`, `top_p` and `top_k`, with the values to send unasked."""
    return _with_defaults({"temperature": TEMPERATURE, "top_p": TOP_P, "top_k": TOP_K}, defaults)


def _with_defaults(options: dict[str, Schema], defaults: Mapping[str, float]) -> dict[str, Schema]:
    return options | {name: {**options[name], "default": value} for name, value in defaults.items()}


#: The languages that both Omni engines know.
OMNI_LANGUAGES = (
    *("Auto", "Chinese", "English", "French", "German", "Italian"),
    *("Japanese", "Korean", "Portuguese", "Russian", "Spanish"),
)

#: The options of every pairing that a text stage acts on.
TEXT_OPTIONS = {
    "text_format": text("The text's markup.", enum=["tagged", "plain", "markdown", "ssml"]),
    "spoken_forms": flag("Say figures and abbreviations as a reader would."),
    "lexicon": {"type": ["object", "string"], "format": FILE_FORMAT, "description": "Respellings."},
    "unreadable": text("Text that cannot be said: an error, or left out.", enum=["error", "skip"]),
}

#: Options of every pairing. The core acts on them, and adapters never see them.
CONTROLS = {
    "max_audio_seconds": number(
        "The runaway bound for each piece; 0 lifts it. By default it follows the text.", minimum=0
    ),
    "min_audio_seconds": number(
        "A shorter take is missing speech; 0 allows silence too. By default it follows the text.",
        minimum=0,
    ),
    "max_retries": integer("More tries for each piece; 2 by default.", minimum=0, maximum=10),
    "piece_chars": integer("The most text in one request.", minimum=20, maximum=4096),
    "concurrency": integer("Pieces in the making at once; usually 4.", minimum=1, maximum=256),
    "pause_scale": number("Multiplies the pauses that the text asks for.", minimum=0.25, maximum=4),
    "word_timings": flag("Also give each word, and when it is said."),
    "check": {"type": ["string", "boolean"], "description": "A checker's name, auto or off."},
    **TEXT_OPTIONS,
}

#: The ways to write an option. Where two may be given at once, the first here wins.
SPELLINGS = {
    "voice": ("voice", "speaker"),
    "mode": ("mode", "task_type"),
    "reference_text": ("reference_text", "ref_text"),
    "instruct": ("instruct", "instructions", "instruction"),
    "reference_audio": (
        *("reference_audio", "ref_audio", "speaker_audio", "speaker_audio_path"),
        "prompt_audio_path",
    ),
}
ONE_SPELLING_ONLY = ("instruct", "reference_audio")
#: Options that a model's own `generation_config` cannot hold.
PER_CALL = ("reference_audio", "reference_text")


def token_options(**defaults: float) -> dict[str, Schema]:
    """The sampling options of a token family, with the values to send unasked."""
    options = {
        **sampling(),
        "temperature": {**TEMPERATURE, "maximum": 2},
        "min_p": number("Drop tokens under this share of the likeliest.", minimum=0, maximum=1),
        "repetition_penalty": REPETITION_PENALTY,
        "seed": SEED,
        "max_new_tokens": budget(),
    }
    return _with_defaults(options, defaults)


#: Names that a record's own string options must not take.
RESERVED = {
    *(spelling for spellings in SPELLINGS.values() for spelling in spellings),
    *CONTROLS,
    *("input", "input_ids", "prompt", "text", "model", "stream", "response_format", "references"),
    *("extra_params", "stage_params", "speaker_embedding", "output_file", "generation_config"),
    "on_progress",
}
