import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from voicehub import (
    AutoModelForTextToSpeech,
    GarbledSpeechError,
    LLMBackendCompatibilityError,
    TruncatedSpeechError,
    VoiceHubWarning,
)
from voicehub_orpheus.codec import Snac
from voicehub_testing import FakeEngine, tone_wav, write_checkpoint

# A frame that the real model made, with its codes; and one of the lowest and the highest code.
REAL = [129033, 135879, 136723, 143668, 147352, 149813, 153183]
REAL_LEVELS = [[767], [3517, 2702], [265, 3114, 1067, 341]]
EDGES = [128266, 136457, 136458, 144649, 144650, 152841, 156937]
EDGE_LEVELS = [[0], [4095, 0], [0, 4095, 4095, 4095]]
STOP = 128258


def turn(text):
    return [128259, 128000, *map(ord, text), 128009, 128260, 128261, 128257]


@pytest.fixture(params=["vllm", "sglang"])
def engine(request):
    with FakeEngine(request.param) as engine:
        engine.tokens = [*(REAL + EDGES) * 10, STOP]
        yield engine


@pytest.fixture
def model(engine, codec_folder, tmp_path):
    folder = write_checkpoint(tmp_path / "orpheus-3b-0.1-ft", 156940)  # it has no weights at all
    config = {"backend": engine.dialect, "endpoint": engine.endpoint}
    with AutoModelForTextToSpeech.from_pretrained(
        folder, codec_name_or_path=codec_folder, llm_backend_config=config
    ) as model:
        yield model


def prompt(body):
    return body.get("prompt") or body["input_ids"]


def test_the_prompt_the_defaults_and_every_frame(engine, model, snac):
    output = model.generate("Hi <sigh>", voice="Leo")
    levels = [torch.tensor([(a + b) * 10]) for a, b in zip(REAL_LEVELS, EDGE_LEVELS, strict=True)]
    with torch.no_grad():
        np.testing.assert_allclose(
            output.audio, snac(noise=False).decode(levels).flatten(), atol=1e-5
        )
    (body,) = engine.spoken
    assert prompt(body) == turn("leo: Hi <sigh>")
    expected = {
        "temperature": 0.6,
        "top_p": 0.8,
        "repetition_penalty": 1.3,
        "stop_token_ids": [STOP],
    }
    assert body.get("sampling_params", body).items() >= expected.items()
    assert (output.sample_rate, output.metadata["voice"], output.metadata["audio_tokens"]) == (
        24000,
        "leo",
        140,
    )


def test_a_stream_starts_small_grows_and_equals_the_whole(model):
    chunks = [chunk.audio for chunk in model.stream("Hello.")]
    np.testing.assert_allclose(np.concatenate(chunks), model.generate("Hello.").audio, atol=1e-5)
    assert 0 < len(chunks[0]) < len(chunks[1]) == 2048
    assert max(map(len, chunks)) >= 4 * 2048


@pytest.mark.filterwarnings("ignore:.*has fixed voices")
def test_cloning_puts_the_clip_between_two_turns_and_encodes_it_once(engine, model, monkeypatch):
    calls, encode = [], Snac.encode
    monkeypatch.setattr(Snac, "encode", lambda *given: calls.append(encode(*given)) or calls[-1])
    for _ in range(2):
        model.generate("New.", reference_audio=tone_wav(2, 16000), reference_text="Old.")
    (frames,) = calls
    clip = [128266 + 4096 * slot + code for frame in frames for slot, code in enumerate(frame)]
    assert len(frames) == 24  # 2 s at 24 kHz, not at the clip's own rate
    assert prompt(engine.spoken[1]) == [*turn("Old."), *clip, STOP, 128262, *turn("New.")]


@pytest.mark.parametrize(
    ("tokens", "reason"),
    [
        (REAL * 2 + REAL[:3] + [42] + REAL[3:] + REAL, "token 42 cannot be in slot 3 of frame 2"),
        (REAL * 2 + REAL[1:] + REAL, "slot 0 of frame 2"),
        ([128266 + 4096, *REAL[1:]], "slot 0 of frame 0"),
        (REAL * 2 + REAL[:3], "3 are left"),
    ],
    ids=["stray", "missing", "code 4096", "unfinished"],
)
def test_codes_out_of_step_are_an_error(engine, model, tokens, reason):
    engine.tokens = [*tokens, STOP]
    with pytest.raises(GarbledSpeechError, match=reason):
        model.generate("Hello.")


def test_a_take_cut_in_mid_frame_is_truncated_and_carries_its_whole_frames(model):
    with pytest.raises(TruncatedSpeechError) as raised:
        model.generate("Hello.", max_new_tokens=7 * 5 + 3)
    assert len(raised.value.audio) == 5 * 2048


def test_a_long_text_is_split_and_each_piece_has_room_for_slow_speech(engine, model):
    output = model.generate("Stir the pot slowly. " * 25, min_audio_seconds=0)
    assert output.metadata["pieces"] == 3
    for body in engine.spoken:
        budget = body.get("max_tokens") or body["sampling_params"]["max_new_tokens"]
        assert budget / 82.03 > (len(prompt(body)) - 12) / 8


@pytest.mark.filterwarnings("ignore:.*has fixed voices")
@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"voice": "taro"}, "Did you mean 'tara'"),
        ({"reference_audio": tone_wav()}, "together"),
        ({"reference_audio": "https://example.org/a.wav", "reference_text": "A."}, "local clip"),
        ({"speed": 2}, "speed"),
    ],
)
def test_options_that_orpheus_cannot_honour_are_refused_before_any_request(
    engine, model, options, reason
):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        model.generate("Hello.", **options)
    assert engine.connections == 0


def test_concurrent_first_calls_load_the_codec_once(model, monkeypatch):
    loads, load = [], Snac.load
    monkeypatch.setattr(Snac, "load", lambda *given: loads.append(given) or load(*given))
    with ThreadPoolExecutor(6) as pool:
        assert {len(output.audio) for output in pool.map(model, ["Hello."] * 6)} == {20 * 2048}
    assert len(loads) == 1


def test_without_the_native_package_it_says_what_to_install():
    program = """if True:
        import sys, voicehub
        sys.modules["voicehub_transformers"] = None  # importing it fails
        voicehub.AutoModelForTextToSpeech.from_pretrained(model_type="orpheus").load()
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "OptionalDependencyError" in done.stderr
    assert "transformers package" in done.stderr


def test_listing_and_making_a_model_import_no_torch():
    program = """if True:
        import sys, voicehub
        assert "orpheustts" in {record.model_type for record in voicehub.list_llm_backend_support()}
        voicehub.AutoModelForTextToSpeech.from_pretrained(
            model_type="orpheus", llm_backend="vllm", llm_backend_config={"endpoint": "http://127.0.0.1:1"})
        sys.exit("torch" in sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def named(name, engine, codec_folder, tmp_path):
    return AutoModelForTextToSpeech.from_pretrained(
        write_checkpoint(tmp_path / name, 156940),
        model_type="orpheus",
        codec_name_or_path=codec_folder,
        llm_backend_config={"backend": engine.dialect, "endpoint": engine.endpoint},
    )


def test_another_language_has_voices_of_its_own(engine, codec_folder, tmp_path):
    with named("3b-fr-ft-research_release", engine, codec_folder, tmp_path) as model:
        assert model.list_voices() == ["pierre", "amelie", "marie"]
        model.generate("Oui")
        model.generate("Oui", voice="Marie")
        with pytest.warns(VoiceHubWarning, match="'tara'. Known here: pierre"):
            model.generate("Oui", voice="tara")
    voices = ("pierre", "marie", "tara")
    assert list(map(prompt, engine.spoken)) == [turn(f"{voice}: Oui") for voice in voices]


def test_the_makers_other_name_for_the_english_model_checks_voices(engine, codec_folder, tmp_path):
    with (
        named("orpheus-tts-0.1-finetune-prod", engine, codec_folder, tmp_path) as model,
        pytest.raises(LLMBackendCompatibilityError, match="no voice 'bob'"),
    ):
        model.generate("Hi", voice="bob")


def test_a_budget_past_the_context_means_all_of_it(engine, model):
    model.generate("Hi", max_new_tokens=8192)
    (body,) = engine.spoken
    budget = body.get("max_tokens") or body["sampling_params"]["max_new_tokens"]
    assert len(prompt(body)) + budget == 8191
    assert model.launch_command().endswith(" 8192")
