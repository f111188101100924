"""Check the plugins, the files on disk, and whether each engine serves the right model."""

from __future__ import annotations

import argparse
from collections import ChainMap
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path

import voicehub
from voicehub import InvalidInputError, LLMBackendRequestError, VoiceHubError, internal
from voicehub.plugin import call_hook
from voicehub_cli.console import show, show_json
from voicehub_cli.families import left_behind
from voicehub_cli.flags import add_model_arguments, read_choice, read_config
from voicehub_cli.hookspecs import voicehub_installation
from voicehub_cli.needs import needs_of
from voicehub_voices import ModelChoice


@dataclass
class Finding:
    """What `doctor` learned about one model or endpoint."""

    name: str
    endpoint: str | None = None
    engine: str | None = None
    serves: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    launch: str | None = None
    install: list[str] = field(default_factory=list)
    #: What is not on disk, and would be downloaded at its first use.
    missing: list[str] = field(default_factory=list)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `doctor`."""
    parser.add_argument("--json", action="store_true", help="print the findings")
    add_model_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Print the findings. The exit status is 1 if any of them is a problem."""
    installation = dict(ChainMap(*call_hook(voicehub_installation)))
    broken = {**left_behind(), **internal.plugin_problems()}
    families = sorted({record.model_type for record in voicehub.list_llm_backend_support()})
    findings = _examine(read_choice(arguments), read_config(arguments))
    healthy = not broken and not any(finding.problems for finding in findings)
    if arguments.json:
        models = [asdict(finding) for finding in findings]
        show_json(
            {
                "ok": healthy,
                "families": families,
                "installation": installation,
                "plugin_problems": broken,
                "models": models,
            }
        )
        return 0 if healthy else 1
    show(f"Families: {', '.join(families) or 'none'}")
    for label, fact in installation.items():
        show(f"{label}: {fact}")
    for problem in broken.values():
        show(f"PROBLEM {problem}")
    for finding in findings:
        show()
        show(finding.name + (f" at {finding.endpoint}" if finding.endpoint else ""))
        if finding.engine and not finding.endpoint:
            show("  Runs in this process.")
        elif finding.engine:
            show(f"  Answers: {finding.engine}, serving {', '.join(finding.serves) or 'nothing'}")
        elif finding.engine == "":
            show("  Not checked: its plugin has no probe.")
        if finding.missing:
            show(f"  Not on disk: {', '.join(finding.missing)}. `voicehub pull` fetches that.")
        for problem in finding.problems:
            show(f"  PROBLEM {problem}")
        if not finding.engine:  # an engine that answers is installed already
            for command in finding.install:
                show(f"  Install: {command}")
        if finding.launch:
            show(f"  Launch: {finding.launch}")
    show()
    show("No problem found." if healthy else "There are problems: see above.")
    return 0 if healthy else 1


def _examine(choice: ModelChoice, config: voicehub.ConfigFile | None) -> list[Finding]:
    if name := choice.name or choice.model_type:
        return _named(name, choice, config)
    if choice.endpoint:
        finding = Finding("The engine", choice.endpoint)
        try:
            engine = choice.probe()
            finding.engine, finding.serves = engine.engine, list(engine.models)
            wanted = choice.backend and voicehub.LLMBackend(choice.backend)
            if wanted in ("vllm", "sglang") and engine.backend not in (None, wanted):
                finding.problems.append(f"It is another engine: use the backend {engine.backend}.")
        except LLMBackendRequestError as error:
            finding.problems.append(str(error))
        return [finding]
    if config and config.models:
        return [_chosen(name, replace(choice, name=name), config) for name in config.models]
    try:
        model = choice.load()
    except InvalidInputError:  # no family that speaks by default is installed
        return []
    return [_probe(model.checkpoint, model, None)]


def _chosen(name: str, choice: ModelChoice, config: voicehub.ConfigFile | None) -> Finding:
    try:
        return _probe(name, choice.load(config), config)
    except (VoiceHubError, OSError) as error:
        return Finding(name, problems=[str(error)])


def _named(name: str, choice: ModelChoice, config: voicehub.ConfigFile | None) -> list[Finding]:
    findings = []
    if choice.endpoint or (config and choice.entry_in(config)):
        try:
            return [_probe(name, choice.load(config), config)]
        except LLMBackendRequestError as error:
            findings.append(Finding(name, choice.endpoint, problems=[str(error)]))
    # There is no engine to ask yet, so say how to start one.
    model = replace(choice, backend=None, endpoint=None).load(config)
    endpoint = choice.endpoint or "http://127.0.0.1:8091"
    backends = [r.backend for r in voicehub.list_llm_backend_support(model_type=model.model_type)]
    if backends == ["native"] and not findings:  # it has none, and can be asked here
        return [_chosen(name, choice, config)]
    for backend in [choice.backend] if choice.backend else backends:
        try:
            model.set_llm_backend(backend, None if backend == "native" else {"endpoint": endpoint})
            findings.append(_unasked(f"{name} on {backend}", None, model))
            if choice.backend or len(backends) == 1:  # of several, it is not known which is meant
                _look_on_disk(findings[-1], name, model, None)
        except VoiceHubError:
            if choice.backend:
                raise
    return findings


def _unasked(name: str, endpoint: str | None, model: voicehub.TTSModel) -> Finding:
    install = list(internal.adapter_of(model).install_commands)
    return Finding(name, endpoint, launch=model.launch_command(), install=install)


def _look_on_disk(
    finding: Finding, name: str, model: voicehub.TTSModel, config: voicehub.ConfigFile | None
) -> None:
    """A missing file is a problem only where it could not be fetched."""
    finding.missing = [n.name for n in needs_of(name, model, config) if n.is_on_disk() is False]
    if (path := Path(model.checkpoint)).is_absolute() and finding.missing and not path.exists():
        finding.problems.append(f"There is no {path}.")
    elif finding.missing and not _hub_answers():
        finding.problems.append("Files are missing, and Hugging Face cannot be reached.")


@cache
def _hub_answers() -> bool:
    try:
        from huggingface_hub import constants, get_session  # a download would go through it

        get_session().head(constants.ENDPOINT, timeout=5)
    except Exception:  # its errors differ with its HTTP client and version
        return False
    return True


def _probe(name: str, model: voicehub.TTSModel, config: voicehub.ConfigFile | None) -> Finding:
    engine_config = model.llm_backend_config
    finding = _unasked(name, engine_config.endpoint if engine_config else None, model)
    _look_on_disk(finding, name, model, config)
    with model:
        try:
            engine = model.probe()
            finding.engine, finding.serves = engine.engine, list(engine.models)
            finding.problems += engine.problems
        except LLMBackendRequestError as error:
            finding.problems.append(str(error))
    return finding
