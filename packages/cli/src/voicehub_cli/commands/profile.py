"""Check a service profile: `profile validate FILE`."""

import argparse

from voicehub_cli.commands import validate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the one action, `validate`, and its flags."""
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    action = actions.add_parser("validate", help="check a profile offline", allow_abbrev=False)
    action.add_argument("file", metavar="FILE", help="in YAML or JSON")
    action.add_argument("--json", action="store_true", help="print the findings")


def run(arguments: argparse.Namespace) -> int:
    """Check the file as a profile, whatever it looks like."""
    return validate.run(arguments, kind="profile")
