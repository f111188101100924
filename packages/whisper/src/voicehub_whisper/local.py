"""Whisper in this process, through transformers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from voicehub import InvalidInputError, OptionalDependencyError
from voicehub.plugin import Samples, torch_device
from voicehub_whisper.transcript import RATE, Transcript

_WINDOW = 30 * RATE


class LocalWhisper:
    def __init__(self, model: str, device: str) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise OptionalDependencyError(
                "Whisper in this process needs torch and transformers. Install them, or name a "
                "transcription endpoint."
            )
        from transformers import WhisperForConditionalGeneration, WhisperProcessor

        place = torch_device(device)
        try:
            with _quiet():
                self._processor: Any = WhisperProcessor.from_pretrained(model)
                whisper: Any = WhisperForConditionalGeneration.from_pretrained(model)
        except (OSError, ValueError, TypeError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise InvalidInputError(f"Cannot load {model} as a Whisper model: {reason}") from None
        self._model = (whisper.float() if str(place) == "cpu" else whisper).to(place)
        _encode_once(self._model.get_encoder())
        self._lock = threading.Lock()  # one transcription already uses every core

    def __call__(self, samples: Samples, language: str | None, /) -> Transcript:
        model = self._model
        known = getattr(model.generation_config, "lang_to_id", {})
        task = {"task": "transcribe", "language": language if f"<|{language}|>" in known else None}
        multilingual = getattr(model.generation_config, "is_multilingual", False)
        with self._lock, _quiet():
            features = self._processor(
                samples,
                sampling_rate=RATE,
                return_tensors="pt",
                return_attention_mask=True,
                truncation=False,
                padding="longest" if len(samples) > _WINDOW else "max_length",
            ).to(model.device, model.dtype)
            # The text is never given as a prompt: Whisper would then hear what it expects.
            [segments] = model.generate(
                **features,
                **(task if multilingual else {}),
                return_timestamps=True,
                return_segments=True,
            )["segments"]
            texts = [
                self._processor.decode(s["tokens"], skip_special_tokens=True) for s in segments
            ]
        ends = [float(s["end"]) for s, text in zip(segments, texts, strict=True) if text.strip()]
        return Transcript("".join(texts).strip(), max(ends, default=None))


def _encode_once(encoder: Any) -> None:
    """`generate` encodes the same sound to detect its language and again to transcribe it."""
    forward = encoder.forward
    last: list[Any] = []

    def remembering(input_features: Any, **settings: Any) -> Any:
        if not (last and last[0].equal(input_features)):
            last[:] = input_features, forward(input_features, **settings)
        return last[1]

    encoder.forward = remembering


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers gives advice on every call, none of it for our users."""
    from transformers.utils import logging

    log: Any = logging
    verbosity, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if bars:
            log.enable_progress_bar()
