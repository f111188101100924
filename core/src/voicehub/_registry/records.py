"""Capability records: what a plugin says about itself before any of its work is imported."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, Self

from voicehub._config.names import LLMBackend, LLMBackendTransport, declare_backend
from voicehub._schema import options as common
from voicehub._schema.engine_options import ENGINE_OPTIONS
from voicehub.errors import InvalidInputError, PluginError

#: The version of the plugin contract. A `Family` written for another one is not loaded.
API_VERSION = 1


@dataclass(frozen=True)
class LLMBackendSupport:
    """One family on one backend: a pairing that has an adapter.

    `options` is the pairing's closed JSON Schema, and `adapter` its `Adapter` class, or
    "module:Class" to import it on first use. Without them, a speech record gets the options
    and the requests that are common to its engine.
    """

    model_type: str
    # `| Any` marks a field that converts a looser form, such as a name or a list.
    backend: LLMBackend | Any
    transports: tuple[LLMBackendTransport, ...] | Any
    default_transport: LLMBackendTransport | Any
    engine: str
    checkpoint_family: str
    notes: str = ""
    task_type_without_reference: str | None = None
    task_type_with_reference: str | None = None
    task_type_aliases: tuple[tuple[str, str], ...] | Any = ()
    reference_format: str = "flat"
    speech_string_options: tuple[str, ...] | Any = ()
    _: KW_ONLY
    options: Mapping[str, Any] | None = field(default=None, hash=False, repr=False)
    adapter: type[Any] | str | None = field(default=None, repr=False)
    #: Options of the model's own runtime that this engine has no field for.
    native_only_options: tuple[str, ...] | Any = field(default=(), repr=False)
    #: The URL schemes that its endpoint may have, such as `("tcp",)`.
    schemes: Sequence[str] = field(default=("http", "https"), repr=False)
    #: Whether the server has no default voice, so that every request must name one.
    needs_voice: bool = field(default=False, repr=False)
    #: False if the model says every sound of its text by design. It is then checked only if asked.
    can_skip_words: bool = field(default=True, repr=False)
    #: The extra that this pairing needs, and the top-level modules by which it is seen to be there.
    extra: str = field(default="", repr=False)
    extra_modules: Sequence[str] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        own = vars(self)
        for name in ("model_type", "engine", "checkpoint_family"):
            if not isinstance(own[name], str) or not own[name].strip():
                raise InvalidInputError(f"A record needs a {name}: a string that is not blank.")
        for name in ("transports", "speech_string_options", "native_only_options", "schemes"):
            if isinstance(own[name], str):
                raise InvalidInputError(f"{name} and its like are tuples of names, not strings.")
            own[name] = tuple(own[name])
        own.update({name: value.strip() for name, value in own.items() if type(value) is str})
        for name in ("task_type_without_reference", "task_type_with_reference"):
            own[name] = own[name] or None
        own.update(
            model_type=self.model_type.lower(),
            backend=declare_backend(self.backend),
            transports=tuple(map(LLMBackendTransport, self.transports)),
            default_transport=LLMBackendTransport(self.default_transport),
            task_type_aliases=tuple(
                (a, t.strip()) for a, t in dict(self.task_type_aliases).items()
            ),
        )
        if "auto" in self.transports or self.default_transport not in self.transports:
            raise InvalidInputError("transports must be concrete, and include default_transport.")
        if self.reference_format not in ("flat", "references"):
            raise InvalidInputError("reference_format must be 'flat' or 'references'.")
        if self.options is not None and self.options.get("additionalProperties") is not False:
            raise InvalidInputError("options must be closed: set additionalProperties to false.")
        if self.backend is LLMBackend.NATIVE and self.adapter is None:
            raise InvalidInputError("A record for the native backend needs an adapter.")
        names = self.speech_string_options
        for name in names:
            if not (isinstance(name, str) and name.isidentifier()) or names.count(name) > 1:
                raise InvalidInputError(f"speech_string_options: {name!r} is not a unique name.")
            if name in common.RESERVED.union(*(s["properties"] for s in ENGINE_OPTIONS.values())):
                raise InvalidInputError(f"speech_string_options cannot redefine {name!r}.")

    @property
    def label(self) -> str:
        """The pairing, as messages name it."""
        return f"{self.model_type} on {self.engine}"

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of every option that `generate` and `stream` take on this pairing."""
        own = self.options or ENGINE_OPTIONS.get(self.backend, ENGINE_OPTIONS[""])
        strings = {name: common.text("Sent as it is.") for name in self.speech_string_options}
        return {**own, "properties": {**strings, **own["properties"], **common.CONTROLS}}

    @property
    def defaults(self) -> dict[str, Any]:
        """The values that are sent unasked."""
        return {
            n: rule["default"] for n, rule in self.schema["properties"].items() if "default" in rule
        }

    @property
    def speech_input_options(self) -> tuple[str, ...]:
        """Every keyword that a call may use, aliases included."""
        return self._spellings([*self.schema["properties"], "output_file"])

    @property
    def speech_default_options(self) -> tuple[str, ...]:
        """The keywords that `model.generation_config` may give a default for."""
        return self._spellings(set(self.schema["properties"]) - set(common.PER_CALL))

    @property
    def speech_native_only_options(self) -> tuple[str, ...]:
        """The keywords that only the model's own runtime takes."""
        return self._spellings(set(self.native_only_options) - set(self.schema["properties"]))

    def _spellings(self, names: Iterable[str]) -> tuple[str, ...]:
        if LLMBackendTransport.SPEECH not in self.transports:
            return ()
        return tuple(sorted(s for name in names for s in common.SPELLINGS.get(name, (name,))))

    def to_dict(self) -> dict[str, Any]:
        """The record as JSON data."""
        names = [stated.name for stated in fields(self) if stated.repr]
        names += ["speech_input_options", "speech_default_options", "speech_native_only_options"]
        data = json.loads(json.dumps({name: getattr(self, name) for name in names}))
        return {**data, "task_type_aliases": dict(self.task_type_aliases)}


@dataclass(frozen=True, kw_only=True)
class RequestAlias:
    """The name and the keys by which OmniRT's request files ask for one of a family's pairings."""

    name: str
    backend: str
    #: What each key of `inputs` and `config` sets: an option, or one of `checkpoint`, `model`,
    #: `endpoint`, `host`, `port`, `api_key`, `timeout` and `format`. If two keys set one thing,
    #: the first here wins.
    keys: Mapping[str, str] = field(hash=False)
    #: Keys that describe the service. The report records them, and nothing is sent.
    recorded: tuple[str, ...] = ()
    #: Options that make one choice together. If a request sets any, a profile's are all dropped.
    groups: tuple[tuple[str, ...], ...] = (("voice", "reference_audio", "reference_text"),)
    #: The service's port on this machine, for a file that names no endpoint.
    port: int
    #: Environment variables that stand in for `endpoint` and `api_key`, by those names.
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)
    #: Changes the options in place, where a table of keys is not enough.
    adjust: Callable[[dict[str, Any]], None] | None = None


@dataclass(frozen=True, kw_only=True)
class Family:
    """What a family's entry point names. The entry point is called after its model type."""

    #: The version of the plugin contract that it was written for: 1.
    api: int
    model_type: str
    records: tuple[LLMBackendSupport, ...]
    aliases: tuple[str, ...] = ()
    #: A regular expression, searched in any case, for the checkpoints that this family claims.
    claims: str | None = None
    #: The backend that an endpoint means when none is named and the family has several.
    default_backend: str | None = None
    #: The checkpoint to use when only the model type is named.
    default_checkpoint: str | None = None
    #: Why the family is refused on a backend where one would expect it.
    blockers: Mapping[str, str] = field(default_factory=dict, hash=False)
    request_aliases: tuple[RequestAlias, ...] = ()

    def __new__(cls, *, api: int = API_VERSION, **_: Any) -> Self:
        # Before __init__, which would stumble over another version's fields.
        if api != API_VERSION:
            raise PluginError(f"it is for plugin API {api}, and this is {API_VERSION}.")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        if any(record.model_type != self.model_type for record in self.records):
            raise InvalidInputError(f"Every record must have the model_type {self.model_type!r}.")
        re.compile(self.claims or "")
