"""Characters that are for the eye only."""

import regex

# A run of emoji, with what joins and tints them.
_EMOJI = r"(?:(?:\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f)[\ufe0f\u200d]*)+"
# Emoji that stand for a sign or a number.
_SIGNS = str.maketrans(dict(zip("➕➖✖➗🟰‼⁉", "+−×÷=!?", strict=True)) | {"🔟": "10"})
# A terminal's colours, control characters, and what only guides a line's layout.
_INVISIBLE = (
    r"\x1b\[[0-9;]*m|[\xad\u200b\u2060\ufe0f\u20e3\U000e0020-\U000e007f\0-\x08\x0e-\x1b\x7f]"
)
_UNSPOKEN = regex.compile(rf"(?P<emoji>{_EMOJI})|{_INVISIBLE}")


def without_unspoken(text: str) -> tuple[str, list[str]]:
    """The text without emoji and invisible characters, and the emoji that it had."""
    dropped = []

    def gap(found: regex.Match[str]) -> str:
        """An emoji between two words keeps them apart."""
        if not found["emoji"]:
            return ""
        dropped.append(found[0])
        before = found.string[found.start() - 1 : found.start()]
        after = found.string[found.end() : found.end() + 1]
        return " " if before.isalnum() and after.isalnum() else ""

    return _UNSPOKEN.sub(gap, text.translate(_SIGNS)), dropped
