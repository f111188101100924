"""Where a checkpoint's config, weights, tokenizer and stock voices are."""

import re
from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from voicehub import InvalidInputError
from voicehub.plugin import checkpoint_file
from voicehub_pockettts import GATED, OPEN

STOCK_VOICES = (
    *("alba", "anna", "azelma", "bill_boerst", "caro_davy", "charles", "cosette", "daan"),
    *("eponine", "estelle", "eve", "fantine", "george", "giovanni", "jane", "javert", "jean"),
    *("juergen", "lola", "marius", "mary", "michael", "paul", "peter_yearsley", "rafael"),
    *("stuart_bell", "vera"),
)
_VOICES_COMMIT = "a7056f505a4a8ca72d8b5fb1440071d6f1a35739"
#: Each language's code, and the voice that the makers use for it.
_LANGUAGES = {
    "dutch": ("nl", "daan"),
    "english": ("en", "alba"),
    "french": ("fr", "estelle"),
    "german": ("de", "juergen"),
    "italian": ("it", "giovanni"),
    "portuguese": ("pt", "rafael"),
    "spanish": ("es", "lola"),
}
_RELEASED = re.compile(rf"({OPEN}|{GATED})(?:/(.+))?")
_ON_THE_HUB = re.compile(r"hf://([^/]+/[^/]+)/([^@]+)(?:@(.+))?")


class Checkpoint:
    """One of the makers', as `kyutai/pocket-tts/french`, or any place with a `config.yaml`."""

    def __init__(self, location: str, revision: str | None) -> None:
        self._home, self._revision, self._builtin = location, revision, None
        self.language = self.default_voice = None
        if released := _RELEASED.fullmatch(location):
            self._home, name = released[1], released[2] or "english"
            self._builtin = _builtin_config(name)
            self.language, self.default_voice = _LANGUAGES[name.partition("_")[0]]
            folder = f"hf://{OPEN}/languages/{name}/embeddings"
            #: The address of each stock voice's state.
            self.voices = {v: f"{folder}/{v}.safetensors@{_VOICES_COMMIT}" for v in STOCK_VOICES}
            if revision and self._home == GATED:  # a state suits only the weights that made it
                self.voices, self.default_voice = {}, None
        else:
            states = sorted(Path(location).glob("embeddings/*.safetensors"))
            self.voices = {state.stem.lower(): f"embeddings/{state.name}" for state in states}
            self.default_voice = next(iter(self.voices), None)
        self.clones = self._home != OPEN

    @cached_property
    def _config(self) -> dict[str, Any]:
        config = dict(yaml.safe_load((self._builtin or self.file("config.yaml")).read_bytes()))
        # The makers' loader would fall back on these in silence, and then clone noise.
        without_cloning = config.pop("weights_path_without_voice_cloning", None)
        return config if self.clones else config | {"weights_path": without_cloning}

    def local_config(self) -> dict[str, Any]:
        """The config, with each file that it names fetched, so that the loader asks no server."""
        config = deepcopy(self._config)
        for section, key in _files(config):
            section[key] = str(self.file(section[key]))
        return config

    def file(self, address: str) -> Path:
        """A file that the config names, fetched once."""
        home, name, revision = self._place(address)
        if (path := checkpoint_file(home, name, revision)) is None:
            raise FileNotFoundError(f"{home} has no {name}.")
        return path

    def is_on_disk(self, voice: str | None) -> bool:
        """Whether the model, and this stock voice if there is one, need no download."""
        if not (self._builtin or self._has("config.yaml")):
            return False
        needed = [section[key] for section, key in _files(self._config)]
        return all(map(self._has, needed + ([self.voices[voice]] if voice in self.voices else [])))

    def _has(self, address: str) -> bool:
        return bool(checkpoint_file(*self._place(address), fetch=False))

    def _place(self, address: str) -> tuple[str, str, str | None]:
        """The folder or repository, the name in it, and the revision."""
        if not (found := _ON_THE_HUB.fullmatch(address)):
            return self._home, address, self._revision
        home, name, pinned = found.groups()
        return home, name, (self._revision if home == self._home else None) or pinned


def _builtin_config(name: str) -> Path:
    """Found without importing the makers' package, which imports torch."""
    package = find_spec("pocket_tts")
    configs = {
        c.stem: c for c in Path(str(package and package.origin)).parent.glob("config/*.yaml")
    }
    if name not in configs:
        known = ", ".join(sorted(configs))
        raise InvalidInputError(f"Pocket TTS has no model {name!r}. It has: {known}.")
    return configs[name]


def _files(config: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each key that names a file, with the section that it is in."""
    for key, value in config.items():
        if isinstance(value, dict):
            yield from _files(value)
        elif key.endswith("_path") and value:
            yield config, key
