from voicehub_testing import tone_wav
from voicehub_testing.conformance import FamilyConformance

CLONE = {"reference_audio": tone_wav(3), "reference_text": "Good morning."}


class TestOmniVoice(FamilyConformance):
    model_type, backends = "omnivoice", ("vllm",)  # tests/native has the other
    calls = ({}, CLONE)
    values = {"instruct": ["female", "male, whisper"]}
