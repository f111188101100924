"""Pocket TTS in this process, through the makers' pocket-tts. It streams as it generates."""

from collections.abc import Container, Iterator
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, ClassVar

import yaml

from voicehub import options as o
from voicehub.plugin import Audio, Clip, Job, Options, Report, Target
from voicehub_native import NativeAdapter
from voicehub_pockettts import GATED, frames
from voicehub_pockettts.checkpoint import Checkpoint
from voicehub_pockettts.text import MOST_TOKENS, figures_apart, parts
from voicehub_text import Alphabet


class PocketTTS(NativeAdapter):
    makers_module = "voicehub_pockettts.makers"
    sample_rate = 24000
    checks_voice = True
    reads_figures = False
    takes_settings: ClassVar[Options] = {
        "dtype": o.text("The makers' code runs in no other type.", enum=["float32"]),
        "revision": o.REVISION,
    }

    def __init__(self, target: Target) -> None:
        super().__init__(replace(target, device="cpu") if target.device == "auto" else target)
        self._checkpoint = Checkpoint(target.location, self.revision)
        self.preset_voices = tuple(self._checkpoint.voices)
        self._letters: Alphabet | None = None

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if "reference_audio" in options and not self._checkpoint.clones:
            self.refuse(
                f"cannot clone with {self.target.checkpoint}. Accept the terms of {GATED}, run "
                "`hf auth login`, and name that checkpoint."
            )
        if "reference_audio" not in options and not self.preset_voices:
            self.refuse("has no stock voice for these weights, and so needs reference_audio.")
        if options.get("temperature") == 0 and "noise_clamp" in options:
            self.refuse("would ignore noise_clamp at a temperature of 0.")

    def piece_chars(self, options: Options) -> int:
        return 3 * MOST_TOKENS

    def voice_language(self, options: Options) -> str | None:
        return self._checkpoint.language

    def alphabet(self, options: Options) -> Container[str] | None:
        return self._letters

    def is_on_disk(self, options: Options) -> bool:
        """Whether the model and the options' stock voice have been downloaded."""
        return self._checkpoint.is_on_disk(self._voice(options))

    def fetch(self) -> None:
        self._config = self._checkpoint.local_config()

    def load_model(self, makers: ModuleType, device: str) -> Any:
        if not device.startswith("cpu"):
            self.refuse(f"runs on a CPU only, and not on {device}.")
        if not (self._config.get("weights_path") or self._config["flow_lm"].get("weights_path")):
            self.refuse_missing_weights()
        with TemporaryDirectory() as folder:
            (config := Path(folder, "config.yaml")).write_text(yaml.safe_dump(self._config))
            self._model = makers.TTSModel.load_model(config=config).requires_grad_(False)
        self._text_tokenizer = self._model.flow_lm.conditioner.tokenizer
        self._letters, self.sample_rate = Alphabet(self._reads), self._model.sample_rate
        return self._model.flow_lm

    def _reads(self, character: str) -> bool:
        """Beside the mark of a word's start it takes one token, or else it is spelt in bytes."""
        ids = self._text_tokenizer.encode(character)
        return len(ids) <= 2 and self._text_tokenizer.decode(ids).strip() == character

    def confirm(self, options: Options) -> None:
        has_one_step = self._model.flow_lm.flow_type in ("drifting", "pointwise")
        if has_one_step and "num_inference_steps" in options:
            self.refuse(f"would ignore num_inference_steps with {self.target.checkpoint}.")
        self._stock_voice(options)

    def _voice(self, options: Options) -> str | None:
        named = options.get("voice", "").lower() or self._checkpoint.default_voice
        return None if "reference_audio" in options else named

    def _stock_voice(self, options: Options) -> Path | None:
        voice = self._voice(options)
        return self._checkpoint.file(self._checkpoint.voices[voice]) if voice else None

    def prompt(self, clip: Clip, *settings: Any) -> Any:
        torch = import_module("torch")
        sound = torch.tensor(clip.samples(self._model.sample_rate))[None]
        with torch.random.fork_rng([]):  # it draws noise, and only the first take comes here
            return self._model.get_state_for_audio_prompt(sound)

    def speak(self, job: Job) -> Iterator[Audio | Report]:
        model, options = self._model, job.options
        model.temp = options.get("temperature", model.config.default_temperature)
        model.eos_threshold = options.get("eos_threshold", model.config.default_eos_threshold)
        model.sampler_decode_steps = options.get("num_inference_steps", 1)
        model.noise_clamp = options.get("noise_clamp")
        # Decoding all waiting frames at once is faster, but its rounding depends on the timing.
        model.max_decoder_frames_per_call = int("seed" in options)
        # The makers' threads write to the state, which inference mode would forbid.
        with frames.one_thread(), import_module("torch").inference_mode(False):
            stock = self._stock_voice(options)
            voice = (
                model.get_state_for_audio_prompt(stock) if stock else self.cached_prompt(options)
            )
            yield from self._speak_parts(job, voice)

    def _speak_parts(self, job: Job, voice: Any) -> Iterator[Audio | Report]:
        model, options, made = self._model, job.options, 0
        text, _ = self._prepared(figures_apart(job.text, model.replace_characters))
        for part in parts(" ".join(text.split()), self._fits):
            said, tail = self._prepared(part)
            tokens = model.flow_lm.conditioner.prepare(said)
            end = options.get("max_new_tokens", made + model._estimate_max_gen_len(tokens.shape[1]))
            tail = options.get("frames_after_eos", tail)
            with closing(frames.stream(model, voice, tokens, end - made, tail)) as sounds:
                for sound in sounds:
                    made += len(sound) // model.mimi.frame_size
                    yield Audio(sound, model.sample_rate)
            if made >= end:
                break
        yield self.report(made, cut=made >= end)

    def _fits(self, text: str) -> bool:
        return len(self._text_tokenizer.encode(text)) < MOST_TOKENS  # a full stop may be added

    def _prepared(self, text: str) -> tuple[str, int]:
        """The text as the makers give it to the model, and their frames after its end."""
        model = self._model
        said, guess = import_module("pocket_tts.models.text_chunking").prepare_text_prompt(
            text,
            model.pad_with_spaces_for_short_inputs,
            model.remove_semicolons,
            model.append_terminal_punctuation,
            model.capitalize_first_letter,
            model.replace_characters,
        )
        advised = model.model_recommended_frames_after_eos
        return said, guess + 2 if advised is None else advised
