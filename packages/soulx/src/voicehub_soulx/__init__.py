"""SoulX-Podcast: a dialogue of one to four cloned speakers."""

from typing import Any

from voicehub import LLMBackendSupport
from voicehub import options as o
from voicehub.plugin import Family, RequestAlias

CHECKPOINT = "Soul-AILab/SoulX-Podcast-1.7B"
_SAMPLING = {
    "seed": o.integer("Seeds the sampler; the server uses 1988.", minimum=0, maximum=2**32 - 1),
    "temperature": o.number("Higher gives more variety.", minimum=0.1, maximum=2),
    "top_k": o.integer("Sample among this many tokens.", minimum=1, maximum=500),
    "top_p": o.number("Nucleus sampling.", minimum=0, maximum=1),
    "repetition_penalty": o.number("Above 1 discourages repeats.", minimum=1, maximum=2),
}


def _per_speaker(description: str, item: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "array",
        "description": description,
        "items": item,
        "minItems": 1,
        "maxItems": 4,
    }


def _prefer_lists(options: dict[str, Any]) -> None:
    """OmniRT demands `inputs.audio` even beside the lists, which then replace it."""
    if isinstance(options.get("prompt_audios"), list):
        options.pop("reference_audio", None)
        if "prompt_texts" in options or len(options["prompt_audios"]) > 1:
            options.pop("reference_text", None)


FAMILY = Family(
    api=1,
    model_type="soulx",
    aliases=("soulx-podcast",),
    claims=r"soulx[-_]?podcast",
    default_checkpoint=CHECKPOINT,
    records=(
        LLMBackendSupport(
            "soulx",
            "soulx",
            ("speech",),
            "speech",
            "SoulX-Podcast's API",
            CHECKPOINT,
            options=o.schema(
                reference_audio=o.clip("A recording of the only speaker."),
                reference_text=o.REFERENCE_TEXT,
                prompt_audios=_per_speaker("A recording for [S1], [S2]...", o.REFERENCE_AUDIO),
                prompt_texts=_per_speaker("The exact words of each recording.", o.REFERENCE_TEXT),
                route=o.text(
                    "sync blocks the whole server. By default a long script goes as a task.",
                    enum=["sync", "task"],
                ),
                **_SAMPLING,
            ),
            adapter="voicehub_soulx.adapter:SoulX",
        ),
    ),
    request_aliases=(
        RequestAlias(
            name="soulx-podcast-1.7b",
            backend="soulx",
            port=18080,
            variables={"endpoint": "OMNIRT_SOULX_PODCAST_API_URL"},
            keys={
                "server_url": "endpoint",
                "audio": "reference_audio",
                **{key: key for key in ("timeout", "reference_text", *_SAMPLING)},
                **{key: key for key in ("prompt_audios", "prompt_texts")},
            },
            groups=(("reference_audio", "reference_text", "prompt_audios", "prompt_texts"),),
            adjust=_prefer_lists,
        ),
    ),
)
