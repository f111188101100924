"""Narrate a text, Markdown, SSML, HTML, EPUB, PDF or DOCX file into an audiobook."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError
from voicehub.internal import Inputs
from voicehub_cli.internal import parse_loudness, read_library, show, show_json, show_table, tell
from voicehub_narrate.commands.book import add_book_arguments, read_book
from voicehub_narrate.commands.job import (
    add_job_arguments,
    clock,
    require_output,
    run_job,
    tell_left_out,
)

if TYPE_CHECKING:
    from voicehub_narrate import Pauses

_PAUSES = {
    "sentence": "after a sentence, as 500ms",
    "paragraph": "after a paragraph",
    "heading": "before and after a heading",
    "scene": "at a rule, or a line such as * * *",
    "turn": "at a change of voice",
}
_TAGS = ("title", "author", "narrator", "date", "cover")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags of `voicehub narrate`."""
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help=".wav, .flac, .mp3, .opus, .m4b or .epub; or a folder of chapters",
    )
    parser.add_argument(
        "--subtitles",
        action="append",
        default=[],
        metavar="FILE",
        help=".srt, .vtt, or .json by word",
    )
    parser.add_argument("--export", metavar="FILE", help="write a .md script to edit, and no audio")
    for name, place in _PAUSES.items():
        parser.add_argument(f"--{name}-pause", metavar="TIME", help=place)
    parser.add_argument("--no-trim", action="store_true", help="keep the model's own silences")
    parser.add_argument(
        "--loudness", default="-20", metavar="DB", help="each piece's RMS; -20 by default, or off"
    )
    text = add_book_arguments(parser)
    text.add_argument("--list-chapters", action="store_true", help="with their words and lengths")
    files = parser.add_argument_group(
        "publishing", "Tags come from the file, unless they are given."
    )
    for name in _TAGS:
        files.add_argument(f"--{name}", metavar="IMAGE" if name == "cover" else "TEXT")
    files.add_argument("--split-chapters", action="store_true", help="a file for each, in -o")
    files.add_argument("--format", help="of those files; mp3 by default")
    files.add_argument(
        "--preset", choices=["acx", "podcast"], help="ACX's files and levels, or -16 LUFS"
    )
    files.add_argument("--bitrate", metavar="RATE", help="as 128k")
    files.add_argument("--sample-rate", type=int, metavar="HZ", help="by default the model's")
    add_job_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Run `voicehub narrate`, and return its exit status."""
    from voicehub_narrate import Edition

    if arguments.export is not None and (arguments.output or arguments.dry_run):
        raise InvalidInputError("--export only writes the script. Give no -o or --dry-run with it.")
    if not arguments.list_chapters and arguments.export is None:
        require_output(arguments, "book.m4b")
    edition = Edition(
        split_chapters=arguments.split_chapters,
        format=arguments.format,
        bit_rate=_bit_rate(arguments.bitrate),
        sample_rate=arguments.sample_rate,
        preset=arguments.preset,
        trim=not arguments.no_trim,
    )
    loudness = parse_loudness(arguments.loudness)
    with read_library(arguments) as library:
        tags = {name: getattr(arguments, name) for name in _TAGS}
        book = read_book(arguments, library, pauses=_pauses(arguments), **tags)
        if arguments.export is not None:
            book.inputs = Inputs(book.inputs, library.inputs)
            book.export(arguments.export, overwrite=arguments.overwrite)
            tell(f"{arguments.export}: edit it, and then narrate it")
        if arguments.list_chapters:
            fields = ("number", "title", "words", "seconds")
            chapters = [{name: getattr(c, name) for name in fields} for c in book.chapters]
            (show_json if arguments.json else _show_chapters)(chapters)
        elif arguments.dry_run:
            pieces = book.preview()
            if book.left_out:  # the result is a list, so its first entry speaks for the book
                pieces[0]["left_out"] = [asdict(part) for part in book.left_out]
            (show_json if arguments.json else _show)(pieces)
        elif arguments.export and arguments.json:
            show_json({"output": arguments.export, "left_out": list(map(asdict, book.left_out))})
        if arguments.list_chapters or arguments.dry_run or arguments.export:
            tell_left_out(book.left_out, whole=arguments.dry_run)
            return 0
        settings = {"subtitles": arguments.subtitles, "loudness": loudness, "edition": edition}
        return run_job(arguments, library, partial(book.narrate, arguments.output, **settings))


def _pauses(arguments: argparse.Namespace) -> Pauses:
    from voicehub_narrate.script.pauses import Pauses
    from voicehub_text.internal import parse_duration

    given = {name: getattr(arguments, f"{name}_pause") for name in _PAUSES}
    return Pauses(
        **{
            name: parse_duration(text if text.lower().endswith("s") else f"{text}s")
            for name, text in given.items()
            if text is not None
        }
    )


def _bit_rate(flag: str | None) -> int | None:
    if flag is None:
        return None
    if not (found := re.fullmatch(r"(\d{1,3})(?: ?k(?:bps|bit/s)?|000)?", flag.strip().lower())):
        raise InvalidInputError(f"--bitrate takes a rate such as 128k, not {flag!r}.")
    return 1000 * int(found[1])


def _show_chapters(chapters: list[dict[str, Any]]) -> None:
    rows = [
        (str(c["number"]), f"{c['words']:,}", clock(c["seconds"]), c["title"]) for c in chapters
    ]
    show_table([("#", "WORDS", "LENGTH", "TITLE"), *rows], right=(0, 1, 2))


def _show(pieces: list[dict[str, Any]]) -> None:
    for piece in pieces:
        _show_clips(piece.get("clips_before", ()))
        if piece["chapter"]:
            show(f"== {piece['chapter']} ==")
        voice = f"({piece['voice']}) " if piece["voice"] else ""
        show(f"{piece['name']}  {voice}{piece['text']}  [{piece['pause']:g} s]")
        _show_clips(piece.get("clips", ()))


def _show_clips(clips: Sequence[dict[str, Any]]) -> None:
    for clip in clips:
        show(f"{'clip':10}  {clip['path']}, {clock(clip['seconds'])}  [{clip['pause']:g} s]")
