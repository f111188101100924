"""What the families share that speak phonemes: the way to those, and the running of a graph."""

from voicehub_phonemes.adapter import OnnxAdapter, PronouncingAdapter
from voicehub_phonemes.espeak import for_espeak
from voicehub_phonemes.pronouncer import Pronouncer
from voicehub_phonemes.runtime.cache import prepare
from voicehub_phonemes.runtime.cores import take_cores, usable_cores
from voicehub_phonemes.runtime.prepared import Parts, Prepared
from voicehub_phonemes.runtime.pruning import pruned
from voicehub_phonemes.runtime.repository import Repository
from voicehub_phonemes.runtime.session import Session
from voicehub_phonemes.timing import word_timer

__all__ = [
    "OnnxAdapter",
    "Parts",
    "Prepared",
    "Pronouncer",
    "PronouncingAdapter",
    "Repository",
    "Session",
    "for_espeak",
    "prepare",
    "pruned",
    "take_cores",
    "usable_cores",
    "word_timer",
]
