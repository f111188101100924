"""What a killed upload leaves in the store: an unfinished file, which holds a recording."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from voicehub.plugin import AtomicFile

if sys.platform != "win32":
    import fcntl

#: A ZIP file names its first member after this many bytes.
_ZIP_HEADER = 30


@contextmanager
def open_in_use(target: AtomicFile) -> Iterator[BinaryIO]:
    """As `target.open`, for a file that `sweep` spares while its writer lives."""
    with ExitStack() as until_it_is_in_place, target.open() as file:
        with suppress(OSError):  # a file system without locks
            until_it_is_in_place.enter_context(_locked(Path(file.name)))
        yield file


def sweep(folder: Path) -> None:
    """Delete the unfinished voices that no one is writing. Any other unfinished file stays."""
    for part in folder.glob(".voicehub-*.part"):
        with suppress(OSError):
            if _is_voice(part):
                with _locked(part):
                    part.unlink()


def _is_voice(part: Path) -> bool:
    with part.open("rb") as file:
        return file.read(100).startswith(b"voice.json", _ZIP_HEADER)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Marks a file as in use until its process ends. On Windows, being open does that."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            fcntl.flock(stack.enter_context(path.open("r+b")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
