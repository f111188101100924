from fake_soulx import FakeSoulX

from voicehub_testing import tone_wav
from voicehub_testing.conformance import FamilyConformance

CLONE = {"reference_audio": tone_wav(3), "reference_text": "Good morning."}


class TestSoulX(FamilyConformance):
    model_type = "soulx"
    calls = (CLONE, {"prompt_audios": [tone_wav()], "prompt_texts": ["Hello."]})
    answer = FakeSoulX()
