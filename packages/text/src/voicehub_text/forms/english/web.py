"""Addresses on the web and of mail."""

import re

from voicehub_text.forms.english import words
from voicehub_text.forms.names import MARKS
from voicehub_text.forms.rules import Match, Reading, Style, rule

_HOST = r"(?:[A-Za-z0-9-]{1,63}+\.){1,8}"
#: Without a scheme, only these endings tell a host from a file's name or a missing space.
_ENDINGS = "com|org|net|edu|gov|io|ai|dev|app|info|co|uk|ca|au|de|fr|eu|tv"
_PATH = r"(?::\d{1,5})?(?:[/?#][\w./?#&=%+~:@-]*[\w/]|/)?"


@rule(
    r"(?<![\w.@+/-])(?:"
    rf"(?i:https?|ftp)://[\w-]++(?:\.[\w-]++)*+|www\.{_HOST}[A-Za-z]{{2,24}}|localhost(?=:\d)"
    rf"|[\w.+-]{{1,64}}+@{_HOST}[A-Za-z]{{2,24}}|{_HOST}(?:{_ENDINGS})(?!\.?\w)"
    rf"){_PATH}"
)
def address(found: Match, style: Style) -> Reading:
    """`https://example.org/a_b`, `ann@example.org`. A reader leaves out the `https://`."""
    written = re.sub(r"(?i)^https?://", "", found[0]).removesuffix("/")
    return " ".join(map(_part, re.findall(r"[0-9]+|[^\W0-9_]+|.", written)))


def _part(part: str) -> str:
    if part.isascii() and part.isdigit():
        return words.digits(part)
    # Capitals make a voice spell what is no word.
    is_spelled = part in ("io", "ai", "uk", "ca", "au", "eu", "de", "edu", "api")
    if is_spelled or re.fullmatch("[b-df-hj-np-tv-xz]{2,4}", part):
        return part.upper()
    return MARKS.get(part, part)
