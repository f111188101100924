"""Each backend's options, and the combinations in which one would have no effect."""

from typing import Any

from voicehub import options as o
from voicehub.plugin import Options

EMOTIONS = ("happy", "angry", "sad", "afraid", "disgusted", "melancholic", "surprised", "calm")
#: The format of an option that names a file on the engine's machine.
SERVER_PATH = "server-path"
#: The names that the service looks up in its voices folder.
VOICE_NAME = r"^[A-Za-z0-9_-]{3,80}$"
#: Those of IndexTTS-2.5, with the engine's codes.
LANGUAGES = {"Arabic": "ar", "Chinese": "zh", "English": "en", "Japanese": "ja", "Spanish": "es"}

_BUDGET = 1500
_WINDOW = {
    "token_window_size": o.integer("Codes in the first window; 50 make a second.", minimum=4),
    "token_window_hop": o.integer("New codes in each later window.", minimum=1),
    "token_window_context": o.integer(
        "Earlier codes that are decoded again with each window; 0 for all of them.", minimum=0
    ),
    "token_window_overlap_ms": o.integer(
        "How much of a window's end waits for the next window.", minimum=0, maximum=1000
    ),
}
EMOTION = {
    "emo_vector": {
        "type": "array",
        "description": f"Eight strengths: {', '.join(EMOTIONS)}.",
        "items": {"type": "number", "minimum": 0, "maximum": 1.2},
        "minItems": len(EMOTIONS),
        "maxItems": len(EMOTIONS),
    },
    "emo_text": o.text("Words whose emotion to speak with.", maxLength=1000),
    "use_emo_text": o.flag("Take the emotion from emo_text, or else from the text itself."),
    "emo_alpha": o.number("How strongly the emotion acts.", minimum=0, maximum=1),
    "use_random": o.flag("Draw each emotion's example at random, not from the nearest voice."),
}
_EMOTION_CLIP = o.clip("A recording whose emotion to speak with.")
_SHARED = {
    **EMOTION,
    "do_sample": o.flag("False always takes the likeliest code."),
    "temperature": o.number("Higher gives more variety.", exclusiveMinimum=0, maximum=2),
    "top_p": o.sampling()["top_p"],
    "top_k": o.integer("Sample among this many codes; 0 for all.", minimum=0),
    "repetition_penalty": o.number("The model expects about 10.", exclusiveMinimum=0, maximum=20),
    "num_beams": o.integer("Beams to search, in segment mode.", minimum=1, maximum=10),
    # The two maximums are the sizes of the model's position tables.
    "max_new_tokens": o.budget(default=_BUDGET, maximum=1815),
    "max_text_tokens_per_segment": o.integer(
        "The most text that the model reads at once.", minimum=4, maximum=600
    ),
    "quick_streaming_tokens": o.integer(
        "Keep segments short for this many text tokens, to sound sooner.", minimum=0
    ),
    "interval_silence_ms": o.integer("The pause between segments.", minimum=0, maximum=2000),
    "streaming_mode": o.text(
        "Decode a whole segment at a time, or windows of codes as they are made.",
        enum=["segment", "token_window"],
    ),
    **_WINDOW,
}

SERVICE_OPTIONS = o.schema(
    voice=o.text("A voice in the service's voices folder.", pattern=VOICE_NAME),
    prompt_audio=o.text("The clip to clone, as a path on the service.", format=SERVER_PATH),
    emo_audio_prompt=o.text("A clip of the emotion, as a path on the service.", format=SERVER_PATH),
    **_SHARED,
)
NATIVE_OPTIONS = o.schema(
    reference_audio=o.REFERENCE_AUDIO,
    emo_audio=_EMOTION_CLIP,
    seed=o.SEED,
    **_SHARED,
)
OMNI_OPTIONS = o.schema(
    voice=o.VOICE,
    reference_audio=o.REFERENCE_AUDIO,
    emo_audio=_EMOTION_CLIP,
    **EMOTION,
    language=o.language(LANGUAGES),
    text_normalization=o.flag("False keeps the engine from spelling out figures, for 2.5."),
    speed=o.SPEED,
    seed=o.SEED,
    **{name: _SHARED[name] for name in ("temperature", "top_p", "top_k", "max_new_tokens")},
)
#: The defaults of index-tts. Those of token windows are OmniRT's.
NATIVE_DEFAULTS: dict[str, Any] = {
    "streaming_mode": "segment",
    "max_new_tokens": _BUDGET,
    "max_text_tokens_per_segment": 120,
    "quick_streaming_tokens": 0,
    "interval_silence_ms": 200,
    "do_sample": True,
    "token_window_size": 40,
    "token_window_hop": 96,
    "token_window_context": 8,
    "token_window_overlap_ms": 60,
}


def implied(options: Options, *, service: bool) -> dict[str, object]:
    """The options to add so that those given take effect, such as a window's streaming mode."""
    needed: dict[str, object] = {}
    if "emo_text" in options:
        needed["use_emo_text"] = True
    if not _WINDOW.keys().isdisjoint(options) or (service and options.get("do_sample") is False):
        needed["streaming_mode"] = "token_window"
    elif options.get("num_beams", 1) != 1:
        needed["streaming_mode"] = "segment"
    return {name: value for name, value in needed.items() if name not in options}


def ignored(options: Options, *, service: bool) -> dict[str, str]:
    """The given options that would have no effect, each with the reason."""
    value = {**options, **implied(options, service=service)}.get
    mode, greedy = value("streaming_mode"), value("do_sample") is False
    # The sources of emotion, in the model's order of precedence.
    sources = [
        s for s in ("use_emo_text", "emo_vector", "emo_audio", "emo_audio_prompt") if value(s)
    ]
    reasons: dict[str, str] = {}
    if mode == "segment":
        reasons |= dict.fromkeys(_WINDOW, "in segment mode")
    if mode == "token_window" and value("num_beams") != 1:
        reasons["num_beams"] = "in token_window mode, which has one beam"
    if greedy and service and mode == "segment":
        reasons["do_sample"] = "in segment mode, which always samples"
    elif greedy:
        reasons |= dict.fromkeys(("temperature", "top_p", "top_k"), "when do_sample is false")
    if not value("use_emo_text"):
        reasons["emo_text"] = "when use_emo_text is false"
    for source in sources[1:]:
        reasons[source] = "beside another source of emotion"
    if not sources:
        reasons["emo_alpha"] = "without an emotion: give emo_vector, emo_text or a clip of one"
    if value("use_random") and not (value("use_emo_text") or value("emo_vector")):
        reasons["use_random"] = "without emo_vector or emo_text"
    if service:
        if value("token_window_context") != 0:
            reasons.setdefault("token_window_overlap_ms", "unless token_window_context is 0")
        if value("quick_streaming_tokens") == 0:
            reasons["quick_streaming_tokens"] = "when it is 0: 1 has that effect"
        if value("prompt_audio"):
            reasons["voice"] = "beside prompt_audio"
    return {name: reason for name, reason in reasons.items() if name in options}
