"""Speak a text, to a file or to a pipe."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import voicehub
from voicehub import InvalidInputError, plugin
from voicehub_cli.console import progress, show_json, tell
from voicehub_cli.selection import add_model_arguments, read_config, select_model
from voicehub_cli.speech_options import add_option_arguments, read_options

#: A file's speech is held in memory until it is whole. This is about 18 hours of it.
MAX_CHARACTERS = 1_000_000
_READ = 65536


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", metavar="TEXT", help="by default, standard input")
    parser.add_argument("-f", "--file", help="a text file to speak")
    parser.add_argument("--encoding", help="of the file or input, if not UTF-8, -16 or -32")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="by default speech.wav; - streams WAV to stdout"
    )
    parser.add_argument("--json", action="store_true", help="print the metadata")
    parser.add_argument(
        "--check", action="store_true", help="listen with Whisper, and redo what is wrong"
    )
    add_model_arguments(parser)
    add_option_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.text and arguments.file:
        raise InvalidInputError("Give the text as an argument or with -f, not both.")
    if arguments.output == "":
        raise InvalidInputError("-o needs the name of a file.")
    if arguments.output == "-" and (arguments.json or arguments.check or sys.stdout.isatty()):
        raise InvalidInputError(
            "-o - writes audio to stdout: pipe it on, and leave out --json and --check."
        )
    with select_model(arguments, read_config(arguments)) as model:
        options = read_options(arguments, model.support.schema)
        if arguments.output == "-":
            _to_pipe(model, arguments, options)
        else:
            _to_file(model, arguments, options)
    return 0


def _from_stdin(arguments: argparse.Namespace) -> bool:
    return (
        arguments.text == ["-"] or arguments.file == "-" or not (arguments.text or arguments.file)
    )


def _arriving_text(arguments: argparse.Namespace) -> Iterator[str]:
    if _from_stdin(arguments):
        if sys.stdin is None:
            raise InvalidInputError("Give the text as an argument, with -f, or on stdin.")
        if sys.stdin.isatty():
            tell("Type the text, and end it with Ctrl-D.")
        # Unbuffered: a thread that waits inside sys.stdin's lock would abort Python's exit.
        reads = iter(partial(os.read, sys.stdin.fileno(), _READ), b"")
        yield from plugin.decode_text(reads, "The input", arguments.encoding)
    elif arguments.file:
        with Path(arguments.file).open("rb") as file:
            reads = iter(partial(file.read, _READ), b"")
            yield from plugin.decode_text(reads, arguments.file, arguments.encoding)
    else:
        yield " ".join(arguments.text)


def _whole_text(arguments: argparse.Namespace) -> str:
    text = ""
    for part in _arriving_text(arguments):
        if len(text := text + part) > MAX_CHARACTERS:
            raise InvalidInputError(
                f"The text is over {MAX_CHARACTERS:,} characters. Split it, or pipe it to say -o -."
            )
    return text


def _to_file(
    model: voicehub.TTSModel, arguments: argparse.Namespace, options: dict[str, Any]
) -> None:
    names = (Path(f"speech-{n}.wav" if n > 1 else "speech.wav") for n in count(1))
    path = arguments.output or next(name for name in names if not name.exists())
    text = _whole_text(arguments)
    with progress(len(text)) as update:
        output = model.generate(
            text,
            generation_config=options,
            output_file=path,
            on_progress=update,
            check="whisper" if arguments.check else None,
        )
    if arguments.json:
        show_json(
            {**output.metadata, "sample_rate": output.sample_rate, "file_path": output.file_path}
        )
    else:
        tell(f"{output.file_path}: {output.metadata['audio_seconds']:.1f} s of speech")


def _to_pipe(
    model: voicehub.TTSModel, arguments: argparse.Namespace, options: dict[str, Any]
) -> None:
    whole = None if _from_stdin(arguments) else _whole_text(arguments)
    text = _arriving_text(arguments) if whole is None else whole
    pipe, rate, size = sys.stdout.buffer, 0, 0
    with (
        model.stream(text, generation_config=options) as stream,
        progress(len(whole) if whole else None) as update,
    ):
        for chunk in stream:
            if not rate:
                pipe.write(plugin.wav_header(rate := chunk.sample_rate))
            size += pipe.write(plugin.pcm16(chunk.audio))
            pipe.flush()
            if whole:
                update(chunk.span[1])
    # When stdout is a file, a finished one gets its true sizes, and an unfinished one never does.
    header = plugin.wav_header(rate, size)
    if pipe.seekable() and pipe.tell() == len(header) + size:
        pipe.seek(0)
        pipe.write(header)
        pipe.flush()
        if os.fstat(pipe.fileno()).st_size > len(header) + size:  # it was opened to append
            pipe.truncate(len(header) + size)
        pipe.seek(0, os.SEEK_END)
