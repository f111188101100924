"""What a command says when every take fails its check."""

import pytest

CHECKER = """
from voicehub.plugin import Verdict, hookimpl

class Ear:
    def check(self, audio, text, language):
        return Verdict(False, "", '"not" is missing.')

@hookimpl
def voicehub_checkers():
    return {"ear": Ear}

@hookimpl
def voicehub_checker_fitness():
    return {"ear": 9}
"""


@pytest.mark.parametrize("command", [("say", "Do not."), ("run", "request.yaml")])
def test_a_failed_check_names_a_way_out_that_works(voicehub, engine, command):
    voicehub.install("ear", CHECKER)
    request = f"{{text: Do not., model: acme/one, backend: vllm, endpoint: '{engine.endpoint}'}}"
    (voicehub.folder / "request.yaml").write_text(request)
    words = [*command, *(engine.flags if command[0] == "say" else ())]
    _, told = voicehub(*words, "--check", status=1)
    assert '"not" is missing' in told
    assert "add --no-check" in told
    voicehub(*words, "--no-check")
    assert len(list(voicehub.folder.glob("*.wav"))) == 1
