"""The folder that keeps prepared models, so that only a model's first use pays to prepare it."""

import ctypes
import json
import logging
import os
import platform
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import xxhash

from voicehub_phonemes.runtime.entry import Entry, checksum, write_entry
from voicehub_phonemes.runtime.prepared import Parts, Prepared, in_memory

Build = Callable[[Path], Parts]

_FORMAT = 1
_MOST_BYTES = 4_000_000_000
_ENTRY = re.compile(r"v\d+-[0-9a-f]{32}")

log = logging.getLogger("voicehub.cache")


def prepare(file: Path, build: Build, *, variant: str = "", device: str = "cpu") -> Prepared:
    """What `build` makes of `file`, ready to run. On the CPU it comes from the cache if it can.

    An entry is tied to the file's content, the code of `build`'s package, onnxruntime and the CPU.
    `variant` must name anything else that shapes the parts.
    """
    if device == "cpu":
        name = _entry_name(file, build, variant)
        try:
            return _cached(_folder() / name, lambda: build(file))
        except Exception as error:  # if the model is at fault and not the cache, it fails again
            log.debug("%s is not cached: %r", file, error)
    return in_memory(build(file), device)


def _folder() -> Path:
    if chosen := os.environ.get("VOICEHUB_CACHE_DIR"):
        return Path(chosen).expanduser().absolute() / "graphs"
    from platformdirs import user_cache_path

    return user_cache_path("voicehub", appauthor=False) / "graphs"


def _entry_name(file: Path, build: Build, variant: str) -> str:
    import onnxruntime

    function = getattr(build, "func", build)  # of a partial
    packages = Path(sys.modules[function.__module__].__file__ or "").parent, Path(__file__).parent
    code = [checksum(source) for package in packages for source in sorted(package.rglob("*.py"))]
    # onnxruntime lays weights out for the CPU's vectors.
    cpu = platform.machine(), np.show_config("dicts").get("SIMD Extensions")
    facts = checksum(file), function.__qualname__, variant, code, onnxruntime.__version__, cpu
    return f"v{_FORMAT}-{xxhash.xxh3_128_hexdigest(json.dumps(facts).encode())}"


def _cached(entry: Path, build: Callable[[], Parts]) -> Prepared:
    with suppress(Exception):  # onnxruntime's errors share no narrower base
        return _use(entry)
    from filelock import FileLock

    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.parent / "lock"):  # readers need none: an entry appears whole
        with suppress(Exception):  # another process may have made it during the wait
            return _use(entry)
        unfinished = entry.with_name("unfinished")
        for folder in (unfinished, entry):
            shutil.rmtree(folder, ignore_errors=True)
        unfinished.mkdir()
        try:
            write_entry(unfinished, build())
            unfinished.rename(entry)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)
        _give_back_memory()
        _make_room(entry)
        return _use(entry)


def _use(entry: Path) -> Prepared:
    with suppress(OSError):  # a read-only cache drops nothing, so it needs no times
        os.utime(entry)
    return Entry(entry)


def _give_back_memory() -> None:
    """glibc would keep what the build has freed, which is more than the model then needs."""
    if platform.system() == "Linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _make_room(newest: Path) -> None:
    """Drop the entries that have gone unused the longest. A process that has one open keeps it."""
    entries = [entry for entry in newest.parent.iterdir() if _ENTRY.fullmatch(entry.name)]
    total = 0
    for entry in sorted(entries, key=lambda e: (e == newest, e.stat().st_mtime), reverse=True):
        total += sum(file.stat().st_size for file in entry.glob("*"))
        if total > _MOST_BYTES and entry != newest:
            shutil.rmtree(entry, ignore_errors=True)
