from voicehub_testing.conformance import FamilyConformance


class TestPiper(FamilyConformance):
    model_type = "piper"
    text = "Hello."
    values = {
        "voice": ["en_US-ljspeech-medium", "en_US-john-medium"],
        "language": ["English", "French"],
        "noise_scale": [0, 1],
        "noise_w_scale": [0, 1],
    }
    untestable = dict.fromkeys(("speaker_id", "speaker_name"), "These voices have one speaker.")
    calls = ({"noise_scale": 0, "noise_w_scale": 0},)
