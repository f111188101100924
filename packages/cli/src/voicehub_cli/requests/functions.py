"""`generate(text2audio(...))`: OmniRT's Python calls for speech, with no request file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from voicehub import plugin
from voicehub_cli.requests.file import RequestFile, StrPath
from voicehub_cli.requests.omnirt import TASK, with_accelerator


@dataclass(frozen=True)
class Artifact:
    """A file that a request wrote."""

    kind: str
    path: str
    sample_rate: int


@dataclass(frozen=True)
class GenerateResult:
    """What `generate` returns."""

    outputs: list[Artifact]
    #: The speech's metadata, as in `TTSOutput.metadata`.
    metadata: dict[str, Any]
    #: The whole run report, which is also saved beside the audio.
    report: dict[str, Any]


def text2audio(
    *,
    model: str,
    prompt: str,
    audio: StrPath | None = None,
    reference_text: str | None = None,
    backend: str = "auto",
    **config: Any,
) -> dict[str, Any]:
    """Build a request in OmniRT's format, for `generate`.

    Args:
        model: One of OmniRT's model names, which an installed plugin provides.
        prompt: The text to speak.
        audio: The clip to clone.
        reference_text: The clip's transcript.
        backend: The service's accelerator. It is only recorded.
        **config: The keys of a request file's `config` section.
    """
    inputs = {"prompt": prompt, "audio": audio, "reference_text": reference_text}
    request = {"task": TASK, "model": model, "backend": backend, "inputs": inputs}
    return request | {"adapters": config.pop("adapters", None), "config": config}


def generate(request: Mapping[str, Any] | StrPath, *, backend: str | None = None) -> GenerateResult:
    """Speak a request, and save its audio and its report.

    Args:
        request: What `text2audio` returns, or the path of a request file.
        backend: Replaces the accelerator that the request records.

    Raises:
        InvalidInputError: The request has a mistake. Further mistakes are the error's notes.
        LLMBackendRequestError: The service failed, or its speech was incomplete.
    """
    from voicehub_cli.requests.inline import InlineDocument

    document = (
        InlineDocument(_as_data(request))
        if isinstance(request, Mapping)
        else plugin.Document(request)
    )
    checked = RequestFile(with_accelerator(document, backend))
    output = checked.run()
    outputs = [Artifact(**saved) for saved in checked.report["outputs"]]
    return GenerateResult(outputs, output.metadata, checked.report)


def _as_data(value: Any) -> Any:
    """Copy Python values as a file would hold them: paths as strings, and tuples as lists."""
    if isinstance(value, Mapping):
        return {key: _as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_data(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
