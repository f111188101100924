"""Hooks, with real entry points in a new interpreter."""

import json
import os
import subprocess
import sys

import pytest

PROGRAM = """
import json
from voicehub.plugin import call_hook, hookspec
from voicehub.internal import plugin_problems
plugin_problems()  # the spec may come after the plugins have loaded
@hookspec
def voicehub_greet(who): ...
print(json.dumps([call_hook(voicehub_greet, who="Ann"), plugin_problems()]))
"""
PLAIN = "@hookimpl\ndef voicehub_greet(who): return __name__ + who"
WRAPPER = "@hookimpl(wrapper=True)\ndef voicehub_greet(): return {}"


@pytest.fixture
def greet(tmp_path):
    def run(**plugins):
        for name, source in plugins.items():
            (tmp_path / f"{name}.py").write_text(f"from voicehub.plugin import hookimpl\n{source}")
            (info := tmp_path / f"{name}-1.dist-info").mkdir()
            (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
            (info / "entry_points.txt").write_text(f"[voicehub]\n{name} = {name}\n")
        variables = os.environ | {"PYTHONPATH": str(tmp_path)}
        return json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM], env=variables))

    return run


def test_a_wrapper_sees_the_results_of_all_the_others(greet):
    wrapper = WRAPPER.format("[result.upper() for result in (yield)]")
    assert greet(a=PLAIN, b=PLAIN, w=wrapper) == [["AANN", "BANN"], {}]


def test_a_plugin_that_raises_or_breaks_the_spec_fails_alone(greet):
    results, problems = greet(
        a=PLAIN,
        b="@hookimpl\ndef voicehub_greet(): return 1 / 0",
        c="@hookimpl\ndef voicehub_greet(nmae): return 1",
        w=WRAPPER.format("(yield)[9]"),
    )
    assert results == ["aAnn"]
    assert problems["b"].endswith("division by zero, in voicehub_greet (b, line 3)")
    assert "nmae" in problems["c"]
    assert "IndexError" in problems["w"]


def test_a_plugin_that_breaks_a_hook_of_the_core_is_listed_before_any_model_is_made(greet):
    hooks = ["aligner", "decode_audio", "language_model", "text_stage"]
    _, problems = greet(**{h: f"@hookimpl\ndef voicehub_{h}(nmae): pass" for h in hooks})
    assert sorted(problems) == hooks
