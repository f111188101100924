"""OmniVoice in this process, through the makers' omnivoice."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any

from voicehub.plugin import Audio, Clip, Job, Options
from voicehub_native import HubAdapter
from voicehub_omnivoice import OmniVoice


class Native(HubAdapter, OmniVoice):
    makers_module = "omnivoice"
    transformers_versions = ">=5.3"
    gpu_dtype = "float16"  # its weights are stored in float32
    sets_speed = True
    # Without one, the makers' code downloads a speech recogniser of 1.6 GB.
    needs_transcript = True

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if "duration" in options and "speed" in options:
            self.refuse("would ignore speed beside duration. Give one of them.")
        for name in ("denoise", "preprocess_prompt"):
            if name in options and "reference_audio" not in options:
                self.refuse(f"takes {name} only with reference_audio.")

    def piece_chars(self, options: Options) -> int | None:
        return None if "duration" in options else super().piece_chars(options)

    def load_model(self, makers: ModuleType, device: str) -> Any:
        self._model = makers.OmniVoice.from_pretrained(
            self.target.location, device_map=device, dtype=self.dtype(device)
        )
        self.tokenizer = self._model.text_tokenizer
        return self._model

    def confirm(self, options: Options) -> None:
        # The makers' code would log this, and speak with no language.
        if (code := options.get("language")) and code not in self._model.supported_language_ids():
            self.refuse(f"has no language {code!r}.")

    def prompt(self, clip: Clip, *settings: Any) -> Any:
        rate = self._model.sampling_rate
        return self._model.create_voice_clone_prompt((clip.samples(rate), rate), *settings)

    def speak(self, job: Job) -> Iterator[Audio]:
        options = dict(job.options)
        transcript, trims = options.pop("reference_text", None), options.get("preprocess_prompt")
        voice = self.cached_prompt(options, transcript, trims is not False)
        if "num_inference_steps" in options:
            options["num_step"] = options.pop("num_inference_steps")
        arguments = {n: v for n, v in options.items() if n not in ("reference_audio", "seed")}
        (samples,) = self._model.generate(job.text, voice_clone_prompt=voice, **arguments)
        yield Audio(samples.astype("float32", copy=False), self._model.sampling_rate)
