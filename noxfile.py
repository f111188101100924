"""`nox` runs every check. `nox -l` lists them, and `nox -s "package(piper)"` runs one."""

import tomllib
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv|virtualenv"
nox.options.sessions = ["lint", "package", "integration", "engines", "tokens(vllm)"]

ROOT = Path(__file__).parent
MEMBERS = {
    path.parent.name: path.parent
    for path in [ROOT / "core/pyproject.toml", *sorted(ROOT.glob("packages/*/pyproject.toml"))]
}
TEST_TOOLS = ["pytest>=8", "pytest-timeout", "hypothesis", "trustme", "websockets>=15"]
TEST_EXTRAS = {"core": ["tokenizers<1"]}
TORCH = "torch==2.13.0"
OFFLINE = ("unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-")


def needs(name: str, distribution: str) -> bool:
    project = tomllib.loads((MEMBERS[name] / "pyproject.toml").read_text())["project"]
    return any(need.startswith(f"{distribution}>") for need in project["dependencies"])


def with_siblings(*names: str) -> set[str]:
    """These members and every member that they need, so that none is sought in an index."""
    found = set(names)
    for name in names:
        found |= with_siblings(*(member for member in MEMBERS if needs(name, f"voicehub-{member}")))
    return found


def install(session: nox.Session, names: set[str], *others: str) -> None:
    """Build these members as wheels, and install them in one call."""
    if any(needs(name, "torch") for name in names):
        install_torch(session)
    paths = [str(MEMBERS[name]) for name in sorted(names)]
    session.install(*paths, *others, env={"UV_NO_SOURCES": "1"})


def install_torch(session: nox.Session) -> None:
    """pip chooses the build, as this machine is set up to; uv would always take the CUDA one."""
    wheels = session.cache_dir / "wheels"
    session.install("pip")
    session.run_install("python", "-m", "pip", "download", "-q", "--no-deps", "-d", wheels, TORCH)
    session.install(*map(str, wheels.glob(f"{TORCH.replace('==', '-')}*.whl")))


def pytest(session: nox.Session, *arguments: str, within: tuple[str, ...] = ()) -> None:
    flags = ["-q", "-ra", "-Werror", "--timeout=900"]
    session.run(*within, "pytest", *flags, *arguments, *session.posargs, external=bool(within))


@nox.session
def lint(session: nox.Session) -> None:
    """ruff on all code, and strict mypy on the source."""
    stubs = ["types-jsonschema", "types-PyYAML", "types-regex", "types-tqdm"]
    install(session, set(MEMBERS), "ruff~=0.17.8", "mypy~=2.5.0", "websockets>=15", *stubs)
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy", *(str(path / "src") for path in MEMBERS.values()))


@nox.session
@nox.parametrize("name", [nox.param(name, id=name) for name in MEMBERS])
def package(session: nox.Session, name: str) -> None:
    """One package's tests, with nothing beside it but what it needs and the fake engine."""
    install(session, with_siblings(name, "testing"), *TEST_TOOLS, *TEST_EXTRAS.get(name, ()))
    pytest(session, str(MEMBERS[name] / "tests"))


@nox.session
def integration(session: nox.Session) -> None:
    """What spans packages: installation, the docs, and Piper as Whisper hears it."""
    install(session, set(MEMBERS), *TEST_TOOLS, "jiwer", "uv")
    pytest(session, "tests", "--ignore=tests/engines", "--ignore=tests/tokens")


@nox.session
def engines(session: nox.Session) -> None:
    """Every pairing against vLLM-Omni's and SGLang-Omni's own routes."""
    install(session, set(MEMBERS), *TEST_TOOLS, "uv")
    pytest(session, "tests/engines")


@nox.session
@nox.parametrize("backend", [nox.param(name, id=name) for name in ("vllm", "sglang")])
def tokens(session: nox.Session, backend: str) -> None:
    """Tune, export and serve the token families on a real engine. SGLang takes 6.5 GB."""
    install(
        session, with_siblings("orpheus", "llasa", "transformers", "testing"), *TEST_TOOLS, "uv"
    )
    session.run("python", "-c", f"from tests.tokens.servers import install; install({backend!r})")
    # SGLang opens a port on every interface, so it gets a network that has only loopback.
    pytest(session, "tests/tokens", "-k", backend, within=OFFLINE if backend == "sglang" else ())


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Speed and memory beside bare httpx and the openai SDK. Name some after `--` to pick."""
    install(session, with_siblings("qwen3tts", "orpheus", "testing"), "openai")
    session.run("python", "-m", "benchmarks", *session.posargs, env={"PYTHONDONTWRITEBYTECODE": ""})
