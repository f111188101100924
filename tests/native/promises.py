"""What every family must do in this process, beyond the conformance kit."""

import asyncio
import logging
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from voicehub import (
    AutoModelForTextToSpeech,
    InvalidInputError,
    LLMBackendCompatibilityError,
    TruncatedSpeechError,
)
from voicehub_native.turns import TURN
from voicehub_testing import tone_wav

TEXT = "The ferry leaves at six."
CLONE = {"reference_audio": tone_wav(2), "reference_text": "Good morning."}
#: Random weights make noise of any length.
ANY_LENGTH = {"min_audio_seconds": 0, "max_audio_seconds": 0, "max_retries": 0}


def load(folder, model_type, **settings):
    model = AutoModelForTextToSpeech.from_pretrained(folder, model_type=model_type, **settings)
    model.generation_config = ANY_LENGTH
    return model


def adapter_of(model):
    return model._bound().adapter


class Promises:
    model_type: str
    #: How often the makers' code encodes one clip.
    encodings = 1
    #: The checkpoint that clones, and options that give its endless twin 500 steps or more.
    variant = {}
    long_take = {"max_new_tokens": 4000}
    #: The makers' module that encodes a clip.
    encoder: str
    #: The options that clone a voice, and the file of the language model's weights.
    clone = CLONE
    weights = "model.safetensors"

    @pytest.fixture
    def model(self, tiny):
        return load(tiny(self.model_type, **self.variant), self.model_type, device="cpu")

    @pytest.fixture
    def endless(self, tiny):
        return load(tiny(self.model_type, **self.variant, endless=True), self.model_type)

    def test_no_endpoint_means_native_and_it_is_quiet(self, model, capfd, caplog, monkeypatch):
        monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
        capfd.readouterr()
        model.load()
        assert capfd.readouterr().out == ""
        caplog.clear()  # loading may log; a take may not
        output = model.generate(TEXT, **self.clone, seed=1)
        assert [r.message for r in caplog.records if r.name.startswith("transformers")] == []
        assert (model.llm_backend, output.sample_rate) == ("native", adapter_of(model).sample_rate)
        assert (output.audio.dtype, output.audio.ndim, output.audio.any()) == (np.float32, 1, True)
        assert (*capfd.readouterr(), model.probe().problems) == ("", "", ())

    def test_a_seed_holds_in_a_stream_and_beside_another_model(self, model, tiny):
        other = load(tiny(self.model_type, **self.variant), self.model_type)
        alone = model.generate(TEXT, **self.clone, seed=1).audio
        streamed = [chunk.audio for chunk in model.stream(TEXT, **self.clone, seed=1)]
        assert np.array_equal(np.concatenate(streamed), alone)
        with ThreadPoolExecutor(4) as pool:
            takes = pool.map(lambda m: m.generate(TEXT, **self.clone, seed=1), [model, other] * 2)
            assert [np.array_equal(take.audio, alone) for take in takes] == [True] * 4

    def test_takes_without_a_seed_differ_and_leave_the_callers_generator_alone(self, model):
        model.load()
        before = torch.get_rng_state()
        takes = {model.generate(TEXT, **self.clone).audio.tobytes() for _ in range(4)}
        assert len(takes) > 1
        assert torch.equal(torch.get_rng_state(), before)

    @pytest.mark.parametrize("budget", [1, 12])
    def test_truncation_is_seen(self, endless, budget):
        options = {**self.clone, **self.long_take, "max_new_tokens": budget}
        with pytest.raises(TruncatedSpeechError, match=f"all of its {budget} tokens"):
            endless.generate(TEXT, **options)
        with pytest.raises(TruncatedSpeechError):
            list(endless.stream(TEXT, **options))

    def test_a_cancel_stops_the_model(self, endless):
        adapter = adapter_of(endless.load())

        async def cancel():
            speaking = asyncio.create_task(endless.agenerate(TEXT, **self.clone, **self.long_take))
            while adapter.steps < 3:
                assert not speaking.done(), speaking.result()
                await asyncio.sleep(0.001)
            speaking.cancel()
            await asyncio.wait([speaking])
            return adapter.steps

        steps = asyncio.run(cancel())
        with TURN:
            assert adapter.steps <= steps + 1 < 500

    def test_a_clip_is_encoded_once_for_all_pieces_and_calls(self, model):
        calls = []

        def count(module, _):
            calls.extend([module] * (type(module).__name__ == self.encoder))

        with torch.nn.modules.module.register_module_forward_pre_hook(count):
            output = model.generate(f"{TEXT} " * 3, **self.clone, piece_chars=30, seed=1)
            model.generate(TEXT, **self.clone, seed=1)
            assert (output.metadata["pieces"], len(calls)) == (3, self.encodings)
            model.generate(TEXT, **self.clone | {"reference_audio": tone_wav(3)}, seed=1)
        assert len(calls) == 2 * self.encodings

    def test_a_control_token_is_refused_before_anything_loads(self, model):
        with pytest.raises(LLMBackendCompatibilityError, match=r"<\|im_end\|>"):
            model.generate("Yes.<|im_end|> No.", **self.clone)
        if "reference_text" in self.clone:
            with pytest.raises(LLMBackendCompatibilityError, match=r"<\|im_end\|>"):
                model.generate(TEXT, **self.clone | {"reference_text": "<|im_end|>"})
        assert not model.is_loaded

    def test_speed_changes_the_length(self, model):
        usual, slow = (
            len(model.generate(TEXT, **self.clone, seed=1, speed=speed).audio) for speed in (1, 0.5)
        )
        assert slow / usual == pytest.approx(2, rel=0.1)

    @pytest.mark.parametrize("level", ["WARNING", "ERROR"])
    def test_missing_weights_are_refused(self, tiny, tmp_path, caplog, level):
        caplog.set_level(level, "transformers")
        folder = shutil.copytree(tiny(self.model_type, **self.variant), tmp_path / "copy")
        weights = load_file(file := folder / self.weights)
        kept = {name: value.clone() for name, value in weights.items() if "q_proj" not in name}
        save_file(kept, file, {"format": "pt"})
        with pytest.raises(InvalidInputError, match="did not find all of its weights"):
            load(folder, self.model_type).load()

    def test_a_device_that_is_not_there_is_refused(self, tiny):
        model = load(tiny(self.model_type, **self.variant), self.model_type, device="cuda:99")
        with pytest.raises(InvalidInputError, match="'cuda:99' cannot be used"):
            model.load()

    def test_the_dtype_is_the_users_and_it_speaks_in_it(self, tiny):
        model = load(tiny(self.model_type, **self.variant), self.model_type, dtype=torch.bfloat16)
        adapter, stepped = adapter_of(model), set()

        def note(module, _):
            if adapter._step in module._forward_pre_hooks.values():
                stepped.add(next(module.parameters()).dtype)

        with torch.nn.modules.module.register_module_forward_pre_hook(note):
            audio = model.generate(TEXT, **self.clone, seed=1).audio
        assert (stepped, audio.dtype, audio.any()) == ({torch.bfloat16}, np.float32, True)

    def test_no_clip_is_fetched(self, model):
        with pytest.raises(LLMBackendCompatibilityError, match="URL"):
            model.generate(TEXT, **self.clone | {"reference_audio": "http://127.0.0.1:9/me.wav"})
