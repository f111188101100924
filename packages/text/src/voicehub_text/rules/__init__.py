"""The rules that books share with every other text: respellings, pauses, and pictures."""

from voicehub_text.rules.languages import word_for
from voicehub_text.rules.lexicon import Lexicon, LexiconSource
from voicehub_text.rules.unspoken import without_unspoken
from voicehub_text.tags import MAX_PAUSE, break_seconds, parse_duration, tag_attributes

__all__ = [
    "MAX_PAUSE",
    "Lexicon",
    "LexiconSource",
    "break_seconds",
    "parse_duration",
    "tag_attributes",
    "without_unspoken",
    "word_for",
]
