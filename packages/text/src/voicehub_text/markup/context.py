"""What the rules of Markdown know of the text before the cursor."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import regex

from voicehub_text.traced import Event, Traced

LINE_PAUSE = 0.3

# Scripts that tell a text's language well enough for a word or two.
_SCRIPTS = {
    language: regex.compile(script)
    for language, script in {
        "ja": r"[\p{Hiragana}\p{Katakana}]",
        "ko": r"\p{Hangul}",
        "zh": r"\p{Han}",
        "hi": r"\p{Devanagari}",
        "ru": r"\p{Cyrillic}",
    }.items()
}
_LATIN = regex.compile(r"\p{Latin}")
# Text in those scripts has formulas and names in Latin letters, so its own count for more.
_WEIGHT = 3
_REMEMBERED = 60


@dataclass
class Context:
    """One for each text."""

    #: The voice's, if it is known.
    voice_language: str | None
    warn: Callable[[str], object]
    #: What is being read: "heading", "item", "cell", or "" for prose.
    place: str = ""
    #: Whether the line or the cell has no letter or digit, so that its signs are all that it says.
    is_wordless: bool = False
    #: The end of what has been said, with a line for each line and cell.
    recent: str = ""

    @property
    def before(self) -> str:
        """The end of what has been said of this line or cell."""
        return self.recent.rpartition("\n")[2]

    @property
    def language(self) -> str | None:
        """That of the words for marks and formulas."""
        if self.voice_language or self.recent.isascii():
            return self.voice_language
        latin = len(_LATIN.findall(self.recent))
        for language, script in _SCRIPTS.items():
            if len(script.findall(self.recent)) * _WEIGHT > latin:  # and not one foreign name
                return language
        return None

    def remember(self, said: str) -> None:
        """Add to `recent`."""
        self.recent = (self.recent + said)[-_REMEMBERED:]


def said_in(events: Iterable[Event]) -> str:
    """The text of these events."""
    return "".join(event.text for event in events if isinstance(event, Traced))
