"""`python -m tests.public_api COMMIT` lists what would break a program written for that commit.

griffe compares Python's names and signatures. Commands, flags, pairings, options and routes are
listed by running each side's own code.
"""

import argparse
import asyncio
import io
import os
import subprocess
import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

#: Besides each package's top level. Every other module is private, whatever its name.
PUBLIC_MODULES = {
    *(
        f"voicehub.{name}"
        for name in ("architectures", "errors", "llm_serving", "options", "plugin")
    ),
    "voicehub_audio.books",
    "voicehub_testing.conformance",
}


def sources(root):
    return [root / "core/src", *sorted(root.glob("packages/*/src"))]


def load(root):
    """Each package under `root`, as griffe reads it. Only the public modules are marked public."""
    import griffe

    loader = griffe.GriffeLoader(search_paths=sources(root), allow_inspection=False)
    names = [path.parent.name for src in sources(root) for path in src.glob("*/__init__.py")]
    packages = {name: loader.load(name, try_relative_path=False) for name in names}
    loader.resolve_aliases(external=False)
    for package in packages.values():
        package.exports = package.exports or ["FAMILY"]
        for module in package.members.values():
            if not module.is_alias and module.is_module:
                module.public = module.path in PUBLIC_MODULES
    return packages


def python_breaks(old_root, new_root):
    import griffe

    old, new = load(old_root), load(new_root)
    for name, package in old.items():
        if name not in new:
            yield f"The package {name} was removed."
            continue
        for found in griffe.find_breaking_changes(package, new[name]):
            # A value is an expression to griffe, so it would report every change of wording.
            if found.kind is not griffe.BreakageKind.ATTRIBUTE_CHANGED_VALUE:
                parameter = getattr(found.old_value or found.new_value, "name", "")
                yield f"{found.obj.path}: {found.kind.value} ({parameter})"


def print_surface():
    import httpx

    import voicehub
    from voicehub_cli.app import _parser

    def flags(parser, command):
        for action in parser._actions:
            print(*(f"{command} {flag}" for flag in action.option_strings), sep="\n")
            if isinstance(action, argparse._SubParsersAction):
                for name, inner in action.choices.items():
                    flags(inner, f"{command} {name}")

    flags(_parser(None), "voicehub")
    for record in voicehub.list_llm_backend_support():
        for name, rules in record.schema["properties"].items():
            option = f"{record.model_type} on {record.backend}: {name}"
            print(option, *(f"{option}={value}" for value in rules.get("enum", ())), sep="\n")
    with suppress(ImportError):  # a commit from before the gateway
        from voicehub_server import Gateway

        models = {"piper": voicehub.AutoModelForTextToSpeech.from_pretrained(model_type="piper")}
        transport = httpx.ASGITransport(Gateway(models))
        client = httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1")
        for path, methods in asyncio.run(client.get("/openapi.json")).json()["paths"].items():
            print(*(f"{method.upper()} {path}" for method in methods), sep="\n")


def surface(root):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sources(root)))}
    command = [sys.executable, "-P", __file__, "--surface"]
    return set(subprocess.check_output(command, env=environment, text=True).splitlines())


def breaks(old_root, new_root):
    gone = sorted(surface(old_root) - surface(new_root))
    return [*dict.fromkeys(python_breaks(old_root, new_root)), *(f"{g}: removed" for g in gone)]


def main(commit):
    archive = subprocess.check_output(["git", "archive", commit, "core", "packages"])
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        found = breaks(Path(folder), Path.cwd())
    print(*found or [f"Nothing breaks a program written for {commit}."], sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(print_surface() if sys.argv[1] == "--surface" else main(sys.argv[1]))
