"""A family claims the checkpoints that it knows, with their copies and fine-tunes, and no other."""

import pytest

from voicehub import AutoModelForTextToSpeech, UnknownModelError
from voicehub_testing import FakeEngine

CLAIMED = {
    "chatterbox": ["ResembleAI/chatterbox", "ResembleAI/chatterbox-turbo"],
    "fishtts": ["fishaudio/s2-pro", "me/s2pro-drama-voices", "/models/fishaudio/tuned"],
    "higgstts": ["bosonai/higgs-audio-v2-generation-3B-base", "bosonai/higgs-tts-2-3b-base"],
    "higgstts3": ["bosonai/higgs-audio-v3-tts-4b", "bosonai/higgs-tts-3-4b"],
    "voxtral": ["mistralai/Voxtral-4B-TTS-2603"],
    "indextts": ["IndexTeam/IndexTTS-2", "IndexTeam/IndexTTS-2.5"],
    "kokoro": ["kokoro", "hexgrad/Kokoro-82M", "onnx-community/Kokoro-82M-v1.0-ONNX", "/m/kokoro/"],
    "orpheustts": ["canopylabs/orpheus-3b-0.1-ft", "canopylabs/3b-de-ft-research_release"],
    "qwen3tts": ["Qwen/Qwen3-TTS-12Hz-0.6B-Base", "me/qwen3_tts_tuned"],
    "cosyvoice": ["FunAudioLLM/Fun-CosyVoice3-0.5B-2512", "me/cosyvoice-8bit"],
    "pockettts": ["kyutai/pocket-tts", "kyutai/pocket-tts-without-voice-cloning/french"],
    "vibevoice": ["vibevoice/VibeVoice-1.5B-hf", "vibevoice/VibeVoice-7B-hf"],
    "voxcpm": ["openbmb/VoxCPM2", "me/voxcpm-4bit"],
}


@pytest.mark.parametrize("model_type", CLAIMED)
def test_what_is_claimed(model_type):
    for checkpoint in CLAIMED[model_type]:
        assert AutoModelForTextToSpeech.from_pretrained(checkpoint).model_type == model_type


@pytest.mark.parametrize(
    ("checkpoint", "sibling"),
    [
        ("fishaudio/drama-3", "fishtts"),
        ("/cache/models--fishaudio--drama-3/snapshots/0a1b", "fishtts"),
        ("fishaudio/another", "fishtts"),
        ("bosonai/higgs-audio-v3-tts-4b", "higgstts"),
        ("bosonai/higgs-tts-3-4b", "higgstts"),
        ("bosonai/higgs-audio-v2-tokenizer", "higgstts"),
        ("bosonai/higgs-audio-v3-stt", "higgstts3"),
        ("mistralai/Voxtral-Mini-3B-2507", "voxtral"),
        ("/voices/kokoro-82m.onnx", "kokoro"),
        ("me/orpheus-kokoro", "kokoro"),
        ("canopylabs/another", "orpheustts"),
        ("Qwen/Qwen3-TTS-Tokenizer-12Hz", "qwen3tts"),
        ("FunAudioLLM/CosyVoice4", "cosyvoice"),
        ("microsoft/VibeVoice-ASR", "vibevoice"),
        ("microsoft/VibeVoice-Realtime-0.5B", "vibevoice"),
        ("openbmb/VoxCPM3", "voxcpm"),
    ],
)
def test_another_model_of_the_same_makers_is_not(checkpoint, sibling):
    try:
        claimant = AutoModelForTextToSpeech.from_pretrained(checkpoint).model_type
    except UnknownModelError:
        claimant = None
    assert claimant != sibling


@pytest.mark.parametrize(
    ("checkpoint", "model_type", "backend"),
    [
        ("IndexTeam/IndexTTS-2", None, "sglang"),
        ("fishaudio/drama-3", None, "sglang"),
        ("Zyphra/zonos2", None, "sglang"),
        ("Zyphra/zonos2", "zonos2", "sglang"),
    ],
)
def test_a_refusal_names_the_way_that_works(checkpoint, model_type, backend):
    with FakeEngine(backend) as engine:
        with pytest.raises(ValueError, match="use model_type='openai'"):
            engine.model(checkpoint, model_type)
        with engine.model(checkpoint, "openai") as model:
            assert len(model.generate("Hello.").audio) == len(engine.speech("Hello."))


@pytest.mark.parametrize("backend", ["vllm", "sglang"])
def test_higgs_v2s_family_points_to_that_of_v3(backend):
    with FakeEngine(backend) as engine, pytest.raises(ValueError, match="higgstts3"):
        engine.model("bosonai/higgs-audio-v3-tts-4b", "higgstts")
