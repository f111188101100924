"""The layout, as rules for import-linter: `python -m tests.import_rules`.

A layer imports only those below it, and names with a bar between them do not import each other.
Imports inside functions and for type checking count. A package that is not named here is a family.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from hatch_build import MEMBERS, ROOT

ABOVE_FAMILIES = [
    "bench | elevenlabs | ray | wyoming",
    "narrate | server",
    "align | cli | testing | transformers | whisper",
]
BELOW_FAMILIES = ["native | phonemes | voices", "audio | kernels | text", "core"]
LAYERS = {
    "voicehub": [
        "plugin | internal | options | llm_serving | architectures",
        "_model",
        "_dispatch | _engines | _phonemes",
        "_contract",
        "_registry",
        "_config",
        "_schema",
        "_media",
        "_plugins | _security",
        "_files | _hints | _siblings | _version | _warnings",
        "errors",
        "_types",
    ],
    "voicehub._engines": ["speech | tokens", "common"],
    "voicehub_voices": [
        "internal",
        "library",
        "choice | voice",
        "key | stretch | store",
        "leftovers | stored",
    ],
    "voicehub_server": [
        *("command", "process", "gateway", "app", "routes", "web", "speaking", "service"),
        *("cache | journal", "access | models", "keys"),
        *("hangup | settings | speech | tasks", "errors"),
    ],
    "voicehub_narrate": [
        *("internal", "commands", "shards", "book | dubs | tables", "publishing | words"),
        *("jobs", "script", "documents"),
    ],
}
#: What may import the command's package, in the packages that are libraries too.
COMMAND_USERS = {
    "voicehub_server": ["command"],
    "voicehub_narrate": ["commands", "commands.**", "internal"],
}
#: IndexTTS adds routes and a command through hooks, which run only where the gateway is installed.
UPWARD = [
    "voicehub_indextts.routes -> voicehub_server",
    "voicehub_indextts.hooks -> voicehub_server",
]

PACKAGES = {name: next(folder.glob("src/voicehub*/")).name for name, folder in MEMBERS.items()}
FAMILIES = sorted(set(MEMBERS) - set(re.findall(r"\w+", str(ABOVE_FAMILIES + BELOW_FAMILIES))))
#: These show that a vendor can do the same, so they import no `internal` module.
VENDOR_LIKE = [*FAMILIES, "elevenlabs", "transformers", "wyoming"]
PUBLIC = re.findall(r"^::: (\S+)", (ROOT / "docs/reference/api.md").read_text("utf-8"), re.M)


def contracts():
    layers = [*ABOVE_FAMILIES, " | ".join(FAMILIES), *BELOW_FAMILIES]
    yield {
        "name": "A package imports only those below it, and no family imports another",
        "type": "layers",
        "layers": [re.sub(r"\w+", lambda name: PACKAGES[name[0]], layer) for layer in layers],
        "ignored_imports": UPWARD,
    }
    yield {
        "name": "No package has an import circle",
        "type": "acyclic_siblings",
        "ancestors": list(PACKAGES.values()),
    }
    for container, layers in LAYERS.items():
        yield {
            "name": f"The layers of {container}",
            "type": "layers",
            "containers": [container],
            "layers": layers,
            "exhaustive": True,
        }
    yield {
        "name": "Only their commands import the command's package",
        "type": "forbidden",
        "source_modules": list(COMMAND_USERS),
        "forbidden_modules": ["voicehub_cli"],
        "ignored_imports": [
            f"{package}.{module} -> {target}"
            for package, modules in COMMAND_USERS.items()
            for module in modules
            for target in ("voicehub_cli", "voicehub_cli.*")
        ],
        "unmatched_ignored_imports_alerting": "none",
    }


def private_imports(graph):
    """Of another package, only the modules in the API reference and `internal` may be imported."""
    for name, package in PACKAGES.items():
        allowed = {*PACKAGES.values(), *PUBLIC}
        if name not in VENDOR_LIKE:
            allowed |= {f"{other}.internal" for other in PACKAGES.values()}
        for module in sorted({package, *graph.find_descendants(package)}):
            for imported in sorted(graph.find_modules_directly_imported_by(module) - allowed):
                if imported.partition(".")[0] != package:
                    yield f"{module} imports {imported}, which is private."


def main():
    import grimp
    from importlinter.cli import lint_imports

    sys.path[:0] = [str(folder / "src") for folder in MEMBERS.values()]
    tables = [("[tool.importlinter]", {"root_packages": list(PACKAGES.values())})]
    tables += (("[[tool.importlinter.contracts]]", contract) for contract in contracts())
    lines = []
    for header, table in tables:  # these values are written alike in JSON and in TOML
        lines += [header, *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "rules.toml")).write_text("\n".join(lines))
        status = lint_imports(str(file), no_cache=True, no_logo=True)
    private = list(private_imports(grimp.build_graph(*PACKAGES.values(), cache_dir=None)))
    print(*private or ["No package imports what is private to another."], sep="\n")
    return 1 if private else status


if __name__ == "__main__":
    sys.exit(main())
