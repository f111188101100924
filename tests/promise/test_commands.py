"""The released manual's commands, flags, config files and request files."""

import argparse
import re
import shlex
from pathlib import Path

import pytest
import soundfile

from voicehub import ConfigFile
from voicehub_cli import main
from voicehub_cli.app import _parser
from voicehub_server import Gateway

from ..gateway.processes import CUSTOM_VOICE
from . import manual
from .conftest import aimed_at

#: The pages that are about one command. A flag on any other may be of any command.
COMMAND_OF = {"narrate": "narrate", "batch": "batch", "bench": "bench", "gateway": "serve"}
#: A flag that our source does not name is another program's. So is this one, which it names.
ENGINES_FLAG = "--forced-aligner"
#: Lines that are only parsed: they serve until stopped, or need a device, weights or a server
#: that has no fake. The routes' tests run `serve`, and the tutorial's run its plugin.
NOT_RUN = re.compile(
    r"voicehub (serve|doctor|new-plugin|voices)|--play|--check-endpoint|kokoro|acme/|-m (Qwen|qwen)"
    r"|--voice (Bo|Ada|en_US-john)"
)


def lines():
    for page in manual.PAGES:
        script = "".join(manual.blocks(page, "sh")).replace("\\\n", "")
        found = re.findall(r"(?:^|[^-] |bin/)(voicehub [a-z][^#&>\n]*)", script, re.M)
        for number, line in enumerate(line for line in found if "systemctl" not in line):
            yield manual.case(line.strip(), id=f"{page}-{number}")


def flags(parser):
    for action in parser._actions:
        yield from action.option_strings
    for inner in commands(parser).values():
        yield from flags(inner)


def commands(parser):
    groups = (each for each in parser._actions if isinstance(each, argparse._SubParsersAction))
    return {name: inner for group in groups for name, inner in group.choices.items()}


def test_each_command_and_flag_in_a_sentence_exists():
    parser, works = _parser(None), {}
    for page in manual.PAGES:
        name, code = COMMAND_OF.get(page), "\n".join(manual.spans(page))
        known = set(flags(commands(parser)[name] if name else parser))
        for flag in re.findall(r"--[a-z][\w-]+", code):
            if flag in known or (f'"{flag}"' in manual.SOURCE and flag != ENGINES_FLAG):
                works[f"{name or 'voicehub'} {flag}"] = flag in known
        for command in re.findall(r"^voicehub ([a-z][\w-]+)", code, re.M):
            works[f"voicehub {command}"] = command in commands(parser)
    assert len(works) > 100
    manual.assert_kept(works)


@pytest.mark.parametrize("line", list(lines()))
def test_each_command_line_runs(line, folder, engine, monkeypatch):
    words = shlex.split(aimed_at(line, engine.endpoint))[1:]
    _parser(None).parse_args(words)
    if NOT_RUN.search(line):
        return
    monkeypatch.setattr(
        engine, "served", "IndexTeam/IndexTTS-2.5" if "Index" in line else CUSTOM_VOICE
    )
    if words[0] == "bench":  # it would listen for words in the fake's beeps
        words += ["--no-check", "--calls", "16"]
    assert main(words) == 0
    if (output := re.search(r"-o (\S+\.(wav|mp3))", line)) and "--dry-run" not in line:
        assert soundfile.read(output[1])[0].std() > 0.01


def test_a_voice_is_stored_spoken_cast_and_deleted(folder, engine):
    Path("voicehub.yaml").write_text(aimed_at(*manual.blocks("voices", "yaml"), engine.endpoint))
    upload, *rest = manual.blocks("voices", "sh")[0].splitlines()
    for line in [upload.replace("Bo", "Ada"), upload, *rest]:
        assert main(shlex.split(line)[1:]) == 0, line
    assert "It is late." in [body["input"] for body in engine.spoken]


@pytest.mark.parametrize(
    "config",
    [
        *(
            manual.case(block, id=page)
            for page in manual.PAGES
            for block in manual.blocks(page, "yaml")
            if block.startswith("models:")
        ),
        manual.case(manual.FILES["deploy/config/voicehub.yaml"], id="deploy"),
    ],
)
def test_each_config_file_makes_a_gateway(config, folder):
    Path("checkpoints").mkdir()
    Path("voicehub.yaml").write_text(config)
    names = re.findall(r"^  (\w+):", re.split(r"^(?:voices|server):", config, flags=re.M)[0], re.M)
    assert list(Gateway(config=ConfigFile("voicehub.yaml")).models) == names
