"""VoxCPM2 in this process, through the makers' voxcpm. It streams as it generates."""

from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from io import BytesIO
from types import ModuleType
from typing import Any

from voicehub.plugin import Audio, Clip, Job, Report, checkpoint_file
from voicehub_native import HubAdapter
from voicehub_voxcpm import VoxCPM


class Native(HubAdapter, VoxCPM):
    makers_module = "voxcpm"

    def load_model(self, makers: ModuleType, device: str) -> Any:
        # `optimize` records CUDA graphs for one thread, and each take has a thread of its own.
        self._model = model = makers.VoxCPM.from_pretrained(
            self.target.location, load_denoiser=False, optimize=False, device=device
        ).tts_model
        if not isinstance(model, makers.core.VoxCPM2Model):
            self.refuse(f"runs VoxCPM2 only, and {self.target.checkpoint} is an earlier model.")
        vars(makers.model.voxcpm2)["tqdm"] = iter  # it would draw a progress bar for each take
        self.tokenizer = model.text_tokenizer.tokenizer
        self._check_weights()
        if dtype := self.model_settings.get("dtype"):
            self._convert(dtype)
        return model.feat_decoder

    def _convert(self, name: str) -> None:
        """The makers' loader takes the type from the checkpoint's config, and from nowhere else."""
        model, dtype = self._model, getattr(import_module("torch"), name)
        codec, model.audio_vae = model.audio_vae, None  # it always runs in float32
        model.to(dtype)
        model.audio_vae, model.config.dtype = codec, name
        for part in (model.base_lm, model.residual_lm):
            part.setup_cache(1, model.config.max_length, model.device, dtype)

    def _check_weights(self) -> None:
        """The makers' loader passes over weights that the checkpoint lacks."""
        if path := checkpoint_file(self.target.location, "model.safetensors"):
            with import_module("safetensors").safe_open(path, "pt") as file:
                missing = dict(self._model.named_parameters()).keys() - set(file.keys())
            if any(not name.startswith("audio_vae.") for name in missing):  # it has its own file
                self.refuse_missing_weights()

    def prompt(self, clip: Clip, *settings: Any) -> Any:
        (transcript,), wav = settings, clip.wav or b""
        # With a transcript the clip is also continued. The makers advise both, for the likeness.
        prompt = {"prompt_text": transcript, "prompt_wav_path": BytesIO(wav)} if transcript else {}
        return self._model.build_prompt_cache(reference_wav_path=BytesIO(wav), **prompt)

    def speak(self, job: Job) -> Iterator[Audio | Report]:
        options = {**self._defaults, **job.options}
        budget = options["max_new_tokens"]
        chunks = self._model.generate_with_prompt_cache_streaming(
            " ".join(job.text.split()),
            self.cached_prompt(options, options.get("reference_text")),
            cfg_value=options["cfg_value"],
            inference_timesteps=options["inference_timesteps"],
            max_len=budget,
            # Lifts a second limit, at which the makers' code stops without a sign.
            retry_badcase_ratio_threshold=budget,
        )
        with closing(chunks):
            for sound, *_ in chunks:
                yield Audio(sound[0].numpy(), self._model.sample_rate)
        yield self.report(self.steps, cut=self.steps >= budget)
