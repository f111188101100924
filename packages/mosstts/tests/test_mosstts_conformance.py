from voicehub_testing import tone_wav
from voicehub_testing.conformance import FamilyConformance

CLONE = {"reference_audio": tone_wav(3), "reference_text": "Good morning."}


class TestMoss(FamilyConformance):
    model_type = "mosstts"
    calls = (
        {},
        CLONE,
        {"voice": "ryan"},
        {"checkpoint": "OpenMOSS-Team/MOSS-TTS-Local-Transformer-v1.5", **CLONE},
        {
            "checkpoint": "OpenMOSS-Team/MOSS-TTSD-v1.0",
            "text": "[S1]Hello. [S2]Hi.",
            "reference_audio": tone_wav(3),
        },
        {"checkpoint": "OpenMOSS-Team/MOSS-SoundEffect", "text": "", "ambient_sound": "Rain."},
        {"checkpoint": "OpenMOSS-Team/MOSS-VoiceGenerator", "instruct": "Calm."},
    )
