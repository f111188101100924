import pytest

from voicehub_testing import tone_wav, write_checkpoint
from voicehub_testing.conformance import FamilyConformance

CLONE = {"reference_audio": tone_wav(1), "reference_text": "Good morning."}


class TestOrpheus(FamilyConformance):
    model_type = "orpheustts"
    calls = ({"voice": "tara"}, CLONE)
    tokens = (*(128266 + 4096 * (n % 7) + n for n in range(7 * 4)), 128258)

    @pytest.fixture(autouse=True)
    def _files(self, tmp_path, codec_folder):
        self.checkpoint, self.codec = write_checkpoint(tmp_path, 156940), codec_folder
