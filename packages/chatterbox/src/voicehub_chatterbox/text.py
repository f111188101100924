"""What the models can read, and the marks in a text that mean something else to them."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from voicehub_text import Alphabet

#: The tokens that divide the prompt of the English and multilingual models.
CONTROL_TOKEN = re.compile(r"\[(START|STOP|UNK|SPACE|PAD|SEP|CLS|MASK)\]")
#: The sounds and styles that Turbo performs, and does not read out.
TURBO_TAG = re.compile(
    r"\[(advertisement|angry|chuckle|clear throat|cough|crying|dramatic|fear|gasp|groan|happy"
    r"|laugh|narration|sarcastic|shush|sigh|sniff|surprised|whispering)\]"
)
_BETWEEN_FIGURES = re.compile(r"(?<=\d)(?::| - )(?=\d)")
_STAND_IN = "\0"


def sparing_figures(clean: Callable[[str], str], text: str) -> str:
    """The makers' clean-up of punctuation, which alone makes "3,30" of "3:30"."""
    text = " ".join(text.replace(_STAND_IN, " ").split())
    signs = iter(_BETWEEN_FIGURES.findall(text))
    return re.sub(_STAND_IN, lambda _: next(signs), clean(_BETWEEN_FIGURES.sub(_STAND_IN, text)))


def _suits_english(character: str) -> bool:
    return not character.isalpha() or unicodedata.name(character, "").startswith("LATIN")


#: Its tokenizer takes any bytes, though the model knows only English.
TURBO_ALPHABET = Alphabet(_suits_english)


def alphabet_of(tokenizer: Any, clean: Callable[[str], str], language: str | None) -> Alphabet:
    """What the makers' tokenizer passes on. `language` is None for the English model's."""
    unknown = tokenizer.tokenizer.token_to_id("[UNK]")
    # Only these two replace characters before the tokenizer sees them.
    how = {"language_id": language} if language in ("ja", "zh") else {}
    bare = tokenizer.encode("", **how)

    def reads(character: str) -> bool:
        if language is None and not _suits_english(character):
            return False
        if language and unicodedata.category(character) == "No":
            return False  # it would make "102" of "10²", and "11⁄2" of "1½"
        if language == "ja" and character == "々":
            return True  # it is read with the kanji before it
        ids = tokenizer.encode(clean(f"a{character}.")[1:-1], **how)
        return unknown not in ids and ids != bare

    return Alphabet(reads)
