import numpy as np
import pytest
import torch

from voicehub import (
    LLMBackendCompatibilityError,
    RunawaySpeechError,
    TruncatedSpeechError,
)
from voicehub_native.turns import TURN
from voicehub_testing.conformance import FamilyConformance
from voicehub_text import UnreadableTextError

from .promises import ANY_LENGTH, CLONE, TEXT, Promises, adapter_of, load

TOKEN = 7680  # samples

# From the makers' code, and from what librosa imports to read a clip.
pytestmark = pytest.mark.filterwarnings(
    "ignore:.*weight_norm:FutureWarning", "ignore:.*slated for removal:DeprecationWarning"
)


class TestConformance(FamilyConformance):
    model_type, backends = "voxcpm", ("native",)
    calls = tuple(
        {"seed": 1, "inference_timesteps": 2, **ANY_LENGTH, **more} for more in ({}, CLONE)
    )
    values = {"max_new_tokens": [2, 500], "inference_timesteps": [2, 4]}

    @pytest.fixture(autouse=True)
    def _checkpoint(self, tiny):
        self.checkpoint = tiny("voxcpm")


class TestPromises(Promises):
    model_type, encoder = "voxcpm", "CausalEncoder"
    encodings = 2  # as the reference, and as the speech to continue
    long_take = {"max_new_tokens": 500}


@pytest.mark.parametrize("transcript", [None, "Good morning."])
def test_the_audio_is_the_makers_own_for_the_same_seed(tiny, tmp_path, transcript):
    model = load(tiny("voxcpm"), "voxcpm")
    (clip := tmp_path / "me.wav").write_bytes(CLONE["reference_audio"])
    ours = model.generate(TEXT, reference_audio=clip, reference_text=transcript, seed=7).audio
    from voxcpm import VoxCPM

    makers = VoxCPM.from_pretrained(str(tiny("voxcpm")), load_denoiser=False, optimize=False)
    voice = {"reference_wav_path": clip, "prompt_wav_path": clip if transcript else None}
    torch.manual_seed(7)
    theirs = makers.generate_streaming(TEXT, prompt_text=transcript, retry_badcase=False, **voice)
    assert len(ours) == 4 * TOKEN
    assert np.allclose(ours, np.concatenate(list(theirs)), atol=1e-6)


def test_it_streams_while_it_generates_and_closing_stops_it(tiny):
    model = load(tiny("voxcpm", endless=True), "voxcpm")
    with model.stream(TEXT, max_new_tokens=500) as stream:
        assert 0 < len(next(stream).audio) <= TOKEN
    with TURN:
        assert adapter_of(model).steps < 500
    with pytest.raises(RunawaySpeechError):  # and the next take starts clean
        model.generate(TEXT, max_audio_seconds=1)


def test_the_makers_silent_limit_of_six_tokens_a_text_token_is_lifted(tiny):
    model = load(tiny("voxcpm", endless=True), "voxcpm")
    with pytest.raises(TruncatedSpeechError, match="all of its 40 tokens"):
        model.generate("Hi", max_new_tokens=40, inference_timesteps=2)


def test_characters_that_the_tokenizer_lacks_are_refused_before_any_step(tiny):
    model = load(tiny("voxcpm"), "voxcpm")
    with pytest.raises(UnreadableTextError) as caught:
        model.generate("Ann has 5 €. " + "And so on. " * 40 + "Then 北.")
    assert [place.text for place in caught.value.places] == ["€", "北"]
    assert adapter_of(model).steps == 0


def test_a_direction_reaches_the_makers_code_with_every_piece(tiny, monkeypatch):
    model, asked = load(tiny("voxcpm"), "voxcpm"), []
    model.load()
    makers = adapter_of(model)._model
    speak = makers.generate_with_prompt_cache_streaming

    def watched(text, *arguments, **settings):
        asked.append(text)
        return speak(text, *arguments, **settings)

    monkeypatch.setattr(makers, "generate_with_prompt_cache_streaming", watched)
    options = {"piece_chars": 30, "min_audio_seconds": 0, "inference_timesteps": 2}
    model.generate(
        "(old man)It was late.\n\n(He had left.) So did I.",
        reference_audio=CLONE["reference_audio"],
        **options,
    )
    assert asked == ["(old man)It was late.", "(old man)He had left. So did I."]


def test_sampling_options_are_refused_since_nothing_is_sampled(tiny):
    with pytest.raises(LLMBackendCompatibilityError, match="does not take the option 'top_k'"):
        load(tiny("voxcpm"), "voxcpm").generate(TEXT, top_k=5)
