"""Running a request file."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import voicehub
from voicehub import InvalidInputError, LLMBackendRequestError, VoiceHubError, plugin
from voicehub.internal import Inputs
from voicehub_cli.requests import native, omnirt, profile, report
from voicehub_cli.requests.problems import Source, raise_all
from voicehub_cli.requests.request import Request
from voicehub_voices import Voice

StrPath = str | os.PathLike[str]


class RequestFile:
    """A YAML or JSON request, checked offline when it is constructed.

    Args:
        path: The request, in VoiceHub's format or OmniRT's.
        profile: An OmniRT profile, which supplies the service's settings.
        config: The config file whose models and voices the request may name.
        output: Replaces the request's own output path.
        overwrite: Whether to replace a file that no run of the request wrote, and nobody named.
        check: Replaces the request's option of this name.

    Raises:
        InvalidInputError: The first mistake, with its line. Further mistakes are its notes.
    """

    def __init__(
        self,
        path: StrPath | plugin.Document,
        *,
        profile: StrPath | None = None,
        config: voicehub.ConfigFile | None = None,
        output: StrPath | None = None,
        overwrite: bool = False,
        check: str | bool | None = None,
    ) -> None:
        problems: list[str] = []
        document = path if isinstance(path, plugin.Document) else plugin.Document(path)
        request = _read(Source(document, problems), profile, config)
        if request:
            given = [document.path, profile, config and config.path, *request.read]
            voice = request.voice
            inputs = Inputs(given, voice.options, voice.model.inputs(request.options))
            if output:
                request.output = Path(output).expanduser()
            elif request.is_unnamed:
                request.output = report.free_name(request.output, inputs, overwrite)
            request.check(inputs)
        raise_all(problems)
        assert request
        self._request, self._check = request, check
        self.text = request.text
        #: The report of the last run, failed or not. It is also saved at `report_path`.
        self.report = report.opening(request)
        self.report_path = report.beside(request.output)
        inputs.refuse(self.report_path)
        if not (overwrite or report.may_replace(self.report_path)):
            raise InvalidInputError(
                f"{self.report_path} is no report. Move it, or replace it with --overwrite."
            )

    def run(
        self,
        on_progress: Callable[[int], object] | None = None,
        *,
        other_warnings: Iterable[str] = (),
    ) -> voicehub.TTSOutput:
        """Speak, and save the audio and the report. A failed run saves its report and raises.

        Args:
            on_progress: Called with the number of characters spoken so far.
            other_warnings: Listed in the report before the call's own. Read when the run ends.
        """
        request, file = self._request, plugin.AtomicFile(self.report_path)
        self.report, start = report.opening(request), time.perf_counter()
        try:
            if request.named_by_engine:
                request.voice = Voice(request.named_by_engine(_served(request.voice.model)))
                self.report = report.opening(request)
            with request.voice.model:
                output = _speak(request, on_progress, self._check)
            spoken = time.perf_counter()
            self.report["metadata"] = output.metadata
            saved = {"path": _save(output, request.output), "sample_rate": output.sample_rate}
            self.report |= {"ok": True, "outputs": [{"kind": "audio", **saved}]}
            self.report |= report.checksum(request.output)
            self.report["timings"] = {
                "speak_seconds": spoken - start,
                "save_seconds": time.perf_counter() - spoken,
            }
        except (VoiceHubError, OSError) as error:
            self.report["error"] = report.failure(error)
            if report.is_own(request.output):  # the next run must still know it
                self.report |= report.checksum(request.output)
            self._finish(file, start, other_warnings)
            raise
        notes = []
        if request.recorded.get("sample_rate", output.sample_rate) != output.sample_rate:
            notes.append(f"sample_rate is only recorded: the speech is at {output.sample_rate} Hz.")
        output.metadata["warnings"] += notes
        self._finish(file, start, [*other_warnings, *output.metadata["warnings"]])
        for note in notes:  # last, since a filter may turn a warning into an error
            plugin.warn(note)
        return output

    def _finish(self, file: plugin.AtomicFile, start: float, warnings: Iterable[str]) -> None:
        self.report["warnings"] = list(dict.fromkeys(warnings))
        self.report["timings"]["total_seconds"] = time.perf_counter() - start
        with file.open() as opened:
            text = json.dumps(self.report, indent=2, ensure_ascii=False)
            opened.write(f"{text}\n".encode(errors="backslashreplace"))


def _read(
    source: Source, profile_path: StrPath | None, config: voicehub.ConfigFile | None
) -> Request | None:
    if not omnirt.is_request(source.data):
        if profile_path:
            raise InvalidInputError("A profile goes only with a request in OmniRT's format.")
        return native.read(source, config)
    found, service = omnirt.find_alias(source), omnirt.Service()
    if profile_path:
        profile.check(described := Source(plugin.Document(profile_path), source.problems))
        if source.problems:
            return None
        if found:
            service = profile.service(described, *found, source.data.get("backend", "auto"))
    return omnirt.read(source, *found, service) if found else None


def _served(model: voicehub.TTSModel) -> str:
    with model:
        names = model.probe().models
    if len(names) != 1:
        raise LLMBackendRequestError(f"Name the model. Served: {', '.join(names) or 'none'}.")
    return names[0]


def _speak(
    request: Request, on_progress: Callable[[int], object] | None, check: str | bool | None
) -> voicehub.TTSOutput:
    import numpy as np

    voice, text, chunks = request.voice.with_options(request.options), request.text, 0
    voice = voice.with_options({"check": check})

    def heard(done: int) -> None:
        nonlocal chunks
        chunks += 1
        if on_progress:
            on_progress(done)

    if request.stream:
        parts = []
        # Nobody hears this stream before it is saved, so it is checked as whole speech is.
        with voice.stream(text, check=voice.plan().checker) as stream:
            for chunk in stream:
                parts.append(chunk.audio)
                heard(chunk.span[1])
        output = voicehub.TTSOutput(np.concatenate(parts), chunk.sample_rate, None, stream.metadata)
    else:
        output = voice.generate(text, on_progress=heard)
    output.metadata["chunks"] = chunks
    return output


def _save(output: voicehub.TTSOutput, path: Path) -> str:
    if path.suffix.lower() != ".pcm":
        return output.save(path)
    with plugin.AtomicFile(path).open() as file:
        file.write(plugin.pcm16(output.audio))
    output.file_path = str(path)
    return output.file_path
