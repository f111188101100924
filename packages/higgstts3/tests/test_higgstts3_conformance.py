from voicehub_testing import tone_wav
from voicehub_testing.conformance import FamilyConformance


class TestHiggs3(FamilyConformance):
    model_type = "higgstts3"
    calls = ({}, {"reference_audio": tone_wav(3)})
