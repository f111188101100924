"""The verdict on a take. `benchmarks/checker.py` measures these thresholds."""

from voicehub.plugin import Samples, Verdict
from voicehub_text.internal import as_reason, describe_fault
from voicehub_whisper.compare import Difference, differences
from voicehub_whisper.sound import ends_in_a_drone, is_steady, last_level, sound_after
from voicehub_whisper.transcript import Transcript
from voicehub_whisper.words import sign_words

# Whisper mishears names and joins short words, but what it writes is about as long as what was
# said. So little room is left for a change of length, and much for a change of letters.
_LETTERS_WITH_TWO_WORDS = 5
_LETTERS = 8
_LETTERS_OF_A_CLEAN_GAP = 5
_DISTANCE = 12
_DISTANCE_OF_ALL = 8
_NOISE_SECONDS = 0.5
# The level of a take's last 20 ms that shows a cut; and that when its last word is wrong too.
_CUT_DB = -15
_CUT_WORD_DB = -25


def judge(samples: Samples, text: str, transcript: Transcript, language: str | None) -> Verdict:
    found = differences(text, transcript.text, language)
    faults = [_describe(difference) for difference in found if _is_fault(difference, language)]
    if not faults and not is_steady(samples):
        last_word_differs = bool(found and found[-1].last and found[-1].distance)
        if ends_in_a_drone(samples) or (
            transcript.end and sound_after(samples, transcript.end) > _NOISE_SECONDS
        ):
            faults = ["there is noise after the last word"]
        elif last_level(samples) > (_CUT_WORD_DB if last_word_differs else _CUT_DB):
            faults = ["it breaks off in the middle of a sound"]
    return Verdict(not faults, transcript.text, as_reason(faults))


def _is_fault(difference: Difference, language: str | None) -> bool:
    letters, words = abs(difference.letters_lost), abs(difference.words_lost)
    if difference.whole and not difference.heard:
        return True
    if not (difference.expected and difference.heard):
        is_a_sign = not sign_words(language).isdisjoint(difference.expected + difference.heard)
        return is_a_sign or words >= 2 or letters >= _LETTERS_OF_A_CLEAN_GAP
    return letters >= (
        _LETTERS_WITH_TWO_WORDS if words >= 2 else _LETTERS
    ) or difference.distance >= (_DISTANCE_OF_ALL if difference.whole else _DISTANCE)


def _describe(difference: Difference) -> str:
    return describe_fault(" ".join(difference.expected), " ".join(difference.heard))
