"""The list of a script's words to look at."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from voicehub.plugin import warn
from voicehub_narrate.script.lines import Line, Part
from voicehub_narrate.words.doubt import HAS_DICTIONARY, Kind, is_english, kind_of
from voicehub_narrate.words.uses import Use, uses_in
from voicehub_text.internal import Lexicon

#: How much of a sentence is shown on each side of its word, in characters.
_AROUND = 40
_SAMPLE_LINES = 200


@dataclass(frozen=True)
class Reading:
    """One way in which a book's word is said."""

    #: In the IPA. None for a family that takes no phonemes.
    phonemes: str | None
    count: int
    #: The first that has it, cut down to the words around it.
    sentence: str
    uses: Sequence[Use] = field(repr=False, compare=False)


@dataclass(frozen=True)
class Word:
    """A word of a book that is worth a look, with its possessives and in any case."""

    #: As it is most often written.
    word: str
    #: `set` is for one that a lexicon has.
    kind: Kind | Literal["set"]
    #: The commonest first. Only a heteronym has more than one.
    readings: tuple[Reading, ...]

    @property
    def count(self) -> int:
        """How often it is used."""
        return sum(reading.count for reading in self.readings)

    def to_dict(self) -> dict[str, Any]:
        """As JSON. Its own `phonemes` and `sentence` are those of its commonest reading."""
        readings = [
            {"phonemes": one.phonemes, "count": one.count, "sentence": one.sentence}
            for one in self.readings
        ]
        own = {"count": self.count, "kind": self.kind, "readings": readings}
        return {"word": self.word, **readings[0], **own}


def list_words(
    lines: Sequence[Line], lexicons: Callable[[Part], Sequence[Lexicon]], language: str
) -> list[Word]:
    """By count, and then by first use. `language` is for voices that have none, if it is known."""
    language = language or _guess(lines)
    parts = {
        part: (lexicons(part), (part.language_code or language).lower()[:3].rstrip("-_"))
        for part in {line.voice: None for line in lines}
    }
    for code in sorted({code for _, code in parts.values()} - {*HAS_DICTIONARY}):
        which = f"for {code}" if code else "until --language names the book's language"
        warn(f"There is no dictionary {which}, so only names with a capital are listed.")
    uses: dict[tuple[str, bool], list[Use]] = defaultdict(list)
    for line in lines:
        for use in sorted(uses_in(line, *parts[line.voice]), key=lambda use: use.start):
            uses[use.word.lower(), use.entry is not None].append(use)
    words = [
        _word(same, kind)
        for (_, is_set), same in uses.items()
        if (kind := "set" if is_set else kind_of(same, parts[same[0].sentence.line.voice][1]))
    ]
    return sorted(words, key=lambda word: -word.count)


def _guess(lines: Sequence[Line]) -> str:
    sample = lines[:: len(lines) // _SAMPLE_LINES + 1]
    return "en" if is_english([u.word for line in sample for u in uses_in(line, (), "")]) else ""


def _word(uses: list[Use], kind: Kind | Literal["set"]) -> Word:
    forms = Counter(use.word for use in uses)
    written = max(forms, key=lambda form: (not form.isupper(), forms[form]))
    groups: dict[str | None, list[Use]] = defaultdict(list)
    if kind == "heteronym":
        for use in uses:
            groups[use.phonemes()].append(use)
    else:  # in capitals, it may be spelled out
        uses.sort(key=lambda use: use.word != written)
        groups[uses[0].phonemes()] = uses
    readings = (Reading(key, len(same), _around(same[0]), same) for key, same in groups.items())
    return Word(written, kind, tuple(sorted(readings, key=lambda reading: -reading.count)))


def _around(use: Use) -> str:
    text, start, end = use.sentence.text, use.start - _AROUND, use.end + _AROUND
    if start > 0:
        start = text.find(" ", start, use.start) + 1 or start
    if end < len(text):
        end = space if (space := text.rfind(" ", use.end, end)) > 0 else end
    return f"{'…' * (start > 0)}{text[max(start, 0) : end]}{'…' * (end < len(text))}"
