"""`nox` runs the checks. `nox -l` lists them all, and `nox -s "package(piper)"` runs one."""

import re
import shutil
import tempfile
import tomllib
from pathlib import Path

import nox

nox.needs_version = ">=2026.10.20"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.allow_parallel = True
nox.options.error_on_missing_interpreters = True
# The longest first, for `nox -j 2`.
nox.options.sessions = [
    "tokens(vllm)",
    "engines",
    "area",
    "integration",
    "package",
    "newer-3.13",
    "newer-3.12(core)",  # what passes on 3.11 and 3.13 seldom fails between them
    "lowest",
    "lint",
]

ROOT = Path(__file__).parent
MEMBERS = {
    path.parent.name: path.parent
    for path in [ROOT / "core/pyproject.toml", *sorted(ROOT.glob("packages/*/pyproject.toml"))]
}
#: Folders of `tests` that need every member, and what their requirements.txt names.
AREAS = sorted(path.parent.name for path in ROOT.glob("tests/*/requirements.txt"))
TEST_TOOLS = ["pytest>=8", "pytest-timeout", "hypothesis", "trustme", "websockets>=15"]
TORCH = "torch==2.13.0"
OFFLINE = ("unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-")


def requirements(name: str, *, tests: bool = False) -> list[str]:
    project = tomllib.loads((MEMBERS[name] / "pyproject.toml").read_text())
    group = project.get("dependency-groups", {}).get("test", []) if tests else []
    return [*project["project"]["dependencies"], *group]


def members_in(needs: list[str]) -> set[str]:
    """The members that these name, and every member that those need."""
    named = {found[1] for need in needs if (found := re.match(r"voicehub-(\w+)", need))}
    return named.union(*(members_in(requirements(name)) for name in named))


def needs_torch(needs: list[str]) -> bool:
    needs = [*needs, *(need for name in members_in(needs) for need in requirements(name))]
    return any(re.match(r"torch\b", need) for need in needs)


def install(session: nox.Session, *needs: str) -> None:
    """Our own members are built as wheels from the tree, so that none is sought in an index."""
    if needs_torch([*needs]):
        install_torch(session)
    paths = [str(MEMBERS[name]) for name in sorted(members_in([*needs]))]
    others = [need for need in needs if not need.startswith("voicehub-")]
    session.install(*paths, *others, env={"UV_NO_SOURCES": "1"})


def install_torch(session: nox.Session) -> None:
    """pip chooses the build, as this machine is set up to; uv would always take the CUDA one."""
    pattern = f"{TORCH.replace('==', '-')}*.whl"
    if not any(session.cache_dir.glob(pattern)):
        session.install("pip")
        with tempfile.TemporaryDirectory(dir=session.cache_dir) as folder:  # sessions run at once
            session.run_install(
                "python", "-m", "pip", "download", "-q", "--no-deps", "-d", folder, TORCH
            )
            for wheel in Path(folder).glob(pattern):
                shutil.move(wheel, session.cache_dir / wheel.name)
    session.install(*map(str, session.cache_dir.glob(pattern)))


def pytest(session: nox.Session, *arguments: str, within: tuple[str, ...] = ()) -> None:
    flags = ["-q", "-ra", "-Werror", "--timeout=900", "-p", "no:cacheprovider"]
    command = [*within, "pytest", *flags, *arguments, *session.posargs]
    # torch's idle threads spin, which starves the session that runs beside this one.
    session.run(*command, env={"OMP_NUM_THREADS": "1"}, external=bool(within))


def to_test(name: str) -> list[str]:
    return [f"voicehub-{name}", "voicehub-testing", *requirements(name, tests=True), *TEST_TOOLS]


def each(name: str, values: list[str]):
    return nox.parametrize(name, [nox.param(value, id=value) for value in values])


EVERY_MEMBER = [f"voicehub-{name}" for name in MEMBERS]


@nox.session
def lint(session: nox.Session) -> None:
    """ruff on all code, strict mypy on the source, and the import rules."""
    stubs = [f"types-{name}" for name in ("defusedxml", "jsonschema", "PyYAML", "regex", "tqdm")]
    install(session, *EVERY_MEMBER, "ruff~=0.17.8", "mypy~=2.5.0", "import-linter", *stubs)
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy", *(str(path / "src") for path in MEMBERS.values()))
    session.run("lint-imports", "--no-cache")


@nox.session
@each("name", list(MEMBERS))
def package(session: nox.Session, name: str) -> None:
    """One package's tests, with nothing beside it but what it needs and the fake engine."""
    install(session, *to_test(name))
    pytest(session, str(MEMBERS[name] / "tests"))


@nox.session(python=["3.12", "3.13"])
@each("name", [name for name in MEMBERS if not needs_torch(to_test(name))])
def newer(session: nox.Session, name: str) -> None:
    """The same on newer Pythons, for each package that needs no torch."""
    package(session, name)


@nox.session(python="3.11", venv_backend="uv")
def lowest(session: nox.Session) -> None:
    """The core, with the lowest version that it allows of each dependency."""
    floors = [re.sub(r">=([^,]+).*", r"==\1", need) for need in requirements("core")]
    install(session, *to_test("core"), *floors, "websockets==15")
    pytest(session, "core/tests")


@nox.session
def integration(session: nox.Session) -> None:
    """What spans packages: installing, the docs, a vendor's path, and Piper as Whisper hears it."""
    install(session, *EVERY_MEMBER, *TEST_TOOLS, "griffe", "jiwer", "uv")
    pytest(session, *sorted(map(str, ROOT.glob("tests/test_*.py"))))


@nox.session
@each("name", AREAS)
def area(session: nox.Session, name: str) -> None:
    """One folder of `tests`, with the real servers and clients that it starts."""
    install(session, *EVERY_MEMBER, *TEST_TOOLS, "uv", "-r", f"tests/{name}/requirements.txt")
    pytest(session, f"tests/{name}")


@nox.session
def engines(session: nox.Session) -> None:
    """Every pairing against vLLM-Omni's and SGLang-Omni's own routes."""
    install(session, *EVERY_MEMBER, *TEST_TOOLS, "uv")
    pytest(session, "tests/engines")


@nox.session
@each("backend", ["vllm", "sglang"])
def tokens(session: nox.Session, backend: str) -> None:
    """Tune, export and serve the token families on a real engine. SGLang takes 6.5 GB."""
    members = (f"voicehub-{name}" for name in ("orpheus", "llasa", "transformers", "testing"))
    install(session, *members, *TEST_TOOLS, "uv")
    session.run("python", "-c", f"from tests.tokens.servers import install; install({backend!r})")
    # SGLang opens a port on every interface, so it gets a network that has only loopback.
    pytest(session, "tests/tokens", "-k", backend, within=OFFLINE if backend == "sglang" else ())


@nox.session
def api(session: nox.Session) -> None:
    """What breaks a program that was written for an earlier commit: `nox -s api -- COMMIT`."""
    install(session, *EVERY_MEMBER, "griffe")
    session.run("python", "-m", "tests.public_api", *(session.posargs or ["HEAD"]))


@nox.session
def docs(session: nox.Session) -> None:
    """Write docs/families.md again from the records."""
    install(session, *EVERY_MEMBER)
    session.run("python", "-m", "tests.families_page")


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Speed and memory, each beside a peer. Name some after `--` to pick."""
    install(session, *EVERY_MEMBER, "jiwer", "openai", "uv")
    session.run("python", "-m", "benchmarks", *session.posargs, env={"PYTHONDONTWRITEBYTECODE": ""})
