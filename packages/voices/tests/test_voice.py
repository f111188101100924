"""What a voice knows of itself, without any engine."""

import subprocess
import sys

import pytest

from voicehub import AutoModelForTextToSpeech, LLMBackendCompatibilityError
from voicehub_testing import tone_wav
from voicehub_voices import Voice

QWEN, SOULX = "Qwen/Qwen3-TTS-12Hz-1.7B-", "Soul-AILab/SoulX-Podcast-1.7B"
CLIP = tone_wav(2)


def model(checkpoint=f"{QWEN}CustomVoice", backend="vllm", **settings):
    settings = {"backend": backend, "endpoint": "http://127.0.0.1:9", **settings}
    return AutoModelForTextToSpeech.from_pretrained(checkpoint, llm_backend_config=settings)


def test_keys_are_those_under_which_released_jobs_stored_their_takes():
    voices = [
        Voice(model(), {"voice": "ryan", "speed": 1.0, "language": "en"}),
        Voice(model(backend="sglang", extra_body={"x": 1.0}), {"speaker": "ryan", "speed": 1.5}),
        Voice(model(f"{QWEN}Base"), {"reference_audio": CLIP, "reference_text": "Hum."}),
        Voice(
            model(SOULX, "soulx"), {"prompt_audios": [CLIP], "prompt_texts": ["Hum."], "speed": 2}
        ),
    ]
    assert [voice.key for voice in voices] == [
        "a04ef627a7e6139b45505a4cec691efa",
        "9ffe966aec12c24da23faaf8f6c0a422",
        "bc43471e02bd5b52fa4d0e2df5a23e7a",
        "5d53daebf06f22756b2d07950ca1787f",
    ]


def test_a_key_follows_the_sound_and_not_the_endpoint_or_the_wording():
    voice = Voice(model(), {"voice": "ryan"})
    moved = Voice(model(endpoint="http://127.0.0.1:10", api_key="secret"), voice.options)
    worded = voice.with_options({"text_format": "markdown", "max_retries": 0})
    assert voice.key == moved.key == worded.key
    others = [{"voice": "vivian"}, {"seed": 1}, {"speed": 1.1}, {"instruct": "Calm."}]
    assert len({voice.key, *(voice.with_options(other).key for other in others)}) == 5


def test_a_key_follows_a_clips_content_and_not_its_name(tmp_path):
    keys = []
    for name, clip in {"a.wav": CLIP, "b.wav": CLIP, "c.wav": tone_wav(3)}.items():
        (tmp_path / name).write_bytes(clip)
        options = {"reference_audio": tmp_path / name, "reference_text": "Hum."}
        keys.append(Voice(model(f"{QWEN}Base"), options).key)
    assert keys[0] == keys[1] != keys[2]


def test_a_voice_knows_its_language_and_whether_its_checkpoint_clones():
    assert [Voice(model(), {"language": name}).language for name in ("German", None)] == [
        "de",
        None,
    ]
    assert [Voice(model(QWEN + kind)).clones for kind in ("Base", "CustomVoice")] == [True, False]


def test_a_calls_options_go_over_the_voices_and_do_not_change_it(engine):
    voice = Voice(engine.model(engine.served), {"voice": "ryan", "instruct": "Calm."})
    assert (voice.generate("Hi there.", speaker="vivian").audio == engine.speech("Hi there.")).all()
    assert (engine.spoken[0]["voice"], engine.spoken[0]["instructions"]) == ("vivian", "Calm.")
    assert voice.options["voice"] == "ryan"


def test_planning_without_a_text_checks_the_options():
    with pytest.raises(LLMBackendCompatibilityError, match="needs instruct"):
        Voice(model(f"{QWEN}VoiceDesign")).plan()
    assert Voice(model()).plan().pieces == ()


def test_importing_voices_loads_neither_the_command_nor_numpy():
    program = "import sys, voicehub_voices; print({'voicehub_cli', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
