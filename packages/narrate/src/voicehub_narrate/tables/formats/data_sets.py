"""The columns of the speech data sets whose lists people reuse."""

import re
from collections.abc import Sequence

from voicehub_narrate.tables.formats.records import SKIP

#: Common Voice's columns that are about its recordings and their speakers.
COMMON_VOICE = (
    *("client_id", "sentence_id", "sentence_domain", "up_votes", "down_votes", "age", "gender"),
    *("accent", "accents", "variant", "locale", "segment"),
)
_CLIP = re.compile(r"\.(wav|flac|mp3|ogg|opus|m4a)\s*$", re.IGNORECASE)


def list_columns(rows: Sequence[list[str]]) -> list[str] | None:
    """The columns of an LJSpeech or Seed-TTS list, told by its first rows. Neither has a header."""
    if not rows or not all(row[1:] and re.fullmatch(r"\S*\d\S*", row[0].strip()) for row in rows):
        return None  # a header's first cell is no numbered id
    width = len(rows[0])
    if width == 2:
        return ["id", "text"]
    if _CLIP.search(rows[0][2]):  # Seed-TTS. A fifth cell is the true recording of the text.
        cloned = ["id", "reference_text", "reference_audio", "text", SKIP]
        return ["id", "text", "reference_audio"] if width == 3 else cloned
    # LJSpeech has the text twice. Other lists have a speaker beside it, on either side.
    alike = sum(bool(row[2:] and _words(row[1]) & _words(row[2])) for row in rows)
    return ["id", SKIP, "text"] if width == 3 and 2 * alike > len(rows) else None


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\u3040-\u9fff]+|\w", text.casefold()))
