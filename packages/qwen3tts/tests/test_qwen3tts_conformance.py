from voicehub_testing import tone_wav
from voicehub_testing.conformance import FamilyConformance

CLONE = {"reference_audio": tone_wav(3), "reference_text": "Good morning."}
QWEN = "Qwen/Qwen3-TTS-12Hz-1.7B-"


class TestQwen3TTS(FamilyConformance):
    model_type, backends = "qwen3tts", ("vllm", "sglang")  # tests/native has the other
    values = {"mode": ["CustomVoice", "VoiceDesign", "Base"]}
    calls = (
        {"checkpoint": f"{QWEN}CustomVoice", "voice": "ryan"},
        {"checkpoint": f"{QWEN}VoiceDesign", "instruct": "Calm."},
        {"checkpoint": f"{QWEN}Base", **CLONE},
        {"checkpoint": f"{QWEN}Base", "reference_audio": tone_wav(3), "x_vector_only_mode": True},
        {"checkpoint": f"{QWEN}Base", "speaker_embedding": [0.5] * 2048},
    )
