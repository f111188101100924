import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicehub import ConfigFile, InvalidInputError, VoiceHubError
from voicehub.plugin import Document, decode_text
from voicehub_testing import tone_wav

FILE = """\
models:
  main:
    checkpoint: acme/sample
    model_type: {model_type}
    backend: vllm
    endpoint: {endpoint}
    api_key_env: SAMPLE_KEY
    headers_env: {{X-Team: SAMPLE_TEAM}}
    options: {{voice: ryan, language: no, temperature: 5e-1}}
  unused: {{model_type: not-installed, api_key_env: NOT_SET}}
voices:
  narrator: {{model: main, options: {{speaker: vivian, instruct: Très calme.}}}}
  me: {{options: {{ref_audio: clips/me.wav, reference_text: Hum.}}}}
"""


@pytest.fixture
def setup(connect, tmp_path, monkeypatch):
    engine, model = connect()
    monkeypatch.setenv("SAMPLE_KEY", "key-1234")
    monkeypatch.setenv("SAMPLE_TEAM", "blue")
    return (
        engine,
        tmp_path / "voicehub.yaml",
        FILE.format(model_type=model.model_type, endpoint=engine.endpoint),
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_models_and_voices_load_from_a_file_as_editors_save_it(setup, encoding):
    engine, path, text = setup
    text = text.replace("    backend: ", "\xa0 \xa0 backend:\xa0")  # as pasted from a web page
    path.write_text(text, encoding, newline="\r\n")
    (path.parent / "clips").mkdir()
    (path.parent / "clips" / "me.wav").write_bytes(tone_wav())
    config = ConfigFile(path)
    assert (config.models, config.voices) == (
        ("main", "unused"),
        {"narrator": "main", "me": "main"},
    )
    for name in (None, "narrator", "me"):
        with config.load(name) as model:
            model.generate("Hi.")
    main, narrator, me = engine.spoken
    assert (main["voice"], main["language"], main["extra_params"]) == (
        "ryan",
        "Norwegian",
        {"temperature": 0.5},
    )
    assert (narrator["voice"], narrator["instructions"], narrator["language"]) == (
        "vivian",
        "Très calme.",
        "Norwegian",
    )
    assert ("voice" in me, me["ref_text"]) == (False, "Hum.")
    assert (
        engine.requests[0].headers.items()
        >= {"authorization": "Bearer key-1234", "x-team": "blue"}.items()
    )


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (
            "endpoint:",
            "endpiont:",
            r"line 6 \(models.main.endpiont\): unknown key. Did you mean 'endpoint'",
        ),
        ("models:", "Models:", r"line 1 \(Models\): unknown key. Did you mean 'models'"),
        ("model: main", "model: mian", r"line 12 .*Did you mean 'main'"),
        (
            "voice: ryan",
            "vocie: ryan",
            r"line 9 \(models.main.options.vocie\).*Did you mean 'voice'",
        ),
        ("5e-1", "hot", r"line 9 .*temperature must be a number"),
        ("api_key_env: SAMPLE_KEY", "api_key: SECRET", "secrets are named, never stored"),
        ("SAMPLE_KEY", "sk-SECRET", "must name an environment variable"),
        ("SAMPLE_KEY", "UNSET_KEY", "UNSET_KEY is not set"),
        ("backend: vllm", "backend: [vllm]", r"line 5 .*string"),
        ("backend: vllm", "backend: vllm\n    backend: sglang", r"line 6 .*twice"),
        ("    backend", "\tbackend", "line 5.*tabs"),
        ("  me:", "  main:", "a model has this name too"),
        ("models:", "version: 2\nmodels:", "version 1 only"),
        ("ryan", "!!python/object/apply:os.getpid []", "line 9"),
        ("ryan", "!!int x", "voicehub.yaml"),
    ],
)
def test_a_mistake_is_named_with_its_place(setup, old, new, reason):
    _, path, text = setup
    path.write_text(text.replace(old, new, 1), "utf-8")
    with pytest.raises(VoiceHubError, match=reason) as raised:
        ConfigFile(path).load()
    assert "SECRET" not in str(raised.value)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"- a list", "mapping"),
        (b"voices: {a: {}}", "a voice needs a model"),
        (b"# caf\xc3\xa9\n# caf\xc3", "line 2: not utf-8"),
        (b"#" * (2**20 + 1), "1 MiB"),
        (b"[" * 5000, "nested"),
        (b"a: &a [*a]", "aliases"),
        (LAUGHS.encode(), "aliases"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_config_is_refused(tmp_path, content, reason):
    (path := tmp_path / "voicehub.yaml").write_bytes(content)
    with pytest.raises(InvalidInputError, match=reason):
        ConfigFile(path)


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.integers(1, 7),
)
def test_text_decodes_the_same_in_reads_of_any_size(text, encoding, size):
    data = text.encode(encoding)
    assert (
        "".join(decode_text((data[i : i + size] for i in range(0, len(data), size)), "x")) == text
    )


def test_a_value_that_is_no_plain_number_stays_as_it_is_written(tmp_path):
    written = ["007", "0x1F", "0o7", "1_000", "12:30", "2024-01-02", "no", "=", ".nan"]
    (path := tmp_path / "words.yaml").write_text("".join(f"{w}: {w}\n" for w in written))
    assert Document(path).data == dict(zip(written, written, strict=True))
