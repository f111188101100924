"""Starts or joins Ray, and shares its machines among workers."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass

from voicehub import InvalidInputError
from voicehub_narrate.internal import Recipe
from voicehub_voices import VoiceLibrary


def connect(address: str) -> None:
    """`local` starts a cluster that only this machine can reach, with no dashboard."""
    if address.startswith("ray://"):
        raise InvalidInputError("Ray Data needs the command to run on a node, and not over ray://.")
    # A lost driver's claim on the cores would hold its successor to one worker for 3 minutes.
    os.environ.setdefault("RAY_DATA_AUTOSCALING_REQUEST_EXPIRE_TIME_S", "30")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        # Despite its name, this is how Ray is kept on loopback on every system. Imports read it.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
    except (ConnectionError, ValueError) as error:
        raise InvalidInputError(f"Ray cannot be reached at {address}: {error}") from None


@dataclass(frozen=True)
class Share:
    workers: int
    #: The takes that each makes at once.
    jobs: int
    on_gpu: bool


def share(recipe: Recipe, resources: Mapping[str, float], tasks: int) -> Share:
    """The recipe's `jobs` counts the takes in flight in the whole cluster."""
    with VoiceLibrary(folder=recipe.voices_dir, choice=recipe.choice) as library:
        voice = library.voice(recipe.voice).with_options(recipe.options)
        on_gpu, usual = voice.model.device.startswith("cuda"), voice.plan().concurrency
    if on_gpu and not (resources.get("GPU") or recipe.jobs):
        raise InvalidInputError("The cluster has no GPU. If it adds them on demand, give --jobs.")
    slots = max(int(resources.get("GPU" if on_gpu else "CPU", 0)), 1)
    if voice.model.llm_backend == "native":
        return Share(min(recipe.jobs or slots, tasks), 1, on_gpu)
    requests = recipe.jobs or usual
    workers = min(slots, requests, tasks)
    return Share(workers, requests // workers, on_gpu)
