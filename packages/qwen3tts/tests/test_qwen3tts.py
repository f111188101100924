import json

import numpy as np
import pytest

from voicehub import LLMBackendCompatibilityError, VoiceHubWarning
from voicehub_testing import FakeEngine, Fault, Reply, tone_wav

CUSTOM, BASE, DESIGN = (
    f"Qwen/Qwen3-TTS-12Hz-1.7B-{task}" for task in ("CustomVoice", "Base", "VoiceDesign")
)
CLONE = {"reference_audio": tone_wav(), "reference_text": "Hum."}


@pytest.fixture(params=["vllm", "sglang"])
def engine(request):
    with FakeEngine(request.param, voices=["default", "ryan", "mine"]) as engine:
        yield engine


def sent(engine, checkpoint, **options):
    with engine.model(checkpoint, "qwen3tts") as model:
        assert np.array_equal(model.generate("Hello.", **options).audio, engine.speech("Hello."))
    return engine.spoken[-1]


@pytest.mark.parametrize(
    ("checkpoint", "options", "task"),
    [
        (CUSTOM, {}, "CustomVoice"),
        (CUSTOM, {"mode": "Custom-Voice", "speaker": "Ryan", "instruct": "Warm."}, "CustomVoice"),
        (DESIGN, {"instruct": "An old sailor."}, "VoiceDesign"),
        (BASE, CLONE | {"mode": "voice_clone"}, "Base"),
        (BASE, {"reference_audio": tone_wav(), "x_vector_only_mode": True}, "Base"),
        (BASE, {"voice": "mine"}, "Base"),
        ("/cache/models--Qwen--Qwen3-TTS-12Hz-0.6B-Base/snapshots/5d83", CLONE, "Base"),
        ("acme/Qwen3-TTS-Base-tuned", {}, "CustomVoice"),
        ("acme/tuned", CLONE, "Base"),
        ("acme/tuned", {"task_type": "voice_design", "instruct": "Old."}, "VoiceDesign"),
        ("acme/tuned", {"voice": "mine"}, None),
    ],
)
def test_the_checkpoint_or_else_the_options_set_the_task(engine, checkpoint, options, task):
    assert sent(engine, checkpoint, **options).get("task_type") == task


def test_a_local_folder_is_believed_over_its_name(engine, tmp_path):
    (folder := tmp_path / "qwen3-tts-base").mkdir()
    (folder / "config.json").write_text(json.dumps({"tts_model_type": "voice_design"}))
    assert sent(engine, str(folder), instruct="Old.")["task_type"] == "VoiceDesign"


@pytest.mark.parametrize(
    ("checkpoint", "options", "reason"),
    [
        (CUSTOM, {"mode": "voice_design", "instruct": "Old."}, "with a CustomVoice checkpoint"),
        (CUSTOM, {"mode": "sing"}, "no mode 'sing'"),
        (CUSTOM, CLONE, "only on a Base checkpoint"),
        (CUSTOM, {"voice": "nobody"}, "no voice 'nobody'.*mine"),
        (CUSTOM, {"language": "pl"}, "Polish"),
        (DESIGN, {}, "needs instruct"),
        (DESIGN, {"instruct": "Old.", "voice": "ryan"}, "would ignore voice"),
        (BASE, {}, "exactly one of reference_audio"),
        (BASE, {"reference_audio": tone_wav()}, "needs reference_text"),
        (BASE, CLONE | {"x_vector_only_mode": True}, "would ignore reference_text"),
        (BASE, CLONE | {"voice": "mine"}, "would ignore voice"),
        (BASE, {"voice": "mine", "x_vector_only_mode": True}, "would ignore x_vector_only_mode"),
    ],
)
def test_options_that_conflict_are_refused_before_any_speech(engine, checkpoint, options, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        sent(engine, checkpoint, **options)
    assert engine.spoken == []


@pytest.mark.parametrize("language", ["zh", "ZH-cn", "chinese", "Mandarin"])
def test_a_language_is_a_name_or_a_code_in_any_case(engine, language):
    assert sent(engine, CUSTOM, language=language)["language"] == "Chinese"


@pytest.mark.parametrize(
    "embedding", [[0.5, 1], np.array([0.5, 1], np.float32), np.array([[0.5, 1]])]
)
def test_a_speaker_embedding_is_for_vllm_only(engine, embedding):
    if engine.dialect == "vllm":
        assert sent(engine, BASE, speaker_embedding=embedding)["speaker_embedding"] == [0.5, 1]
    else:
        with pytest.raises(LLMBackendCompatibilityError, match="speaker_embedding"):
            sent(engine, BASE, speaker_embedding=embedding)


@pytest.mark.parametrize("embedding", [[], [float("nan")], [0.1] * 8193, [[0.1], [0.2]], "0.1"])
def test_a_bad_embedding_is_refused(engine, embedding):
    with pytest.raises(ValueError, match="speaker_embedding"):
        sent(engine, BASE, speaker_embedding=embedding)


def test_reaching_the_engines_own_budget_is_noticed(engine):
    engine.fail(Fault.TRUNCATED, times=1)
    sent(engine, CUSTOM)
    assert len(engine.spoken) == 2


def test_a_truncation_that_the_engine_reports_as_a_500_is_redone(engine):
    engine.fail(Reply.error(500, "Base did not emit codec EOS before its token budget"), times=1)
    assert "seed" in sent(engine, BASE, **CLONE)


def test_a_designed_voice_warns_on_long_text(engine):
    with engine.model(DESIGN) as model, pytest.warns(VoiceHubWarning, match="voice may change"):
        model.generate("One more sentence. " * 30, instruct="An old sailor.")


def test_instruct_on_the_small_model_warns(engine, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"tts_model_size": "0b6"}))
    for checkpoint in (CUSTOM.replace("1.7B", "0.6B"), str(tmp_path)):
        assert "instructions" not in sent(engine, checkpoint)
        with pytest.warns(VoiceHubWarning, match="instruct at 0.6B"):
            assert sent(engine, checkpoint, instruct="Sad.")["instructions"] == "Sad."


def test_the_mode_auto_is_the_checkpoints_own_task(engine):
    assert sent(engine, BASE, mode="auto", **CLONE)["task_type"] == "Base"
