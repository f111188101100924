"""A guard against the server's speaker cache, which is keyed by the transcript alone.

A second clip with the same transcript would get the first one's voice. So the first clip keeps
the plain transcript, and any other gets a tag of its own in the prompt's unspoken instruction.
Which clip came first is noted on disk, since the server outlives this process. The note holds for
every server, since one may have several addresses.
"""

import os
from hashlib import sha256
from pathlib import Path

# The server puts these before a transcript that lacks the marker.
_INSTRUCTION, _MARKER = "You are a helpful assistant.", "<|endofprompt|>"


def speaker_key(transcript: str, wav: bytes, *, always_tag: bool) -> str:
    """The `reference_text` under which the server caches this clip, and no other."""
    whole = transcript if _MARKER in transcript else _INSTRUCTION + _MARKER + transcript
    clip = sha256(wav).hexdigest()[:12]
    if transcript and not always_tag and _first_clip(whole, clip) == clip:
        return transcript
    return whole.replace(_MARKER, f" ({clip}){_MARKER}", 1)


def _first_clip(key: str, clip: str) -> str | None:
    """The clip that this key was first used with. None if that cannot be known."""
    try:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        note = cache / "voicehub" / "triton-speakers-v1" / sha256(key.encode()).hexdigest()
        if not note.exists():
            note.parent.mkdir(parents=True, exist_ok=True)
            # Appends do not overwrite, so that those who race agree on the first line.
            with note.open("a") as file:
                file.write(f"{clip}\n")
        return note.read_text().partition("\n")[0]
    except (OSError, RuntimeError, ValueError):
        return None
