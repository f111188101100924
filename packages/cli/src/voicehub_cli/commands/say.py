"""Speak a text: to a file, a pipe or the loudspeaker."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, filterfalse
from pathlib import Path
from typing import TYPE_CHECKING

import voicehub
from voicehub import InvalidInputError, plugin
from voicehub.internal import Inputs
from voicehub_cli import outlets, texts
from voicehub_cli.console import progress, show, show_json, shown_warnings, tell
from voicehub_cli.flags import (
    add_check_argument,
    add_conversion_arguments,
    add_model_arguments,
    add_option_arguments,
    parse_loudness,
    read_library,
    read_options,
)
from voicehub_voices import Voice

if TYPE_CHECKING:
    from voicehub_audio.internal import Conversion

#: The formats in the files whose suffix is not a format's name. Any other has WAV's rates.
_INSIDE = {"m4a": "aac", "webm": "opus"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `say`."""
    parser.add_argument("text", nargs="*", metavar="TEXT", help="by default, standard input")
    parser.add_argument("-f", "--file", help="a text file to speak")
    parser.add_argument("--encoding", help="of the file or input; detected by default")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="by default speech.wav; - streams to stdout"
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
    add_check_argument(parser)
    parser.add_argument("--checker", metavar="NAME", help="auto, align, align:MODEL or whisper")
    parser.add_argument(
        "--lexicon", metavar="FILE", help="respellings and /phonemes/, as YAML, JSON or PLS"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="list what is written and what would be said"
    )
    add_conversion_arguments(parser)
    add_model_arguments(parser)
    add_option_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Speak the text into a file, or stream it."""
    if arguments.text and arguments.file:
        raise InvalidInputError("Give the text as an argument or with -f, not both.")
    if arguments.checker and arguments.check is False:
        raise InvalidInputError("Give --checker or --no-check, not both.")
    if arguments.output == "":
        raise InvalidInputError("-o needs the name of a file.")
    if arguments.output == "-" and (arguments.json or sys.stdout.isatty()):
        raise InvalidInputError("-o - writes audio to stdout: pipe it on, and leave out --json.")
    with read_library(arguments) as library:
        voice = _voice(library.voice(arguments.voice), arguments)
        if arguments.dry_run:
            _show_plan(voice.plan(texts.whole(_text(arguments))), arguments)
        else:
            _say(voice, arguments, library.inputs)
    return 0


def _voice(named: Voice, arguments: argparse.Namespace) -> Voice:
    """The voice with the options that the flags set, and those that its files imply."""
    options = read_options(arguments, named.model)
    if arguments.lexicon is not None:
        options["lexicon"] = arguments.lexicon
    if arguments.file and "text_format" not in options:
        options |= texts.format_of(arguments.file)
    if arguments.subtitles and not options.setdefault("word_timings", True):
        raise InvalidInputError("--subtitles needs word timings.")
    return named.with_options(options)


def _show_plan(plan: voicehub.Plan, arguments: argparse.Namespace) -> None:
    if arguments.json:
        fields = ("span", "text", "spoken", "phonemes", "pause")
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


def _text(arguments: argparse.Namespace) -> Iterator[str]:
    if _from_stdin(arguments):
        return texts.from_stdin(arguments.encoding)
    if arguments.file:
        return texts.from_file(arguments.file, arguments.encoding)
    return iter([" ".join(arguments.text)])


def _say(voice: Voice, arguments: argparse.Namespace, inputs: Inputs) -> None:
    source = "/dev/stdin" if _from_stdin(arguments) else arguments.file
    inputs = Inputs(source, inputs, voice.model.inputs(voice.options))
    captions = [_subtitle_file(name, inputs) for name in arguments.subtitles]
    has_outlets = arguments.play or arguments.output == "-"
    path = None if arguments.output == "-" else arguments.output
    conversion = _conversion(arguments, path)
    if saves := path or not has_outlets:
        plugin.AtomicFile(path or next(_free_names(conversion.format)), inputs)
    if path:  # a format that cannot be written is refused before any speech
        voice.plan(output_file=path)
    streams = has_outlets and conversion.loudness is None  # a level is that of all the speech
    arrives = streams and _from_stdin(arguments) and not (saves or captions)
    text = "" if arrives else texts.whole(_text(arguments))
    check = arguments.checker or arguments.check
    with progress(len(text) or None) as update, _outlets(arguments, conversion) as send:
        if streams:
            # An encoding can be guessed only from all of a text.
            arriving = texts.from_stdin(arguments.encoding or "utf-8")
            stream = voice.stream(arriving if arrives else text, check=check)
            output = _streamed(stream, send, update if text else lambda _: None, keep=bool(path))
        else:
            output = voice.generate(text, on_progress=update, check=check)
        if saves or not streams:
            output = conversion.converted(output)
        if path:
            output.save(path)
        if not streams:
            send(plugin.Audio(output.audio, output.sample_rate))
    if saves and not path:
        _save_under_a_free_name(output, conversion)
    for file in captions:
        _write_subtitles(file, text, output, voice.options.get("text_format"))
    _show_result(output, as_json=arguments.json)


def _conversion(arguments: argparse.Namespace, path: str | None) -> Conversion:
    from voicehub_audio.internal import FORMATS, Conversion

    format = arguments.format or "wav"
    if path:
        suffix = Path(path).suffix.lower().lstrip(".")
        format = _INSIDE.get(suffix, suffix if suffix in FORMATS else "wav")
        if arguments.format not in (None, suffix, _INSIDE.get(suffix)):
            raise InvalidInputError(
                f"A file's suffix names its format, and that of {path} is not {arguments.format}."
            )
    return Conversion(format, arguments.sample_rate, parse_loudness(arguments.loudness))


def _subtitle_file(name: str, inputs: Inputs) -> plugin.AtomicFile:
    from voicehub_text.internal import SUFFIXES

    if Path(name).suffix.lower() not in SUFFIXES:
        raise InvalidInputError(f"Cannot write {name!r}. Use {', '.join(SUFFIXES)}.")
    return plugin.AtomicFile(name, inputs)


def _write_subtitles(
    file: plugin.AtomicFile, text: str, output: voicehub.TTSOutput, text_format: str | None
) -> None:
    from voicehub.internal import SPEECH_TAG
    from voicehub_text.internal import Caption, given_in, subtitles

    passage = Caption(text, 0, output.metadata["audio_seconds"], output.words)
    has_tags = text_format != "plain" and SPEECH_TAG.search(text)
    if text_format in ("markdown", "ssml") or has_tags or any(given_in(text)):
        passage = passage.without_markup()
    with file.open() as opened:
        opened.writelines(map(str.encode, subtitles([passage], Path(file.path).suffix.lower())))


def _show_result(output: voicehub.TTSOutput, *, as_json: bool) -> None:
    if as_json:
        # Some warnings come before the call, such as the one for a guessed encoding.
        warnings = list(dict.fromkeys([*shown_warnings, *output.metadata["warnings"]]))
        saved = {"sample_rate": output.sample_rate, "file_path": output.file_path}
        words = {"words": [vars(word) for word in output.words]} if output.words else {}
        show_json({**output.metadata, "warnings": warnings, **saved, **words})
    elif output.file_path:
        tell(f"{output.file_path}: {output.metadata['audio_seconds']:.1f} s of speech")


def _free_names(format: str) -> Iterator[str]:
    usual = (f"speech-{n}.{format}" if n > 1 else f"speech.{format}" for n in count(1))
    return filterfalse(os.path.lexists, usual)


def _save_under_a_free_name(output: voicehub.TTSOutput, conversion: Conversion) -> None:
    """The name is taken only now, since another command may be speaking in the same folder."""
    data = conversion.encode(plugin.Audio(output.audio, output.sample_rate))
    for name in _free_names(conversion.format):
        with suppress(FileExistsError):
            with plugin.AtomicFile(name, replace=False).open() as file:
                file.write(data)
            output.file_path = name
            return


@contextmanager
def _outlets(arguments: argparse.Namespace, conversion: Conversion) -> Iterator[outlets.Outlet]:
    """Yields what sends audio to the loudspeaker and to stdout, as far as they are wanted."""
    with ExitStack() as stack:
        opened = []
        if arguments.play:
            opened.append(stack.enter_context(outlets.loudspeaker()))
        if arguments.output == "-":
            opened.append(stack.enter_context(outlets.standard_output(conversion)))

        def send(audio: plugin.Audio) -> None:
            for outlet in opened:
                outlet(audio)

        yield send


def _streamed(
    stream: voicehub.SpeechStream,
    send: outlets.Outlet,
    update: Callable[[int], object],
    *,
    keep: bool,
) -> voicehub.TTSOutput:
    """Send the speech on as it comes. The output has its audio only with `keep`."""
    import numpy as np

    audio, rate = [np.zeros(0, np.float32)], 1
    words: list[voicehub.Word] = []
    with stream:
        for chunk in stream:
            send(plugin.Audio(chunk.audio, rate := chunk.sample_rate))
            if keep:
                audio.append(chunk.audio)
            words += chunk.words
            update(chunk.span[1])
    return voicehub.TTSOutput(np.concatenate(audio), rate, None, stream.metadata, tuple(words))
