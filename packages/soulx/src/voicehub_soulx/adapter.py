"""Requests for SoulX-Podcast's API server."""

import json
import shlex
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from voicehub import InvalidInputError
from voicehub.plugin import (
    Adapter,
    ClipLimits,
    EngineInfo,
    Exchange,
    Flow,
    Job,
    Options,
    Query,
    Target,
)
from voicehub_soulx.replies import Speech, Task
from voicehub_soulx.script import TAG, batches, dialogue, turns

_SAMPLING = ("seed", "temperature", "top_k", "top_p", "repetition_penalty")
# In UTF-8 bytes, which follow the length of speech in English and Chinese alike.
_SYNC_BYTES = 400  # about 30 s, the makers' advice for the route that blocks the server
_TURN_BYTES = 1500  # about 100 s, where a turn is cut at 120 s
_INSTALL = (
    "git clone https://github.com/Soul-AILab/SoulX-Podcast.git",
    "cd SoulX-Podcast && git checkout 5ac9c0e",
    "uv pip install -r requirements.txt -r api/requirements.txt",
)


class SoulX(Adapter):
    sample_rate = 24000
    clip_limits = ClipLimits(urls=False)
    concurrency = 1  # the server speaks one request at a time
    turn_tag = TAG

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        # The server reads its weights from a folder, and downloads nothing.
        local, name = Path(target.location).is_absolute(), Path(target.checkpoint).name
        self._folder = shlex.quote(target.location if local else f"pretrained_models/{name}")
        download = f"hf download {shlex.quote(target.checkpoint)} --local-dir {self._folder}"
        self.install_commands = _INSTALL if local else (*_INSTALL, download)

    def check(self, options: dict[str, Any]) -> None:
        for single, several in (
            ("reference_audio", "prompt_audios"),
            ("reference_text", "prompt_texts"),
        ):
            if single in options and several in options:
                self.refuse(f"takes {single} or {several}, not both.")
            if single in options:
                options[several] = [options.pop(single)]
        if "prompt_audios" not in options:
            self.refuse("needs reference_audio, or prompt_audios with a clip for each speaker.")
        clips = len(options["prompt_audios"])
        if clips == 1 and "prompt_texts" not in options:
            self.warn("clones badly without reference_text, the exact words of the clip.")
            options["prompt_texts"] = [" "]
        if clips != (transcripts := len(options.get("prompt_texts", ()))):
            raise InvalidInputError(
                f"prompt_audios has {clips} and prompt_texts has {transcripts}. "
                "Give one transcript for each clip."
            )

    def check_text(self, text: str, options: Options) -> None:
        turns(text, len(options["prompt_audios"]))

    def piece_chars(self, options: Options) -> int:
        return 1000  # the model hears earlier turns only within one request

    def start(self, job: Job) -> Exchange:
        speakers = len(job.options["prompt_audios"])
        script = turns(job.text, speakers)
        if any(len(words.encode()) > _TURN_BYTES for _, words in script):
            self.refuse("would silently cut a turn as long as this. Lower piece_chars.")
        return self._request(batches(script, speakers), job.options)

    def _request(self, scripts: list[list[tuple[int, str]]], options: Options) -> Exchange:
        """The request for the first of these, which leads to those for the rest."""
        script, *rest = scripts
        text, transcripts = dialogue(script), options["prompt_texts"]
        form = {
            **self.target.config.extra_body,
            **{name: options[name] for name in _SAMPLING if name in options},
            "dialogue_text": text,
        }
        send = partial(
            Exchange,
            files=[
                ("prompt_audio", (f"s{number}.wav", clip.wav, "audio/wav"))
                for number, clip in enumerate(options["prompt_audios"], 1)
            ],
        )
        speech = partial(
            Speech, len(script), partial(self._request, rest, options) if rest else None
        )
        if options.get("route", "task" if len(text.encode()) > _SYNC_BYTES else "sync") == "sync":
            return send("/generate", form=form | {"prompt_texts": transcripts}, reader=speech)
        form["prompt_texts"] = json.dumps(transcripts)  # one route repeats the field, one does not
        return send("/generate-async", form=form, reader=partial(Task, speech))

    def probe(self) -> Flow[EngineInfo]:
        health = yield Query("/health")
        if not isinstance(health, dict) or "model_loaded" not in health:
            return EngineInfo("another server", problems=("It is not SoulX-Podcast's API.",))
        engine = (
            f"SoulX-Podcast API {health.get('version')} ({health.get('llm_engine')}, "
            f"{'GPU' if health.get('gpu_available') else 'no GPU'}, "
            f"{health.get('active_tasks')} active tasks)"
        )
        if not health["model_loaded"]:
            return EngineInfo(engine, (), ("Its model is not loaded.",), "soulx")
        return EngineInfo(engine, ("SoulX-Podcast",), (), "soulx")

    def launch_command(self) -> str:
        url = urlsplit(self.target.config.endpoint or "")
        host = url.hostname if url.hostname in ("127.0.0.1", "localhost", "::1") else "0.0.0.0"
        return f"python run_api.py --model {self._folder} --host {host} --port {url.port or 8000}"
