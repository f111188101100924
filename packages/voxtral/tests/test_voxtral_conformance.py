from voicehub_testing.conformance import FamilyConformance


class TestVoxtral(FamilyConformance):
    model_type = "voxtral"
    values = {"voice": ["casual_male", "fr_female"]}
