"""A list of words, as a lexicon to edit."""

from collections.abc import Iterator, Sequence

import regex

from voicehub import InvalidInputError
from voicehub_narrate.words.listing import Reading, Word
from voicehub_text.internal import Lexicon, draft_end, draft_entry, inline

_HEADER = """\
# Correct a word's IPA between the slashes, or respell it without them, as Siobhan: Shivawn.
# Then give this file to --lexicon. A new entry has no effect until you change it.
# An entry in lower case matches any case. A heteronym's is a phrase, and changes only that phrase.
"""
_BEFORE = regex.compile(r"(?r)(?<![\w'’])\p{L}+(?:['’]\p{L}+)? \Z")
_AFTER = regex.compile(r" \p{L}+(?![\w'’])")
#: That of a neighbour, so that the phrase fits in an entry.
_LONGEST = 30
#: That of a lexicon's file, less room for the edits.
_MAX_BYTES = 1_000_000


def draft(words: Sequence[Word], lexicon: Lexicon) -> bytes:
    """The file. It has all of `lexicon`'s entries too, so that it can take that one's place."""
    listed = {word.word.lower() for word in words} | {entry.lower() for entry in lexicon.entries}
    lines, kept, new = [_HEADER], dict(lexicon.entries), dict[str, str]()
    for word in words:
        for reading in word.readings:
            lines.append(_printable(f"# {reading.count} × {word.word}: {reading.sentence}"))
            if word.kind == "set":
                forms = {form: None for u in reading.uses for form in (u.word, u.word.lower())}
                lines += (draft_entry(form, kept.pop(form)) for form in forms if form in kept)
                continue
            is_heteronym = word.kind == "heteronym"
            for key, said in _phrases(reading, listed) if is_heteronym else [_entry(reading)]:
                if key not in new and key not in lexicon.entries:
                    new[key] = said
                    lines.append(draft_entry(key, said))
                    break
    if kept:
        lines += "", "# The lexicon's other entries", *map(draft_entry, kept, kept.values())
    data = "\n".join([*lines, "", *draft_end(new.items()), ""]).encode()
    if len(data) > _MAX_BYTES:
        raise InvalidInputError(f"{len(words):,} words are too many for a lexicon. Use --top.")
    return data


def _entry(reading: Reading) -> tuple[str, str]:
    """One that matches each case in which the word is written."""
    first = reading.uses[0].word
    key = first if all(use.word == first for use in reading.uses) else first.lower()
    return key, f"/{reading.phonemes}/" if reading.phonemes else first


def _phrases(reading: Reading, listed: set[str]) -> Iterator[tuple[str, str]]:
    """Entries for a heteronym with its neighbours, but none whose own entry that would hide."""
    for use in reading.uses:
        sides = (
            _BEFORE.search(use.sentence.text, max(0, use.start - _LONGEST), use.start),
            _AFTER.match(use.sentence.text, use.end),
        )
        before, after = (
            side[0].replace("’", "'") if side and _is_free(side[0].strip(), listed) else ""
            for side in sides
        )
        if before or after:
            said = inline(use.word, reading.phonemes) if reading.phonemes else use.word
            yield f"{before}{use.word}{after}", f"{before}{said}{after}"


def _is_free(word: str, listed: set[str]) -> bool:
    return len(word) < _LONGEST and regex.split("['’]", word.lower())[0] not in listed


def _printable(comment: str) -> str:
    """YAML allows no control characters, even here."""
    return "".join(filter(str.isprintable, comment))
