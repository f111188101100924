"""The commands that `doctor` prints, against each engine's own command line."""

import re

import pytest

from voicehub.internal import adapter_of

from .cases import EVERYWHERE


@pytest.mark.parametrize("where", EVERYWHERE)
def test_the_engine_takes_the_launch_command(serve, where):
    served = serve(where)
    name = served.checkpoint.name
    folder = "IndexTTS-2.5" if where == "vllm/index-2.5" else name  # which it is downloaded to
    expected = {"checkpoint": folder, "name": name, "address": served.endpoint}
    assert served.parse(served.model().launch_command()) == expected


@pytest.mark.parametrize(
    ("where", "mistake"),
    [
        ("vllm/fish", "--no-such-flag 1"),
        ("vllm/fish", "--deploy-config no_such.yaml"),
        ("sglang/fish", "--no-such-flag 1"),
    ],
)
def test_the_engine_would_refuse_a_mistake(serve, where, mistake):
    served = serve(where)
    assert list(served.parse(f"{served.model().launch_command()} {mistake}")) == ["error"]


@pytest.mark.parametrize("where", ["vllm/qwen-custom", "sglang/qwen-custom"])
def test_the_engine_serves_under_the_name_that_we_will_ask_for(serve, where):
    served = serve(where)
    assert served.parse(served.model(model="my voice").launch_command())["name"] == "my voice"


@pytest.mark.parametrize("where", EVERYWHERE)
def test_the_install_lines_name_the_tested_engine_and_its_own_extras(serve, where):
    served = serve(where)
    lines = "\n".join(adapter_of(served.model()).install_commands)
    asked = re.findall(r"\b((?:vllm|sglang)[\w-]*)(?:\[(.*)\])?==([\d.]+)", lines)
    installed = served.http.get(f"{served.endpoint}/rig/packages").json()
    assert {name: version for name, _, version in asked} == {
        name: package["version"] for name, package in installed.items()
    }
    assert all(extra in installed[name]["extras"] for name, extra, _ in asked if extra)
