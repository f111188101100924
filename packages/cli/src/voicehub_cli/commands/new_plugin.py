"""Write a working plugin for a new family into voicehub-NAME/."""

import argparse
import json
import re
import shlex
from importlib.metadata import Distribution, distributions, entry_points
from importlib.resources import files
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from voicehub import InvalidInputError
from voicehub_cli.console import show
from voicehub_cli.families import our_families

_FILES = {
    "pyproject": "pyproject.toml",
    "readme": "README.md",
    "gitignore": ".gitignore",
    "noxfile": "noxfile.py",
    "workflow": ".github/workflows/tests.yml",
    "$kind/family": "src/$module/__init__.py",
    "$kind/adapter": "src/$module/adapter.py",
    "$kind/tests": "tests/test_$type.py",
}
#: The libraries that each kind depends on, and the extras of VoiceHub that its tests need.
_KINDS: dict[str, tuple[list[str], str]] = {
    "speech": ([], "testing"),
    "tokens": (["huggingface-hub>=0.30", "numpy", "tokenizers>=0.20,<1"], "testing"),
    "local": (["numpy"], "testing,text"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `voicehub new-plugin`."""
    parser.add_argument("name", metavar="NAME", help="the family's model type, such as lark")
    parser.add_argument(
        "--kind",
        choices=_KINDS,
        default="speech",
        help="behind an engine's speech route (the default), a language model with a codec, "
        "or an engine in this process",
    )


def run(arguments: argparse.Namespace) -> int:
    """Fill in the templates. A name that is malformed or taken is refused."""
    name = arguments.name.lower().replace("_", "-").removeprefix("voicehub-")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > 40:
        raise InvalidInputError(
            "A name is up to 40 ASCII letters, digits and hyphens, and starts with a letter."
        )
    installed = {d.name[9:]: d for d in distributions() if (d.name or "").startswith("voicehub-")}
    if name.replace("-", "") in _taken(installed):
        raise InvalidInputError(f"{name} is taken, by VoiceHub or a plugin. Choose another name.")
    folder, model_type = Path(f"voicehub-{name}"), name.replace("-", "_")
    if folder.exists():
        raise InvalidInputError(f"{folder} exists. Choose another name, or move it away.")
    dependencies, extras = _KINDS[arguments.kind]
    source = _source(installed)
    words = {
        "kind": arguments.kind,
        "dependencies": json.dumps(dependencies),
        "extras": extras,
        "source": json.dumps(source),
        "name": name,
        "type": model_type,
        "module": f"voicehub_{model_type}",
        "Name": name.title().replace("-", ""),
    }
    for template, target in _FILES.items():
        file = Template(f"templates/{template}.txt").substitute(words)
        text = files("voicehub_cli").joinpath(file).read_text("utf-8")
        path = folder / Template(target).substitute(words)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Template(text).substitute(words), "utf-8")
    (folder / "src" / words["module"] / "py.typed").touch()
    show(f"Wrote {folder}. To test it in this environment:")
    if "testing" not in installed:  # or the user might guess a name, and ask an index for it
        kit = f"voicehub-suite[testing] @ {source}" if source else "PATH/TO/VOICEHUB[testing]"
        show(f"  pip install {shlex.quote(kit)}")
    show(f"  pip install -e ./{folder}")
    show(f"  pytest {folder}")
    origin = source or "the clone or git+URL in VOICEHUB_SOURCE"
    show(f"`nox` in that folder tests it in an environment of its own, with VoiceHub from {origin}")
    return 0


def _taken(installed: dict[str, Distribution]) -> set[str]:
    """Names without their separators. Ours count before they are installed: pip would swap them."""
    families = our_families()
    names = {"native", "suite", "testing", *installed, *families}
    names.update(family["extra"] for family in families.values())
    if suite := installed.get("suite"):
        names.update(suite.metadata.get_all("Provides-Extra", []))
    names.update(entry_points(group="voicehub").names)
    return {re.sub(r"[-_]", "", name.lower()) for name in names}


def _source(installed: dict[str, Distribution]) -> str:
    """The clone or the commit that this VoiceHub was installed from. Empty for a wheel."""
    # The bundle's record comes first, since its members' may name a folder that pip has deleted.
    suite = installed.get("suite")
    origin = json.loads((suite or installed["core"]).read_text("direct_url.json") or "{}")
    url: str = origin.get("url", "")
    if commit := origin.get("vcs_info", {}).get("commit_id"):
        # The noxfile will be published, so it gets no token or password. ssh needs its user.
        parts = urlsplit(url)
        user = f"{parts.username}@" if parts.scheme == "ssh" and parts.username else ""
        host = parts.netloc.rpartition("@")[2] or "localhost"  # pip 23.2 needs a host
        return f"git+{parts.scheme}://{user}{host}{parts.path}@{commit}"
    if "dir_info" not in origin:
        return ""
    return url if suite else url.rstrip("/").removesuffix("/core")
