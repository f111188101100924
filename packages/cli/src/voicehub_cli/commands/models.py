"""List the installed families and their backends."""

import argparse

from voicehub import list_llm_backend_support
from voicehub.internal import plugin_problems
from voicehub_cli.console import show, show_json, show_table, tell
from voicehub_cli.families import our_families


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `models`."""
    parser.add_argument("--backend", help="only those on this backend")
    parser.add_argument("--all", action="store_true", help="also those that are not installed")
    parser.add_argument("--json", action="store_true", help="print the capability records")


def run(arguments: argparse.Namespace) -> int:
    """Print each installed pairing, and warn of plugins that failed to load."""
    records = list_llm_backend_support(backend=arguments.backend)
    absent = _absent() if arguments.all else []
    if arguments.json:
        others = [{"model_type": n, "installed": False, "extra": extra} for n, extra, _ in absent]
        show_json([*(record.to_dict() for record in records), *others])
    elif records:
        rows = [
            (r.model_type, r.backend, r.default_transport, r.checkpoint_family) for r in records
        ]
        show_table([("MODEL TYPE", "BACKEND", "TRANSPORT", "CHECKPOINTS"), *rows])
    else:
        show("No family is installed. Each is a package of its own, such as voicehub-piper.")
    if absent and not arguments.json:
        show("")
        show('Not installed. In a clone of VoiceHub, pip install ".[EXTRA]" adds one.')
        show_table([("MODEL TYPE", "EXTRA", "MODELS"), *absent])
    for problem in plugin_problems().values():
        tell(f"warning: {problem}")
    return 0


def _absent() -> list[tuple[str, str, str]]:
    """The model type, extra and models of each of VoiceHub's families that is not installed."""
    installed = {record.model_type for record in list_llm_backend_support()}
    ours = our_families()
    return [(n, ours[n]["extra"], ours[n]["models"]) for n in ours if n not in installed]
