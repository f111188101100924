"""Orpheus's prompts."""

import re
from collections.abc import Generator
from dataclasses import replace
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from voicehub.plugin import (
    Audio,
    Clip,
    ClipLimits,
    Exchange,
    Job,
    Options,
    Prompt,
    Report,
    Target,
    TokenAdapter,
)
from voicehub_orpheus import frames as f
from voicehub_orpheus.voices import ENGLISH, is_stock_english, research_voices

TAGS = ("laugh", "chuckle", "sigh", "cough", "sniffle", "groan", "yawn", "gasp")


class Orpheus(TokenAdapter):
    sample_rate = f.SAMPLE_RATE
    clip_limits = ClipLimits(min_seconds=1, max_seconds=30)
    context_length = 8192  # a clip of 30 s and a piece of prose need about 5200
    default_codec = "hubertsiuzdak/snac_24khz"
    tokens_per_second = f.SLOTS * f.SAMPLE_RATE / f.FRAME_SAMPLES
    stop_id = f.END_SPEECH
    first_control_id = f.BEGIN_TEXT
    vocabulary_size = f.FIRST_AUDIO + f.SLOTS * f.CODES
    landmarks = MappingProxyType(
        {f.END_SPEECH: "<custom_token_2>", f.FIRST_AUDIO: "<custom_token_10>"}
    )
    preset_voices = ENGLISH

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        # A voice is only a word in the prompt, so any other checkpoint may have its own.
        self.checks_voice = is_stock_english(target.checkpoint)
        self.preset_voices = research_voices(target.checkpoint) or ENGLISH
        self._clip_ids = lru_cache(maxsize=16)(self._encode)

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if "reference_audio" in options and "voice" in options:
            self.refuse("would ignore voice beside reference_audio. Give one of them.")
        if "reference_audio" in options and self.checks_voice:
            self.warn("has fixed voices in this checkpoint. Clone with the pretrained one.")
        if options.get("voice", "").lower() in self.preset_voices:
            options["voice"] = options["voice"].lower()
        elif "voice" in options and self.preset_voices is not ENGLISH:
            known = ", ".join(self.preset_voices)
            self.warn(f"may not have the voice {options['voice']!r}. Known here: {known}.")

    def check_text(self, text: str, options: Options) -> None:
        unknown = [tag for tag in re.findall(r"<([A-Za-z]{2,20})>", text) if tag not in TAGS]
        if unknown and self.checks_voice:
            self.warn(f"may read <{unknown[0]}> aloud. Its tags are: {', '.join(TAGS)}.")

    def piece_chars(self, options: Options) -> int:
        return 200  # about 14 s, the length of the makers' own takes

    def start(self, job: Job) -> Exchange | Generator[Audio | Report, None, None]:
        # Programs set max_new_tokens to the whole context or more, to mean no limit.
        if "max_new_tokens" in job.options:
            room = max(self.context_length - len(self.prompt(job).ids) - 1, 1)
            budget = min(job.options["max_new_tokens"], room)
            job = replace(job, options={**job.options, "max_new_tokens": budget})
        return super().start(job)

    def load_codec(self, name: str, device: str) -> None:
        from voicehub_orpheus.codec import Snac

        self._codec = Snac.load(name, device)

    def _encode(self, clip: Clip) -> list[int]:
        return f.frame_ids(self._codec.encode(clip.samples(f.SAMPLE_RATE)))

    def _turn(self, text: str) -> list[int]:
        ending = (f.END_TEXT, f.END_HUMAN, f.START_AI, f.START_SPEECH)
        return [f.START_HUMAN, f.BEGIN_TEXT, *self.tokenize(text), *ending]

    def prompt(self, job: Job) -> Prompt:
        options = job.options
        decoder = f.FrameDecoder(self._codec.stream(options["seed"]), stream=job.stream)
        if "reference_audio" not in options:
            voice = options.get("voice", self.preset_voices[0])
            return Prompt(self._turn(f"{voice}: {job.text}"), decoder, {"voice": voice})
        example = self._turn(options["reference_text"]) + self._clip_ids(options["reference_audio"])
        ids = [*example, f.END_SPEECH, f.END_AI, *self._turn(job.text)]
        return Prompt(ids, decoder, {"voice_cloned": True})
