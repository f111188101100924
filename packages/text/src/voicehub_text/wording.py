"""From text without markup to the words for it: respellings first, and then spoken forms."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from voicehub_text import typography
from voicehub_text.forms import normal
from voicehub_text.forms.order import DateOrder
from voicehub_text.forms.quotes import REACH
from voicehub_text.forms.reading import literally, read, without_tags
from voicehub_text.forms.rules import style_of
from voicehub_text.forms.sentences import may_continue
from voicehub_text.tags import ESPEAK_TAG, SURE_TAG
from voicehub_text.traced import Edit, Gap, Traced
from voicehub_text.words import parted

if TYPE_CHECKING:
    from voicehub.plugin import Adapter
    from voicehub_text.lexicon.entries import Lexicon
    from voicehub_text.pronounced import Pronunciations


class Forms:
    """One call's spoken forms.

    Args:
        language: The voice's.
        order: What is known of the order of the text's dates.
        report: Is told of each formula in TeX that cannot be read. None if none is looked for.
    """

    def __init__(
        self, language: str, order: DateOrder, report: Callable[[Gap], None] | None
    ) -> None:
        self._language, self._order, self._report = language, order, report
        self._style = style_of(language)

    def tidied(self, written: Traced) -> Traced:
        """With formulas in words, and without what only follows from how the text was typed."""
        taken = bytearray(written.fixed)
        edits = _claim(self._formulas(written), taken)
        edits += _claim(typography.changes(written.text, self._language), taken)
        return written.edited(sorted(edits))

    def _formulas(self, written: Traced) -> Iterable[Edit]:
        text = written.text
        if not self._report or ("\\" not in text and text.count("$") < 2):
            return
        from voicehub_text.maths.finding import find_formulas
        from voicehub_text.maths.tex import read_tex
        from voicehub_text.maths.words import FormulaError

        for start, end, tex in find_formulas(text):
            if any(written.fixed[start:end]):
                continue
            try:
                words = read_tex(tex, self._language)
            except FormulaError as error:
                self._report(Gap(written.starts[start], written.ends[end - 1], str(error)))
                words = " "
            yield start, end, parted(text[start - 1 : start], words, text[end : end + 1])

    def of(self, text: str, *, heading: bool, for_espeak: bool) -> list[Edit]:
        """The replacements for the call's next text."""
        self._order.learn(text)
        style = self._order.settle(self._style)._replace(heading=heading)
        self._style = style._replace(earlier=(style.earlier + text[-REACH:])[-REACH:])
        return [*read(text if for_espeak else without_tags(text), style, for_espeak=for_espeak)]

    def may_continue(self, text: str) -> bool:
        """Whether its last full stop may be an abbreviation's."""
        return may_continue(text, self._language)

    def kept(self, said: Traced) -> Traced:
        """An alias or a respelling is said as it is, but espeak would drop the sign of its -4."""
        edits = []
        for start, end in (run.span() for run in re.finditer(b"\1+", said.fixed)):
            if any(map(str.isdigit, text := said.text[start:end])):
                edits += [(start + a, start + b, new) for a, b, new in literally(text, self._style)]
        return said.edited(edits)


class Wording:
    """What is said for each stretch of one call's text, in order.

    What the `first` lexicon gives is ordinary text, and what `lexicon` gives is said as it is.
    """

    def __init__(
        self,
        first: Lexicon | None,
        lexicon: Lexicon | None,
        forms: Forms | None,
        adapter: Adapter,
        pronunciations: Pronunciations,
    ) -> None:
        self._lexicon, self._forms, self._for_espeak = lexicon, forms, not adapter.reads_figures
        self._first, self.pronunciations = first, pronunciations
        self._tags = [re.compile(ESPEAK_TAG if self._for_espeak else SURE_TAG)]
        self._tags += [adapter.turn_tag] if adapter.turn_tag else []

    def needs_more(self, text: str) -> bool:
        """Whether the words for its end may depend on what follows, as for "$5" and "million"."""
        word = "".join(text[-100:].split()[-1:])
        if self._lexicon and self._lexicon.may_continue(word):
            return True
        if not self._forms:
            return False
        if self._forms.may_continue(text):
            return True
        if text.rfind("\\(") > text.rfind("\\)") or text.rfind("\\[") > text.rfind("\\]"):
            return True
        if "\n" in text[len(text.rstrip()) :]:
            return word in ("-", "–") or (word.endswith("-") and word[-2:-1].islower())
        if word[-1:].isalnum():  # the sentence was too long, and was cut at a space
            return word[0].isupper() or any(map(str.isdigit, word))
        return word[-1:] == "," and word[-2:-1].isdigit()  # "March 3," and then the year

    def of(self, written: Traced, *, heading: bool) -> Traced:
        """What is said for this text."""
        covered = self.pronunciations.covered
        if self._first:
            written = _edited(written, normal.changes(written.text))
            written = covered(_edited(written, self._first.matches(written.text)))
        if not (self._lexicon or self._forms):
            return written
        written = _edited(written, normal.changes(written.text))
        if self._forms:
            written = self._forms.tidied(written)
        text, taken = written.text, bytearray(written.fixed)
        for pattern in self._tags:
            for tag in pattern.finditer(text):
                taken[tag.start() : tag.end()] = b"\1" * len(tag[0])
            text = pattern.sub(lambda tag: " " * len(tag[0]), text)
        respelt = _claim(self._lexicon.matches(text), taken) if self._lexicon else []
        if not self._forms:
            return covered(written.edited(respelt))
        forms = _claim(self._forms.of(text, heading=heading, for_espeak=self._for_espeak), taken)
        said = covered(written.edited(sorted(respelt + forms), fixed=set(respelt)))
        return self._forms.kept(said) if self._for_espeak else said


def _edited(written: Traced, edits: Iterable[Edit]) -> Traced:
    return written.edited(_claim(edits, bytearray(written.fixed)))


def _claim(edits: Iterable[Edit], taken: bytearray) -> list[Edit]:
    """The edits that touch nothing that is taken. They take what they replace."""
    free = []
    for start, end, words in edits:
        if start < end and not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            free.append((start, end, words))
    return free
