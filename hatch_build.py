"""What a build works out from the tree: every distribution's version, and the bundle's extras.

The noxfile and the tests read the packages through this file too.
"""

import re
import subprocess
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parent
SERIES = "0.2"
#: The folder of each distribution `voicehub-NAME`.
MEMBERS = {
    path.parent.name: path.parent
    for path in [ROOT / "core/pyproject.toml", *sorted(ROOT.glob("packages/*/pyproject.toml"))]
}


def pyproject(folder: Path) -> dict:
    return tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))


def git(*arguments: str) -> str:
    """What git prints. It is empty if there is no git, or this tree is no repository of its own."""
    # Naming the repository keeps git from finding one in a folder above.
    command = ["git", "--no-optional-locks", "--git-dir=.git", *arguments]
    try:
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""


def version() -> str:
    """`0.2.TIME+gCOMMIT`. A shallow clone knows its commit's time, where it has no tag or count."""
    if not (head := git("rev-list", "--timestamp", "--max-count=1", "HEAD")):
        return f"{SERIES}.{last_edit()}"  # in an archive, each file has the commit's time
    seconds, commit = head.split()
    # A rebase makes many commits in one second.
    earlier = int(git("rev-list", "--count", f"--max-age={seconds}", "HEAD")) - 1
    post = f".post{earlier}" if earlier else ""
    edited = f".edited.{last_edit()}" if git("status", "--porcelain", "core", "packages") else ""
    return f"{SERIES}.{stamp(int(seconds))}{post}+g{commit[:7]}{edited}"


def last_edit() -> str:
    files = [folder / "pyproject.toml" for folder in MEMBERS.values()]
    files += (path for folder in MEMBERS.values() for path in folder.glob("src/**/*.*"))
    return stamp(max(path.stat().st_mtime for path in files if path.suffix != ".pyc"))


def stamp(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y%m%d%H%M%S}"


def siblings(needs: list[str]) -> dict[str, str]:
    """The members that these name and those that they need, each with its `[extra]` if any."""
    found: dict[str, str] = {}
    for need in needs:
        if named := re.match(r"voicehub-(\w+)(\[(.+?)\])?", need):
            project = pyproject(MEMBERS[named[1]])["project"]
            added = project["optional-dependencies"][named[3]] if named[3] else []
            own = {named[1]: named[2] or ""} | siblings([*project["dependencies"], *added])
            found |= {name: found.get(name) or extra for name, extra in own.items()}
    return found


def extras() -> dict[str, list[str]]:
    """What each extra of the bundle asks for, by name."""
    settings = pyproject(ROOT)["tool"]["bundle"]
    asked = {name: [f"voicehub-{name}"] for name in MEMBERS if name != "core"}
    for name, folder in MEMBERS.items():
        if "native" in pyproject(folder)["project"].get("optional-dependencies", {}):
            asked[f"{name}-native"] = [f"voicehub-{name}[native]"]
    asked |= settings["extras"]
    for needs in asked.values():
        if any(name in settings["checked"] for name in siblings(needs)):
            needs.append("voicehub-align")
    kept = (needs for extra, needs in asked.items() if extra not in settings["not-in-all"])
    return asked | {"all": [need for needs in kept for need in needs]}


def locations() -> dict[str, str]:
    """Where the installer is to get each member, so that it seeks none in an index."""
    in_pips_clone = re.fullmatch(r"pip-req-build-\w+|voicehub-suite_[0-9a-f]{32}", ROOT.name)
    origin = urlsplit(git("config", "remote.origin.url") if in_pips_clone else "")
    # pip deletes its clone, so paths in it would be of no use to `pip freeze` or pip's cache.
    # They serve only if the address holds a secret, which must not end up in the metadata.
    if not origin.scheme or (origin.username and origin.scheme != "ssh") or origin.password:
        return {name: folder.as_uri() for name, folder in MEMBERS.items()}
    # pip 23.2 takes no address without a host.
    url = origin._replace(netloc=origin.netloc or "localhost").geturl()
    repository = f"git+{url}@{git('rev-parse', 'HEAD')}"
    return {
        name: f"{repository}#subdirectory={folder.relative_to(ROOT).as_posix()}"
        for name, folder in MEMBERS.items()
    }


def bundle() -> dict:
    """The bundle's requirements, as `[project]` would list them."""
    where = locations()

    def located(needs: list[str]) -> list[str]:
        ours = {name: extra for name, extra in siblings(needs).items() if name != "core"}
        others = {need for need in needs if not need.startswith("voicehub-")}
        return [
            *(f"voicehub-{n}{extra} @ {where[n]}" for n, extra in ours.items()),
            *sorted(others),
        ]

    return {
        "dependencies": [f"voicehub-core @ {where['core']}"],
        "optional-dependencies": {extra: located(needs) for extra, needs in extras().items()},
    }


def get_metadata_hook() -> type:
    """hatchling calls this. It is imported here, since the noxfile runs without it."""
    from hatchling.metadata.plugin.interface import MetadataHookInterface

    class Bundle(MetadataHookInterface):
        def update(self, metadata: dict) -> None:
            metadata.update(bundle())

    return Bundle
