"""The adapter that a family's native one extends."""

import re
from collections.abc import Container, Generator, Hashable, Iterable, Iterator
from copy import deepcopy
from functools import lru_cache, partial
from itertools import chain
from types import ModuleType
from typing import Any, ClassVar, NoReturn

from voicehub import InvalidInputError, OptionalDependencyError
from voicehub import options as o
from voicehub.plugin import (
    Audio,
    Clip,
    ClipLimits,
    End,
    EngineInfo,
    Job,
    Options,
    Report,
    SpeechAdapter,
    Target,
    torch_device,
)
from voicehub_native.loading import import_makers, random_weights, version_clash
from voicehub_native.shaping import at_rate, at_speed
from voicehub_native.turns import TURN, run_ahead, seeded_turn
from voicehub_text import Alphabet

_CACHED_PROMPTS = 16
#: The form of the tokens that divide these models' prompts, such as `<|im_end|>`.
_CONTROL_TOKEN = re.compile(r"<\|\w+\|>")


class _CancelledError(Exception):
    """Unwinds the makers' loop, which has no other way to be stopped."""


class NativeAdapter(SpeechAdapter):
    """Runs a torch model in this process. A subclass writes `load_model`, `prompt` and `speak`.

    Name it before the family's adapter for engines among the bases, whose rules then apply too.
    """

    concurrency, exclusive, computes = 1, True, True
    clip_limits = ClipLimits(min_seconds=1, max_seconds=30, urls=False)
    #: The makers' module, which `load_model` is given.
    makers_module: str
    #: The versions of transformers that it works with, as `>=5.3`.
    transformers_versions = ""
    #: Whether the model acts on `speed` itself. If not, its audio is stretched.
    sets_speed = False
    #: The model's transformers tokenizer, which `load_model` sets if there is one.
    tokenizer: Any = None
    #: The `dtype` that its makers use on a GPU. "auto" is the checkpoint's own.
    gpu_dtype = "auto"
    takes_settings: ClassVar[Options] = {
        "dtype": o.text("The weights' type.", enum=["float32", "bfloat16", "float16"])
    }

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.install_commands, self.stores_voices = (), False
        #: The steps that the take in progress has made.
        self.steps = 0
        self._end = End()
        self._prompt = lru_cache(_CACHED_PROMPTS)(self.prompt)
        self._alphabet: Alphabet | None = None
        self._own_tokens: list[str] = []

    def fetch(self) -> None:
        """Download what `load_model` needs. Other models speak meanwhile."""

    def load_model(self, makers: ModuleType, device: str) -> Any:
        """Load the checkpoint, and return the torch module that is called once for each step."""
        raise NotImplementedError

    def prompt(self, clip: Clip, *settings: Any) -> Any:
        """What the model needs to clone this clip."""
        raise NotImplementedError

    def speak(self, job: Job) -> Iterable[Audio | Report]:
        """Make one take. It has the model to itself, and torch is seeded."""
        raise NotImplementedError

    def cached_prompt(self, options: Options, *settings: Hashable) -> Any:
        """`prompt` for the options' clip, computed once; None if they have none."""
        clip = options.get("reference_audio")
        return self._prompt(clip, *settings) if clip else None

    def sampling(self, options: Options) -> dict[str, Any]:
        """The options' sampling, as arguments of transformers' `generate`."""
        if options.get("temperature") == 0:
            return {"do_sample": False}
        given = {n: options[n] for n in ("temperature", "top_p", "top_k") if n in options}
        # transformers takes only floats for two of them, and only 0 to turn top_k off.
        exact = {n: max(v, 0) if n == "top_k" else float(v) for n, v in given.items()}
        return {"do_sample": True, **exact} if exact else {}

    def report(self, tokens: int, *, cut: bool) -> Report:
        """A take's report. Yield it before the audio if you can, so that no cut take is played."""
        reason = f"it used all of its {tokens} tokens" if cut else None
        return Report(output_tokens=tokens, truncated=reason)

    def dtype(self, device: str) -> str:
        """The `dtype` to load with: the user's, or else `gpu_dtype`, or float32 on a CPU."""
        default = "float32" if device.startswith("cpu") else self.gpu_dtype
        return str(self.model_settings.get("dtype", default))

    def check(self, options: dict[str, Any]) -> None:
        """Also refuse sampling that would be ignored, and control tokens in any option."""
        super().check(options)
        if options.get("temperature") == 0 and {"top_p", "top_k"} & set(options):
            self.refuse("would ignore top_p and top_k at a temperature of 0.")
        for value in options.values():
            if isinstance(value, str):
                self._refuse_control_token(value)

    def check_text(self, text: str, options: Options) -> None:
        """Also refuse a control token, at which the model would drop the text that follows."""
        super().check_text(text, options)
        self._refuse_control_token(text)

    def _refuse_control_token(self, text: str) -> None:
        own = (token for token in self._own_tokens if token in text)
        if token := next(chain(_CONTROL_TOKEN.findall(text), own), None):
            self.refuse(f"would take {token[:60]} for a mark of its own prompt. Remove it.")

    def alphabet(self, options: Options) -> Container[str] | None:
        """The characters that its tokenizer has, once that is loaded."""
        return self._alphabet

    def load(self, options: Options) -> None:
        """Import the makers' code, and load the model onto its device."""
        if clash := version_clash(self.target.support, self.transformers_versions):
            raise OptionalDependencyError(clash)
        with TURN:
            makers = import_makers(self.target.support, self.makers_module)
        self.fetch()
        with TURN, random_weights() as reports:  # building a model draws random numbers too
            self._device = torch_device(self.target.device)
            self.load_model(makers, self._device).register_forward_pre_hook(self._step)
        if reports:
            self.refuse_missing_weights()
        if self.tokenizer is None:
            return
        # A copy, since texts are screened while a take uses the tokenizer on another thread.
        self._alphabet = Alphabet(partial(_has_token_for, deepcopy(self.tokenizer)))
        added = self.tokenizer.added_tokens_decoder.values()
        self._own_tokens = [t.content for t in added if t.special and t.content.startswith("<")]

    def refuse_missing_weights(self) -> NoReturn:
        """Raise for a checkpoint that lacks some weights, which would be left random."""
        raise InvalidInputError(
            f"{self.target.support.label} did not find all of its weights in "
            f"{self.target.checkpoint}. Download the checkpoint again."
        )

    def _step(self, *_: object) -> None:
        if self._end.reached:
            raise _CancelledError
        self.steps += 1

    def start(self, job: Job) -> Generator[Audio | Report, None, None]:  # type: ignore[override]
        """Speak one piece. When the take is given up, the model stops at its next step."""
        events: Iterable[Audio | Report] = run_ahead(partial(self._take, job))
        if not self.sets_speed and (speed := job.options.get("speed", 1)) != 1:
            events = at_speed(events, speed)
        if (rate := job.options.get("sample_rate", self.sample_rate)) != self.sample_rate:
            events = at_rate(events, rate)
        yield from events

    def _take(self, job: Job) -> Iterator[Audio | Report]:
        with seeded_turn(self._device, job.options.get("seed")):
            if job.end.reached:
                return
            self._end, self.steps = job.end, 0
            yield from self.speak(job)

    def list_voices(self) -> Any:
        """The preset voices. No voice is stored in this process."""
        return list(self.preset_voices)

    def delete_voice(self, name: str) -> NoReturn:
        """Refuse, since no voice is stored in this process."""
        self.refuse("has no stored voices.")

    def probe(self) -> EngineInfo:
        """Report a clash of versions. Nothing is loaded."""
        clash = version_clash(self.target.support, self.transformers_versions)
        problems = (clash,) if clash else ()
        return EngineInfo(self.target.support.engine, (self.target.checkpoint,), problems)


def _has_token_for(tokenizer: Any, character: str) -> bool:
    """Whether a transformers tokenizer passes the character on."""
    ids = tokenizer.encode(character, add_special_tokens=False)
    return tokenizer.unk_token_id not in ids and bool(tokenizer.decode(ids).strip())
