"""Respellings, which work on every model because they change the text; and phonemes for words."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import regex

from voicehub import InvalidInputError
from voicehub.plugin import Document
from voicehub_text.forms.normal import normalised
from voicehub_text.lexicon.draft import edited
from voicehub_text.lexicon.pls import is_pls, read_pls
from voicehub_text.phonemes import given_in, has_ipa, inline, replaced
from voicehub_text.words import UNSPACED

MAX_ENTRY = 100
MAX_RESPELLING = 500
# Letters of scripts that put spaces between words: a match neither starts nor ends among them.
# Korean has spaces, but joins particles to its words.
_LETTER = rf"[\w--[{UNSPACED}\p{{Hangul}}]]"
_INSIDE_A_WORD = regex.compile(rf"(?<={_LETTER}){_LETTER}", regex.V1)
_START = regex.compile(rf"(?P<tag><[^<>\s][^<>]{{0,30}}>)|{_LETTER}+|\S", regex.V1)
_AS_IN_ENTRIES = str.maketrans("’\n\t", "'  ")
_PHONEMES = regex.compile(r"/ ?([^/\[\] ][^/\[\]]*?) ?/")
_INLINE = regex.compile(r"\[([^\[\]]*+)\]\(/([^/\[\]]++)/\)")
_ONLY_IN_IPA = regex.compile("[ˈˌːʰʃɪʊʌɒɜɹʁ]")
# Dictionaries put a narrow transcription in brackets, and French ones any between backslashes.
_OTHER_MARKS = regex.compile(r"(?|\[([^/\[\]]++)\]|\\([^/\[\]\\]++)\\)")

LexiconSource = Mapping[str, str] | str | os.PathLike[str] | None


class Lexicon:
    """An entry in lower case matches any case. One with a capital matches only as written.

    An empty respelling drops the word, and one between slashes is its phonemes.
    """

    def __init__(self, source: LexiconSource) -> None:
        self.entries: dict[str, str] = {}
        for written, spoken, place in _entries(source):
            word = normalised(" ".join(str(written).split()))
            spoken = _with_slashes(spoken) if isinstance(spoken, str) else spoken
            if problem := _problem(word, spoken):
                raise InvalidInputError(f"{place}: {problem}")
            self.entries[word.translate(_AS_IN_ENTRIES)] = spoken
        self._lengths = sorted({len(word) for word in self.entries}, reverse=True)
        self._phrase_words = {word for entry in self.entries for word in entry.lower().split()[:-1]}

    def __bool__(self) -> bool:
        return bool(self.entries)

    def may_continue(self, word: str) -> bool:
        """Whether an entry of several words goes on after this one."""
        return word.lower().translate(_AS_IN_ENTRIES) in self._phrase_words

    def matches(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Each (start, end, respelling) in a normalised text. The longest entry wins.

        Phonemes are given as `[word](/phonemes/)`.
        """
        done, plain = 0, text.translate(_AS_IN_ENTRIES)
        for found in _START.finditer(text) if self.entries else ():
            if (start := found.start()) < done or found["tag"]:
                continue
            for length in self._lengths:
                word = plain[start : start + length]
                spoken = self.entries.get(word, self.entries.get(word.lower()))
                if spoken is not None and not _INSIDE_A_WORD.match(text, start + len(word)):
                    done = start + len(word)
                    phonemes = _PHONEMES.fullmatch(spoken)
                    yield start, done, inline(text[start:done], phonemes[1]) if phonemes else spoken
                    break


def lexicon_of(source: Mapping[str, str] | str | os.PathLike[str]) -> Lexicon:
    """A file is read once, and again when it changes, as a gateway's may."""
    if isinstance(source, Mapping):
        return Lexicon(source)
    status = (path := Path(source).expanduser()).stat()
    return _of_file(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=8)
def _of_file(path: Path, version: object) -> Lexicon:
    return Lexicon(path)


def _entries(source: LexiconSource) -> Iterable[tuple[object, Any, str]]:
    """Each as it is written, with its place."""
    if isinstance(source, Mapping | None):
        return ((word, said, f"{word!r:.120}") for word, said in (source or {}).items())
    if is_pls(path := Path(source).expanduser()):
        return read_pls(path)
    document = Document(source)
    if not isinstance(entries := document.data or {}, Mapping):
        raise InvalidInputError(f"{source}: write one entry a line, as Siobhán: Shivawn")
    return ((word, said, document.describe((word,))) for word, said in edited(entries).items())


def _with_slashes(spoken: str) -> str:
    """An entry that is all phonemes, in any notation, as `/phonemes/`."""
    spoken = " ".join(spoken.split())
    if (other := _OTHER_MARKS.fullmatch(spoken)) and has_ipa(other[1]):
        return f"/{other[1]}/"
    spoken = _INLINE.sub(lambda form: inline(form[1], form[2]), spoken)  # a lexicon has no links
    form = next(given_in(spoken), None)
    return f"/{form.phonemes}/" if form and form.end - form.start == len(spoken) else spoken


def _problem(word: str, spoken: object) -> str | None:
    if _lacks_slashes(spoken):
        return "write one pronunciation between two slashes, as /ʃɪˈvɔːn/."
    if not (0 < len(word) <= MAX_ENTRY and isinstance(spoken, str)):
        return (
            f"an entry is up to {MAX_ENTRY} characters, and its respelling is text. "
            'To drop the word, write "".'
        )
    if len(spoken) > MAX_RESPELLING:
        return f"a respelling is up to {MAX_RESPELLING} characters."
    return None


def _lacks_slashes(spoken: object) -> bool:
    """Whether it is IPA that would be spelled aloud. To YAML, [ʃɪˈvɔːn] is a list."""
    if not isinstance(spoken, str):
        return isinstance(spoken, list) and not str(spoken).isascii()
    if _PHONEMES.fullmatch(spoken):
        return False
    is_unclosed = spoken.startswith("/") and (spoken == "//" or not spoken.isascii())
    return is_unclosed or bool(_ONLY_IN_IPA.search(replaced(spoken, lambda _: "")))
