"""What a model needs on disk: its voices' files, and those of the checkers that hear them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import voicehub
from voicehub import LLMBackendCompatibilityError, internal, plugin
from voicehub_cli.hookspecs import voicehub_checker_on_disk
from voicehub_voices import Voice

#: Long enough that a checker can tell its language.
_ENGLISH = "This is the first of the takes."
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")


@dataclass(frozen=True)
class Need:
    """A thing that is fetched by loading it, so that no library's own files are missed."""

    name: str
    load: Callable[[], object]
    #: None if its plugin cannot tell.
    is_on_disk: Callable[[], bool | None]


def needs_of(
    name: str,
    model: voicehub.TTSModel,
    config: voicehub.ConfigFile | None,
    more_voices: Iterable[str] = (),
    check: bool | None = None,
) -> list[Need]:
    """Those of a model, and of its voices in `config`. It loads nothing, and asks no engine."""
    voices = {name: Voice(model)}
    for voice, owner in config.voices.items() if config else ():
        if config and owner == name:
            voices[voice] = Voice(model, config.options(voice, model))
    voices |= {f"{name}:{voice}": Voice(model, {"voice": voice}) for voice in more_voices}
    # The commands check as the options say, and the gateway as its own setting does.
    checks = [None, gateway_rules(config, name).get("check")] if check is None else [check]
    needs = (need for each in checks for item in voices.items() for need in _of_voice(*item, each))
    return list({need.name: need for need in needs}.values())


def _of_voice(name: str, voice: Voice, check: Any) -> Iterator[Need]:
    model, own = voice.model, internal.merge([voice.model.options, voice.options])
    try:
        plan = voice.plan(check="off", word_timings=False)
    except LLMBackendCompatibilityError:
        if "reference_audio" in own or "voice" in own:
            raise
        plan = None  # its callers bring the clip
    adapter, is_native = internal.adapter_of(model), model.llm_backend == "native"
    if hasattr(adapter, "is_on_disk"):
        is_on_disk = partial(adapter.is_on_disk, plan.options if plan else {})
        yield Need(name, plan.confirm if plan and is_native else model.load, is_on_disk)
    elif isinstance(adapter, plugin.TokenAdapter):
        yield Need(name, model.load, partial(_has_token_files, adapter))
    elif is_native:
        yield Need(name, plan.confirm if plan else model.load, lambda: None)

    check, language = own.get("check") if check is None else check, plan.language if plan else None
    language = None if language == "auto" else language
    by_default = (
        check is None
        and model.support.can_skip_words
        and internal.as_checker(None, by_default=True)
    )
    aligns = own.get("word_timings") and not (plan and plan.times_words)
    if isinstance(check, str) and check not in ("auto", "off"):
        yield _checker(check, language)
    elif check in (True, "auto") or by_default or aligns:
        answers = plugin.call_hook(
            internal.voicehub_checker_fitness, text=_ENGLISH, language=language
        )
        fitness, best = max(((v, k) for a in answers for k, v in a.items()), default=(0, "auto"))
        if fitness >= 1 or check in (True, "auto"):
            yield _checker(best if fitness > 0 else "auto", language)


def gateway_rules(config: voicehub.ConfigFile | None, name: str) -> dict[str, Any]:
    """The entry under `server.models` for a model or voice. The gateway reports its mistakes."""
    entries = config.server.get("models") if config else None
    rules = config and isinstance(entries, dict) and entries.get(config.voices.get(name, name))
    return rules if isinstance(rules, dict) else {}


def _checker(name: str, language: str | None) -> Need:
    def load() -> None:
        import numpy as np

        if checker := internal.as_checker(name):
            checker.check(plugin.Audio(np.zeros(16000, np.float32), 16000), _ENGLISH, language)

    def is_on_disk() -> bool | None:
        kind, _, model = name.partition(":")
        asked = {"name": kind, "model": model or None, "language": language}
        return next(iter(plugin.call_hook(voicehub_checker_on_disk, **asked)), None)

    code = (language or "en").partition("_")[0]
    return Need(f"the checker {name}" + (f" for {code}" if code != "en" else ""), load, is_on_disk)


def _has_token_files(adapter: plugin.TokenAdapter) -> bool:
    """The tokenizer, the codec and, in this process, the language model."""
    target = adapter.target
    own = partial(plugin.checkpoint_file, target.location, revision=adapter.revision, fetch=False)
    codec = partial(plugin.checkpoint_file, target.codec or adapter.default_codec, fetch=False)
    small = own("config.json") and own("tokenizer.json") and codec("config.json")
    return bool(small and _has_weights(codec) and (not target.language_model or _has_weights(own)))


def _has_weights(file: Callable[[str], Path | None]) -> bool:
    for name in _WEIGHTS:
        if index := file(f"{name}.index.json"):
            return all(map(file, set(json.loads(index.read_bytes())["weight_map"].values())))
    return any(map(file, _WEIGHTS))
