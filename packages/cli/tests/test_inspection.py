import json

import pytest

from voicehub import __version__

COMMAND = """
from voicehub.plugin import hookimpl
@hookimpl
def voicehub_commands(commands):
    commands.add_parser("wave").set_defaults(run=lambda arguments: print("hello") or 0)
"""
INSTALLATION = """
from voicehub.plugin import hookimpl
@hookimpl
def voicehub_installation():
    return {"Gears": "oiled"}
"""


def test_models_lists_the_records(voicehub):
    records = [
        r for r in json.loads(voicehub("models", "--json")[0]) if r["model_type"] == "sample"
    ]
    assert [(record["backend"], record["engine"]) for record in records] == [
        ("vllm", "vLLM-Omni"),
        ("sglang", "SGLang-Omni"),
    ]
    assert [b"sample", b"sglang", b"speech", b"acme/*"] in map(
        bytes.split, voicehub("models")[0].splitlines()
    )


def test_options_shows_each_backends_schema(voicehub):
    schemas = json.loads(voicehub("options", "sample", "--json")[0])
    assert ["repetition_penalty" in schema["properties"] for schema in schemas.values()] == [
        False,
        True,
    ]
    assert b"number, >= 0.25, <= 4" in voicehub("options", "sample", "--backend", "vllm")[0]
    assert "Did you mean 'sample'" in voicehub("options", "sampel", status=2)[1]


def test_voices_are_the_engines_and_cannot_drive_the_terminal(voicehub, engine):
    engine.voices = ["ryan", "\x1b[2Jevil"]
    assert json.loads(voicehub("voices", "--json", *engine.flags)[0]) == engine.voices
    assert voicehub("voices", *engine.flags)[0].split() == [b"ryan", b"[2Jevil"]
    assert "--consent" in voicehub("voices", "upload", "me", *engine.flags, status=2)[1]


def test_doctor_is_content_with_the_right_engine(voicehub, engine):
    assert b"serving acme/one" in voicehub("doctor", *engine.flags)[0]
    assert json.loads(voicehub("doctor", "--json", "--endpoint", engine.endpoint)[0])["models"][0][
        "serves"
    ] == ["acme/one"]


def test_doctor_names_a_wrong_model_a_wrong_engine_and_a_dead_one(voicehub, engine):
    flags = ["doctor", "-m", "acme/two; rm", "--backend", "sglang", "--endpoint", engine.endpoint]
    out = voicehub(*flags, status=1)[0].decode()
    assert "It serves: acme/one" in out
    assert "use the backend vllm" in out
    engine.close()
    out = voicehub(*flags, status=1)[0].decode()
    assert "Is the engine running" in out
    port = engine.endpoint.rpartition(":")[2]
    assert f"sgl-omni serve --model-path 'acme/two; rm' --host 127.0.0.1 --port {port}" in out


def test_the_backend_is_asked_of_the_endpoint_and_checked_against_it(voicehub, engine):
    flags = ["--endpoint", engine.endpoint]
    assert b"It serves: acme/one" in voicehub("doctor", "-m", "acme/two", *flags, status=1)[0]
    assert b"use the backend vllm" in voicehub("doctor", "--backend", "sglang", *flags, status=1)[0]
    engine.close()
    assert voicehub("doctor", "-m", "acme/two", *flags, status=1)[0].count(b"Launch:") == 2


def test_doctor_gives_launch_commands_before_there_is_an_engine(voicehub):
    found = json.loads(voicehub("doctor", "-m", "acme/one", "--json")[0])["models"]
    assert [finding["launch"].split()[0] for finding in found] == ["vllm", "sgl-omni"]


def test_doctor_checks_every_model_and_voice_of_the_config(voicehub, engine):
    entry = f"{{checkpoint: acme/one, backend: vllm, endpoint: '{engine.endpoint}'}}"
    (voicehub.folder / "voicehub.yaml").write_text(
        f"models:\n  a: {entry}\n  b: {entry}\nvoices:\n  v: {{model: b, options: {{speed: 9}}}}\n"
    )
    first, second = json.loads(voicehub("doctor", "--json", status=1)[0])["models"]
    assert first["problems"] == []
    assert "line 5 (voices.v.options.speed)" in second["problems"][0]


def test_a_broken_plugin_is_reported_and_harms_nothing_else(voicehub, engine):
    voicehub.install("broken", "raise OSError('libcuda.so is missing')")
    voicehub.install("wave", COMMAND)
    assert b"libcuda.so is missing" in voicehub("doctor", status=1)[0]
    assert "libcuda.so is missing" in voicehub("models")[1]
    assert voicehub("wave")[0] == b"hello\n"
    voicehub("say", "Hi.", *engine.flags)
    assert len(engine.spoken) == 1


@pytest.mark.parametrize(
    ("name", "version", "status"),
    [("voxtral", "0.1.0", 1), ("voxtral", __version__, 0), ("vendor", "0.1.0", 0)],
    ids=["old", "current", "a vendor's"],
)
def test_doctor_and_errors_name_a_family_that_an_upgrade_left_behind(
    voicehub, name, version, status
):
    voicehub.install(name, COMMAND)
    metadata = f"Metadata-Version: 2.1\nName: voicehub-{name}\nVersion: {version}\n"
    (voicehub.plugins / f"{name}_plugin-1.dist-info/METADATA").write_text(metadata)
    out = voicehub("doctor", status=status)[0]
    error = voicehub("say", "Hi.", "-m", "acme/one", status=2)[1]
    cure = "Install again with the extra voxtral."
    assert (cure.encode() in out) == (cure in error) == bool(status)


def test_doctor_shows_what_a_plugin_says_of_its_installation(voicehub):
    voicehub.install("gears", INSTALLATION)
    assert b"\nGears: oiled\n" in voicehub("doctor")[0]
    assert json.loads(voicehub("doctor", "--json")[0])["installation"]["Gears"] == "oiled"


def test_a_config_file_need_not_name_a_model(voicehub, engine):
    (voicehub.folder / "voicehub.yaml").write_text("server: {port: 9000}")
    voicehub("validate", "voicehub.yaml")
    voicehub("say", "Hi.", "--endpoint", engine.endpoint)
    assert [body["model"] for body in engine.spoken] == ["acme/one"]


def test_doctor_gives_the_install_lines_of_an_engine_that_does_not_answer(voicehub, engine):
    flags = ["doctor", "-m", "acme/one", "--backend", "vllm", "--endpoint", engine.endpoint]
    assert b"Install:" not in voicehub(*flags)[0]
    engine.close()
    assert (
        b"Install: uv pip install vllm==0.30.0 vllm-omni==0.30.0" in voicehub(*flags, status=1)[0]
    )


GREET = """
from voicehub.plugin import hookimpl
from voicehub_cli import add_model_arguments, add_option_arguments, read_voice

def greet(arguments):
    voice = read_voice(arguments)
    with voice.model:
        voice.generate("Good day.", output_file="greeting.wav")
    return 0

@hookimpl
def voicehub_commands(commands):
    command = commands.add_parser("greet")
    add_model_arguments(command)
    add_option_arguments(command)
    command.set_defaults(run=greet)
"""


def test_a_plugins_command_gets_its_voice_from_the_shared_flags(voicehub, engine):
    voicehub.install("greet", GREET)
    voicehub("greet", "--voice", "ryan", "-O", "seed=7", *engine.flags)
    assert [(body["voice"], body["seed"]) for body in engine.spoken] == [("ryan", 7)]


@pytest.mark.parametrize(
    ("needs", "problem"), [("absent", b"its-own extra"), ("json", b"Its program is missing.")]
)
def test_doctor_asks_a_named_family_that_has_no_engine(voicehub, needs, problem):
    source = f"""
from voicehub.plugin import Adapter, EngineInfo, Family, speech_record
class Local(Adapter):
    def start(self, job): yield from ()
    def probe(self): return EngineInfo("Local", (), ("Its program is missing.",))
FAMILY = Family(api=1, model_type="local", default_checkpoint="a", records=(speech_record(
    "local", "native", "a", adapter=Local, extra="its-own", extra_modules=("{needs}",)),))
"""
    voicehub.install("local", source, ":FAMILY")
    assert problem in voicehub("doctor", "--model-type", "local", status=1)[0]
