"""From a script as people write it to one of which the server loses nothing.

The server drops what follows a line break in a turn. With several speakers it also drops what
precedes the first tag, and what follows any other square bracket. An empty turn fails it.
"""

import re

from voicehub import InvalidInputError

TAG = re.compile(r"[\[［【] ?[Ss] ?(\d{1,2}) ?[\]］】]")
_NEAR_TAG = re.compile(
    r"[\[［【]\s*(?:s|spk|speaker|说话人)[\s_]*\d[^\]］】]{0,20}.?", re.IGNORECASE
)
_BRACKETS = str.maketrans("[]", "()")


def turns(script: str, speakers: int) -> list[tuple[int, str]]:
    """Each turn's speaker, counted from 1, and its words on one line."""
    opening, *rest = TAG.split(script)
    if speakers > 1 and opening.strip():
        raise InvalidInputError(
            f"With {speakers} speakers the text must open with a tag such as [S1]. "
            f"Nobody speaks {opening.strip()[:40]!r}."
        )
    found = []
    for speaker, words in [(1, opening), *zip(map(int, rest[::2]), rest[1::2], strict=True)]:
        if not 1 <= speaker <= speakers:
            raise InvalidInputError(
                f"The text has [S{speaker}], but there is a clip for "
                f"{'[S1] only' if speakers == 1 else f'[S1] to [S{speakers}]'}. "
                "Give one for each speaker in prompt_audios."
            )
        if speakers > 1 and (near := _NEAR_TAG.search(words)):
            raise InvalidInputError(
                f"{near[0]!r} would be read aloud, and change no speaker. Write a tag such as [S2]."
            )
        if words.strip():
            found.append((speaker, " ".join(words.split()).translate(_BRACKETS)))
    # With one speaker the server would read any later tag aloud.
    return [(1, " ".join(words for _, words in found))] if speakers == 1 else found


def batches(script: list[tuple[int, str]], speakers: int) -> list[list[tuple[int, str]]]:
    """The turns of each request.

    Past eleven clips and turns, the server trims its prompt to the first two speakers' clips.
    """
    most = 11 - speakers if speakers > 2 else len(script)
    return [script[start : start + most] for start in range(0, len(script), most)]


def dialogue(script: list[tuple[int, str]]) -> str:
    return "".join(f"[S{speaker}]{words}" for speaker, words in script)
