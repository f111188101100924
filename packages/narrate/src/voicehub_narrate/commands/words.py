"""List a book's names, unknown words and heteronyms, to check and correct how they are said."""

from __future__ import annotations

import argparse
import warnings
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from voicehub import InvalidInputError
from voicehub.internal import Inputs
from voicehub.plugin import AtomicFile
from voicehub_cli import add_model_arguments, add_option_arguments
from voicehub_cli.internal import read_library, show_json, show_table, tell
from voicehub_narrate.commands.book import add_book_arguments, read_book
from voicehub_narrate.commands.job import ProgressBar, add_source_arguments, clock

if TYPE_CHECKING:
    from voicehub_narrate import Book, Word

_KINDS = ("name", "unknown", "heteronym", "set")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags of `voicehub words`."""
    parser.add_argument("-o", "--output", metavar="FILE", help="a .yaml lexicon to edit")
    parser.add_argument("--overwrite", action="store_true", help="replace that file")
    parser.add_argument("--audition", metavar="FILE", help="speak the list, as into words.mp3")
    parser.add_argument("--top", type=int, metavar="N", help="only the most frequent")
    parser.add_argument(
        "--only", action="append", choices=_KINDS, help="this kind of word; may be repeated"
    )
    parser.add_argument("--json", action="store_true", help="print the list")
    add_source_arguments(parser)
    add_book_arguments(parser)
    add_model_arguments(parser)
    add_option_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Run `voicehub words`, and return its exit status."""
    if arguments.top is not None and arguments.top < 1:
        raise InvalidInputError(f"--top takes a number from 1, not {arguments.top}.")
    with read_library(arguments) as library, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*--cover names another")  # this command needs none
        book = read_book(arguments, library)
        inputs = Inputs(book.inputs, library.inputs)
        file = arguments.output and _lexicon_file(arguments.output, inputs, arguments.overwrite)
        found = [word for word in book.words() if word.kind in (arguments.only or _KINDS)]
        words = found[: arguments.top]
        draft = book.draft_lexicon(words) if file else b""
        if arguments.audition and words:  # first, so that after a failure the same command works
            _audition(book, words, arguments.audition, inputs)
    if file:
        with file.open() as output:
            output.write(draft)
    if arguments.json:
        show_json([word.to_dict() for word in words])
    elif words:
        _show(words)
    tell(f"{len(words):,}{f' of {len(found):,}' if words != found else ''} word(s) to look at")
    if file:
        tell(f"{arguments.output}: correct it, and give it to --lexicon")
    if arguments.audition and not words:
        tell(f"{arguments.audition} is not written: there is nothing to say")
    return 0


def _lexicon_file(name: str, inputs: Inputs, overwrite: bool) -> AtomicFile:
    try:
        file = AtomicFile(name, inputs, replace=overwrite)
    except FileExistsError:
        raise InvalidInputError(
            f"{name} exists, and may hold corrections. To keep them, give it to --lexicon and "
            "name another output. --overwrite replaces it."
        ) from None
    if Path(name).suffix.lower() not in (".yaml", ".yml"):
        raise InvalidInputError("-o takes a lexicon, as words.yaml. For audio, use --audition.")
    return file


def _audition(book: Book, words: list[Word], output: str, inputs: Inputs) -> None:
    from voicehub_narrate import JobSettings

    with closing(ProgressBar()) as bar:
        summary = book.audition(words, output, JobSettings(inputs=inputs, on_progress=bar.update))
    tell(f"{summary.output}: {clock(summary.audio_seconds)} of audio")


def _show(words: list[Word]) -> None:
    rows: list[tuple[str, ...]] = [("COUNT", "WORD", "KIND", "PHONEMES", "SENTENCE")]
    rows += (
        (
            f"{one.count:,}",
            word.word,
            word.kind,
            f"/{one.phonemes}/" * bool(one.phonemes),
            one.sentence,
        )
        for word in words
        for one in word.readings
    )
    if all(one.phonemes is None for word in words for one in word.readings):
        rows = [(*row[:3], row[4]) for row in rows]
    show_table(rows, right=(0,))
