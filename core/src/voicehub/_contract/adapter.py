"""The contract between the core and a family's request adapter.

Adapters contain no `async` and open no HTTP connection. They describe requests and decode
replies; hosts, credentials, limits, retries and cancellation stay in the core.
"""

import os
import re
from collections.abc import Container, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NoReturn

from voicehub._config.backend import LLMBackendConfig
from voicehub._contract.messages import Conversation, EngineInfo, Exchange, Flow, Job, Report
from voicehub._contract.tokens import LanguageModel
from voicehub._hints import ANY_MODEL
from voicehub._media.audio.clip import Clip, ClipLimits
from voicehub._registry.records import LLMBackendSupport
from voicehub._schema.validate import Validator
from voicehub._types import Audio, Options, Word
from voicehub._warnings import warn
from voicehub.errors import LLMBackendCompatibilityError, LLMBackendRequestError


@dataclass(frozen=True)
class Target:
    """What an adapter is built for."""

    checkpoint: str
    support: LLMBackendSupport
    config: LLMBackendConfig
    device: str = "auto"
    #: Where to read the checkpoint: a folder's absolute path, or else its name.
    location: str = ""
    #: A token family's `codec_name_or_path`, likewise.
    codec: str | None = None
    #: A token family's language model, on the native backend.
    language_model: LanguageModel | None = None
    model_settings: Options = field(default_factory=dict, hash=False)


class Adapter:
    """One family on one backend. Built once per model, and shared by all of its requests.

    Only `start` must be written. `load`, `list_voices`, `probe` and generators may block, and
    with `computes` so may `confirm`, `start` and its decoders.
    """

    #: The rate that the family is known to speak at. A reply's own rate always wins.
    sample_rate: int | None = None
    clip_limits = ClipLimits()
    #: A regular expression for the names of related checkpoints that this pairing cannot serve.
    refused_checkpoints: str | None = None
    #: How many pieces of one call are made at once, unless the caller says.
    concurrency = 4
    #: Whether two requests at once would spoil each other. All of a model's calls then take turns.
    exclusive = False
    #: Whether `confirm`, `start` and its decoders do heavy work, and so need a worker thread.
    computes = False
    #: Whether line breaks mean something to the model. If not, they are sent as spaces.
    keeps_line_breaks = False
    #: Marks a change of speaker. A piece that starts inside a turn is given the turn's tag.
    turn_tag: re.Pattern[str] | None = None
    #: Tags of the model's own that Markdown would take for HTML, such as `<strong>`.
    html_like_tags: Sequence[str] = ()
    #: Whether the model reads "$12.50" or "1897" well. If not, `spoken_forms` is on by default.
    reads_figures = True
    #: Voices that are known to exist, so that the engine need not be asked about them.
    preset_voices: Sequence[str] = ()
    #: Whether to refuse a `voice` that neither `preset_voices` nor `list_voices` names.
    checks_voice = False
    #: Whether `hold_voice` can keep an invented voice. If not, long text gets a warning.
    holds_voice = False
    #: Whether a retake may add a seed. False for a model that may refuse one.
    reseeds = True
    #: The shell commands that install the tested engine, and what this model needs beside it.
    install_commands: Sequence[str] = ()
    #: The schema of each of the model's settings that it takes, such as `precision`.
    takes_settings: ClassVar[Options] = {}

    def __init__(self, target: Target) -> None:
        """Refuse a checkpoint here if the backend cannot serve it. Contact nothing."""
        self.target, self.model_settings = target, target.model_settings
        if given := self.model_settings:
            rules = {"properties": self.takes_settings}
            self.model_settings = Validator(rules, target.support.label, ()).validate(given)
        self.revision: str | None = self.model_settings.get("revision")
        if self.revision and os.access(target.location, os.F_OK):
            self.refuse(f"would ignore revision, since {target.checkpoint} is no repository.")
        name = target.checkpoint.replace("\\", "/").rstrip("/").rpartition("/")[2]
        if self.refused_checkpoints and re.search(self.refused_checkpoints, name, re.IGNORECASE):
            served = target.support.checkpoint_family
            self.refuse(f"serves {served}, and not {target.checkpoint}.{ANY_MODEL}")

    def load(self, options: Options) -> None:
        """Do slow set-up, once. `options` are those of the first call, if one caused it."""

    def check(self, options: dict[str, Any]) -> None:
        """Apply the rules that a schema cannot state. May complete `options` in place."""

    def confirm(self, options: Options) -> Flow[None]:
        """Apply the rules that need an answer from the engine, before a call's first request."""
        return None

    def check_text(self, text: str, options: Options) -> None:
        """Refuse text that the engine would refuse or misread."""

    def start(
        self, job: Job
    ) -> Exchange | Conversation | Generator[Audio | Word | Report, None, None]:
        """Describe the request for `job`, or be a blocking generator that speaks it."""
        raise NotImplementedError

    def diagnose(self, error: LLMBackendRequestError) -> LLMBackendRequestError:
        """What a failed take's error really is. Its class and `retry_after` decide what follows."""
        return error

    def piece_chars(self, options: Options) -> int | None:
        """The most text for one request; None if this call's text must not be split."""
        return 300

    def voice_language(self, options: Options) -> str | None:
        """The language that the voice is bound to, if it is, as a code such as `en` or `en_GB`."""
        return None

    def alphabet(self, options: Options) -> Container[str] | None:
        """The characters that the voice reads, if known. A new object screens the text anew."""
        return None

    def max_seconds(self, job: Job) -> float | None:
        """The runaway bound, when the options set the length. None: judge by the text."""
        return None

    def as_written(self, text: str) -> str:
        """The text with words for any phonemes in it, for the length checks and a checker."""
        return text

    def words_and_pauses(self, text: str) -> tuple[str, float]:
        """The text less any directions to the model, and the seconds of silence that it orders."""
        return text, 0

    def times_words(self, options: Options) -> bool:
        """Whether takes give `Word`s when asked: in order, each before its audio if it can be."""
        return False

    def needs_text(self, options: Options) -> bool:
        """False when the options alone say what to make, as for a sound effect."""
        return True

    def invents_voice(self, options: Options) -> bool:
        """Whether each request with these options makes up a voice of its own."""
        return False

    def hold_voice(self, options: Options, take: Clip, text: str) -> Options:
        """The options for later pieces, so that they clone the voice of the first take."""
        return {**options, "reference_audio": take, "reference_text": text}

    def list_voices(self) -> Flow[list[str]]:
        """The names that the `voice` option takes."""
        return list(self.preset_voices)

    def list_speakers(self, options: Options) -> list[str]:
        """The names that `speaker_name` takes in this voice. Contact nothing."""
        return []

    def upload_voice(
        self,
        name: str,
        clip: Clip,
        *,
        consent: str,
        transcript: str | None,
        description: str | None,
        overwrite: bool = False,
    ) -> Flow[None]:
        """Store a voice on the engine. One of that name is replaced only with `overwrite`."""
        self.refuse("has no stored voices.")

    def delete_voice(self, name: str) -> Flow[None]:
        """Remove a stored voice from the engine."""
        self.refuse("has no stored voices.")

    def probe(self) -> Flow[EngineInfo]:
        """Find out what is serving, and whether it matches. By default, nothing is asked."""
        if self.target.config.endpoint:
            return EngineInfo("")
        return EngineInfo(self.target.support.engine, (self.target.checkpoint,))

    def launch_command(self) -> str | None:
        """The shell command that starts the right engine for this checkpoint."""
        return None

    def close(self) -> None:
        """Release connections of the adapter's own. It may be used again afterwards."""

    def warn(self, reason: str) -> None:
        """Say that the speech may not sound as meant. `reason` is worded as for `refuse`."""
        warn(f"{self.target.support.label} {reason}")

    def refuse(self, reason: str) -> NoReturn:
        """Raise a compatibility error. `reason` continues "<family> on <engine> "."""
        raise LLMBackendCompatibilityError(f"{self.target.support.label} {reason}")
