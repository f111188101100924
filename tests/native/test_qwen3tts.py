import numpy as np
import pytest
import soundfile

from voicehub import AutoModelForTextToSpeech, LLMBackendCompatibilityError
from voicehub_testing import tone_wav
from voicehub_testing.conformance import FamilyConformance

from .. import docs
from .promises import ANY_LENGTH, CLONE, TEXT, Promises, adapter_of, load

FRAME = 1920


class TestConformance(FamilyConformance):
    model_type, backends = "qwen3tts", ("native",)
    values = {
        "mode": ["CustomVoice", "VoiceDesign", "Base"],
        "max_new_tokens": [1, 500],
        "speaker_embedding": [[0.5] * 32, [-2.0, 3.0] * 16],
    }

    @pytest.fixture(autouse=True)
    def _checkpoints(self, tiny, monkeypatch):
        base = tiny("qwen3tts", task="base")
        from qwen_tts.core.models import modeling_qwen3_tts as makers

        talker = makers.Qwen3TTSTalkerForConditionalGeneration
        generate = talker.generate

        def record(module, **given):
            self.given = {k: v.tolist() if hasattr(v, "tolist") else v for k, v in given.items()}
            return generate(module, **given)

        monkeypatch.setattr(talker, "generate", record)
        calls = (
            {"checkpoint": tiny("qwen3tts"), "voice": "ryan"},
            {"checkpoint": tiny("qwen3tts", task="voice_design"), "instruct": "Calm."},
            {"checkpoint": base, **CLONE},
            {"checkpoint": base, "reference_audio": tone_wav(2), "x_vector_only_mode": True},
            {"checkpoint": base, "speaker_embedding": [0.5] * 32},
        )
        self.calls = [{"seed": 1, **ANY_LENGTH, **call} for call in calls]

    def effect(self, audio):
        """Two frames are too few to show every change, so what the talker is given counts too."""
        return audio.tobytes(), self.given


class TestPromises(Promises):
    model_type, variant, encoder = "qwen3tts", {"task": "base"}, "Qwen3TTSSpeakerEncoder"


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("custom_voice", {"speaker": "ryan", "instruct": "Be gentle, and take your time."}),
        ("voice_clone", {"speaker_audio_path": "me.wav", "reference_text": "This is me."}),
        ("voice_design", {"instruct": "An old man with a low voice."}),
    ],
)
def test_upstreams_calls_for_an_engine_run_natively(tiny, tmp_path, monkeypatch, task, options):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "me.wav").write_bytes(tone_wav(2))
    checkpoint = str(tiny("qwen3tts", task=task.replace("voice_clone", "base")))
    model = AutoModelForTextToSpeech.from_pretrained(
        checkpoint,
        model_type="qwen3tts",
        llm_backend="native",
        llm_backend_config={"model": checkpoint},
    )
    model.generation_config = ANY_LENGTH
    output = model.generate(TEXT, mode=task, language="English", output_file="out.wav", **options)
    audio, rate = soundfile.read("out.wav")
    assert (rate, output.sample_rate, audio.any()) == (24000, 24000, True)
    assert len(audio) == pytest.approx(output.metadata["output_tokens"] * FRAME, abs=1)


def test_the_audio_is_the_makers_own_for_the_same_seed(tiny):
    import torch
    from qwen_tts import Qwen3TTSModel

    makers = Qwen3TTSModel.from_pretrained(str(tiny("qwen3tts")))
    torch.manual_seed(7)
    (theirs,), _ = makers.generate_custom_voice(TEXT, "ryan", "German", "Slowly.")
    options = {"voice": "Ryan", "language": "de", "instruct": "Slowly.", "seed": 7}
    assert np.array_equal(
        load(tiny("qwen3tts"), "qwen3tts").generate(TEXT, **options).audio, theirs
    )


def test_a_take_that_ends_within_its_budget_is_whole(tiny):
    model = load(tiny("qwen3tts"), "qwen3tts")
    assert len(model.generate(TEXT, max_new_tokens=3).audio) == 2 * FRAME


def test_the_voices_are_listed_without_loading_and_the_first_is_the_default(tiny):
    model = load(tiny("qwen3tts"), "qwen3tts")
    assert (model.list_voices(), model.is_loaded) == (["vivian", "ryan"], False)
    named, default = (model.generate(TEXT, seed=1, voice=voice) for voice in ("vivian", None))
    assert np.array_equal(named.audio, default.audio)


def test_the_sample_rate_keeps_the_length(tiny):
    model = load(tiny("qwen3tts"), "qwen3tts")
    full, low = (model.generate(TEXT, seed=1, sample_rate=rate) for rate in (24000, 8000))
    assert (low.sample_rate, len(low.audio) * 3) == (8000, len(full.audio))


@pytest.mark.parametrize(
    ("variant", "options", "reason"),
    [
        ({}, {"voice": "rian"}, "no voice 'rian'.*It has: vivian, ryan"),
        ({}, {"language": "French"}, "no language 'French'. It has: Auto, English, German"),
        ({}, {"temperature": 0, "top_k": 5}, "would ignore top_p and top_k"),
        ({}, {"stream_format": "sse"}, "does not take the option 'stream_format'"),
        ({}, CLONE, "cannot do|only on a Base"),
        ({"size": "0b6"}, {"instruct": "Calm."}, "would ignore instruct at 0.6B"),
        ({"task": "base"}, {}, "exactly one of reference_audio or speaker_embedding"),
        ({"task": "base"}, {"voice": "ryan"}, "no stored voices"),
        ({"task": "base"}, {**CLONE, "instruct": "Calm."}, "would ignore instruct for Base"),
        ({"task": "base"}, {"speaker_embedding": [1.0]}, "of 32 numbers, and got 1"),
    ],
)
def test_what_the_model_would_ignore_is_refused(tiny, variant, options, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        load(tiny("qwen3tts", **variant), "qwen3tts").generate(TEXT, **options)


def test_a_task_that_the_name_did_not_tell_is_checked_after_loading(tiny):
    model = load(tiny("qwen3tts", task="voice_design"), "qwen3tts")
    adapter_of(model)._task_of_checkpoint = None  # as for a fine-tune on the hub
    with pytest.raises(LLMBackendCompatibilityError, match="needs instruct"):
        model.generate(TEXT)


def test_a_token_of_the_tokenizers_own_is_refused(tiny):
    with pytest.raises(LLMBackendCompatibilityError, match="<tts_pad> for a mark"):
        load(tiny("qwen3tts"), "qwen3tts").generate("Say <tts_pad> now, 你好.", temperature=1)


def test_the_example_of_the_manual(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "me.wav").write_bytes(tone_wav(2))
    checkpoint = f"{str(tiny('qwen3tts', task='base'))!r}, model_type='qwen3tts'"
    changes = {'"Qwen/Qwen3-TTS-12Hz-1.7B-Base"': checkpoint, "seed": "min_audio_seconds=0, seed"}
    docs.run(docs.blocks("docs/guides/native.md")[0], changes)
    assert soundfile.info("morning.wav").frames == pytest.approx(2 * FRAME, abs=1)
