"""Turns written text into what a reader would say."""

from voicehub_text.forms import Replacement, say_as, spoken_forms
from voicehub_text.forms.tags import TAG
from voicehub_text.unreadable import Unreadable, UnreadableTextError

__all__ = ["TAG", "Replacement", "Unreadable", "UnreadableTextError", "say_as", "spoken_forms"]
