"""One transcription for both accents, in the signs that espeak uses.

It is American, but for ɒ, which is ɑː there. Where the
accents differ in another way, both are written: American/British.
"""

import re
from functools import cache

from voicehub_phonemes.ipa import VOWELS

_NO_VOWEL = f"(?![ˈˌ]?[{VOWELS}])"
_CHANGES = {
    "en_US": {"ɒ": "ɑː"},
    "en_GB": {
        **{f"ɛɹ{_NO_VOWEL}": "eə", f"ɪɹ{_NO_VOWEL}": "iə", f"ːɹ{_NO_VOWEL}": "ː"},
        **{"ɚ": "ə", "oʊ": "əʊ", "æ": "a", "ᵻ": "ɪ", "ɾ": "t"},
    },
}


@cache
def in_accent(phonemes: str, accent: str) -> str:
    """For `en_US` or `en_GB`."""
    phonemes = phonemes.split("/")[0 if accent == "en_US" else -1]
    for old, new in _CHANGES[accent].items():
        phonemes = re.sub(old, new, phonemes)
    return phonemes


def with_s(phonemes: str) -> str:
    """With the ending of a plural, or of a verb after "she"."""
    return "/".join(
        each + ("ᵻz" if each[-1] in "szʃʒ" else "s" if each[-1] in "ptkfθ" else "z")
        for each in phonemes.split("/")
    )
