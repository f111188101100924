"""Importing the makers' code, and noticing what transformers only logs while it loads."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from importlib.metadata import version
from types import ModuleType

from packaging.specifiers import SpecifierSet

from voicehub import LLMBackendSupport, OptionalDependencyError


def version_clash(support: LLMBackendSupport, versions: str) -> str | None:
    """What to do, if the installed transformers is not one of `versions`."""
    if not versions:  # the model may not use it at all
        return None
    if SpecifierSet(versions).contains(installed := version("transformers"), prereleases=True):
        return None
    return (
        f"{support.label} needs transformers{versions}, and this environment has {installed}. "
        f"Install {_package(support)} in an environment of its own. Others can then "
        "use the model through `voicehub serve`."
    )


def import_makers(support: LLMBackendSupport, module: str) -> ModuleType:
    """The module, or an error that names the extra which installs it."""
    try:
        # Some print as they are imported, and stdout may be carrying audio.
        with redirect_stdout(sys.stderr), warnings.catch_warnings(action="ignore"):
            return import_module(module)
    except Exception as error:  # a library built for another torch raises almost anything
        reason = str(error).partition("\n")[0][:200]
        raise OptionalDependencyError(
            f"{support.label} cannot import {module} ({reason}). Install {_package(support)} "
            "again, with a torch and a torchaudio of the same build."
        ) from error


def _package(support: LLMBackendSupport) -> str:
    return f"VoiceHub's {support.extra} extra" if support.extra else "its plugin"


@contextmanager
def random_weights() -> Iterator[list[str]]:
    """Collects transformers' reports of weights that it did not find, and so made up.

    The makers' loaders cannot pass on `output_loading_info`, which leaves only the log.
    """
    reports: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        if "newly initialized" in (message := record.getMessage()):
            reports.append(message)
        return record.levelno >= shown

    logger = logging.getLogger("transformers.modeling_utils")
    level, shown = logger.level, logger.getEffectiveLevel()
    if shown > logging.WARNING:  # the user has silenced it
        logger.setLevel(logging.WARNING)
    logger.addFilter(note)
    try:
        yield reports
    finally:
        logger.removeFilter(note)
        logger.setLevel(level)
