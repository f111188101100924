"""The sentences of a book's text, before the stage has read its tags."""

from itertools import pairwise

from voicehub.plugin import Piece
from voicehub_text.forms.sentences import whole_sentences
from voicehub_text.phonemes import given_in
from voicehub_text.tags import speech_tags, without_speech_tags


def tagged_sentences(text: str, limit: int, language: str | None = None) -> list[Piece]:
    """The core's `sentences`, which take a speech tag or a pronunciation for one short word."""
    parts, places, done = list[str](), list[int](), 0
    spans = [*(tag.span() for tag in speech_tags(text)), *(form[:2] for form in given_in(text))]
    for start, end in sorted(spans):
        if start >= done:
            word = "Tag" if without_speech_tags(text[start:end]).strip() else " "
            parts += text[done:start], word
            places += [*range(done, start), *[start] * len(word)]
            done = end
    if not parts:
        return whole_sentences(text, limit, language)
    places += range(done, len(text))
    starts = {
        places[each.start]
        for each in whole_sentences("".join(parts) + text[done:], limit, language)
    }
    return [Piece(start, text[start:end]) for start, end in pairwise([*sorted(starts), len(text)])]
