"""`pull` and `doctor`, with a vendor's family and checker whose "downloads" are local files."""

import json

import pytest
import yaml

FAMILY = """
from pathlib import Path
from voicehub import LLMBackendRequestError, LLMBackendSupport, options as o
from voicehub.plugin import Adapter, Family

class Silent(Adapter):
    takes_settings = {"revision": o.REVISION}
    def file(self, options):
        return Path(f"{self.target.checkpoint}-{options.get('voice')}-{self.revision}.got")
    def confirm(self, options):
        if options.get("voice") == "gone":
            raise LLMBackendRequestError("Could not download it.")
        self.file(options).touch()
    def voice_language(self, options):
        return "fi"

class Wren(Silent):
    def is_on_disk(self, options):
        return self.file(options).exists()

FAMILY = Family(api=1, model_type="NAME", records=(LLMBackendSupport(
    "NAME", "native", ("speech",), "speech", "none", "any", options=o.schema(voice=o.VOICE),
    adapter=ADAPTER, can_skip_words=SKIPS),))
"""
CHECKER = """
from pathlib import Path
from voicehub.plugin import Verdict, hookimpl

class Ear:
    def check(self, audio, text, language):
        Path(f"ear-{language}.got").touch()
        return Verdict(True)

@hookimpl
def voicehub_checkers():
    return {"ear": Ear}

@hookimpl
def voicehub_checker_fitness():
    return {"ear": 9}

@hookimpl
def voicehub_checker_on_disk(name, language):
    return Path(f"ear-{language}.got").exists() if name == "ear" else None
"""
TOKENS = """
from voicehub.plugin import Family, TokenAdapter, token_record

class Finch(TokenAdapter):
    default_codec = "codec"

FAMILY = Family(api=1, model_type="finch",
    records=(token_record("finch", "vllm", "any", adapter=Finch),))
"""
EAR = "the checker ear for fi"


@pytest.fixture
def pull(voicehub):
    for name, adapter, skips in (("wren", "Wren", "False"), ("lark", "Silent", "True")):
        source = FAMILY.replace("NAME", name).replace("ADAPTER", adapter).replace("SKIPS", skips)
        voicehub.install(name, source, ":FAMILY")
    voicehub.install("ear", CHECKER)
    config = {
        "models": {name: {"model_type": "wren", "checkpoint": name} for name in "abc"},
        "voices": {"ann": {"model": "b", "options": {"voice": "ANN"}}},
        "server": {"models": {"a": {"fallback": "ann"}, "c": {"check": "ear"}}},
    }
    config["models"]["c"]["revision"] = "v1"
    (voicehub.folder / "voicehub.yaml").write_text(yaml.safe_dump(config))
    voicehub.got = lambda: {file.stem for file in voicehub.folder.glob("*.got")}
    return lambda *flags, status=0: json.loads(voicehub("pull", "--json", *flags, status=status)[0])


def test_pull_fetches_what_verify_and_doctor_missed_and_they_fetch_nothing(voicehub, pull):
    names = ["a", "b", "ann", "c", EAR]
    assert pull("--verify", status=1) == dict.fromkeys(names, "missing")
    voicehub.env["HF_HUB_OFFLINE"] = "1"
    findings = json.loads(voicehub("doctor", "--json", status=1)[0])["models"]
    assert [name for finding in findings for name in finding["missing"]] == names
    assert not voicehub.got()
    assert pull() == pull("--verify") == dict.fromkeys(names, "on disk")
    assert voicehub.got() == {"a-None-None", "b-None-None", "b-ANN-None", "c-None-v1", "ear-fi"}


def test_one_model_brings_its_fallback_and_a_voice_that_fails_stops_no_other(voicehub, pull):
    states = pull("-m", "a", "--revision", "v2", "--voice", "gone", "--voice", "X", status=1)
    assert [name for name, state in states.items() if state == "missing"] == ["a:gone"]
    assert voicehub.got() == {"a-None-v2", "a-X-v2", "b-None-None", "b-ANN-None"}


def test_the_default_check_is_pulled_for_a_family_that_can_skip_words(voicehub, pull):
    flags = ["--verify", "-m", "any", "--model-type", "lark"]
    del voicehub.env["VOICEHUB_CHECK"]
    assert pull(*flags, status=1) == {"any": "unknown", EAR: "missing"}
    assert pull(*flags, "--no-check") == {"any": "unknown"}


def test_a_token_family_on_an_engine_needs_its_tokenizer_and_every_shard_of_its_codec(
    voicehub, engine
):
    voicehub.install("finch", TOKENS, ":FAMILY")
    for name in ("lm/config.json", "lm/tokenizer.json", "codec/config.json", "codec/1"):
        (voicehub.folder / name).parent.mkdir(exist_ok=True)
        (voicehub.folder / name).write_text("{}")
    index = json.dumps({"weight_map": {"x": "1", "y": "2"}})
    (voicehub.folder / "codec/model.safetensors.index.json").write_text(index)
    flags = ["--verify", "-m", "lm", "--model-type", "finch", *engine.flags[2:]]
    assert voicehub("pull", *flags, status=1)[0].split() == [b"lm:", b"missing"]
    (voicehub.folder / "codec/2").touch()
    voicehub("pull", *flags)


def test_pull_asks_no_engine(voicehub, engine):
    assert "Nothing is needed" in voicehub("pull", *engine.flags)[1]
    assert not engine.requests
