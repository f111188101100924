"""Decodes a window of a segment's codes to audio. `IndexTTS2` decodes only whole segments."""

from importlib import import_module
from typing import Any

from voicehub.plugin import Samples

# The values that `IndexTTS2.infer` uses.
_DIFFUSION_STEPS = 25
_GUIDANCE = 0.7


class Vocoder:
    """Decodes one segment. Use it during `infer`, whose cache holds the speaker's features."""

    def __init__(self, model: Any, speaker: Any, text: Any, emotion: Any) -> None:
        self._model, self._text, self._emotion = model, text, emotion
        self._torch = import_module("torch")
        self._speaker = model.gpt.get_conditioning(speaker.transpose(1, 2), self._length(speaker))

    def _length(self, tensor: Any) -> Any:
        return self._torch.tensor([tensor.shape[-1]], device=self._text.device)

    def decode(self, so_far: list[int], start: int, frames: int) -> Samples:
        """The audio of the codes `so_far[start:]`, stretched to `frames` mel frames."""
        model, text, device = self._model, self._text, self._text.device
        codes = self._torch.tensor([so_far], device=device)
        # The GPT is causal: given every code so far, its states are those of the whole segment.
        states = model.gpt(
            *(self._speaker, text, self._length(text), codes, self._length(codes), None),
            emo_vec=self._emotion,
            use_speed=codes.new_zeros(1),
        )
        with self._torch.amp.autocast(device.type, enabled=False):  # the rest is full precision
            return self._sound(codes[:, start:], states[:, start:].float(), frames)

    def _sound(self, codes: Any, states: Any, frames: int) -> Samples:
        model, stages = self._model, self._model.s2mel.models
        meaning = model.semantic_codec.quantizer.vq2emb(codes[:, None]).transpose(1, 2)
        meaning = meaning + stages["gpt_layer"](states)
        stretched = stages["length_regulator"](meaning, codes.new_tensor([frames]), 3)[0]
        # The mel is made as a continuation of the speaker's clip, which is then cut off.
        whole = self._torch.cat([model.cache_s2mel_prompt, stretched], 1)
        mel = stages["cfm"].inference(
            *(whole, codes.new_tensor([whole.shape[1]]), model.cache_mel, model.cache_s2mel_style),
            None,
            _DIFFUSION_STEPS,
            inference_cfg_rate=_GUIDANCE,
        )
        samples: Samples = model.bigvgan(mel[..., -frames:]).clamp(-1, 1).flatten().cpu().numpy()
        return samples
