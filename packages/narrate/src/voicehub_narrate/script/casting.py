"""Settles who reads a book: what the caller says, over what an exported script records."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from voicehub_narrate.documents.blocks import Manuscript
from voicehub_narrate.script.dialogue import with_dialogue
from voicehub_voices import Voice


def casting(
    document: Manuscript,
    narrator: Voice,
    cast: Mapping[str, Voice | str],
    voices: Mapping[str, Voice],
    dialogue: str | None,
) -> tuple[Voice, Mapping[str, Voice | str]]:
    """The narrator, and the voice of each role. The document is left with the names, to export."""
    if document.voice and not {"voice", "reference_audio"} & narrator.options.keys():
        narrator = narrator.with_options({"voice": document.voice})
    given = {part.casefold() for part in cast}
    own = {part: name for part, name in document.cast.items() if part.casefold() not in given}
    parts = {**own, **cast}
    if document.dialogue and dialogue and dialogue != document.dialogue:
        parts[document.dialogue] = parts.get(dialogue, dialogue)
    named = {
        part: voices.get(voice, voice) if isinstance(voice, str) else voice
        for part, voice in parts.items()
    }
    layers: list[Any] = [named, voices]
    roles = ChainMap(*layers)
    # A script's quotations have their tags, and one that lacks them was corrected by hand.
    if dialogue is not None and not document.dialogue:
        labels = {role.casefold() for role in roles}
        document.blocks = with_dialogue(document.blocks, dialogue, labels)
        document.dialogue = dialogue
    document.voice = name if isinstance(name := narrator.options.get("voice"), str) else ""
    document.cast = {part: voice for part, voice in parts.items() if isinstance(voice, str)}
    return narrator, roles
