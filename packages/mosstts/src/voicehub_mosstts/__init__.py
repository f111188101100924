"""The MOSS-TTS models: cloning, dialogue, voice design and sound effects."""

from voicehub import options as o
from voicehub.plugin import Family, speech_record
from voicehub_mosstts.variants import LOCAL_LANGUAGES

_COMMON = {
    "voice": o.VOICE,
    "reference_audio": o.REFERENCE_AUDIO,
    "instruct": o.INSTRUCT,
    "speed": o.SPEED,
    "seed": o.SEED,
    "max_new_tokens": o.budget(default=4096),
    **o.sampling(),
    "stream_format": o.STREAM_FORMAT,
}

_VLLM = _COMMON | {
    "language": o.language(),
    "instruct": o.text("VoiceGenerator: a description of the voice."),
    "reference_text": o.text("Local: the words of the recording, to continue from it."),
    "ref_audio_2": o.clip("TTSD: a recording of the second speaker."),
    "ambient_sound": o.text("SoundEffect: a description of the sound."),
    "duration_seconds": o.number("SoundEffect: its length.", exclusiveMinimum=0, maximum=200),
}

_SGLANG = _COMMON | {
    "language": o.language([*o.OMNI_LANGUAGES, *LOCAL_LANGUAGES]),
    "repetition_penalty": o.REPETITION_PENALTY,
    "token_count": o.integer("The length to aim for, at 12.5 tokens a second.", minimum=1),
    "duration_tokens": o.integer("Another name for token_count.", minimum=1),
    "initial_codec_chunk_frames": o.INITIAL_CHUNK,
}

_NATIVE_ONLY = (
    *("audio_repetition_penalty", "audio_temperature", "audio_top_k", "audio_top_p"),
    *("text_temperature", "text_top_k", "text_top_p", "ambient_sound", "quality", "sound_event"),
)

FAMILY = Family(
    api=1,
    model_type="mosstts",
    aliases=("moss",),
    claims=r"moss[-_]?(tts|sound[-_]?effect|voice[-_]?generator)",
    default_checkpoint="OpenMOSS-Team/MOSS-TTS-v1.5",
    records=(
        speech_record(
            "mosstts",
            "vllm",
            "supported MOSS-TTS pipeline",
            speech_string_options=("ambient_sound",),
            options=o.schema(**_VLLM),
            adapter="voicehub_mosstts.vllm:MossOnVllm",
            native_only_options=_NATIVE_ONLY,
        ),
        speech_record(
            "mosstts",
            "sglang",
            "MOSS-TTS v1.5 delay or local pipeline",
            options=o.schema(**_SGLANG),
            adapter="voicehub_mosstts.sglang:MossOnSglang",
            native_only_options=_NATIVE_ONLY,
        ),
    ),
)
