"""The rules that books share with every other text: respellings, pauses, and what is not spoken.

A copy of this folder is built into `voicehub-narrate`, which must work without this package.
So its modules import each other relatively, and nothing else of `voicehub_text`.
"""

from .lexicon import Lexicon, LexiconSource
from .pauses import MAX_PAUSE, break_seconds, parse_duration, tag_attributes
from .unspoken import without_unspoken

__all__ = [
    "MAX_PAUSE",
    "Lexicon",
    "LexiconSource",
    "break_seconds",
    "parse_duration",
    "tag_attributes",
    "without_unspoken",
]
