"""Fish's rules for references and for tags in the text."""

import re
from typing import Any

from voicehub.plugin import Options, SpeechAdapter, Target

_FOREIGN_TOKEN = re.compile(r"<\|(?!speaker:\d+\||phoneme_(?:start|end)\|)[^>]{1,100}\|>")


class FishSpeech(SpeechAdapter):
    sample_rate = 44100
    checks_voice = True
    holds_voice = True
    turn_tag = re.compile(r"<\|speaker:\d+\|>|<speaker:\d+>")
    refused_checkpoints = r"fish-speech-1|s1-mini"

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.needs_transcript = self.backend == "vllm"
        self._drama = bool(re.search(r"fishaudio\W+drama", target.checkpoint, re.IGNORECASE))
        self.reseeds = not self._drama  # which refuses any seed
        if self.backend == "sglang":
            # The extra's audiotools asks for an older protobuf than SGLang can run with.
            (engine,) = self.install_commands
            self.install_commands = (
                "echo 'protobuf>=6.31.1' > overrides.txt",
                re.sub(
                    r"(sglang-omni)(\S+)", r"--override overrides.txt '\1[fishaudio]\2'", engine
                ),
            )
        if self._drama:
            self.warn("has the rules of S2 Pro. For Fish Drama, use model_type='openai' on sglang.")

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if "references" in options and {"voice", "reference_audio"} & set(options):
            self.refuse("takes references in place of voice and reference_audio, not beside them.")
        self.check_text(options.get("reference_text", ""), options)

    def check_text(self, text: str, options: Options) -> None:
        if self.backend == "vllm" and (token := _FOREIGN_TOKEN.search(text)):
            self.refuse(f"does not allow the control token {token[0]!r} in text.")

    def defaults(self, options: Options) -> dict[str, Any]:
        # S2 Pro's top_k lets Drama fall silent after its first phrase.
        return {} if self._drama else super().defaults(options)

    def launch_command(self) -> str | None:
        return None if self._drama and self.backend == "vllm" else super().launch_command()

    def fields(self, options: Options) -> dict[str, Any]:
        body = super().fields(options)
        if "references" in options:
            body["references"] = [
                {"audio_path": item["audio"].url}
                | ({"text": item["text"]} if "text" in item else {})
                for item in options["references"]
            ]
        return body
