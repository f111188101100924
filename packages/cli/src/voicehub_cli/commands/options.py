"""List the options of a family."""

import argparse
from collections.abc import Mapping
from typing import Any

from voicehub import get_llm_backend_support
from voicehub.internal import get_family
from voicehub_cli.console import show, show_json, show_table

_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "maxLength": "length <="}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `options`."""
    parser.add_argument("model_type", metavar="TYPE", help="one that `models` lists")
    parser.add_argument("--backend", help="only those on this backend")
    parser.add_argument("--json", action="store_true", help="print the JSON Schema of each backend")


def run(arguments: argparse.Namespace) -> int:
    """Print the family's options on each backend, as a table or as JSON Schema."""
    records = get_family(arguments.model_type).records
    if arguments.backend:
        records = get_llm_backend_support(arguments.model_type, arguments.backend)[:1]
    if arguments.json:
        show_json({record.backend.value: record.schema for record in records})
        return 0
    for record in records:
        show(f"{record.label} (--backend {record.backend})")
        rules = record.schema["properties"].items()
        show_table([(f"  {name}", _values(rule), _meaning(rule)) for name, rule in rules])
        show()
    return 0


def _values(rule: Mapping[str, Any]) -> str:
    bounds = [
        f"{sign} {rule[key]}" for key, sign in _BOUNDS.items() if key in rule and rule[key] < 2**31
    ]
    return ", ".join([str(rule.get("format", rule.get("type", "any"))), *bounds])


def _meaning(rule: Mapping[str, Any]) -> str:
    choices = f" One of: {', '.join(map(str, rule['enum']))}." if "enum" in rule else ""
    default = f" Default: {rule['default']}." if "default" in rule else ""
    return f"{rule.get('description', '')}{choices}{default}"
