from voicehub_testing import tone_wav
from voicehub_testing.conformance import FamilyConformance

CLONE = {"reference_audio": tone_wav(3), "reference_text": "Good morning."}


class TestVoxCPM(FamilyConformance):
    model_type, backends = "voxcpm", ("vllm",)  # tests/native has the other
    calls = ({}, CLONE)
