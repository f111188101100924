"""What narrate and words share: the flags that say how a book is read, and by whom."""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate.commands.job import read_voices

if TYPE_CHECKING:
    from voicehub_narrate import Book
    from voicehub_voices import VoiceLibrary

_READING = ("lexicon", "raw", "encoding", "notes", "chapters", "chapter_level", "chapter_pattern")


def add_book_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Declare the flags that `read_book` reads, and return the group of those for chapters."""
    parser.add_argument(
        "file", metavar="FILE", help="text, .md, .ssml, .html, .epub, .pdf or .docx"
    )
    parser.add_argument(
        "--cast", action="append", default=[], metavar="PART=VOICE", help="who speaks a part"
    )
    parser.add_argument("--dialogue-voice", metavar="NAME", help="who speaks the quotations")
    parser.add_argument("--raw", action="store_true", help="keep Markdown's marks and emoji")
    text = parser.add_argument_group("chapters and matter")
    text.add_argument("--chapters", metavar="LIST", help="only these, as 2-4,7")
    text.add_argument(
        "--chapter-level", type=int, metavar="N", help="the deepest heading to start one"
    )
    text.add_argument("--chapter-pattern", metavar="REGEX", help="the lines that start one")
    text.add_argument("--keep", choices=["all"], help="also read contents, licences and indexes")
    text.add_argument(
        "--skip",
        action="append",
        default=[],
        metavar="LIST",
        help="leave out any of code,tables,figures,citations,references",
    )
    text.add_argument("--notes", choices=["inline", "end", "skip"], help="where footnotes are read")
    return text


def read_book(arguments: argparse.Namespace, library: VoiceLibrary, **settings: Any) -> Book:
    """The book that the flags describe. `settings` are further arguments of `Book`."""
    from voicehub_narrate import Book

    narrator, voices = read_voices(arguments, library)
    parts = dict(map(part_and_voice, arguments.cast))
    book = Book(
        arguments.file,
        narrator.model,
        narrator.options,
        cast=parts,
        voices=voices,
        dialogue_voice=arguments.dialogue_voice,
        keep_all=arguments.keep == "all",
        skip=",".join(arguments.skip),
        **{name: getattr(arguments, name) for name in _READING},
        **settings,
    )
    if (parts or arguments.dialogue_voice) and not arguments.chapters:
        warn_of_unheard(parts, pieces := book.preview())
        if not (parts or any(piece["voice"] for piece in pieces)):
            message = "The text has no quotation for --dialogue-voice."
            warnings.warn(message, VoiceHubWarning, stacklevel=1)
    return book


def warn_of_unheard(parts: Iterable[str], pieces: Iterable[dict[str, Any]]) -> None:
    heard = {(piece["voice"] or "").casefold() for piece in pieces}
    if unheard := [part for part in parts if part.casefold() not in heard]:
        message = f"The text has no line for {', '.join(unheard)}. Check --cast."
        warnings.warn(message, VoiceHubWarning, stacklevel=1)


def part_and_voice(flag: str) -> tuple[str, str]:
    part, _, voice = (side.strip() for side in flag.partition("="))
    if not (part and voice):
        raise InvalidInputError(f"--cast takes PART=VOICE, not {flag!r}.")
    return part, voice
