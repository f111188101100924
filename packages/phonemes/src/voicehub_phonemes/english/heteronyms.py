"""Words that are spelt alike and said differently: the tables, and the choice of a reading."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from voicehub_phonemes.english.accents import in_accent, with_s
from voicehub_phonemes.english.context import Context, Cue, Step, Tokens

#: In place of a reading: espeak is left to read the word.
_ESPEAK = "-"
#: How sure the tagger must be of a verb, by which part of speech the word usually is.
_SURE = {"NOUN": 0.97, "noun": 0.75, "either": 0.4, "verb": 0.12, "VERB": 0.02}


class _Entry(NamedTuple):
    #: The word without its ending, under which its cues are listed.
    stem: str
    readings: list[str]
    #: A key of `_SURE` if the second reading is the verb. Else only cues choose another reading.
    usually: str | None


def is_heteronym(word: str) -> bool:
    """Whether the word has two readings, and neither is rare."""
    entry = _entries().get(word.lower())
    return entry is not None and len(entry.readings) > 1 and _ESPEAK not in entry.readings


def heteronyms_in(text: str, accent: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and phonemes of each heteronym."""
    entries, tokens = _entries(), Tokens(text)
    for at, token in enumerate(tokens.found):
        if entry := entries.get(token[0].lower()):
            reading = entry.readings[_choice(entry, tokens.around(at))]
            if reading != _ESPEAK:
                yield *token.span(), in_accent(reading, accent)


def _choice(entry: _Entry, context: Context) -> int:
    for cue in _cues(entry.stem) + _cues(entry.usually or ""):
        if context.fits(cue):
            return cue.reading
    return int(context.tagged.verb > _SURE[entry.usually]) if entry.usually else 0


def _rows(name: str) -> list[list[str]]:
    lines = files("voicehub_phonemes.english").joinpath(name).read_text("utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


@cache
def _entries() -> dict[str, _Entry]:
    entries = {}
    for word, *readings in _rows("heteronyms.txt"):
        usually = readings.pop() if readings[-1] in _SURE else None
        if usually and len(readings) == 1:
            readings.insert(0, readings[0].replace("ˌeɪt", "ət"))
        stem = word.removesuffix("+s")
        entries[stem] = _Entry(stem, readings, usually)
        if stem != word:
            plurals = [each if each == _ESPEAK else with_s(each) for each in readings]
            entries[stem + ("es" if stem.endswith(("s", "sh")) else "s")] = _Entry(
                stem, plurals, usually
            )
    return entries


@cache
def _sections() -> dict[str, list[list[str]]]:
    """The rows under each heading of the file of cues."""
    sections: dict[str, list[list[str]]] = {}
    names: list[str] = []
    for row in _rows("cues.txt"):
        if row[0].startswith("["):
            names = " ".join(row).strip("[]").split()
        else:
            for name in names:
                sections.setdefault(name, []).append(row)
    return sections


@cache
def _cues(name: str) -> tuple[Cue, ...]:
    return tuple(
        _cue(int(number) - 1, cue.split())
        for number, *row in _sections().get(name, ())
        for cue in " ".join(row).split(" / ")
    )


def _cue(reading: int, parts: list[str]) -> Cue:
    if parts[0] == "~":
        return Cue(reading, near=frozenset(parts[1:]))
    at = next(index for index, part in enumerate(parts) if part.startswith("_"))
    itself = _step(parts[at][1:]) if parts[at] != "_" else None
    before, after = reversed(parts[:at]), parts[at + 1 :]
    return Cue(reading, itself, tuple(map(_step, before)), tuple(map(_step, after)))


@cache
def _step(part: str) -> Step:
    labels = frozenset(_labels(part.removeprefix("^").removesuffix("*").split("|")))
    tags = {label.strip("<>") for label in labels if re.fullmatch(r"<[A-Z$]+>", label)}
    return Step(labels, frozenset(tags), part.startswith("^"), part.endswith("*"))


def _labels(names: list[str]) -> Iterator[str]:
    for name in names:
        if name.startswith("$"):
            for row in _sections()[name]:
                yield from _labels(row)
        else:
            yield name
