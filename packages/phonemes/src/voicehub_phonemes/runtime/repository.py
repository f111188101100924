"""A Hugging Face repository whose files are fetched one by one, and never asked for again."""

import logging
import threading
import time
from contextlib import suppress
from glob import escape
from pathlib import Path

# Home Assistant's list of voices allows a model 3 s.
_WAIT_SECONDS, _FRESH_SECONDS = 2.5, 20

log = logging.getLogger("voicehub.phonemes")


class Repository:
    """Says which of its files are on disk, and whether others could be fetched."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        self.name, self.revision = name, revision
        self._answers, self._fresh_until = False, 0.0

    def on_disk(self, file: str) -> Path | None:
        """The file, if it has been downloaded. This needs no network."""
        from huggingface_hub import try_to_load_from_cache

        try:
            found = try_to_load_from_cache(self.name, file, revision=self.revision)
        except ValueError:  # no repository can have that name
            return None
        if isinstance(found, str):
            return Path(found)
        if self.revision:
            return None
        # Each download moves the cache's `main` to the newest commit, which hides earlier files.
        copies = self.glob(escape(file))
        return max(copies, key=lambda copy: copy.lstat().st_mtime, default=None)

    def glob(self, pattern: str) -> list[Path]:
        """The downloaded files that match, from every revision."""
        from huggingface_hub.constants import HF_HUB_CACHE

        folder = Path(HF_HUB_CACHE, f"models--{self.name.replace('/', '--')}")
        return [file for file in folder.glob(f"snapshots/*/{pattern}") if file.is_file()]

    def answers(self, file: str) -> bool:
        """Whether the hub answers a question about this file. A silent network costs 2.5 s."""
        from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

        def ask() -> None:
            answered = False
            with suppress(Exception):  # the hub's errors differ with its HTTP client and version
                with suppress(errors.EntryNotFoundError):
                    get_hf_file_metadata(hf_hub_url(self.name, file, revision=self.revision))
                answered = True
            self._answers = answered

        if time.monotonic() > self._fresh_until:
            # No timeout of the client's covers looking up the host's name.
            (asking := threading.Thread(target=ask, daemon=True)).start()
            asking.join(_WAIT_SECONDS)
            self._fresh_until = time.monotonic() + _FRESH_SECONDS
            if not self._answers:
                log.info("%s is out of reach, so only the voices on disk are listed.", self.name)
        return self._answers
