"""Takes a call's pronunciations through the stage, which is to cut and word only what is written.

Each form is covered by one plain word that is said as it is, and is put back in the last step. For
a family that takes no phonemes, it becomes its written word.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace

from voicehub.plugin import Piece
from voicehub_text.phonemes import Given, given_in, inline
from voicehub_text.traced import Gap, Traced

# In `Traced.fixed`: a cover's first letter, and the others.
_FIRST, _REST = b"\2", b"\3"
_COVER = re.compile(b"\2\3*|\3+")
_LONGEST_COVER = 20
_ENDING = re.compile(r"['’]\w{1,2}\b")

IGNORED = "This model takes no phonemes, so each word that has some is said as it is written."
_NO_WORD = "this model takes no phonemes, and no word is written. Write [word](/phonemes/)"


class Pronunciations:
    """Those of one call.

    Args:
        are_taken: Whether the family takes phonemes.
        report: Is told of phonemes for which nothing can be said.
        is_plain: Whether the text is `plain`, as a take's is, which has been through the stage.
            A family that takes no phonemes then gets the text's own forms as they are.
    """

    def __init__(
        self,
        report: Callable[[Gap], None],
        warn: Callable[[str], object],
        *,
        are_taken: bool,
        is_plain: bool,
    ) -> None:
        self._report, self._warn = report, warn
        self._are_taken, self._is_plain = are_taken, is_plain
        self._warned = False
        #: The forms that are covered, by where they were written. One alias may hold several.
        self._forms: defaultdict[int, deque[str]] = defaultdict(deque)

    def covered(self, text: Traced) -> Traced:
        """The text, with a word in place of each form."""
        parts, done = list[Traced](), 0
        for form in given_in(text.text):
            is_an_entry = text.starts[form.start] == text.starts[form.end - 1]
            if self._are_taken or not self._is_plain or is_an_entry:
                parts += text[done : form.start], self._word_for(form, text[form.start : form.end])
                done = form.end
        return Traced.join([*parts, text[done:]]) if parts else text

    def _word_for(self, form: Given, written: Traced) -> Traced:
        has_word = bool(form.word.strip())
        shown = written[1 : 1 + len(form.word)] if has_word else _inner(written)
        start, end = shown.starts[0], shown.ends[-1]
        if self._are_taken:
            self._forms[start].append(inline(form.word, form.phonemes))
            # Long phonemes count towards a piece's limit, which bounds a voice's memory.
            cover = _cover(form.word).ljust(len(form.phonemes) // 2, "a")
            return replace(Traced.instead(cover, start, end), fixed=_FIRST.ljust(len(cover), _REST))
        if has_word:
            if not self._warned:
                self._warn(IGNORED)
            self._warned = True
            return shown
        self._report(Gap(written.starts[0], written.ends[-1], _NO_WORD))
        return Traced.instead(" ", start, end)

    def uncovered(self, said: Traced, parts: list[Piece]) -> tuple[Traced, list[Piece]]:
        """The text with its forms, and the same cuts in it. A form goes with its first letter."""
        if not _COVER.search(said.fixed):
            return said, parts
        texts, cuts, length = list[Traced](), list[Piece](), 0
        for part in parts:
            if (text := self._with_forms(said[slice(*part.span)])).text:
                texts.append(text)
                cuts.append(Piece(length, text.text))
                length += len(text.text)
        return Traced.join(texts), cuts

    def _with_forms(self, said: Traced) -> Traced:
        parts, done = list[Traced](), 0
        for cover in _COVER.finditer(said.fixed):
            start, end = said.starts[cover.start()], said.ends[cover.start()]
            form = self._forms[start].popleft() if cover[0].startswith(_FIRST) else ""
            parts.append(said[done : cover.start()])
            done = cover.end()
            # Or the written word of "[Ann](/æn/)'s" would take in the markup before its "'s".
            ending = None if self._is_plain else _ENDING.match(said.text, done)
            if ending and said.starts[done] > end:
                form, done = form + ending[0], ending.end()
            parts.append(Traced.instead(form, start, end))
        return Traced.join([*parts, said[done:]])


def _inner(written: Traced) -> Traced:
    """The phonemes of a form that has no word."""
    start = len(written.text) - len(written.text.lstrip("[](/ \t\r\n"))
    end = len(written.text.removesuffix("/)").rstrip("] \t\r\n"))
    return written[start:end] if start < end else written


def _cover(word: str) -> str:
    """As like the word as can be, since a figure may be read by the name before it."""
    if not word.isascii():
        from anyascii import anyascii

        word = anyascii(word)
    return re.sub("[^A-Za-z]", "", word)[:_LONGEST_COVER] or "Name"
