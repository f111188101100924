"""Orpheus: a Llama that speaks in SNAC codes."""

from voicehub import options as o
from voicehub.plugin import Family, token_record

_OPTIONS = o.schema(
    voice=o.text("A voice that the checkpoint was tuned on; in English, tara by default."),
    reference_audio=o.clip("A recording to clone, with the pretrained checkpoint."),
    reference_text=o.REFERENCE_TEXT,
    **o.token_options(temperature=0.6, top_p=0.8, repetition_penalty=1.3),
)

FAMILY = Family(
    api=1,
    model_type="orpheustts",
    aliases=("orpheus",),
    claims=r"orpheus|^canopylabs/3b-",
    default_checkpoint="canopylabs/orpheus-3b-0.1-ft",
    records=tuple(
        token_record(
            "orpheustts",
            backend,
            "dense Llama causal LM",
            options=_OPTIONS,
            adapter="voicehub_orpheus.adapter:Orpheus",
        )
        for backend in ("vllm", "sglang")
    ),
)
