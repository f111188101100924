"""Discovery, with real entry points in a new interpreter."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import sys
from voicehub import *
EXTERNAL = {"llm_backend_config": {"endpoint": "http://127.0.0.1:1"}}
"""
FAMILY = """
from voicehub.plugin import Family, speech_record
FAMILY = Family(api={api}, model_type="{name}", aliases=("{name}-alias",), claims="{claims}",
                records=(speech_record("{name}", "vllm", "any", adapter={adapter!r}),))
"""


@pytest.fixture
def python(tmp_path):
    def install(distribution, name, source, target=":FAMILY"):
        (tmp_path / f"{distribution}.py").write_text(source)
        info = tmp_path / f"{distribution}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[voicehub]\n{name} = {distribution}{target}\n")

    def family(name, api=1, claims=None, adapter=None):
        return FAMILY.format(name=name, api=api, claims=claims or name, adapter=adapter)

    install("good_dist", "good", family("good", claims="good|shared"))
    install(
        "other_dist", "other", family("other", claims="shared", adapter="no_such_module:Adapter")
    )
    install("raises_dist", "raises", "raise RuntimeError('no GPU here')")
    install("exits_dist", "exits", "raise SystemExit(3)")
    install("future_dist", "future", family("future", api="99, new_field=1"))
    install("misnamed_dist", "misnamed", family("elsewhere"))
    install("junk_dist", "junk", "FAMILY = 42")
    install("twin_a", "twin", family("twin"))
    install("twin_b", "twin", family("twin"))
    hook = "from voicehub.plugin import hookimpl\n@hookimpl\ndef voicehub_decode_audio(wrong): ..."
    install("hook_dist", "badhook", hook, target="")

    def run(code):
        prelude = PRELUDE if "Auto" in code else "import sys\n"
        command = [sys.executable, "-c", prelude + textwrap.dedent(code)]
        done = subprocess.run(
            command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_using_one_family_imports_no_other(python):
    printed = python("""
        AutoModelForTextToSpeech.from_pretrained("x", model_type="good", **EXTERNAL)
        print([name for name in sys.modules if name.endswith("_dist")])
    """)
    assert printed.strip() == "['good_dist']"


def test_listing_is_light_and_skips_what_is_broken(python):
    printed = python("""
        from voicehub.llm_serving import list_llm_backend_support
        print(*(record.to_dict()["model_type"] for record in list_llm_backend_support()))
        heavy = {"numpy", "torch", "httpx", "pydantic", "jsonschema", "soundfile", "av"}
        print(heavy & set(sys.modules))
    """)
    listed, heavy = printed.splitlines()
    assert {"good", "other"} <= set(listed.split())
    assert not {"raises", "exits", "future", "elsewhere", "twin"} & set(listed.split())
    assert heavy == "set()"


def test_each_problem_is_listed_and_raised_only_for_its_own_plugin(python):
    printed = python("""
        from voicehub.internal import plugin_problems
        print(*plugin_problems().values(), sep="\\n")
        for name in ("raises", "other"):
            try:
                AutoModelForTextToSpeech.from_pretrained("x", model_type=name, **EXTERNAL)
            except PluginError as error:
                print("raised", error)
    """)
    for expected in (
        "'raises' from raises_dist failed to load: RuntimeError: no GPU here",
        "'exits' from exits_dist failed to load: SystemExit",
        "it is for plugin API 99",
        "must be named 'elsewhere'",
        "neither a Family nor a module of hooks",
        "twin_a and twin_b",
        "'badhook' from hook_dist",
        "raised The plugin 'raises'",
        "raised The adapter of other on vLLM-Omni failed to load",
    ):
        assert expected in printed


def test_aliases_claims_and_built_in_records(python):
    printed = python("""
        print(AutoModelForTextToSpeech.from_pretrained("acme/GOOD-1b").model_type)
        print(get_llm_backend_support("good_alias", "vllm")[0].model_type)
        for attempt in (lambda: AutoModelForTextToSpeech.from_pretrained("acme/shared"),
                        lambda: unregister_llm_backend_support("good", "vllm")):
            try:
                attempt()
            except ValueError as error:
                print(error)
    """)
    claimed, aliased, ambiguous, built_in = printed.splitlines()
    assert claimed == aliased == "good"
    assert "claimed by good, other" in ambiguous
    assert "built-in" in built_in


def test_an_unclaimed_checkpoint_names_the_plugins_that_might_have_claimed_it(python):
    printed = python("""
        try:
            AutoModelForTextToSpeech.from_pretrained("acme/raises", **EXTERNAL)
        except UnknownModelError as error:
            print(error)
    """)
    assert "no GPU here" in printed
