"""LLaSA: a Llama that speaks in XCodec2 codes."""

from voicehub import options as o
from voicehub.plugin import Family, token_record

_OPTIONS = o.schema(
    reference_audio=o.REFERENCE_AUDIO,
    reference_text=o.REFERENCE_TEXT,
    # The makers sample through transformers, whose top_k is 50 unless it is set.
    **o.token_options(temperature=0.8, top_p=1.0, top_k=50),
)

FAMILY = Family(
    api=1,
    model_type="llasa",
    aliases=("llasa-tts",),
    claims=r"llasa",
    default_checkpoint="HKUSTAudio/Llasa-1B-Multilingual",
    records=tuple(
        token_record(
            "llasa",
            backend,
            "LLaSA dense Llama causal LM",
            notes="Its codec must see a whole piece, so streams arrive piece by piece.",
            options=_OPTIONS,
            adapter="voicehub_llasa.adapter:Llasa",
        )
        for backend in ("vllm", "sglang")
    ),
)
