from voicehub_testing import tone_wav
from voicehub_testing.conformance import FamilyConformance

CLONE = {"reference_audio": tone_wav(3), "reference_text": "Good morning."}


class TestCosyVoice(FamilyConformance):
    model_type = "cosyvoice"
    backends = ("vllm", "sglang")  # tests/services has Triton
    calls = (CLONE, {"voice": "ryan"}, {"reference_audio": tone_wav(3)})
