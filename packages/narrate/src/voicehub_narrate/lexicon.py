"""Respellings, which work on every model because they change the text."""

import os
import unicodedata
from collections.abc import Mapping

import regex

from voicehub import InvalidInputError
from voicehub.plugin import Document

MAX_ENTRY = 100
# Letters of scripts that put spaces between words: a match neither starts nor ends among them.
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_INSIDE_A_WORD = regex.compile(rf"(?<={_LETTER}){_LETTER}", regex.V1)
_START = regex.compile(rf"(?P<tag><[^<>\s][^<>]{{0,30}}>)|{_LETTER}+|\S", regex.V1)

LexiconSource = Mapping[str, str] | str | os.PathLike[str] | None


class Lexicon:
    """An entry in lower case matches any case. One with a capital matches only as written."""

    def __init__(self, source: LexiconSource) -> None:
        self._entries: dict[str, str] = {}
        document = None if isinstance(source, Mapping | None) else Document(source)
        entries = (document.data if document else source) or {}
        if not isinstance(entries, Mapping):
            raise InvalidInputError(f"{source}: write one entry a line, as Siobhán: Shivawn")
        for written, spoken in entries.items():
            word = _normal(" ".join(str(written).split()))
            if not (0 < len(word) <= MAX_ENTRY and isinstance(spoken, str) and spoken.strip()):
                problem = f"an entry is up to {MAX_ENTRY} characters, and its respelling is text."
                raise (
                    document.error((written,), problem)
                    if document
                    else InvalidInputError(f"{written!r}: {problem}")
                )
            self._entries[word] = " ".join(spoken.split())
        self._lengths = sorted({len(word) for word in self._entries}, reverse=True)

    def respell(self, text: str) -> str:
        """The longest entry wins, and a respelling is not respelt."""
        if not self._entries:
            return text
        text = unicodedata.normalize("NFC", text)
        parts, done, plain = [], 0, _normal(text)
        for found in _START.finditer(text):
            if (start := found.start()) < done or found["tag"]:
                continue
            for length in self._lengths:
                word = plain[start : start + length]
                spoken = self._entries.get(word) or self._entries.get(word.lower())
                if spoken and not _INSIDE_A_WORD.match(text, start + len(word)):
                    parts += [text[done:start], spoken]
                    done = start + len(word)
                    break
        return "".join([*parts, text[done:]])


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("’", "'")
