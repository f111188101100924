"""A play's labels, as in "TOM: Only me.", and the labels and cues that no part answers to."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import regex

from voicehub import InvalidInputError
from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.script.lines import Line
from voicehub_text.internal import without_speech_tags

_ROLE = regex.compile(r"^[^\S\n]*+([^\s:：<>][^\n:：<>]{0,39})[:：]", regex.MULTILINE)
_WORD = r"[\w.'’&#-]{0,30}+"
# "geust:", "Dr. Jo Ray:", "Speaker 2:" and "GUEST (quietly):", but not "He said:" or "https://".
_LABEL = regex.compile(
    rf"\p{{L}}{_WORD}(?: [\p{{Lu}}\d#&]{_WORD}){{0,3}}(?: ?[(\[][^()\[\]]{{0,80}}[)\]])? ?"
    r"(?::(?![\d/\\])|：)"
)
# A line in brackets, and capitals in them anywhere. [S1] and [[ phonemes ]] are for the model.
_CUE_LINE = regex.compile(r"(?:\[(?![A-Z]+\d+\])\p{L}[^\[\]]*+\]|\(\p{L}[^()]*+\))\.?")
_CUE = regex.compile(r"(?<![\w\[])\[\p{Lu}{2}[^\p{Ll}\d\[\]]*+\](?![(\]])")
_SOUND = regex.compile(r"(?<![\w\[])\[\p{Ll}[\p{Ll} _-]{2,40}\](?![(\]])")
_IN_MID_SENTENCE = regex.compile(r"[\p{L},]")


def speeches(block: Block, roles: Container[str]) -> Iterator[tuple[str | None, str]]:
    """The text before any label, and then each role with its speech. `roles` are case-folded."""
    role, start = None, 0
    for found in () if block.level or block.is_ssml else _ROLE.finditer(block.text):
        if found[1].strip().casefold() in roles:
            yield role, block.text[start : found.start()]
            role, start = found[1].strip(), found.end()
    yield role, block.text[start:]


def is_play(blocks: Sequence[Block], roles: Container[str], cast: Collection[str]) -> bool:
    """Whether labels say who speaks. `cast` has those of the `roles` that were cast for this text.

    Prose may open a line with the name of another voice by chance, so there it takes many.
    """
    used = [role.casefold() for block in blocks for role, _ in speeches(block, roles) if role]
    paragraphs = sum(not block.level for block in blocks)
    if any(role in cast for role in used) or len(used) >= max(2, paragraphs / 4):
        return True
    has_tags = any(block.is_ssml or "<voice" in block.text.lower() for block in blocks)
    return bool(cast) and not has_tags  # it can be for nothing else


def refuse_uncast(
    path: Path, blocks: Sequence[Block], roles: Container[str], lines: Iterable[Line]
) -> None:
    """List every label and cue of a play that would be read aloud."""
    # Some models act on [laughs]. One that speaks phonemes can only say the word.
    said = {
        (line.block, sound)
        for line in lines
        for sound in _SOUND.findall(line.text)
        if line.piece.phonemes is not None
    }
    places: defaultdict[str, list[str]] = defaultdict(list)
    for index, block in enumerate(blocks):
        for number, (above, text) in enumerate(pairwise(["", *block.text.split("\n")])):
            sounds = (sound for sound in _SOUND.findall(text) if (index, sound) in said)
            for found in () if block.level else (*_uncast(text, above, roles), *sounds):
                places[found].append(block.place_of(number) or f"paragraph {index + 1}")
    if places:
        listed = "; ".join(
            f"{found!r} at {first}{f' and {len(more)} more' if more else ''}"
            for found, (first, *more) in places.items()
        )
        raise InvalidInputError(
            f"{path}: Nothing casts these labels and cues, so they would be read aloud: {listed}. "
            'Give a label a voice with --cast "NAME=VOICE", and replace a cue with <audio '
            'src="FILE"/> or <break time="1s"/>. To have one read, take away its colon or its '
            "brackets."
        )


def _uncast(line: str, above: str, roles: Container[str]) -> list[str]:
    role, shown = _ROLE.match(line), without_speech_tags(line).strip()
    if _CUE_LINE.fullmatch(shown):
        return [shown]
    label = None if role and role[1].strip().casefold() in roles else _LABEL.match(line.strip())
    # In wrapped prose, a line may open with any word and a colon.
    is_label = label and (label[0][:2].isupper() or not _IN_MID_SENTENCE.match(above.strip()[-1:]))
    return [*([label[0]] if label and is_label else []), *_CUE.findall(shown)]
