"""Every option that we accept reaches the model, and what an engine refuses we refuse first."""

import pytest

from voicehub import LLMBackendCompatibilityError, list_llm_backend_support
from voicehub.options import schema
from voicehub.plugin import speech_record
from voicehub_testing import tone_wav

from .cases import CLIP, CLONE, EVERYWHERE, OTHER_CLIP, data_url, least
from .rig.checkpoints import CHECKPOINTS, EMBEDDING_SIZE

pytestmark = pytest.mark.filterwarnings("ignore::voicehub.VoiceHubWarning")

# The core acts on those that every pairing has, even one that declares none.
# stream_format has tests of its own in test_streaming.py.
NOT_FOR_THE_MODEL = {
    *speech_record("bare", "vllm", "any", options=schema()).schema["properties"],
    "stream_format",
}
NO_CLIP = {"reference_audio": None, "reference_text": None}

# For each option, pairs of calls that differ in it alone. The first pair that we accept is used.
CHANGES = {
    "voice": [
        (NO_CLIP | {"voice": "ryan"}, {"voice": "tuned"}),
        (NO_CLIP | {"voice": "low"}, {"voice": "high"}),
        ({"voice": "casual_male"}, {"voice": "FR_female"}),
    ],
    "language": [({"language": "en"}, {"language": name}) for name in ("GERMAN", "es")],
    "instruct": [
        (base | {"instruct": "elderly"}, {"instruct": "whisper"})
        for base in ({}, {"reference_text": None})
    ],
    "reference_audio": [
        (base, {"reference_audio": OTHER_CLIP}) for base in (CLONE, {"reference_audio": CLIP})
    ],
    "reference_text": [(CLONE, {"reference_text": "Other words."})],
    "references": [
        (
            {"references": [{"audio": CLIP}]},
            {"references": [{"audio": CLIP}, {"audio": OTHER_CLIP, "text": "Hum."}]},
        )
    ],
    "x_vector_only_mode": [(CLONE, {"reference_text": None, "x_vector_only_mode": True})],
    "speaker_embedding": [
        (
            NO_CLIP | {"speaker_embedding": [0.1] * EMBEDDING_SIZE},
            {"speaker_embedding": [0.2] * EMBEDDING_SIZE},
        )
    ],
    "ref_audio_2": [({}, {"ref_audio_2": OTHER_CLIP})],
    "emo_alpha": [({"emo_text": "Glad."}, {"emo_alpha": 0.5})],
    "use_random": [({"emo_text": "Glad."}, {"use_random": True})],
    **{
        name: [({}, {name: value})]
        for name, value in {
            "speed": 2,
            "seed": 7,
            "max_new_tokens": 777,
            "temperature": 0.3,
            "top_p": 0.55,
            "top_k": 7,
            "repetition_penalty": 1.4,
            "token_count": 40,
            "duration_tokens": 40,
            "initial_codec_chunk_frames": 3,
            "non_streaming_mode": False,
            "sample_rate": 8000,
            "ambient_sound": "Wind.",
            "duration_seconds": 4,
            "num_inference_steps": 8,
            "guidance_scale": 3.5,
            "cfg_alpha": 2,
            "emo_audio": OTHER_CLIP,
            "emo_vector": [0.1] * 8,
            "emo_text": "Glad.",
            "use_emo_text": True,
            "text_normalization": False,
        }.items()
    },
}
# These can have one value only on a given checkpoint. That the engine reads them shows in
# REFUSED, where it refuses any other.
ONE_VALUE = {("qwen3tts", "mode"), ("higgstts", "speed")}

PAIRINGS = [
    r
    for r in list_llm_backend_support()
    if r.model_type in {c.model_type for c in CHECKPOINTS.values()}
    and r.backend in ("vllm", "sglang")
]


def effect(served, options, **config):
    """All that a call changes: what the model is given, and the audio's length and rate."""
    served.reset()
    with served.model(**config) as model:
        output = model.generate("Hello there.", **options)
    return served.calls(), len(output.audio), output.sample_rate


def test_the_rig_covers_all_sixteen_pairings():
    served = {(CHECKPOINTS[w.split("/")[1]].model_type, w.split("/")[0]) for w in EVERYWHERE}
    assert served == {(record.model_type, record.backend) for record in PAIRINGS}
    assert len(served) == 16


@pytest.mark.parametrize("where", EVERYWHERE)
def test_every_checkpoint_speaks(serve, where):
    served = serve(where)
    with served.model() as model:
        assert model.sample_rate == served.checkpoint.sample_rate
        assert model.probe().problems == ()
        audio, rate = model.generate("Hello there.", **least(where))
    assert rate == len(audio) == served.checkpoint.sample_rate
    assert audio.max() == pytest.approx(0.3, abs=0.001)


@pytest.mark.parametrize(
    ("record", "option"),
    [
        pytest.param(record, option, id=f"{record.model_type}-{record.backend}-{option}")
        for record in PAIRINGS
        for option in record.schema["properties"]
        if option not in NOT_FOR_THE_MODEL and (record.model_type, option) not in ONE_VALUE
    ],
)
def test_the_option_has_an_effect_on_every_variant_that_accepts_it(serve, record, option):
    accepted = 0
    for where in EVERYWHERE:
        backend, key = where.split("/")
        if (CHECKPOINTS[key].model_type, backend) != (record.model_type, record.backend):
            continue
        served = serve(where)
        if option == "voice":
            store_voices(served)
        for base, change in CHANGES[option]:
            before = least(where) | base
            try:
                for options in (before, before | change):  # a clip's first use fills a cache
                    effect(served, options)
                first, second = effect(served, before), effect(served, before | change)
            except LLMBackendCompatibilityError:
                continue
            assert first == effect(served, before), "the rig must be repeatable"
            assert first != second, f"{where} ignores {option}"
            accepted += 1
            break
    assert accepted


def store_voices(served):
    with served.model() as model:
        try:
            for name, clip in (("low", CLIP), ("high", OTHER_CLIP)):
                model.upload_voice(
                    name, clip, consent="test", reference_text="A hum.", overwrite=True
                )
        except LLMBackendCompatibilityError:
            pass


@pytest.mark.parametrize(
    ("where", "field", "option"),
    [
        ("vllm/fish", {"language": "German"}, {"language": "German"}),
        ("vllm/fish", {"instructions": "Sad."}, {"instruct": "Sad."}),
        ("vllm/qwen-custom", {"repetition_penalty": 1.5}, {"repetition_penalty": 1.5}),
        ("vllm/cosyvoice", {"instructions": "Sad."}, {"instruct": "Sad."}),
        ("vllm/voxcpm", {"language": "German"}, {"language": "German"}),
        ("vllm/moss", {"ref_text": "Hum."}, {"reference_text": "Hum."}),
        ("vllm/moss", {"instructions": "Sad."}, {"instruct": "Sad."}),
        ("vllm/moss-realtime", {"language": "German"}, {"language": "German"}),
        ("vllm/omnivoice", {"max_new_tokens": 99}, {"max_new_tokens": 99}),
        ("vllm/higgs3", {"language": "German"}, {"language": "German"}),
        ("vllm/voxtral", {"instructions": "Sad."}, {"instruct": "Sad."}),
        ("vllm/index", {"ref_text": "Hum."}, {"reference_text": "Hum."}),
        ("vllm/index", {"extra_params": {"lang": "es"}}, {"language": "es"}),
        ("sglang/higgs3", {"repetition_penalty": 1.5}, {"repetition_penalty": 1.5}),
        ("sglang/fish", {"voice": "nobody"}, {"voice": "nobody"}),
        ("sglang/fish", {"instructions": "Sad."}, {"instruct": "Sad."}),
        ("sglang/moss", {"ref_text": "Hum."}, {"reference_text": "Hum."}),
        ("sglang/qwen-custom", {"token_count": 40}, {"token_count": 40}),
        ("sglang/qwen-custom", {"non_streaming_mode": False}, {"non_streaming_mode": False}),
        ("sglang/qwen-design", {"voice": "ryan"}, {"voice": "ryan"}),
    ],
)
def test_what_the_engine_drops_in_silence_we_refuse(serve, where, field, option):
    served = serve(where)
    assert effect(served, least(where), extra_body=field) == effect(served, least(where))
    with pytest.raises(LLMBackendCompatibilityError, match=next(iter(option))):
        effect(served, least(where) | option)


URL = data_url(CLIP)
WIRE_CLONE = {"ref_audio": URL, "ref_text": "Hum."}
LONG, SHORT = tone_wav(31, 8000), tone_wav(0.5)

# Where, what the engine refuses, and the same request in our words.
REFUSED = [
    *(
        (f"{backend}/{key}", wire, ours)
        for backend in ("vllm", "sglang")
        for key, wire, ours in [
            ("qwen-custom", {"input": " "}, {"text": " "}),
            ("qwen-custom", {"voice": "nobody"}, {"voice": "nobody"}),
            ("qwen-custom", {"language": "Klingon"}, {"language": "Klingon"}),
            ("qwen-custom", {"speed": 4.5}, {"speed": 4.5}),
            ("qwen-custom", {"max_new_tokens": 0}, {"max_new_tokens": 0}),
            ("qwen-custom", {"initial_codec_chunk_frames": -1}, {"initial_codec_chunk_frames": -1}),
            ("qwen-custom", {"task_type": "Sing"}, {"mode": "Sing"}),
            (
                "qwen-custom",
                {"task_type": "VoiceDesign", "instructions": "Old."},
                {"mode": "voice_design", "instruct": "Old."},
            ),
            ("qwen-custom", WIRE_CLONE, CLONE),
            ("qwen-custom", {"x_vector_only_mode": False}, {"x_vector_only_mode": False}),
            ("qwen-design", {"task_type": "VoiceDesign"}, {}),
            ("qwen-design", {"task_type": "CustomVoice"}, {"mode": "custom_voice"}),
            ("qwen-base", {"task_type": "Base"}, {}),
            ("qwen-base", {"task_type": "Base", "voice": "ryan"}, {"voice": "ryan"}),
            (
                "qwen-base",
                {"ref_audio": URL, "x_vector_only_mode": False},
                {"reference_audio": CLIP, "x_vector_only_mode": False},
            ),
            ("cosyvoice", {}, {}),
        ]
    ),
    ("vllm/qwen-custom", {"instructions": "a" * 501}, {"instruct": "a" * 501}),
    ("vllm/qwen-custom", {"max_new_tokens": 4097}, {"max_new_tokens": 4097}),
    ("vllm/qwen-custom", {"sample_rate": 16000}, {"sample_rate": 16000}),
    ("vllm/qwen-custom", {"seed": 2**63}, {"seed": 2**63}),
    ("vllm/qwen-custom", {"speaker_embedding": [0.1]}, {"speaker_embedding": [0.1]}),
    ("vllm/qwen-base", {"ref_audio": URL}, {"reference_audio": CLIP}),
    (
        "vllm/qwen-base",
        WIRE_CLONE | {"speaker_embedding": [0.1]},
        CLONE | {"speaker_embedding": [0.1]},
    ),
    (
        "vllm/qwen-base",
        WIRE_CLONE | {"ref_audio": data_url(LONG)},
        CLONE | {"reference_audio": LONG},
    ),
    (
        "vllm/qwen-base",
        WIRE_CLONE | {"ref_audio": data_url(SHORT)},
        CLONE | {"reference_audio": SHORT},
    ),
    ("vllm/fish", {"ref_audio": URL}, {"reference_audio": CLIP}),
    ("vllm/fish", {"voice": "nobody"}, {"voice": "nobody"}),
    ("vllm/fish", {"input": "Hi <|im_end|>"}, {"text": "Hi <|im_end|>"}),
    ("vllm/fish", {"max_new_tokens": 4097}, {"max_new_tokens": 4097}),
    *(
        (f"vllm/moss{variant}", {}, {})
        for variant in ("", "-local", "-realtime", "-nano", "-dialogue", "-effect", "-design")
    ),
    ("vllm/cosyvoice", {"ref_audio": URL}, {"reference_audio": CLIP}),
    ("vllm/cosyvoice", WIRE_CLONE | {"max_new_tokens": 4097}, CLONE | {"max_new_tokens": 4097}),
    ("vllm/voxcpm", {"voice": "nobody"}, {"voice": "nobody"}),
    ("vllm/voxcpm", {"max_new_tokens": 4097}, {"max_new_tokens": 4097}),
    ("vllm/omnivoice", {"voice": "nobody"}, {"voice": "nobody"}),
    ("vllm/omnivoice", {"extra_params": {"guidance_scale": "high"}}, {"guidance_scale": "high"}),
    ("vllm/higgs", {"ref_audio": URL}, {"reference_audio": CLIP}),
    ("vllm/higgs", {"ref_text": "Hum."}, {"reference_text": "Hum."}),
    ("vllm/higgs", {"language": "English"}, {"language": "English"}),
    ("vllm/higgs", {"instructions": "Sad."}, {"instruct": "Sad."}),
    ("vllm/higgs", {"task_type": "Base"}, {"mode": "Base"}),
    ("vllm/higgs", {"speed": 1.5}, {"speed": 1.5}),
    ("vllm/higgs", {"voice": "belinda"}, {"voice": "belinda"}),
    ("vllm/higgs", {"input": "[SPEAKER0] Hi."}, {"text": "[SPEAKER0] Hi."}),
    ("vllm/higgs3", {"voice": "nobody"}, {"voice": "nobody"}),
    ("vllm/voxtral", {"voice": "nobody"}, {"voice": "nobody"}),
    ("vllm/voxtral", {"ref_audio": URL}, {"reference_audio": CLIP}),
    ("vllm/index", {}, {}),
    ("vllm/index", {"voice": "nobody"}, {"voice": "nobody"}),
    (
        "vllm/index",
        {"ref_audio": URL, "extra_params": {"emo_vector": [2] * 8}},
        {"reference_audio": CLIP, "emo_vector": [2] * 8},
    ),
    ("vllm/index-2.5", {"ref_audio": URL, "speed": 3}, {"reference_audio": CLIP, "speed": 3}),
    ("sglang/higgs3", {"voice": "nobody"}, {"voice": "nobody"}),
    ("sglang/voxtral", {"seed": 7}, {"seed": 7}),
    ("sglang/voxtral", {"temperature": 0.5}, {"temperature": 0.5}),
    ("sglang/voxtral", {"ref_audio": URL}, {"reference_audio": CLIP}),
    ("sglang/qwen-custom", {"seed": -1}, {"seed": -1}),
    ("sglang/fish", {"top_k": 31}, {"top_k": 31}),
    ("sglang/moss", {"top_p": 7}, {"top_p": 7}),
    ("sglang/moss", {"temperature": -1}, {"temperature": -1}),
    ("sglang/moss", {"token_count": 0}, {"token_count": 0}),
    ("sglang/moss", {"language": "Polish"}, {"language": "Polish"}),
    ("sglang/moss", {"input": "${token:x} Hi."}, {"text": "${token:x} Hi."}),
    ("sglang/cosyvoice", WIRE_CLONE | {"instructions": "Sad."}, CLONE | {"instruct": "Sad."}),
]


@pytest.mark.parametrize(
    ("where", "wire", "ours"), REFUSED, ids=[f"{w}-{'+'.join(r)}" for w, r, _ in REFUSED]
)
def test_what_the_engine_refuses_we_refuse_first(serve, where, wire, ours):
    served = serve(where)
    assert served.post(**wire).status_code >= 400
    # Had the request been sent, the error would be an LLMBackendRequestError.
    with served.model() as model, pytest.raises(ValueError, match=r"\w"):
        model.generate(**{"text": "Hello."} | ours)


@pytest.mark.parametrize("where", ["vllm/qwen-custom", "sglang/qwen-custom", "sglang/moss-local"])
def test_every_listed_language_is_one_that_the_engine_knows(serve, where):
    with serve(where).model() as model:
        rule = model.support.schema["properties"]["language"]
        languages = rule.get("enum") or rule["examples"]
        lengths = {len(model.generate("Hi.", language=name.upper()).audio) for name in languages}
        assert lengths == {model.sample_rate}
    assert len(languages) == (32 if "moss" in where else 11)


@pytest.mark.parametrize("backend", ["vllm", "sglang"])
def test_a_speaker_that_a_fine_tune_added_is_found_on_the_engine(serve, backend):
    served = serve(f"{backend}/qwen-custom")
    with served.model() as model:
        assert set(model.list_voices()) == {"default", "vivian", "ryan", "aiden", "tuned"}
        model.generate("Hello.", speaker="Tuned")
    assert "tuned" in str(served.calls()).lower()
