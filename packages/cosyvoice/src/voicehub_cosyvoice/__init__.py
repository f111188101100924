"""CosyVoice3, which always speaks in the voice of a recording."""

from voicehub import LLMBackendSupport
from voicehub import options as o
from voicehub.plugin import Family, RequestAlias, speech_record

CHECKPOINT = "FunAudioLLM/Fun-CosyVoice3-0.5B-2512"

_COMMON = {
    "reference_audio": o.REFERENCE_AUDIO,
    "reference_text": o.REFERENCE_TEXT,
    "speed": o.SPEED,
    "seed": o.SEED,
    "stream_format": o.STREAM_FORMAT,
}

_OPTIONS = {
    "vllm": {
        "voice": o.VOICE,
        **o.sampling(temperature=1.0, top_p=0.8, top_k=25),
        "max_new_tokens": o.budget(maximum=4096, default=1024),
    },
    "sglang": {
        "instruct": o.text("How to speak, in place of reference_text."),
        **o.sampling(),
        "repetition_penalty": o.REPETITION_PENALTY,
        "max_new_tokens": o.budget(),
    },
}

_ON_TRITON = LLMBackendSupport(
    "cosyvoice",
    "triton",
    ("speech",),
    "speech",
    "Triton",
    CHECKPOINT,
    options=o.schema(
        reference_audio=o.REFERENCE_AUDIO,
        reference_text=o.REFERENCE_TEXT,
        seed=o.SEED | {"description": "Forwarded. The stock server ignores it."},
        shared_server=o.flag("Other machines use the server: always tag the prompt with its clip."),
    ),
    adapter="voicehub_cosyvoice.triton.adapter:CosyVoiceTriton",
)
_OMNIRT = RequestAlias(
    name="cosyvoice3-triton-trtllm",
    backend="triton",
    port=8001,
    keys={
        "server_addr": "host",
        "server_port": "port",
        "model_name": "model",
        "audio": "reference_audio",
        **{key: key for key in ("reference_text", "seed", "timeout")},
    },
    recorded=(
        *("token2wav_instances", "vocoder_instances", "kv_cache_free_gpu_memory_fraction"),
        *("triton_http_port", "triton_metrics_port", "stream_server_url", "zero_shot_cache_id"),
        *("token_hop_len", "token_max_hop_len", "stream_scale_factor", "flow_n_timesteps"),
        *("max_token_text_ratio", "min_token_text_ratio", "stop_token_mask"),
    ),
)
FAMILY = Family(
    api=1,
    model_type="cosyvoice",
    claims=r"cosy[-_]?voice(?![4-9]|-ttsfrd)",
    default_checkpoint=CHECKPOINT,
    request_aliases=(_OMNIRT,),
    records=(
        *(
            speech_record(
                "cosyvoice",
                backend,
                CHECKPOINT,
                options=o.schema(**_COMMON, **options),
                adapter="voicehub_cosyvoice.omni:CosyVoice",
                native_only_options=(
                    "flow_steps",
                    "min_new_tokens",
                    "prompt_features",
                    "prompt_speech_tokens",
                ),
            )
            for backend, options in _OPTIONS.items()
        ),
        _ON_TRITON,
    ),
)
