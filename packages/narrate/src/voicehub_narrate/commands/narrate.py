"""Narrate a text, Markdown or EPUB file into one audio file."""

from __future__ import annotations

import argparse
import warnings
from collections import ChainMap
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_cli import show, show_json
from voicehub_narrate.commands.job import add_job_arguments, require_output, run_job

if TYPE_CHECKING:
    from voicehub_narrate import Pauses

_PAUSES = ("sentence", "paragraph", "heading")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="plain text, .md, .html or .epub")
    parser.add_argument("-o", "--output", metavar="FILE", help=".wav, .flac, .mp3, .opus or .m4b")
    parser.add_argument(
        "--subtitles", action="append", default=[], metavar="FILE", help="a .srt or .vtt to write"
    )
    parser.add_argument(
        "--cast", action="append", default=[], metavar="PART=VOICE", help="who speaks a part"
    )
    for name in _PAUSES:
        parser.add_argument(f"--{name}-pause", metavar="TIME", help=f"after a {name}, as 500ms")
    parser.add_argument(
        "--loudness", default="-20", metavar="DB", help="of every piece; -20 by default, or off"
    )
    parser.add_argument("--raw", action="store_true", help="keep Markdown's marks and emoji")
    add_job_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from voicehub_narrate import Book
    from voicehub_narrate.commands.voices import Voices

    require_output(arguments, "book.m4b")
    loudness = _loudness(arguments.loudness)
    with ExitStack() as stack:
        voices = Voices(arguments, stack)
        parts: Any = {part: voices.get(voice, voice) for part, voice in map(_part, arguments.cast)}
        book = Book(
            arguments.file,
            voices.default.model,
            voices.default.options,
            cast=ChainMap(parts, voices),  # type: ignore[arg-type]  # it is never written to
            lexicon=arguments.lexicon,
            pauses=_pauses(arguments),
            raw=arguments.raw,
            encoding=arguments.encoding,
        )
        if parts:
            heard = {(line["voice"] or "").casefold() for line in book.preview()}
            if unheard := [part for part in parts if part.casefold() not in heard]:
                message = f"The text has no line for {', '.join(unheard)}. Check --cast."
                warnings.warn(message, VoiceHubWarning, stacklevel=1)
        if arguments.dry_run:
            (show_json if arguments.json else _show)(book.preview())
            return 0
        settings = {"subtitles": arguments.subtitles, "loudness": loudness}
        return run_job(arguments, partial(book.narrate, arguments.output, **settings))


def _part(flag: str) -> tuple[str, str]:
    part, _, voice = (side.strip() for side in flag.partition("="))
    if not (part and voice):
        raise InvalidInputError(f"--cast takes PART=VOICE, not {flag!r}.")
    return part, voice


def _pauses(arguments: argparse.Namespace) -> Pauses:
    from voicehub_narrate.script import Pauses, parse_duration

    given = {name: getattr(arguments, f"{name}_pause") for name in _PAUSES}
    return Pauses(
        **{
            name: parse_duration(text if text.lower().endswith("s") else f"{text}s")
            for name, text in given.items()
            if text is not None
        }
    )


def _loudness(flag: str) -> float | None:
    try:
        return None if flag.lower() == "off" else float(flag)
    except ValueError:
        raise InvalidInputError(
            f"--loudness takes a level such as -20, or off, not {flag!r}."
        ) from None


def _show(pieces: list[dict[str, Any]]) -> None:
    for piece in pieces:
        if piece["chapter"]:
            show(f"== {piece['chapter']} ==")
        voice = f"({piece['voice']}) " if piece["voice"] else ""
        show(f"{piece['name']}  {voice}{piece['text']}  [{piece['pause']:g} s]")
