"""Turns written text into what a reader would say."""

from voicehub_text.alphabets import Alphabet, EspeakAlphabet
from voicehub_text.direction import DIRECTION, as_prose
from voicehub_text.forms import Replacement, say_as, spoken_forms
from voicehub_text.survey import Survey, as_one_text
from voicehub_text.tags import TAG
from voicehub_text.unreadable import Unreadable, UnreadableTextError

__all__ = [
    "DIRECTION",
    "TAG",
    "Alphabet",
    "EspeakAlphabet",
    "Replacement",
    "Survey",
    "Unreadable",
    "UnreadableTextError",
    "as_one_text",
    "as_prose",
    "say_as",
    "spoken_forms",
]
