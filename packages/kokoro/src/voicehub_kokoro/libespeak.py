"""espeak-ng 1.52, in the build with which Kokoro's makers read its training text.

Later ones have other rules for Portuguese and Italian. Piper's is another library, whose state is
its own, so the two can work in one process.
"""

import atexit
import ctypes
import os
import shutil
import tempfile
import threading
from functools import cache
from pathlib import Path

from voicehub import OptionalDependencyError

#: Stands between the letters of one sound.
TIE = "\u0361"
_UTF8, _IPA_WITH_TIES = 1, 0x82 | ord(TIE) << 8
# espeak has 160 bytes for the path of its data, and some buffers add a file's name to as many.
_LONGEST_PATH = 130

_lock = threading.Lock()
_voice = ""


def clauses(text: str, voice: str) -> list[tuple[str, str]]:
    """The phonemes of each clause, and the end of its text, with a character beyond it."""
    global _voice
    written, found = text.encode(), []
    buffer = ctypes.create_string_buffer(written)
    place = ctypes.c_void_p(start := ctypes.addressof(buffer))
    with _lock:
        library = _library()
        if voice != _voice:
            _check(library.espeak_ng_SetVoiceByName(voice.encode()))
            _voice = voice
        while place.value:
            sounds = library.espeak_TextToPhonemes(ctypes.byref(place), _UTF8, _IPA_WITH_TIES)
            end = place.value - start if place.value else len(written)
            read = written[max(end - 40, 0) : end]
            found.append(((sounds or b"").decode(errors="ignore"), read.decode(errors="ignore")))
    return found


@cache
def _library() -> ctypes.CDLL:
    import espeakng_loader

    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    library.espeak_ng_InitializePath(os.fsencode(_short(Path(espeakng_loader.get_data_path()))))
    _check(library.espeak_ng_Initialize(None))  # espeak_Initialize would exit on an error
    return library


def _short(folder: Path) -> Path:
    """The folder, or a copy for this process if its path is too long."""
    if len(os.fsencode(folder)) <= _LONGEST_PATH:
        return folder
    scratch, owner = tempfile.mkdtemp(), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # not in a forked child
            shutil.rmtree(scratch, ignore_errors=True)

    return shutil.copytree(folder, Path(scratch, folder.name))


def _check(status: int) -> None:
    if status:
        raise OptionalDependencyError(
            f"espeak-ng cannot read its data (status {status:#x}). "
            "Run: pip install --force-reinstall espeakng-loader"
        )
