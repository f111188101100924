"""Write a working plugin for a new family into voicehub-NAME/."""

import argparse
import re
from importlib.metadata import distributions, entry_points
from importlib.resources import files
from pathlib import Path
from string import Template

from voicehub import InvalidInputError
from voicehub_cli.console import show

_FILES = {
    "pyproject": "pyproject.toml",
    "readme": "README.md",
    "family": "src/$module/__init__.py",
    "adapter": "src/$module/adapter.py",
    "tests": "tests/test_$type.py",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `voicehub new-plugin`."""
    parser.add_argument("name", metavar="NAME", help="the family's model type, such as lark")


def run(arguments: argparse.Namespace) -> int:
    """Fill in the templates. A name that is malformed or taken is refused."""
    name = arguments.name.lower().replace("_", "-").removeprefix("voicehub-")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > 40:
        raise InvalidInputError(
            "A name is up to 40 ASCII letters, digits and hyphens, and starts with a letter."
        )
    taken = {point.name for point in entry_points(group="voicehub")}
    taken |= {d.name[9:] for d in distributions() if (d.name or "").startswith("voicehub-")}
    if name.replace("-", "") in {re.sub(r"[-_]", "", other.lower()) for other in taken}:
        raise InvalidInputError(f"{name} is the name of something installed. Choose another.")
    folder, model_type = Path(f"voicehub-{name}"), name.replace("-", "_")
    if folder.exists():
        raise InvalidInputError(f"{folder} exists. Choose another name, or move it away.")
    words = {
        "name": name,
        "type": model_type,
        "module": f"voicehub_{model_type}",
        "Class": f"{name.title().replace('-', '')}Adapter",
        "Name": name.title().replace("-", ""),
    }
    for template, target in _FILES.items():
        text = (files("voicehub_cli") / "templates" / f"{template}.txt").read_text("utf-8")
        path = folder / Template(target).substitute(words)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Template(text).substitute(words), "utf-8")
    (folder / "src" / words["module"] / "py.typed").touch()
    show(f"Wrote {folder}. In this environment, with VoiceHub's testing extra installed:")
    show(f"  pip install --no-deps -e ./{folder}")
    show(f"  pytest {folder}")
    return 0
