"""From a sentence to its phonemes, for the families that speak them."""

from voicehub_phonemes.adapter import PronouncingAdapter
from voicehub_phonemes.espeak import for_espeak
from voicehub_phonemes.pronouncer import Pronouncer
from voicehub_phonemes.timing import word_timer

__all__ = ["Pronouncer", "PronouncingAdapter", "for_espeak", "word_timer"]
