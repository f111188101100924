"""Turns written text into what a reader would say."""

from voicehub_text.forms import Replacement, say_as, spoken_forms
from voicehub_text.forms.tags import TAG

__all__ = ["TAG", "Replacement", "say_as", "spoken_forms"]
