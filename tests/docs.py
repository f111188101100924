"""The docs' code, so that tests can run it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def blocks(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


def run(source, replacements=()):
    """Run an example with these parts of it replaced, and return its variables."""
    for old, new in dict(replacements).items():
        source = source.replace(old, new)
    exec(compile(source, "<docs>", "exec"), names := {"__name__": "docs"})
    return names


PIPER = 'AutoModelForTextToSpeech.from_pretrained(model_type="piper")'
HEARD_BY_THE_INTERRUPTION = (
    "Heard: Your train leaves at nine, from platform four.",
    "Heard: Your train leaves at nine, from platform four. It stops twice on the way.",
)
