"""The check itself, on a copy of the source that lacks a taught name, a flag and a route."""

import os
import shutil
import subprocess
import sys

import pytest

from ..docs import MEMBERS, ROOT
from . import manual

BREAKS = {
    "unregister_llm_backend_support": "forget_llm_backend_support",
    "--split-chapters": "--apart",
    "/v1/audio/models": "/v1/audio/engines",
}


def test_it_fails_for_each_thing_that_is_gone(tmp_path):
    for folder in MEMBERS.values():
        shutil.copytree(folder / "src", tmp_path, dirs_exist_ok=True)
    for path in tmp_path.rglob("*.py"):
        text = path.read_text("utf-8")
        for old, new in BREAKS.items():
            text = text.replace(old, new)
        path.write_text(text, "utf-8")
    tests = [
        "test_names.py::test_each_name_is_at_its_path",
        "test_commands.py::test_each_command_and_flag_in_a_sentence_exists",
        "test_routes.py::test_each_route_answers[GET /v1/audio/models]",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *(f"tests/promise/{test}" for test in tests)],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert "3 failed" in done.stdout
    assert [name for name in BREAKS if name not in done.stdout] == []


def test_only_the_first_column_under_removed_excuses_a_break(tmp_path, monkeypatch):
    (tmp_path / "CHANGELOG.md").write_text(
        "# Changelog\n\n## Removed\n\n| `--raw` | Use `--format`. |\n\n## Files\n\n| `--json` | |\n"
    )
    monkeypatch.setattr(manual, "ROOT", tmp_path)
    manual.assert_kept({"say --raw": False, "say --raw-text": True, "say --json": True})
    for unlisted in ("say --format", "say --json"):
        with pytest.raises(AssertionError, match=f"Broken.*{unlisted}"):
            manual.assert_kept({unlisted: False})
    with pytest.raises(AssertionError, match="still there"):
        manual.assert_kept({"say --raw": True})
