import pytest
from fake_service import Deployment, FakeService

from voicehub_testing import tone_wav
from voicehub_testing.conformance import FamilyConformance

EMOTIONS = ({}, {"emo_text": "Glad."}, {"emo_vector": [0.1] * 8})


class TestService(FamilyConformance):
    model_type, backends = "indextts", ("omnirt",)
    marks_its_end = False

    @pytest.fixture(autouse=True)
    def _service(self, tmp_path):
        self.answer = FakeService(deployment := Deployment(tmp_path))
        clips = [str(deployment.default_clip), str(deployment.voices / "clones/ada/prompt.wav")]
        self.values = {"voice": ["ada", "bruno"], "prompt_audio": clips, "emo_audio_prompt": clips}
        self.calls = (*EMOTIONS, {"streaming_mode": "segment"}, {"token_window_context": 0})


class TestOmni(FamilyConformance):
    model_type, backends = "indextts", ("vllm",)
    checkpoint = "IndexTeam/IndexTTS-2.5"
    calls = ({"voice": "ryan"}, *({"reference_audio": tone_wav(), **more} for more in EMOTIONS))
    values = {"speed": [0.5, 2]}


class TestNative(FamilyConformance):
    model_type, backends = "indextts", ("native",)
    calls = tuple(
        {"reference_audio": tone_wav(1), "seed": 1, "max_text_tokens_per_segment": 4, **more}
        for more in EMOTIONS
    )
    values = {
        "token_window_size": [8, 20],
        "token_window_hop": [4, 12],
        "token_window_context": [1, 8],
        "token_window_overlap_ms": [0, 60],
    }

    @pytest.fixture(autouse=True)
    def _makers(self, makers):
        self.checkpoint, self.makers = makers.folder, makers

    def effect(self, audio):
        """The stand-in's sound does not depend on the sampling that it is asked for."""
        settings = self.makers.segments[-1].items()
        return audio.tobytes(), {k: v for k, v in settings if isinstance(v, int | float | str)}
