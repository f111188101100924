"""What only VoiceHub's own packages share. It may change in any release, and no family uses it."""

from typing import TYPE_CHECKING

from voicehub._lazy import lazy_names
from voicehub._media.text.measure import is_speakable, sample_score
from voicehub._media.text.pieces import in_turn
from voicehub._plugins.hooks import plugin_problems
from voicehub._registry.lookup import get_family

if TYPE_CHECKING:
    from voicehub._media.missing import missing_speech
else:
    __getattr__ = lazy_names(__name__, {"missing_speech": "_media.missing"})

__all__ = [
    "get_family",
    "in_turn",
    "is_speakable",
    "missing_speech",
    "plugin_problems",
    "sample_score",
]
