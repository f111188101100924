"""Stand-ins for parts of chatterbox-tts 0.1.7, which has no setting for any of this.

They are in place only during a load or a take, so other users of that package are not affected.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from voicehub_chatterbox.checkpoints import Variant
from voicehub_chatterbox.text import sparing_figures

_MODELS = "chatterbox.models"


class MissingWeightsError(Exception):
    """A file lacks some of its module's weights."""


def _nothing(*_: object, **__: object) -> None:
    return None


def _no_bar(steps: Any, **_: object) -> Any:
    return steps


# stdout may be carrying audio, and a call of `logging.info` gives the root logger a handler.
_NO_LOG = SimpleNamespace(info=_nothing, warning=_nothing)
_QUIET: dict[str, dict[str, Any]] = {
    "chatterbox.tts_turbo": {"print": _nothing},
    f"{_MODELS}.s3gen.flow": {"logging": _NO_LOG},
    f"{_MODELS}.s3gen.flow_matching": {"print": _nothing, "tqdm": _no_bar},
    f"{_MODELS}.s3gen.s3gen": {"logging": _NO_LOG},
    f"{_MODELS}.t3.inference.alignment_stream_analyzer": {"logger": _NO_LOG},
    f"{_MODELS}.t3.t3": {"print": _nothing, "tqdm": _no_bar},
    "perth.perth_net.perth_net_implicit.model.perth_net": {"print": _nothing},
}


@contextmanager
def _quietly(*patches: Any) -> Iterator[None]:
    with ExitStack() as stack:
        for module, names in _QUIET.items():
            stack.enter_context(patch.multiple(import_module(module), create=True, **names))
        for each in patches:
            stack.enter_context(each)
        yield


def load(variant: Variant, folder: Path, device: str) -> Any:
    """The makers' model, with all of its weights, and with no use of the network."""
    makers = import_module(variant.module)
    tokenizer = import_module(f"{_MODELS}.tokenizers.tokenizer")
    parts = (makers.T3, makers.S3Gen, makers.VoiceEncoder)
    with _quietly(
        *(patch.object(part, "load_state_dict", _load_all) for part in parts),
        # It would ask the hub for a file that is here, and if that failed, drop all Chinese.
        patch.object(tokenizer, "hf_hub_download", lambda filename, **_: folder / filename),
        # This downloads a model that only Chinese needs.
        patch.object(tokenizer.ChineseCangjieConverter, "_init_segmenter", _nothing),
    ):
        model = getattr(makers, variant.loader).from_local(folder, device)
    if level := getattr(model, "norm_loudness", None):
        # With numpy 2 it gives float64, which the encoders refuse.
        model.norm_loudness = lambda samples, rate: level(samples, rate).astype("float32")
    return model


def _load_all(module: Any, weights: Any, strict: bool = True) -> None:
    """The English loader would leave the decoder's missing weights random."""
    found = import_module("torch").nn.Module.load_state_dict(module, weights, strict=False)
    if set(found.missing_keys) - set(getattr(module, "ignore_state_dict_missing", ())):
        raise MissingWeightsError


@contextmanager
def speaking(variant: Variant, model: Any) -> Iterator[None]:
    """For one take."""
    makers = import_module(variant.module)
    try:
        with _quietly(
            patch.object(makers, "punc_norm", partial(sparing_figures, makers.punc_norm)),
            patch.object(import_module(f"{_MODELS}.t3.t3"), "AlignmentStreamAnalyzer", _analyzer()),
        ):
            yield
    finally:
        # Each multilingual take adds hooks, and leaves them to slow all later ones.
        for module in model.t3.modules():
            for key, hook in list(module._forward_hooks.items()):
                if getattr(hook, "__name__", "") == "attention_forward_hook":
                    del module._forward_hooks[key]


@cache
def _analyzer() -> type:
    """The multilingual model's guard against babbling, which must not end a take early."""
    makers: Any = import_module(f"{_MODELS}.t3.inference.alignment_stream_analyzer")

    class Analyzer(makers.AlignmentStreamAnalyzer):  # type: ignore[misc]
        def step(self, logits: Any, next_token: int | None = None) -> Any:
            first, end = self.text_tokens_slice
            if end - first <= 5:  # it fails on so short a text
                return logits
            # It stops at any token that comes twice, as in a pause, even with text left to say.
            return super().step(logits, next_token if self.complete else None)

    return Analyzer
