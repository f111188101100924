"""The rules of the makers' `cosyvoice3` model for Triton."""

from __future__ import annotations

import re
from collections.abc import Generator
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from voicehub import InvalidInputError, OptionalDependencyError
from voicehub.plugin import Adapter, Audio, ClipLimits, EngineInfo, Job, Options, Report, Target
from voicehub_cosyvoice.triton import launch
from voicehub_cosyvoice.triton.speakers import speaker_key

if TYPE_CHECKING:
    from voicehub_cosyvoice.triton.client import Client

_CLIP_RATE, _RATE = 16000, 24000
# The server stops at 750 tokens, 25 to the second, and says nothing. The margin is two tokens.
_CUT_SAMPLES = 748 * _RATE // 25
_TENSORS = {"reference_wav", "reference_wav_len", "reference_text", "target_text", "waveform"}


class CosyVoiceTriton(Adapter):
    sample_rate = _RATE
    clip_limits = ClipLimits(max_seconds=30, min_sample_rate=_CLIP_RATE, urls=False)
    refused_checkpoints = r"cosyvoice[-_]?(2|300m)"
    html_like_tags = ("<strong>", "</strong>")
    install_commands = launch.INSTALL_COMMANDS

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if urlsplit(target.config.endpoint or "").path:
            raise InvalidInputError("A gRPC endpoint has no path. Write http://127.0.0.1:18001.")
        if not all(isinstance(v, str | int | float) for v in target.config.extra_body.values()):
            self.refuse("takes only strings, numbers and booleans in extra_body.")
        # Unless the caller names Triton's model, this is the checkpoint, which Triton never sees.
        named = target.config.model or ""
        unnamed = named == target.checkpoint and re.search(r"[/\\]|0\.5b", named, re.IGNORECASE)
        self._model = "cosyvoice3" if unnamed else named
        self._client: Client | None = None

    def load(self, options: Options) -> None:
        self._connect()

    def _connect(self) -> Client:
        if self._client is None:
            if not (find_spec("tritonclient") and find_spec("grpc")):
                raise OptionalDependencyError(
                    "The triton backend needs the triton extra: pip install 'tritonclient[grpc]'"
                )
            from voicehub_cosyvoice.triton.client import Client

            self._client = Client(self.target.config, self._model)
        return self._client

    def check(self, options: dict[str, Any]) -> None:
        if "reference_audio" not in options:
            self.refuse("needs reference_audio: the model has no voice of its own.")
        if "reference_text" not in options:
            self.warn("clones badly without reference_text, the exact words of the clip.")
        if "seed" in options:
            self.warn("is sent the seed, but the stock server ignores it: takes will differ.")

    def piece_chars(self, options: Options) -> int:
        return 200  # 20 s for a slow speaker, well under the cut

    def start(self, job: Job) -> Generator[Audio | Report, None, None]:
        import numpy as np

        options, config = job.options, self.target.config
        clip = options["reference_audio"]
        samples = clip.samples(_CLIP_RATE)
        transcript = speaker_key(
            options.get("reference_text", ""),
            clip.wav,
            always_tag=options.get("shared_server", False),
        )
        inputs = {
            "reference_wav": samples[None],
            "reference_wav_len": np.array([[len(samples)]], np.int32),
            "reference_text": np.array([[transcript.encode()]], object),
            "target_text": np.array([[job.text.encode()]], object),
        }
        parameters = {**config.extra_body, **{k: options[k] for k in {"seed"} & set(options)}}
        made = 0
        for waveform in self._connect().stream(inputs, "waveform", parameters, job.end):
            if (made := made + len(waveform)) >= _CUT_SAMPLES:
                yield Report(truncated="it reached the server's silent limit of 30 s")
            yield Audio(waveform, _RATE)
        yield Report(details={"server_model": self._model})

    def probe(self) -> EngineInfo:
        engine, ready, tensors = self._connect().describe()
        problems = []
        if tensors is None:
            problems.append(f"It has no ready model named {self._model!r}.")
        elif missing := _TENSORS - tensors:
            problems.append(
                f"{self._model} is not CosyVoice3: it lacks {', '.join(sorted(missing))}."
            )
        return EngineInfo(engine, ready, tuple(problems), "triton")

    def launch_command(self) -> str:
        return launch.launch_command(self.target.config.endpoint or "")

    def close(self) -> None:
        if self._client:
            self._client.close()
