"""A line as it was written, for those who read it: in subtitles, in titles and in word counts."""

import html
import re
from itertools import accumulate

from voicehub.plugin import Piece
from voicehub_narrate.documents.html.elements import ELEMENTS
from voicehub_narrate.script.lines import Line
from voicehub_text.internal import TAG, given_outside_code, without_speech_tags

_MAY_BE_MARKUP = re.compile(
    r"""(?s)<!--.*?-->|<!\[CDATA\[|\]\]>|<(?:[^<>"]|"[^<"]*")*>|&#?\w+;|\\(?=<)"""
)
_MODELS_TAG = re.compile(rf"(?<!\w)(?=<(?!/)(?P<element>\w*))(?:{TAG})")


def written(line: Line) -> str:
    """Its text before any respelling or spoken form, less the markup that the stage took out."""
    return " ".join("".join(_characters(line.piece)).split())


def subtitle(line: Line) -> tuple[str, list[int]]:
    """Its text as subtitles show it, and the place in that of each edge in its piece's text."""
    text, shown, turn_tag = line.piece.text, _characters(line.piece), line.voice.turn_tag
    for tag in (*_models_tags(text), *(turn_tag.finditer(text) if turn_tag else ())):
        shown[slice(*tag.span())] = [" " if one else "" for one in shown[slice(*tag.span())]]
    after_space = True
    for index, character in enumerate(shown):
        if character.isspace():
            shown[index] = "" if after_space else " "
        after_space = character.isspace() if character else after_space
    return "".join(shown).rstrip(), list(accumulate(map(len, shown), initial=0))


def without_tags(title: str) -> str:
    """A title with no speech tags, and none of a model's."""
    title = without_speech_tags(title)
    for tag in reversed(_models_tags(title)):
        title = f"{title[: tag.start()]} {title[tag.end() :]}"
    return " ".join(title.split())


def _models_tags(text: str) -> list[re.Match[str]]:
    """Such as <sigh>. An HTML element's tag, or one that the text closes, is the author's own."""
    return [
        tag
        for tag in _MODELS_TAG.finditer(text)
        if tag["element"].lower() not in ELEMENTS and f"</{tag['element']}>" not in text
    ]


def _characters(piece: Piece) -> list[str]:
    """What stands for each written character. Markup is known by its inside not being spoken."""
    characters, marks = list(piece.text), list(_MAY_BE_MARKUP.finditer(piece.text))
    count = len(piece.spoken) if marks else 0
    spoken = {piece.source(index, index + 1)[0] - piece.start for index in range(count)}
    for mark in marks:
        start, end = mark.span()
        if spoken.isdisjoint(range(start + 1, end) or [start]):
            characters[start:end] = [""] * (end - start)
            characters[start] = html.unescape(mark[0]) if mark[0][0] == "&" else ""
    for start, end, word, _ in given_outside_code(piece.text):
        shown = word or piece.text[start:end].strip("[]()/ ")
        kept = range(first := piece.text.index(shown, start), first + len(shown))
        characters[start:end] = [characters[at] if at in kept else "" for at in range(start, end)]
    return characters
