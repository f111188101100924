"""`.ci/run`, with stand-ins for the programs that it starts, and its closing summary."""

import os
import shutil
import subprocess
import sys

import pytest

from .docs import ROOT, command
from .summary import summary

#: Records its call, and fails if that is the one that $FAILING names.
STAND_IN = """#!/bin/sh
call="${0##*/} $*"
echo "$call" >> calls
[ "$call" != "$FAILING" ]
"""
ON_PATH = ("python3", "python3.12", "python3.13", "apt-get", "sudo", "chromium", "curl", "haproxy")
ON_PATH += ("ffprobe", "dpkg")


@pytest.fixture
def calls(tmp_path):
    """Runs a line in a folder that has `.ci/run`, and gives its status and what it called."""
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    (programs := tmp_path / ".venv/bin").mkdir(parents=True)
    for name in (*ON_PATH, "python", "pip", "nox"):
        (programs / name).write_text(STAND_IN)
        (programs / name).chmod(0o755)

    def run(line, failing=""):
        variables = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "FAILING": failing}
        (log := tmp_path / "calls").write_text("")
        status = subprocess.call(line, shell=True, cwd=tmp_path, env=variables)
        return status, [call for call in log.read_text().splitlines() if "dpkg" not in call]

    return run


def test_it_begins_with_the_readmes_test_command(calls):
    _, quick = calls(command("README.md", "nox -j"))
    status, every = calls(".ci/run")
    assert (status, len(quick), every[:3]) == (0, 3, quick)


@pytest.mark.parametrize("part", ["nox -j 3", "nox -j 2 -t heavy"])
def test_any_part_fails_it_and_the_others_still_run(calls, part):
    assert calls(".ci/run", failing=part) == (1, calls(".ci/run")[1])


def test_the_summary_adds_up_the_sessions_and_names_what_failed(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import pytest\n"
        "def test_good(): pass\n"
        "def test_bad(): assert False\n"
        "def test_skipped(): pytest.skip()\n"
        "def test_broken(no_such_fixture): pass\n"
    )
    for session, chosen in {"one": "test", "two": "good"}.items():
        flags = ["-k", chosen, f"--junit-xml={session}.xml"]
        subprocess.run([sys.executable, "-m", "pytest", *flags], cwd=tmp_path, capture_output=True)
    *named, totals = summary(tmp_path).splitlines()
    assert named == ["FAILED test_it::test_bad - in one", "ERROR test_it::test_broken - in one"]
    assert "= 1 failed, 2 passed, 1 skipped, 1 error in " in totals
