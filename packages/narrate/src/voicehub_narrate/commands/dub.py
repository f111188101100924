"""Speak an SRT or WebVTT file into one track, with each line on its cue."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from functools import partial

from voicehub_cli.internal import parse_loudness, read_library, show, show_json
from voicehub_narrate.commands.book import part_and_voice, warn_of_unheard
from voicehub_narrate.commands.job import (
    add_job_arguments,
    clock,
    read_voices,
    require_output,
    run_job,
    tell_left_out,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags of `voicehub dub`."""
    parser.add_argument("file", metavar="FILE", help=".srt or .vtt")
    parser.add_argument("-o", "--output", metavar="TRACK", help=".wav, .flac, .mp3, .opus or .m4a")
    parser.add_argument(
        "--cast", action="append", default=[], metavar="NAME=VOICE", help="a speaker's voice"
    )
    parser.add_argument(
        "--max-speed", type=float, default=1.3, metavar="FACTOR", help="to fit; 1.3 by default"
    )
    parser.add_argument(
        "--loudness", default="-20", metavar="DB", help="RMS; -20 by default, or off"
    )
    parser.add_argument("--sample-rate", type=int, metavar="HZ", help="by default the model's")
    parser.add_argument("--keep", choices=["all"], help="also speak descriptions of sounds")
    add_job_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Run `voicehub dub`, and return its exit status."""
    from voicehub_narrate import Dub

    require_output(arguments, "track.wav")
    with read_library(arguments) as library:
        voice, voices = read_voices(arguments, library)
        parts = dict(map(part_and_voice, arguments.cast))
        dub = Dub(
            arguments.file,
            voice.model,
            voice.options,
            cast=parts,
            voices=voices,
            lexicon=arguments.lexicon,
            encoding=arguments.encoding,
            keep_all=arguments.keep == "all",
        )
        pieces = dub.preview()
        warn_of_unheard(parts, pieces)
        if not arguments.dry_run:
            speak = partial(
                dub.speak,
                arguments.output,
                max_speed=arguments.max_speed,
                loudness=parse_loudness(arguments.loudness),
                sample_rate=arguments.sample_rate,
            )
            return run_job(arguments, library, speak)
        if arguments.json:
            if dub.left_out:  # the result is a list, so its first entry speaks for the file
                pieces[0]["left_out"] = [asdict(part) for part in dub.left_out]
            show_json(pieces)
        for piece in () if arguments.json else pieces:
            speaker = f"({piece['voice']}) " if piece["voice"] else ""
            show(
                "  ".join(
                    [piece["cue"], clock(piece["start"]), piece["name"], speaker + piece["text"]]
                )
            )
        tell_left_out(dub.left_out, whole=True)
        return 0
