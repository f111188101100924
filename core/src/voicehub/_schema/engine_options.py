"""Every option that an engine's speech route has a field for, whatever the model."""

from voicehub._schema import options as common

_SHARED = {
    "voice": common.VOICE,
    "mode": common.text("The task, as the model names it."),
    "language": common.language(),
    "instruct": common.INSTRUCT,
    "reference_audio": common.REFERENCE_AUDIO,
    "reference_text": common.REFERENCE_TEXT,
    "x_vector_only_mode": common.flag("Clone the timbre only, which needs no transcript."),
    "speed": common.SPEED,
    "seed": common.SEED,
    "max_new_tokens": common.budget(),
    **common.sampling(),
    "initial_codec_chunk_frames": common.INITIAL_CHUNK,
    "stream_format": common.STREAM_FORMAT,
}

#: By backend, the schema of a record that states none; under "", that of any other backend.
ENGINE_OPTIONS = {
    "sglang": common.schema(
        **_SHARED,
        repetition_penalty=common.REPETITION_PENALTY,
        token_count=common.integer("The length to aim for, in audio tokens.", minimum=1),
        duration_tokens=common.integer("Another name for token_count.", minimum=1),
    ),
    "": common.schema(
        **_SHARED,
        non_streaming_mode=common.flag("Show the model all of the text before it speaks."),
    ),
}
