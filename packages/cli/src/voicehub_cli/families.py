"""VoiceHub's own families, whether or not they are installed."""

import json
from importlib.metadata import entry_points
from importlib.resources import files

import voicehub


def our_families() -> dict[str, dict[str, str]]:
    """The extra and the models of each, by its model type."""
    return dict(json.loads((files("voicehub_cli") / "families.json").read_bytes()))


def left_behind() -> dict[str, str]:
    """The problem with each that an upgrade passed over. It loads, but may fail or go unchecked."""
    ours, series, problems = our_families(), voicehub.__version__.split(".")[:2], {}
    for point in entry_points(group="voicehub"):
        if point.name in ours and point.dist and point.dist.version.split(".")[:2] != series:
            problems[point.name] = (
                f"{point.dist.name} {point.dist.version} is of another release than the core. "
                f"Install again with the extra {ours[point.name]['extra']}."
            )
    return problems
