from kokoro_folder import kokoro_folder

from voicehub_testing.conformance import FamilyConformance


class TestKokoro(FamilyConformance):
    model_type = "kokoro"
    checkpoint = property(lambda _: kokoro_folder())
    text = "Hi."
    calls = ({"speed": 2},)  # the shorter the speech, the sooner it is made
    values = {
        "voice": ["af_heart", "af_heart+am_adam"],
        "language": ["English", "Spanish"],
        "speed": [1.5, 2],
    }
    untestable = {"quantized": "The full graph has 326 MB. test_kokoro.py sees which is asked for."}
