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

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if "references" in options and {"voice", "reference_audio"} & set(options):
            self.refuse("takes references in place of voice and reference_audio, not beside them.")
        self.check_text(options.get("reference_text", ""), options)

    def check_text(self, text: str, options: Options) -> None:
        if self.backend == "vllm" and (token := _FOREIGN_TOKEN.search(text)):
            self.refuse(f"does not allow the control token {token[0]!r} in text.")

    def fields(self, options: Options) -> dict[str, Any]:
        body = super().fields(options)
        if "references" in options:
            body["references"] = [
                {"audio_path": item["audio"].url}
                | ({"text": item["text"]} if "text" in item else {})
                for item in options["references"]
            ]
        return body
