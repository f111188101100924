"""Speak a text: to a file, a pipe or the loudspeaker."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count, filterfalse
from pathlib import Path
from typing import Any

import voicehub
from voicehub import InvalidInputError, plugin
from voicehub_cli import outlets
from voicehub_cli.console import progress, show, show_json, shown_warnings, tell
from voicehub_cli.selection import add_model_arguments, flag_inputs, read_config, select_model
from voicehub_cli.speech_options import add_option_arguments, read_options

#: Speech for a file is held in memory until it is complete. This much text is about 18 hours.
MAX_CHARACTERS = 1_000_000
_READ = 65536
_MARKDOWN = (".md", ".markdown", ".mdown", ".mkd")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `say`."""
    parser.add_argument("text", nargs="*", metavar="TEXT", help="by default, standard input")
    parser.add_argument("-f", "--file", help="a text file to speak")
    parser.add_argument("--encoding", help="of the file or input; detected by default")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="by default speech.wav; - streams WAV to stdout"
    )
    parser.add_argument(
        "--play", action="store_true", help="through the loudspeaker, as it is made"
    )
    parser.add_argument(
        "--subtitles",
        action="append",
        default=[],
        metavar="FILE",
        help=".srt, .vtt, or .json by word",
    )
    parser.add_argument("--json", action="store_true", help="print the metadata")
    parser.add_argument("--check", action="store_true", help="listen, and redo what is wrong")
    parser.add_argument("--checker", metavar="NAME", help="auto, align, align:MODEL or whisper")
    parser.add_argument("--lexicon", metavar="FILE", help="respellings, as YAML or JSON")
    parser.add_argument(
        "--dry-run", action="store_true", help="list what is written and what would be said"
    )
    add_model_arguments(parser)
    add_option_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Speak the text into a file, or stream it."""
    if arguments.text and arguments.file:
        raise InvalidInputError("Give the text as an argument or with -f, not both.")
    if arguments.output == "":
        raise InvalidInputError("-o needs the name of a file.")
    if arguments.output == "-" and (arguments.json or sys.stdout.isatty()):
        raise InvalidInputError("-o - writes audio to stdout: pipe it on, and leave out --json.")
    with select_model(arguments, read_config(arguments)) as model:
        options = read_options(arguments, model.support.schema)
        if arguments.lexicon is not None:
            options["lexicon"] = arguments.lexicon
        if Path(arguments.file or "").suffix.lower() in _MARKDOWN:
            options.setdefault("text_format", "markdown")
        if arguments.dry_run:
            _show_plan(model.plan(_whole_text(arguments), generation_config=options), arguments)
        else:
            _say(model, arguments, options)
    return 0


def _show_plan(plan: voicehub.Plan, arguments: argparse.Namespace) -> None:
    if arguments.json:
        fields = ("span", "text", "spoken", "pause")
        show_json([{name: getattr(piece, name) for name in fields} for piece in plan.pieces])
        return
    for piece in plan.pieces:
        written, spoken = (" ".join(text.split()) for text in (piece.text, piece.spoken))
        show(f"{piece.span[0]}-{piece.span[1]}  {written}".rstrip())
        if piece.pause or spoken != written:
            show(f"    pause {piece.pause:g} s" if piece.pause else f"    says {spoken}")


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


def _say(model: voicehub.TTSModel, arguments: argparse.Namespace, options: dict[str, Any]) -> None:
    from voicehub_text.internal import SUFFIXES, Passage, subtitles

    for name in arguments.subtitles:
        if Path(name).suffix.lower() not in SUFFIXES:
            raise InvalidInputError(f"Cannot write {name!r}. Use {', '.join(SUFFIXES)}.")
        if not options.setdefault("word_timings", True):
            raise InvalidInputError("--subtitles needs word timings.")
    source = "/dev/stdin" if _from_stdin(arguments) else arguments.file
    inputs = plugin.Inputs(source, flag_inputs(arguments), model.inputs(options))
    captions = [plugin.AtomicFile(name, inputs) for name in arguments.subtitles]
    streams = arguments.play or arguments.output == "-"
    path = None if arguments.output == "-" else arguments.output
    is_unnamed = not (path or streams)
    if is_unnamed:
        path = next(name for name in _usual_names() if not os.path.lexists(name))
    if path:
        plugin.AtomicFile(path, inputs)
    arrives = _from_stdin(arguments) and not (path or captions)
    text = "" if arrives else _whole_text(arguments)
    call: dict[str, Any] = {
        "generation_config": options,
        "check": arguments.checker or ("auto" if arguments.check else None),
    }
    # Also refuses a file that cannot be written, before anything is spoken.
    plan = (captions or (streams and path)) and model.plan(
        text, output_file=path, generation_config=options
    )
    with progress(len(text) or None) as update:
        if streams:
            stream = model.stream(_arriving_text(arguments) if arrives else text, **call)
            output = _streamed(stream, arguments, path, update if text else lambda _: None)
        else:
            named = None if is_unnamed else path
            output = model.generate(text, output_file=named, on_progress=update, **call)
    if is_unnamed:
        _save_under_a_free_name(output)
    seconds = output.metadata["audio_seconds"]
    passage = Passage(text, 0, seconds, output.words)
    if plan and plan.options.get("text_format", "plain") != "plain":
        passage = passage.without_markup()
    for caption in captions:
        with caption.open() as file:
            file.writelines(
                map(str.encode, subtitles([passage], Path(caption.path).suffix.lower()))
            )
    if arguments.json:
        # Some warnings come before the call, such as the one for a guessed encoding.
        warnings = list(dict.fromkeys([*shown_warnings, *output.metadata["warnings"]]))
        saved = {"sample_rate": output.sample_rate, "file_path": output.file_path}
        words = {"words": [vars(word) for word in output.words]} if output.words else {}
        show_json({**output.metadata, "warnings": warnings, **saved, **words})
    elif path:
        tell(f"{output.file_path}: {seconds:.1f} s of speech")


def _usual_names() -> Iterator[str]:
    return (f"speech-{n}.wav" if n > 1 else "speech.wav" for n in count(1))


def _save_under_a_free_name(output: voicehub.TTSOutput) -> None:
    """The name is taken only now, since another command may be speaking in the same folder."""
    pcm = plugin.pcm16(output.audio)
    for name in filterfalse(os.path.lexists, _usual_names()):
        with suppress(FileExistsError):
            with plugin.AtomicFile(name, replace=False).open() as file:
                file.writelines([plugin.wav_header(output.sample_rate, len(pcm)), pcm])
            output.file_path = name
            return


def _streamed(
    stream: voicehub.SpeechStream,
    arguments: argparse.Namespace,
    path: str | Path | None,
    update: Callable[[int], object],
) -> voicehub.TTSOutput:
    """Send the speech to its outlets. The output has its audio only if it is saved to `path`."""
    import numpy as np

    audio, rate = [np.zeros(0, np.float32)], 1
    words: list[voicehub.Word] = []
    with ExitStack() as stack:
        wanted = [outlets.loudspeaker] * arguments.play
        wanted += [outlets.standard_output] * (arguments.output == "-")
        opened = [stack.enter_context(outlet()) for outlet in wanted]
        for chunk in stack.enter_context(stream):
            for outlet in opened:
                outlet(chunk)
            audio += [chunk.audio] if path else []
            words += chunk.words
            rate = chunk.sample_rate
            update(chunk.span[1])
    output = voicehub.TTSOutput(np.concatenate(audio), rate, None, stream.metadata, tuple(words))
    if path:
        output.save(path)
    return output
