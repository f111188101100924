import numpy as np
import pytest
import torch
from transformers import Xcodec2Config, Xcodec2Model

from voicehub import AutoModelForTextToSpeech, GarbledSpeechError, LLMBackendCompatibilityError
from voicehub_testing import FakeEngine, tone_wav, write_checkpoint
from voicehub_testing.conformance import FamilyConformance

CODES = [0, 65535, *range(100, 9000, 150)]
FIRST, STOP = 128264, 128261
SIZES = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


@pytest.fixture(scope="module")
def codec(tmp_path_factory):
    torch.manual_seed(0)
    semantic = {"model_type": "wav2vec2-bert", "output_hidden_size": 32, **SIZES}
    config = Xcodec2Config(
        **SIZES,
        num_key_value_heads=2,
        head_dim=16,
        encoder_hidden_size=2,
        quantization_dim=64,
        semantic_model_config=semantic,
    )
    model = Xcodec2Model(config).eval()
    model.save_pretrained(folder := tmp_path_factory.mktemp("xcodec2"))
    return (
        folder,
        lambda codes: model.decode(torch.tensor([[codes]])).audio_values.detach().flatten().numpy(),
    )


@pytest.fixture(params=["vllm", "sglang"])
def engine(request):
    with FakeEngine(request.param) as engine:
        engine.tokens = [*(FIRST + code for code in CODES), STOP]
        yield engine


def connect(engine, checkpoint, codec):
    config = {"backend": engine.dialect, "endpoint": engine.endpoint}
    model = AutoModelForTextToSpeech.from_pretrained(
        checkpoint, model_type="llasa", codec_name_or_path=codec, llm_backend_config=config
    )
    model.generation_config.min_audio_seconds = 0  # a codec with random weights makes faint noise
    return model


@pytest.fixture
def model(engine, codec, tmp_path):
    with connect(
        engine, write_checkpoint(tmp_path, 193800, max_position_embeddings=131072), codec[0]
    ) as model:
        yield model


def prompt(body):
    return body.get("prompt") or body["input_ids"]


def expected_prompt(text):
    def turn(role, words=""):
        return [128006, *map(ord, role), 128007, *map(ord, f"\n\n{words}")]

    system = turn("system", "Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\n")
    user = [*turn("user", "Convert the text to speech:"), 128258, *map(ord, text), 128259]
    return [128000, *system, 128009, *user, 128009, *turn("assistant"), 128260]


def test_plain_speech_whole_and_piece_by_piece(engine, model, codec):
    output = model.generate("Hello.")
    (chunk,) = model.stream("Hello.")
    np.testing.assert_allclose(output.audio, codec[1](CODES), atol=1e-6)
    assert np.array_equal(chunk.audio, output.audio)
    assert (len(output.audio), output.sample_rate) == (320 * len(CODES), 16000)
    assert [(prompt(body), body["stream"]) for body in engine.spoken] == [
        (expected_prompt("Hello."), False)
    ] * 2
    assert (
        output.metadata.items()
        >= {"voice_cloned": False, "prompt_audio_tokens": 0, "audio_tokens": len(CODES)}.items()
    )


def test_a_clone_is_decoded_with_its_clip_which_is_then_cut_off(engine, model, codec):
    output = model.generate("New.", reference_audio=tone_wav(2, 44100), reference_text="Old.")
    start = expected_prompt("Old. New.")
    assert prompt(engine.spoken[0])[: len(start)] == start
    known = [token - FIRST for token in prompt(engine.spoken[0])[len(start) :]]
    assert len(known) == output.metadata["prompt_audio_tokens"] == 2 * 50 + 1
    np.testing.assert_allclose(output.audio, codec[1](known + CODES)[320 * len(known) :], atol=1e-6)


def test_prompt_and_budget_keep_within_the_2048_tokens_that_it_was_trained_for(engine, model):
    model.generate("x" * 190, reference_audio=tone_wav(19), reference_text="Old.")
    (body,) = engine.spoken
    assert (
        len(prompt(body)) + (body.get("max_tokens") or body["sampling_params"]["max_new_tokens"])
        == 2047
    )


def test_long_text_stays_in_the_voice_of_its_first_piece(engine, model):
    model.generate("One more sentence. " * 25)
    assert [prompt(body)[-1] >= FIRST for body in engine.spoken] == [False, True, True]


def test_a_token_that_is_not_speech_is_an_error(engine, model):
    engine.tokens[9] = 42
    with pytest.raises(GarbledSpeechError, match="token 42, after 9 codes"):
        model.generate("Hello.")


def test_another_familys_checkpoint_or_another_codec_is_refused(engine, codec, tmp_path):
    with pytest.raises(LLMBackendCompatibilityError, match="156940 tokens"):
        connect(engine, write_checkpoint(tmp_path, 156940), codec[0]).load()
    with pytest.raises(LLMBackendCompatibilityError, match="xcodec2-hf"):
        connect(engine, write_checkpoint(tmp_path, 193800), tmp_path).load()


class TestLlasa(FamilyConformance):
    model_type = "llasa"
    calls = ({}, {"reference_audio": tone_wav(), "reference_text": "Good morning."})
    tokens = (*(FIRST + code for code in CODES), STOP)

    @pytest.fixture(autouse=True)
    def _files(self, tmp_path, codec):
        self.checkpoint, self.codec = write_checkpoint(tmp_path, 193800), codec[0]


def test_llasa_samples_among_fifty_tokens_as_its_makers_do(engine, model):
    model.generate("Hello.")
    model.generate("Hello.", top_k=0)
    assert [body.get("sampling_params", body)["top_k"] for body in engine.spoken] == [50, -1]
