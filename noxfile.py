"""The checks: `nox` runs the quick ones, `nox -t heavy` the rest, and `nox -l` lists them all.

Sessions start in the order of this file, so the longest come first.
"""

import re
import shutil
import sys
import tempfile
from itertools import chain
from pathlib import Path

import nox

sys.path.insert(0, str(Path(__file__).parent))
from hatch_build import MEMBERS, ROOT, pyproject, siblings

nox.needs_version = ">=2026.10.20"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.allow_parallel = True
nox.options.error_on_missing_interpreters = True
nox.options.tags = ["quick"]

#: Folders of `tests` that need every member, and what their requirements.txt names.
AREAS = sorted(path.parent.name for path in ROOT.glob("tests/*/requirements.txt"))
#: The families that run through their makers' packages, by the file of `tests/native` that pins
#: those. chatterbox-tts and qwen-tts each pin an older transformers than the rest.
MAKERS = {
    "current": ["higgstts", "omnivoice", "voxcpm"],
    "qwen": ["qwen3tts"],
    "chatterbox": ["chatterbox"],
    "pockettts": ["pockettts"],
    "vibevoice": ["vibevoice"],
}
MAKERS_LIBRARIES = "tests/native/libraries.txt"
TEST_TOOLS = ["pytest>=8", "pytest-timeout", "hypothesis", "trustme", "websockets>=15"]
TYPE_TOOLS = [
    "mypy~=2.5.0",
    *(f"types-{name}" for name in ("jsonschema", "openpyxl", "PyYAML", "regex", "tqdm")),
]
RUFF = "ruff~=0.17.8"
LINT_TOOLS = [RUFF, "import-linter"]
GRIFFE = ["griffe", "griffe-inherited-docstrings", "griffe-sphinx"]
SITE_TOOLS = ["zensical>=0.1.6,<0.2", "mkdocstrings-python", RUFF, *GRIFFE]
OTHER_TOOLS = ["hatchling", "import-linter", "jiwer", "nox", "uv", *GRIFFE]
TORCH = "torch==2.13.0"
PINS = ROOT / "constraints.txt"
#: pip makes each of these a wheel once, for all sessions. It picks torch's build as this machine
#: is set up to, where uv takes the CUDA one. gruut's has no wheel, and from an index that sends no
#: caching headers, uv would build it for every session and keep 100 MB each time.
KEPT_WHEELS = ("torch", "gruut-lang-en")
#: Their libraries differ most between Pythons. `nox -s newer` also runs the other packages.
NEWER_IN_CI = ("core", "audio", "narrate", "piper", "server", "text", "wyoming")
#: Each session's test results, which `tests/summary.py` adds up.
REPORTS = ROOT / ".nox/reports"
OFFLINE = ("unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-")


def requirements(name: str, *, tests: bool = False, extras: bool = False) -> list[str]:
    """What a member depends on; on request also what its tests and its extras add.

    A family's `native` extra never counts: the `native` session installs a lean form of it. Nor
    does the core's `tokens`, whose torch would keep the core out of the quick sessions.
    """
    file = pyproject(MEMBERS[name])
    group = file.get("dependency-groups", {}).get("test", []) if tests else []
    offered = file["project"].get("optional-dependencies", {}) if extras else {}
    optional = [needs for extra, needs in offered.items() if extra not in ("native", "tokens")]
    return [*file["project"]["dependencies"], *group, *chain(*optional)]


def brings(library: str, needs: list[str]) -> bool:
    needs = [*needs, *(need for name in siblings(needs) for need in requirements(name))]
    return any(re.match(rf"{library}\b", need) for need in needs)


def install(session: nox.Session, *needs: str, pinned: bool = True) -> None:
    """Our own members are built as wheels from the tree, so that none is sought in an index."""
    for library in KEPT_WHEELS:
        if brings(library, [*needs]):
            session.install("-c", PINS.name, str(kept_wheel(session, library)))
    # uv keeps the wheel of a folder that a file lists, but builds one on the command line anew.
    ours = session.cache_dir / f"{session.name}.txt"
    ours.write_text("\n".join(MEMBERS[name].as_uri() for name in sorted(siblings([*needs]))))
    others = [need for need in needs if not need.startswith("voicehub-")]
    pins = ["-c", PINS.name] if pinned else []
    session.install(*pins, "-r", str(ours), *others, env={"UV_NO_SOURCES": "1"})


def kept_wheel(session: nox.Session, library: str) -> Path:
    version = re.search(rf"^{library}==(\S+)", PINS.read_text("utf-8"), re.MULTILINE)[1]
    pattern = f"{library.replace('-', '_')}-{version}*.whl"
    if not any(session.cache_dir.glob(pattern)):
        session.install("pip")
        with tempfile.TemporaryDirectory(dir=session.cache_dir) as folder:  # sessions run at once
            flags = ["-q", "--no-deps", "-w", folder]
            session.run_install("python", "-m", "pip", "wheel", *flags, f"{library}=={version}")
            for wheel in Path(folder).glob(pattern):
                shutil.move(wheel, session.cache_dir / wheel.name)
    return next(session.cache_dir.glob(pattern))


def pytest(session: nox.Session, *arguments: str, within: tuple[str, ...] = ()) -> None:
    flags = ["-q", "-ra", "-Werror", "--timeout=900", "-p", "no:cacheprovider"]
    flags += ["-Wignore:PluginImportFixer:ImportWarning"]  # pygal's import hook, on Python 3.11
    report = f"--junit-xml={REPORTS / session.name}.xml"
    command = [*within, "pytest", *flags, report, *arguments, *session.posargs]
    variables = {
        "OMP_NUM_THREADS": "1",  # torch's idle threads spin, and starve the other session
        "PYTHONDONTWRITEBYTECODE": "",  # many tests start an interpreter
        # Bytecode among the tests would look like an edit, and uv would build every wheel again.
        "PYTHONPYCACHEPREFIX": str(ROOT / ".nox/bytecode"),
    }
    session.run(*command, env=variables, external=bool(within))


def mypy(session: nox.Session, names: list[str]) -> None:
    cache = f"--cache-dir=.mypy_cache/{session.name}"  # sessions run at once
    session.run("mypy", cache, *(str(MEMBERS[name] / "src") for name in names))


def to_test(name: str) -> list[str]:
    return [f"voicehub-{name}", "voicehub-testing", *requirements(name, tests=True), *TEST_TOOLS]


def distributions(*names: str) -> list[str]:
    return [f"voicehub-{name}" for name in names]


def each(name: str, tags: dict[str, list[str]]):
    """One session for each value of a parameter, with that value's tags."""
    return nox.parametrize(name, [nox.param(value, id=value, tags=tags[value]) for value in tags])


EVERY_MEMBER = distributions(*MEMBERS)
#: Those with the most test files first, so that no long session starts last.
BY_SIZE = sorted(MEMBERS, key=lambda name: -len(list(MEMBERS[name].glob("tests/test_*.py"))))
TESTED_WITHOUT_TORCH = [name for name in MEMBERS if not brings("torch", to_test(name))]
TYPED_WITHOUT_TORCH = [
    name for name in MEMBERS if not brings("torch", requirements(name, extras=True))
]


@nox.session
@each("backend", {"vllm": ["heavy"], "sglang": []})
def tokens(session: nox.Session, backend: str) -> None:
    """Tune, export and serve the token families on a real engine. SGLang takes 6.5 GB."""
    members = distributions("orpheus", "llasa", "transformers", "testing")
    install(session, *members, *TEST_TOOLS, "uv")
    session.run("python", "-c", f"from tests.tokens.servers import install; install({backend!r})")
    # SGLang opens a port on every interface, so it gets a network that has only loopback.
    pytest(session, "tests/tokens", "-k", backend, within=OFFLINE if backend == "sglang" else ())


@nox.session(tags=["heavy"])
def engines(session: nox.Session) -> None:
    """Every pairing against vLLM-Omni's and SGLang-Omni's own routes."""
    install(session, *EVERY_MEMBER, *TEST_TOOLS, "uv")
    pytest(session, "tests/engines")


@nox.session
@each("name", {name: ["heavy"] for name in AREAS})
def area(session: nox.Session, name: str) -> None:
    """One folder of `tests`, with the real servers and clients that it starts."""
    install(session, *EVERY_MEMBER, *TEST_TOOLS, "uv", "-r", f"tests/{name}/requirements.txt")
    pytest(session, f"tests/{name}")


@nox.session
@each("makers", {name: ["heavy"] for name in MAKERS})
def native(session: nox.Session, makers: str) -> None:
    """Families in this process, through their makers' own loaders, with tiny random weights."""
    members = distributions(*MAKERS[makers], "native", "testing")
    install(session, *members, TORCH, *TEST_TOOLS, "-r", MAKERS_LIBRARIES)
    session.install("--no-deps", "-r", f"tests/native/{makers}.txt")
    for library in Path(session.virtualenv.location).glob(
        "lib/*/site-packages/torchaudio/lib/*.so"
    ):
        library.unlink()  # built for CUDA, and resampling does without
    pytest(session, *(f"tests/native/test_{name}.py" for name in MAKERS[makers]))


@nox.session(tags=["heavy"])
def integration(session: nox.Session) -> None:
    """What spans packages: installing, the docs, a vendor's path, and Piper as Whisper hears it."""
    install(session, *EVERY_MEMBER, *TEST_TOOLS, *OTHER_TOOLS)
    pytest(session, *sorted(map(str, ROOT.glob("tests/test_*.py"))))


@nox.session(tags=["heavy"])
def kernels(session: nox.Session) -> None:
    """The C kernel under the sanitisers and on ARM, and its wheel with each compiler and none."""
    install(session, *to_test("kernels"), "hatchling")
    pytest(session, "packages/kernels/tests/builds.py")


@nox.session(tags=["heavy"])
def cluster(session: nox.Session) -> None:
    """Tables on two Ray nodes and MinIO, with kills, in a network that has only loopback."""
    install(session, *to_test("ray"))
    if not (minio := session.cache_dir / "minio").exists():
        command = ("micromamba", "create", "-qy", "-p", minio, "-c", "conda-forge", "minio-server")
        session.run_install(*command, external=True)
    session.env["MINIO"] = str(minio.absolute() / "bin/minio")  # the tests change folder
    pytest(session, "packages/ray/tests/cluster.py", within=OFFLINE)


@nox.session(tags=["quick"])
def lint(session: nox.Session) -> None:
    """ruff on all code, the import rules, and strict mypy on the source that needs no torch."""
    optional = requirements("core", tests=True, extras=True)  # the core imports them on first use
    install(session, *distributions(*TYPED_WITHOUT_TORCH), *optional, *LINT_TOOLS, *TYPE_TOOLS)
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("python", "-m", "tests.import_rules")
    mypy(session, TYPED_WITHOUT_TORCH)


@nox.session(tags=["heavy"])
def types(session: nox.Session) -> None:
    """Strict mypy on the source that `lint` leaves out, against torch's own types."""
    install(session, *EVERY_MEMBER, *TYPE_TOOLS)
    mypy(session, [name for name in MEMBERS if name not in TYPED_WITHOUT_TORCH])


@nox.session
@each("name", {name: ["quick" if name in TESTED_WITHOUT_TORCH else "heavy"] for name in BY_SIZE})
def package(session: nox.Session, name: str) -> None:
    """One package's tests, with nothing beside it but what it needs and the fake engine."""
    install(session, *to_test(name))
    pytest(session, str(MEMBERS[name] / "tests"))


@nox.session(tags=["quick"])
def released(session: nox.Session) -> None:
    """Open the files that a release wrote, with every package that could change their meaning."""
    install(session, *distributions(*TYPED_WITHOUT_TORCH), *TEST_TOOLS)
    pytest(session, "tests/released")


@nox.session(tags=["quick"])
def site(session: nox.Session) -> None:
    """Build the manual into `site`, with its API reference. A broken link fails it."""
    install(session, *SITE_TOOLS)
    session.run("zensical", "build", "--strict", "--clean")


@nox.session(python="3.11", venv_backend="uv", tags=["heavy"])
def lowest(session: nox.Session) -> None:
    """The core, with the lowest version that it allows of each dependency."""
    floors = [re.sub(r">=([^,]+).*", r"==\1", need) for need in requirements("core")]
    install(session, *to_test("core"), *floors, "websockets==15", pinned=False)
    pytest(session, "core/tests")


@nox.session
@nox.parametrize(
    "python,name",
    [
        # What passes on 3.11 and 3.13 seldom fails between them, so 3.12 gets only the core.
        nox.param(python, name, id=f"{python}-{name}", tags=["heavy"] * (name in NEWER_IN_CI))
        for python, names in {"3.12": ["core"], "3.13": TESTED_WITHOUT_TORCH}.items()
        for name in names
    ],
)
def newer(session: nox.Session, name: str) -> None:
    """One package's tests on a newer Python, if they need no torch."""
    package(session, name)


@nox.session
def dev(session: nox.Session) -> None:
    """Add editable members and the tools to `.venv`: those without torch, and any after `--`."""
    names = siblings(distributions(*TESTED_WITHOUT_TORCH, *session.posargs))
    needs = [need for name in names for need in to_test(name)]
    editable = [f"--editable={MEMBERS[name]}" for name in sorted(siblings(needs))]
    others = sorted({need for need in needs if not need.startswith("voicehub-")})
    install(session, "uv")
    if brings("torch", needs):
        session.run(".venv/bin/pip", "install", "-q", TORCH, external=True)
    flags = ["--quiet", "--no-sources", "--python", ".venv", "-c", PINS.name]
    session.run("uv", "pip", "install", *flags, *editable, *others, *LINT_TOOLS, *TYPE_TOOLS)


@nox.session
def docs(session: nox.Session) -> None:
    """Write the lists of families again: the manual's page, and the command's."""
    install(session, *EVERY_MEMBER)
    session.run("python", "-m", "tests.families_list")
    session.run("python", "-m", "tests.families_page")


@nox.session
def wheels(session: nox.Session) -> None:
    """Build every member into `dist`, with a constraints file that binds each name to its wheel."""
    folder = Path(*session.posargs or ["dist"]).resolve()
    for stale in folder.glob("voicehub_*"):
        stale.unlink()
    install(session, "uv")
    session.run("uv", "build", "-q", "--directory=packages", "--all-packages", "--out-dir", folder)
    # Asked for an extra, pip before 26.1 also tries the index, and must run no sdist from there.
    lines = [
        f"voicehub-{name} @ {wheel.as_uri()}\n--only-binary voicehub-{name}\n"
        for name in MEMBERS
        for wheel in folder.glob(f"voicehub_{name}-*.whl")
    ]
    (folder / "constraints.txt").write_text("".join(lines), "utf-8")


@nox.session
def pins(session: nox.Session) -> None:
    """Write constraints.txt again. Versions stay where they can, unless `-- --upgrade` is given."""
    needs = [*TEST_TOOLS, *TYPE_TOOLS, *LINT_TOOLS, *SITE_TOOLS, *OTHER_TOOLS, TORCH]
    needs += chain(*(requirements(name, tests=True, extras=True) for name in MEMBERS))
    listing = Path(session.create_tmp(), "requirements.txt")
    listing.write_text("\n".join(need for need in needs if not need.startswith("voicehub-")))
    files = [listing, MAKERS_LIBRARIES, *(f"tests/{name}/requirements.txt" for name in AREAS)]
    flags = ["--universal", "--python-version=3.11", "--no-annotate", "--no-config", "--quiet"]
    output = ["--output-file", PINS, "--custom-compile-command", "nox -s pins"]
    install(session, "uv", pinned=False)
    session.run("uv", "pip", "compile", *files, *flags, *output, *session.posargs)


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Speed and memory, each beside a peer. Name some after `--` to pick."""
    install(session, *EVERY_MEMBER, "jiwer", "kokoro-onnx==0.6.1", "openai", "pytest", "uv")
    session.run("python", "-m", "benchmarks", *session.posargs, env={"PYTHONDONTWRITEBYTECODE": ""})
