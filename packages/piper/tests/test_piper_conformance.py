from voicehub_testing.conformance import FamilyConformance


class TestPiper(FamilyConformance):
    model_type = "piper"
    text = "Hello."
    values = {
        "voice": ["en_US-ljspeech-medium", "en_US-john-medium"],
        "noise_scale": [0, 1],
        "noise_w_scale": [0, 1],
    }
    untestable = {"speaker_id": "These voices have one speaker each."}
    calls = ({"noise_scale": 0, "noise_w_scale": 0},)
