"""Where voices come from: a Hugging Face repository, a folder, or one file."""

import json
import logging
import re
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

from voicehub import LLMBackendCompatibilityError, LLMBackendRequestError, VoiceHubError
from voicehub_phonemes import Repository
from voicehub_piper.downloads import DOWNLOADS, is_for_a_caller

REPOSITORY = "rhasspy/piper-voices"
DEFAULT_VOICE = "en_US-ljspeech-medium"
_CATALOGUE = "voices.json"
_NAME = re.compile(r"([a-z]{2,3})_([a-z]{2})-(\w+)-(x_low|low|medium|high)", re.IGNORECASE)

log = logging.getLogger("voicehub.piper")


class LocalVoices:
    def __init__(self, path: Path) -> None:
        self._path = path

    def _files(self) -> dict[str, Path]:
        files = sorted(self._path.rglob("*.onnx")) if self._path.is_dir() else [self._path]
        if not files or not files[0].is_file():
            raise FileNotFoundError(f"There is no Piper voice (.onnx) at {self._path}.")
        return {file.stem: file for file in files}

    def offered(self) -> list[str]:
        return list(self._files())

    def is_on_disk(self, voice: str | None) -> bool:
        with suppress(FileNotFoundError):
            return self.find(voice)[1].is_file()
        return False

    def find(self, voice: str | None) -> tuple[Path, Path]:
        files = self._files()
        matches = [file for name, file in files.items() if name.lower() == (voice or name).lower()]
        if not matches:
            raise _unknown(voice or "", list(files))
        return matches[0], Path(f"{matches[0]}.json")

    def settings(self, voice: str | None) -> Path:
        return self.find(voice)[1]

    def has_settings(self, voice: str | None) -> bool:
        return True

    def language(self, voice: str | None) -> str | None:
        """From the voice's settings. A voice that has none is reported when it is loaded."""
        try:
            settings = json.loads(self.find(voice)[1].read_bytes())
            return str(settings.get("language", {}).get("code") or settings["espeak"]["voice"])
        except (OSError, ValueError, LookupError, AttributeError, TypeError, VoiceHubError):
            return None

    def speakers(self, voice: str | None) -> list[str]:
        try:
            return list(json.loads(self.find(voice)[1].read_bytes())["speaker_id_map"])
        except (OSError, ValueError, LookupError, TypeError):
            return []

    def is_voice(self, name: str) -> bool:
        return name.lower() in map(str.lower, self._files())


class HubVoices:
    def __init__(self, repository: Repository, default: str) -> None:
        self._repository, self._default = repository, default
        self._cached = repository.on_disk

    def offered(self) -> list[str]:
        """Those that can speak: all that the repository has now, or offline those on disk."""
        if self._repository.answers(_CATALOGUE):
            return sorted(_catalogue(self._fetch(_CATALOGUE)))
        graphs = self._repository.glob("*/*/*/*/*.onnx")
        return sorted({graph.stem for graph in graphs if self.is_on_disk(graph.stem)})

    def is_on_disk(self, voice: str | None) -> bool:
        parts = _NAME.fullmatch(voice or self._default)
        return bool(parts and self._cached(_name_and_graph(parts)[1]) and self.has_settings(voice))

    def names(self) -> list[str]:
        return sorted(_catalogue(self._download(_CATALOGUE)))

    def is_voice(self, name: str) -> bool:
        return bool(_NAME.fullmatch(name))

    def speakers(self, voice: str | None) -> list[str]:
        """From the list of voices, if that is here."""
        catalogue = self._cached(_CATALOGUE)
        entry = _catalogue(catalogue).get(voice or self._default, {}) if catalogue else {}
        return list(entry.get("speaker_id_map", ()))

    def find(self, voice: str | None) -> tuple[Path, Path]:
        voice = voice or self._default
        if parts := _NAME.fullmatch(voice):
            try:
                if files := self._files(*_name_and_graph(parts)):
                    return files
            except LLMBackendRequestError:
                if not self._is_unlisted(voice):
                    raise
        names = self.names()
        same = next(
            (name for name in names if name != voice and name.lower() == voice.lower()), None
        )
        if same:
            return self.find(same)
        raise _unknown(voice, names)

    def settings(self, voice: str | None) -> Path:
        """Without the graph, which is ten thousand times the size."""
        if parts := _NAME.fullmatch(voice or self._default):
            with suppress(LLMBackendRequestError):  # `find` knows what may be wrong with the name
                return self._download(f"{_name_and_graph(parts)[1]}.json")
        return self.find(voice)[1]

    def has_settings(self, voice: str | None) -> bool:
        parts = _NAME.fullmatch(voice or self._default)
        return bool(parts and self._cached(f"{_name_and_graph(parts)[1]}.json"))

    def language(self, voice: str | None) -> str | None:
        """From the voice's name, so that nothing is downloaded."""
        parts = _NAME.fullmatch(voice or self._default)
        return parts and f"{parts[1].lower()}_{parts[2].upper()}"

    def _files(self, name: str, model: str) -> tuple[Path, Path] | None:
        """A voice's graph and settings; None if a server's caller has made its name up."""
        if (graph := self._cached(model)) and (settings := self._cached(f"{model}.json")):
            return graph, settings
        if is_for_a_caller() and self._is_unlisted(name):
            return None
        with DOWNLOADS.of(name):
            settings = self._download(f"{model}.json")
            return self._download(model, announce=name), settings

    def _is_unlisted(self, name: str) -> bool:
        with suppress(LLMBackendRequestError):  # a repository need not have a list
            return name not in self.names()
        return False

    def _download(self, file: str, announce: str | None = None) -> Path:
        # A voice that is already here needs no network, not even to ask if it changed.
        return self._cached(file) or self._fetch(file, announce)

    def _fetch(self, file: str, announce: str | None = None) -> Path:
        from huggingface_hub import hf_hub_download

        name, revision = self._repository.name, self._repository.revision
        try:
            if announce:
                log.info("Downloading the voice %s, once.", announce)
            return Path(hf_hub_download(name, file, revision=revision))
        except Exception as error:  # the hub's errors differ with its HTTP client and version
            reason = str(error).strip().partition("\n")[0]
            failure = LLMBackendRequestError(
                f"Could not download {file} from {name}: {reason} Check the network, fetch it "
                "ahead with `voicehub pull`, or name a local .onnx file as the model."
            )
            failure.option = "voice"  # the others may be well
            raise failure from error


def _name_and_graph(parts: re.Match[str]) -> tuple[str, str]:
    language, speaker, quality = parts[1].lower(), parts[3], parts[4].lower()
    locale = f"{language}_{parts[2].upper()}"
    name = f"{locale}-{speaker}-{quality}"
    return name, f"{language}/{locale}/{speaker}/{quality}/{name}.onnx"


@lru_cache(4)
def _catalogue(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes()))


def _unknown(voice: str, names: list[str]) -> LLMBackendCompatibilityError:
    close = [name for name in names if voice.lower() in name.lower()]
    close = close[:3] or get_close_matches(voice[:100], names, n=3)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    return LLMBackendCompatibilityError(
        f"piper has no voice {voice!r}.{hint} `voicehub voices` and list_voices() name them all. "
        "One of a voice's several speakers is chosen with speaker_name."
    )


def voices_of(checkpoint: str, revision: str | None = None) -> LocalVoices | HubVoices:
    path = Path(checkpoint).expanduser()
    if path.suffix.lower() == ".onnx" or path.is_dir() or path.is_absolute():
        return LocalVoices(path)
    if _NAME.fullmatch(checkpoint):
        return HubVoices(Repository(REPOSITORY, revision), checkpoint)
    name = REPOSITORY if checkpoint.lower() == "piper" else checkpoint
    return HubVoices(Repository(name, revision), DEFAULT_VOICE)
