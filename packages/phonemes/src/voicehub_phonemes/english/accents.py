"""One transcription for both accents, in the signs that espeak uses, and the sounds of endings.

It is American, but for ɒ, which is ɑː there. Where the accents differ in another way, both are
written: American/British.
"""

from functools import cache

from voicehub_phonemes.ipa import TO_BRITISH, VOWELS, changed

_CHANGES = {"en_US": (("ɒ", "ɑː"),), "en_GB": (*TO_BRITISH, ("ᵻ", "ɪ"), ("ɾ", "t"))}


@cache
def in_accent(phonemes: str, accent: str) -> str:
    """For `en_US` or `en_GB`."""
    return changed(phonemes.split("/")[0 if accent == "en_US" else -1], _CHANGES[accent])


def ending_after(phonemes: str, ending: str) -> str:
    """The sound of "s", "ll", "d", "ve" or "re" after a word with these phonemes."""
    last = phonemes.rstrip("ː")[-1:]
    linking = "" if last in VOWELS else "ə"
    return {
        "s": "ᵻz" if last in "szʃʒ" else "s" if last in "ptkfθx" else "z",
        "ll": f"{linking}l",
        "d": "ᵻd" if last in "td" else "d",
        "ve": f"{linking}v",
        "re": "ɚ",
    }[ending]


def with_s(phonemes: str) -> str:
    """With the ending of a plural, or of a verb after "she"."""
    return "/".join(each + ending_after(each, "s") for each in phonemes.split("/"))
