"""VibeVoice in this process, through transformers' own classes."""

import re
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

from voicehub.plugin import Audio, Clip, Job, Options, Report, Target
from voicehub_native import HubAdapter
from voicehub_vibevoice import CHECKPOINT
from voicehub_vibevoice.script import TAG, turns

_CODEC = "transformers.models.vibevoice_acoustic_tokenizer.modeling_vibevoice_acoustic_tokenizer"


class VibeVoice(HubAdapter):
    makers_module = "transformers.models.vibevoice.modeling_vibevoice"
    transformers_versions = ">=5.27"
    sample_rate = 24000
    holds_voice = True
    turn_tag = TAG

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if re.fullmatch(r"(?i)microsoft/vibevoice-(1\.5b|7b|large)", target.location):
            self.refuse(f"needs weights in transformers' format, such as {CHECKPOINT}.")

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if "reference_audio" in options and "prompt_audios" in options:
            self.refuse("takes reference_audio or prompt_audios, not both.")
        if "reference_audio" in options:
            options["prompt_audios"] = [options.pop("reference_audio")]

    def check_text(self, text: str, options: Options) -> None:
        super().check_text(text, options)
        turns(text, _speakers(options))

    def as_written(self, text: str) -> str:
        return TAG.sub(lambda tag: " " * len(tag[0]), text)  # timed words keep their places

    def piece_chars(self, options: Options) -> int:
        # It hears earlier turns only within a piece, but a take that is cloned must fit a clip.
        return 300 if self.invents_voice(options) else 1000

    def invents_voice(self, options: Options) -> bool:
        return "prompt_audios" not in options

    def hold_voice(self, options: Options, take: Clip, text: str) -> Options:
        return {**options, "prompt_audios": [take]}

    def dtype(self, device: str) -> str:
        return super().dtype("cpu" if device.startswith("mps") else device)  # as the makers' demo

    def load_model(self, makers: ModuleType, device: str) -> Any:
        location, load = self.target.location, makers.VibeVoiceForConditionalGeneration
        self._model = load.from_pretrained(location, dtype=self.dtype(device)).to(device)
        self._processor = import_module("transformers").VibeVoiceProcessor.from_pretrained(location)
        self.tokenizer = self._processor.tokenizer
        # The model would encode every clip for each piece. It is given `prompt`'s latents instead.
        encoder = self._model.model.audio_tower.encoder
        self._encode, encoder.forward = encoder.forward, _already_encoded
        return self._model

    def prompt(self, clip: Clip, *settings: Any) -> Any:
        sound = clip.samples(self.sample_rate)
        levelled = self._inputs(self._processor.audio_token, [sound])["input_values"]
        return sound, self._encode(levelled).latents[0]

    def _inputs(self, text: str, sounds: list[Any]) -> Any:
        inputs = self._processor(text=text, audio=sounds or None, return_tensors="pt")
        return inputs.to(self._model.device, self._model.dtype)

    def _script_inputs(self, job: Job) -> Any:
        """The model counts a piece's speakers from 0, in the order in which they first speak."""
        script = turns(job.text, _speakers(job.options))
        cast = list(dict.fromkeys(speaker for speaker, _ in script))
        clips = job.options.get("prompt_audios", ())
        voices = [self.cached_prompt({"reference_audio": clips[n - 1]}) for n in cast if clips]
        parts = [(role, {"type": "audio"}) for role in range(len(voices))]
        parts += [(cast.index(n), {"type": "text", "text": words}) for n, words in script]
        chat = [{"role": str(role), "content": [part]} for role, part in parts]
        text = self._processor.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        inputs = self._inputs(text, [sound for sound, _ in voices])
        if voices:
            pad = import_module("torch").nn.utils.rnn.pad_sequence
            inputs["input_values"] = pad([latents for _, latents in voices], batch_first=True)
        return inputs

    def speak(self, job: Job) -> Iterator[Audio | Report]:
        options, inputs = {**self._defaults, **job.options}, self._script_inputs(job)
        # At 7.5 tokens a second: 10 s, and three or four times what the text should take.
        budget = options.get("max_new_tokens", 75 + 2 * len(job.text.encode()))
        made = self._model.generate(
            **inputs,
            max_new_tokens=budget,
            guidance_scale=float(options["guidance_scale"]),
            num_diffusion_steps=options["num_inference_steps"],
            return_dict_in_generate=True,
        )
        tokens = made.sequences[0, inputs["input_ids"].shape[1] :].tolist()
        yield self.report(len(tokens), cut=tokens[-1] != self._model.config.eos_token_id)
        if (sound := made.audio[0]) is not None:
            yield Audio(sound.flatten().float().cpu().numpy(), self.sample_rate)


def _speakers(options: Options) -> int:
    """With no clip there is one, since only one invented voice can be held across pieces."""
    return len(options.get("prompt_audios", ())) or 1


def _already_encoded(latents: Any, **_: Any) -> Any:
    # Laid out as the encoder's own, since the noise that a seed adds to them follows the layout.
    latents = latents.mT.contiguous().mT
    return import_module(_CODEC).VibeVoiceAcousticTokenizerEncoderOutput(latents=latents)
