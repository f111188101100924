"""What holds for MOSS on either engine."""

import re

from voicehub.plugin import SpeechAdapter

_PAUSE = re.compile(r"\[\s*pause\s*(\d{1,4}(?:\.\d{1,4})?)\s*s\s*\]", re.IGNORECASE)


class Moss(SpeechAdapter):
    """The model keeps silent for as long as a tag such as `[pause 3.2s]` says."""

    checks_voice = True

    def words_and_pauses(self, text: str) -> tuple[str, float]:
        return _PAUSE.sub(" ", text), sum(map(float, _PAUSE.findall(text)))
