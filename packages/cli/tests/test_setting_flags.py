import json

LOCAL = """
import numpy as np
from voicehub import LLMBackendSupport, options as o
from voicehub.plugin import Adapter, Audio, Family, Report
class Local(Adapter):
    takes_settings = {"precision": o.text(""), "resident_mb": o.integer("")}
    def start(self, job):
        yield Report(details={"settings": self.model_settings})
        yield Audio(np.sin(np.arange(8000, dtype="f")), 8000)
FAMILY = Family(api=1, model_type="local", default_checkpoint="a/b", records=(
    LLMBackendSupport("local", "native", ("speech",), "speech", "it", "any", adapter=Local),))
"""


def test_a_models_settings_reach_its_adapter_from_flags(voicehub):
    voicehub.install("local", LOCAL, ":FAMILY")
    flags = "--model-type", "local", "--precision", "int8", "--resident-mb", "0"
    printed = voicehub("say", "Hi.", "-o", "hi.wav", "--json", *flags)[0]
    assert '"settings": {"precision": "int8", "resident_mb": 0}' in json.dumps(json.loads(printed))
