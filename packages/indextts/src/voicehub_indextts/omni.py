"""IndexTTS-2 and 2.5 on vLLM-Omni."""

import re
import shlex
from dataclasses import replace
from typing import Any

from voicehub.plugin import Conversation, Exchange, Job, Options, SpeechAdapter, Target
from voicehub_indextts.model import PIECE_CHARS, SAMPLE_RATE, VERSION_2_5
from voicehub_indextts.options import EMOTION, LANGUAGES, ignored, implied

_NESTED = (*EMOTION, "emo_audio", "text_normalization")
#: Kana comes before Han, which Japanese has too.
_SCRIPTS = {
    "Japanese": "[\u3040-\u30ff]",
    "Chinese": "[\u4e00-\u9fff]",
    "Arabic": "[\u0600-\u06ff]",
}
#: The makers publish 2.5 with no config.json, which the engine makes up only for a local folder.
_FOLDER_2_5 = "IndexTTS-2.5"


class Omni(SpeechAdapter):
    """The version is read from the name of the checkpoint, or of the served model."""

    sample_rate = SAMPLE_RATE
    streams = False
    checks_voice = True
    refused_checkpoints = r"tts[-_]?v?1[._]5"

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        names = f"{target.checkpoint} {target.config.model}"
        self._is_2_5 = bool(re.search(VERSION_2_5, names, re.IGNORECASE))
        self.launch_flags = f"--deploy-config indextts2{'_5' * self._is_2_5}.yaml"
        (engine,) = self.install_commands
        self.install_commands = (re.sub(r"(vllm-omni)(\S+)", r"'\1[indextts2]\2'", engine),)
        self._downloads = self._is_2_5 and target.checkpoint.lower().startswith("indexteam/")
        if self._downloads:
            download = f"hf download {shlex.quote(target.checkpoint)} --local-dir {_FOLDER_2_5}"
            self.install_commands = (*self.install_commands, download)

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if not {"voice", "reference_audio"} & set(options):
            self.refuse("needs reference_audio, or a voice that is stored on the engine.")
        for name, reason in ignored(options, service=False).items():
            self.refuse(f"would ignore {name} {reason}.")
        options |= implied(options, service=False)
        if self._is_2_5 and not 0.5 <= options.get("speed", 1) <= 2:
            self.refuse("takes a speed from 0.5 to 2 for IndexTTS-2.5.")
        if not self._is_2_5:
            for name in sorted({"language", "text_normalization"} & set(options)):
                self.refuse(f"takes {name} only for a checkpoint whose name has IndexTTS-2.5.")

    def piece_chars(self, options: Options) -> int:
        return PIECE_CHARS

    def start(self, job: Job) -> Exchange | Conversation:
        if self._is_2_5 and "language" not in job.options:  # the engine would assume Chinese
            found = (name for name, script in _SCRIPTS.items() if re.search(script, job.text))
            job = replace(job, options={**job.options, "language": next(found, "English")})
        return super().start(job)

    def fields(self, options: Options) -> dict[str, Any]:
        body = super().fields(options)
        nested = {name: body.pop(name) for name in _NESTED if name in body}
        if "language" in body:
            nested["lang"] = LANGUAGES[body.pop("language")]
        return body | {"extra_params": body.get("extra_params", {}) | nested} if nested else body

    def launch_command(self) -> str | None:
        command, name = super().launch_command(), shlex.quote(self.target.checkpoint)
        if not (command and self._downloads):
            return command
        command = command.replace(name, _FOLDER_2_5, 1)
        return command if "--served-model" in command else f"{command} --served-model-name {name}"
