"""IndexTTS-2: voice cloning with a separate choice of emotion."""

from voicehub import LLMBackendSupport
from voicehub.plugin import Family, speech_record
from voicehub_indextts.model import CHECKPOINT
from voicehub_indextts.options import NATIVE_OPTIONS, OMNI_OPTIONS, SERVICE_OPTIONS
from voicehub_indextts.wire import REQUEST_ALIAS

__all__ = ["FAMILY"]

FAMILY = Family(
    api=1,
    model_type="indextts",
    aliases=("indextts2",),
    claims=r"index[-_]?tts",
    default_backend="omnirt",
    default_checkpoint=CHECKPOINT,
    request_aliases=(REQUEST_ALIAS,),
    records=(
        LLMBackendSupport(
            "indextts",
            "omnirt",
            ("speech",),
            "speech",
            "OmniRT",
            "IndexTTS-2",
            notes="The service reads clips from its own disk, and takes one request at a time.",
            options=SERVICE_OPTIONS,
            adapter="voicehub_indextts.service:Service",
            native_only_options=("reference_audio", "emo_audio", "seed"),
        ),
        LLMBackendSupport(
            "indextts",
            "native",
            ("speech",),
            "speech",
            "the native backend",
            "IndexTTS-2",
            notes="Needs the makers' index-tts checkout, installed in the same environment.",
            options=NATIVE_OPTIONS,
            adapter="voicehub_indextts.native.adapter:Native",
        ),
        speech_record(
            "indextts",
            "vllm",
            "IndexTTS-2 and 2.5",
            options=OMNI_OPTIONS,
            adapter="voicehub_indextts.omni:Omni",
        ),
    ),
)
