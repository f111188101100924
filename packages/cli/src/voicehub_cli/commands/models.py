"""List the installed families and their backends."""

import argparse

from voicehub import list_llm_backend_support
from voicehub.plugin import plugin_problems
from voicehub_cli.console import show, show_json, show_table, tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", help="only those on this backend")
    parser.add_argument("--json", action="store_true", help="print the capability records")


def run(arguments: argparse.Namespace) -> int:
    records = list_llm_backend_support(backend=arguments.backend)
    if arguments.json:
        show_json([record.to_dict() for record in records])
    elif records:
        rows = [
            (r.model_type, r.backend, r.default_transport, r.checkpoint_family) for r in records
        ]
        show_table([("MODEL TYPE", "BACKEND", "TRANSPORT", "CHECKPOINTS"), *rows])
    else:
        show("No family is installed. Each is a package of its own, such as voicehub-piper.")
    for problem in plugin_problems().values():
        tell(f"warning: {problem}")
    return 0
