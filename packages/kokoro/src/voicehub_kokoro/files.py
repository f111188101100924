"""Where the graphs and the voices come from: a Hugging Face repository, or a folder like it."""

import logging
import threading
from collections import defaultdict
from pathlib import Path

from voicehub import LLMBackendRequestError
from voicehub.plugin import checkpoint_file

REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
# The makers' own repository has the same weights, but only for torch.
_OTHER_NAMES = ("kokoro", "kokoro-82m", "hexgrad/kokoro-82m")
_GRAPHS = {False: "onnx/model.onnx", True: "onnx/model_quantized.onnx"}
# The published voices, so that naming one needs no network.
_VOICES = """
af alloy aoede bella heart jessica kore nicole nova river sarah sky;
am adam echo eric fenrir liam michael onyx puck santa; bf alice emma isabella lily;
bm daniel fable george lewis; ef dora; em alex santa; ff siwis; hf alpha beta; hm omega psi;
if sara; im nicola; jf alpha gongitsune nezumi tebukuro; jm kumo; pf dora; pm alex santa;
zf xiaobei xiaoni xiaoxiao xiaoyi; zm yunjian yunxi yunxia yunyang
"""

# More downloads than this wait their turn. There are only so many files, so the total has a bound.
_DOWNLOADS = threading.Semaphore(2)

log = logging.getLogger("voicehub.kokoro")


class Files:
    def __init__(self, location: str, revision: str | None = None) -> None:
        from voicehub_phonemes import Repository  # listing the families imports this module

        self._location = REPOSITORY if location.lower() in _OTHER_NAMES else location
        self._repository, path = Repository(self._location, revision), Path(location)
        self._folder = path if path.is_absolute() or location.startswith(".") else None
        self._each: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def voices(self) -> list[str]:
        if not self._folder:
            rows = map(str.split, _VOICES.split(";"))
            return [f"{kind}_{name}" for kind, *names in rows for name in names]
        if names := sorted(file.stem for file in self._folder.glob("voices/*.bin")):
            return names
        raise FileNotFoundError(f"There is no Kokoro voice (voices/NAME.bin) in {self._folder}.")

    def offered(self) -> list[str]:
        """The voices that can speak: offline, only those on disk."""
        if self._folder or self._repository.answers("tokenizer.json"):
            return self.voices()
        return [name for name in self.voices() if self.on_disk(f"voices/{name}.bin")]

    def graph(self, quantized: bool | None) -> str:
        """Its name. With no choice it is the full one, unless a folder has only the other."""
        if quantized is None and self._folder:
            quantized = not (self._folder / _GRAPHS[False]).is_file()
        return _GRAPHS[bool(quantized)]

    def find(self, name: str) -> Path:
        if self._folder:
            return self._get(name)
        # A file that is already here needs no network, not even to ask if it changed.
        if cached := self.on_disk(name):
            return cached
        with self._each[name], _DOWNLOADS:
            if cached := self.on_disk(name):
                return cached
            log.info("Downloading Kokoro's %s, once.", name)
            return self._get(name)

    def on_disk(self, name: str) -> Path | None:
        if self._folder:
            return self._folder / name if (self._folder / name).is_file() else None
        return self._repository.on_disk(name)

    def _get(self, name: str) -> Path:
        try:
            file = checkpoint_file(self._location, name, self._repository.revision)
        except OSError as error:
            failure = LLMBackendRequestError(f"{error} `voicehub pull` fetches it ahead.")
            if name != "tokenizer.json":  # other calls may need only what is here
                failure.option = "voice" if name.startswith("voices/") else "quantized"
            raise error if self._folder else failure from error.__cause__
        if file is None:
            raise FileNotFoundError(f"{self._location} has no {name}, which Kokoro needs.")
        return file
