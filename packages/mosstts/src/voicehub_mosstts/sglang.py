"""MOSS on SGLang-Omni, which serves two variants and can aim for a length."""

import re
from dataclasses import replace
from typing import Any

from voicehub.options import OMNI_LANGUAGES
from voicehub.plugin import Clip, Conversation, Exchange, Job, Options, Target
from voicehub_mosstts import variants as v
from voicehub_mosstts.adapter import Moss

_LENGTH_PREFIX = re.compile(r"\s*\$\{token:0*([1-9]\d{0,5})\}")


def _length(options: Options) -> int | None:
    return options.get("token_count") or options.get("duration_tokens")


class MossOnSglang(Moss):
    holds_voice = True

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._variant = variant = v.variant_of(target)
        if variant not in (v.TTS, v.LOCAL):
            self.refuse(f"has no pipeline for {variant.name}. Serve it with vLLM-Omni.")
        self.sample_rate = variant.sample_rate
        self.clip_limits = replace(self.clip_limits, max_seconds=100)

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        language = options.get("language", "Auto")
        if self._variant is not v.LOCAL and language not in OMNI_LANGUAGES:
            self.refuse(
                f"has {language} only for {v.LOCAL.name}. Here: {', '.join(OMNI_LANGUAGES)}."
            )

    def check_text(self, text: str, options: Options) -> None:
        if not text.lstrip().startswith("${token:"):
            return
        if not _LENGTH_PREFIX.match(text):
            self.refuse("needs a positive whole number in a ${token:N} prefix.")
        if _length(options):
            self.refuse("would read a ${token:N} prefix aloud beside token_count. Give one.")
        if len(text.encode()) > (self.piece_chars(options) or 0):
            self.refuse("would apply ${token:N} to the first piece alone. Use token_count.")

    def start(self, job: Job) -> Exchange | Conversation:
        work = super().start(job)
        several = _LENGTH_PREFIX.match(job.text) and re.search(r"[.!?。！？]\W*\w", job.text)
        if several and isinstance(work, Conversation):
            self.refuse("would apply ${token:N} to one sentence alone. Use stream_format='sse'.")
        return work

    def piece_chars(self, options: Options) -> int | None:
        return None if _length(options) else super().piece_chars(options)

    def max_seconds(self, job: Job) -> float | None:
        prefix = _LENGTH_PREFIX.match(job.text)
        tokens = int(prefix[1]) if prefix else _length(job.options)
        speed: float = job.options.get("speed", 1)
        return (10 + 2 * tokens / v.TOKENS_PER_SECOND) / speed if tokens else None

    def hold_voice(self, options: Options, take: Clip, text: str) -> Options:
        return {**options, "reference_audio": take}
