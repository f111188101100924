"""Reading a script's turns, which open with `[S1]` or, as the makers write it, `Speaker 1:`."""

import re

from voicehub import InvalidInputError

TAG = re.compile(r"\[[Ss] ?(\d{1,2})\]|(?<![A-Za-z])Speaker (\d{1,2}) ?[:：](?!\d)")
_NEAR_TAG = re.compile(
    r"(?i)[\[［【] ?(?:s|spk|speaker)[ _]?\d+ ?[\]］】]|\bspeaker[ _]?\d+ ?[:：](?!\d)"
)


def turns(script: str, speakers: int) -> list[tuple[int, str]]:
    """Each turn's speaker, counted from 1, and its words on one line."""
    opening, *rest = TAG.split(script)
    if speakers > 1 and opening.strip():
        raise InvalidInputError(
            f"With {speakers} speakers the text must open with a tag such as [S1]. "
            f"Nobody speaks {opening.strip()[:40]!r}."
        )
    numbers = (int(short or long) for short, long in zip(rest[::3], rest[1::3], strict=True))
    found = [(1, opening), *zip(numbers, rest[2::3], strict=True)]
    for speaker, words in found:
        if not 1 <= speaker <= speakers:
            raise InvalidInputError(
                f"Speaker {speaker} has no voice. Count the speakers from 1, and give a clip for "
                "each in prompt_audios."
            )
        if speakers > 1 and (near := _NEAR_TAG.search(words)):
            raise InvalidInputError(
                f"{near[0]!r} would be read aloud, and change no speaker. Write a tag such as [S2]."
            )
    return [(speaker, " ".join(words.split())) for speaker, words in found if words.strip()]
