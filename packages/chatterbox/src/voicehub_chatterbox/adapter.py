"""Chatterbox in this process, through the makers' chatterbox-tts, whose `generate` watermarks."""

import os
import threading
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from importlib import import_module
from io import BytesIO
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar
from unittest.mock import patch

from voicehub import OptionalDependencyError
from voicehub import options as o
from voicehub.plugin import Audio, Clip, Job, Options, Report, Target
from voicehub_chatterbox import repairs
from voicehub_chatterbox.checkpoints import (
    MULTILINGUAL,
    TURBO,
    Variant,
    folder_of,
    is_downloaded,
    variants_of,
)
from voicehub_chatterbox.text import CONTROL_TOKEN, TURBO_ALPHABET, TURBO_TAG, alphabet_of
from voicehub_native import NativeAdapter

_SAMPLING = ("cfg_weight", "exaggeration", "min_p", "repetition_penalty", "temperature", "top_p")
#: Turbo's tokenizer drops what follows the 1024th.
_MOST_TEXT_TOKENS = 1023


class _NoAudioError(Exception):
    """Leaves the makers' `generate` when there is nothing worth decoding."""


class Chatterbox(NativeAdapter):
    """A call's language picks the variant, and each variant is loaded when it is first needed."""

    makers_module = "chatterbox.tts_turbo"  # it imports the other two
    transformers_versions = "==5.2.*"
    sample_rate = 24000
    gpu_dtype = "float32"
    takes_settings: ClassVar[Options] = {**NativeAdapter.takes_settings, "revision": o.REVISION}

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._variants = variants_of(target.location)
        if self._variants[0] is TURBO:  # it needs more than 5 s
            self.clip_limits = replace(self.clip_limits, min_seconds=5.1)
        self._models: dict[Variant, Any] = {}
        self._own_voices: dict[Variant, Any] = {}
        self._alphabets: dict[str, Container[str]] = {}
        self._loading = threading.Lock()

    def voice_language(self, options: Options) -> str:
        return o.language_code(options.get("language", "")) or "en"

    def _variant(self, options: Options) -> Variant:
        if self.voice_language(options) == "en":
            return self._variants[0]
        if MULTILINGUAL not in self._variants:
            self.refuse(
                f"speaks only English with {self._variants[0].name}. For {options['language']}, "
                "use ResembleAI/chatterbox."
            )
        return MULTILINGUAL

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        variant = self._variant(options)
        if ignored := [name for name in variant.ignores if name in options]:
            self.refuse(f"would ignore {' and '.join(ignored)} with {variant.name}.")

    def check_text(self, text: str, options: Options) -> None:
        super().check_text(text, options)
        if self._variant(options) is not TURBO and (token := CONTROL_TOKEN.search(text)):
            self.refuse(f"would take {token[0]} for a mark of its own prompt. Remove it.")

    def words_and_pauses(self, text: str) -> tuple[str, float]:
        return TURBO_TAG.sub("", text) if self._variants[0] is TURBO else text, 0

    def alphabet(self, options: Options) -> Container[str] | None:
        if self._variant(options) is TURBO:
            return TURBO_ALPHABET
        return self._alphabets.get(self.voice_language(options))

    def is_on_disk(self, options: Options) -> bool:
        """Whether these options need no download. `voicehub pull --verify` asks."""
        segmenter = Path(os.environ.get("PKUSEG_HOME", "~/.pkuseg"), "spacy_ontonotes")
        if self.voice_language(options) == "zh" and not segmenter.expanduser().is_dir():
            return False
        return self._is_downloaded(self._variant(options))

    def _is_downloaded(self, variant: Variant) -> bool:
        return is_downloaded(variant, self.target.location, self.revision)

    def load(self, options: Options) -> None:
        # A load ahead of any call is not told the language, so it takes what has been pulled.
        pulled = () if options else filter(self._is_downloaded, self._variants)
        self._load(next(iter(pulled), self._variant(options)))

    def _load(self, variant: Variant) -> None:
        if variant in self._models:  # its callers do not wait while another is downloaded
            return
        with self._loading:
            if variant not in self._models:
                self._wanted = variant
                super().load({})
                self._models[variant] = self._loaded

    def fetch(self) -> None:
        self._folder = folder_of(self._wanted, self.target.location, self.revision)

    def load_model(self, makers: ModuleType, device: str) -> Any:
        if makers.perth.PerthImplicitWatermarker is None:  # perth hides its ImportError
            raise OptionalDependencyError(
                f"{self.target.support.label} cannot import its watermark, which needs "
                f"setuptools<81. Install VoiceHub's {self.target.support.extra} extra again."
            )
        try:
            self._loaded = model = repairs.load(self._wanted, self._folder, device)
        except repairs.MissingWeightsError:
            self.refuse_missing_weights()
        self._own_voices[self._wanted] = model.conds
        # Only the language model's weights: its rotary frequencies and the decoder need float32.
        dtype = getattr(import_module("torch"), self.dtype(device))
        for weight in model.t3.parameters():
            weight.data = weight.data.to(dtype)
        return model.t3.tfmr

    def confirm(self, options: Options) -> None:
        self._load(variant := self._variant(options))
        if self._own_voices[variant] is None and "reference_audio" not in options:
            self.refuse(f"needs reference_audio, since {self.target.checkpoint} has no conds.pt.")
        language, tokenizer = self.voice_language(options), self._models[variant].tokenizer
        if variant is TURBO or language in self._alphabets:
            return
        with self._loading:
            if language == "zh" and not tokenizer.cangjie_converter.segmenter:
                tokenizer.cangjie_converter._init_segmenter()
        clean = import_module(variant.module).punc_norm
        alphabet = alphabet_of(tokenizer, clean, language if variant is MULTILINGUAL else None)
        self._alphabets.setdefault(language, alphabet)

    def prompt(self, clip: Clip, *settings: Any) -> Any:
        model = self._models[settings[0]]
        model.prepare_conditionals(BytesIO(clip.wav or b""))
        return model.conds

    def speak(self, job: Job) -> Iterator[Audio | Report]:
        options, variant = {**self._defaults, **job.options}, self._variant(job.options)
        model, budget = self._models[variant], options["max_new_tokens"]
        arguments: dict[str, Any] = {n: float(options[n]) for n in _SAMPLING if n in options}
        if "top_k" in options:
            arguments["top_k"] = options["top_k"]
        if variant is MULTILINGUAL:
            arguments["language_id"] = self.voice_language(options)
        method = "inference_turbo" if variant is TURBO else "inference"
        draw = partial(self._draw, getattr(model.t3, method), model, budget)

        def stop_if_cancelled(*_: object) -> None:
            if job.end.reached:
                raise _NoAudioError

        sound, self._tokens = None, 0
        with (
            suppress(_NoAudioError),
            repairs.speaking(variant, model),
            patch.object(model.t3, method, draw),
            model.s3gen.flow.decoder.estimator.time_mlp.register_forward_pre_hook(
                stop_if_cancelled
            ),
        ):
            # The makers' model keeps the last voice, and writes the emotion into it.
            model.conds = copy(self.cached_prompt(options, variant) or self._own_voices[variant])
            sound = model.generate(job.text, **arguments)
        yield self.report(min(self._tokens, budget), cut=self._tokens > budget)
        if sound is not None:
            yield Audio(sound[0].numpy(), model.sr)

    def _draw(self, infer: Callable[..., Any], model: Any, budget: int, **given: Any) -> Any:
        """Draw the speech tokens. The makers' `generate` fixes a budget, and hides its end."""
        text = given["text_tokens"]
        if text.shape[1] > _MOST_TEXT_TOKENS:
            self.refuse(f"reads {_MOST_TEXT_TOKENS} tokens of text at once. Lower piece_chars.")
        given["t3_cond"] = copy(given["t3_cond"]).to(dtype=model.t3.speech_head.weight.dtype)
        # Either way one more token may be drawn. It is the end mark, unless the take is cut.
        if model.t3.is_gpt:
            given["max_gen_len"] = budget
        else:  # the loop needs two rows, which the English model omits at a cfg_weight of 0
            given |= {"max_new_tokens": budget + 1, "text_tokens": text.expand(2, -1)}
        drawn = infer(**given)[0]
        self._tokens = int((drawn != model.t3.hp.stop_speech_token).sum())
        # At a stray start mark, the makers' code would drop all of the speech before it.
        speech = drawn[drawn < model.t3.hp.start_speech_token]
        if self._tokens > budget or not len(speech):
            raise _NoAudioError
        return speech[None]
