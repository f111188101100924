"""Gives quoted speech a voice, by putting each quotation in a <voice> tag."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from voicehub import InvalidInputError
from voicehub.internal import is_speakable
from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.script.labels import speeches
from voicehub_narrate.script.quotations import Span, quotations
from voicehub_text.internal import CODE, given_outside_code, rewrite, speech_tags

_OPAQUE = re.compile(rf"{CODE}|<[^\s<>][^<>]*>")


def with_dialogue(blocks: Sequence[Block], name: str, roles: Container[str]) -> list[Block]:
    """Headings, and whatever a label or a <voice> casts already, stay as they are."""
    if not name.strip() or re.search(r'["“”<>\n]', name):
        raise InvalidInputError(f"The dialogue's voice is a voice's name or a part, not {name!r}.")
    if any(block.is_ssml for block in blocks):
        raise InvalidInputError("SSML has one voice, so its dialogue cannot have another.")
    runs = list(_narration(blocks, roles))
    spans: list[list[Span]] = [[] for _ in blocks]
    for (index, at, text), found in zip(runs, quotations([run[2] for run in runs]), strict=True):
        spans[index] += [(at + a, at + b) for a, b in found if is_speakable(text[a:b])]
    return [_tagged(block, own, name) for block, own in zip(blocks, spans, strict=True)]


def _narration(blocks: Sequence[Block], roles: Container[str]) -> Iterator[tuple[int, int, str]]:
    """Each run of the narrator's text, masked, with the index of its block and its place there."""
    depth = 0
    for index, block in enumerate(blocks):
        limit = 0 if block.level else len(next(speeches(block, roles))[1])
        tags = [tag for tag in speech_tags(block.text) if tag["name"].lower() == "voice"]
        masked, start = _masked(block.text), 0
        for tag in [*tags, None]:
            run = masked[start : min(tag.start(), limit) if tag else limit]
            if not depth and run.strip():
                yield index, start + len(run) - len(run.lstrip()), run.strip()
            if tag:
                depth, start = depth + (-1 if tag["closes"] else 1), tag.end()


def _masked(text: str) -> str:
    """A mark within a tag, a pronunciation or code opens and closes nothing."""
    spans = [found.span() for found in (*speech_tags(text), *_OPAQUE.finditer(text))]
    characters = list(text)
    for start, end in (*spans, *(form[:2] for form in given_outside_code(text))):
        is_word = text[start] != "<" or "</" in text[start + 1 : end]
        characters[start:end] = ("x" if is_word else " ") * (end - start)
    return "".join(characters)


def _tagged(block: Block, spans: Sequence[Span], name: str) -> Block:
    tags = ((a, b, f'<voice name="{name}">{block.text[a:b]}</voice>') for a, b in spans)
    return replace(block, text=rewrite(block.text, tags))
