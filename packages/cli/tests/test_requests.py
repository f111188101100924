"""`voicehub run` and `voicehub validate`."""

import base64
import json

import numpy as np
import pytest
import soundfile

from voicehub_testing import Fault, tone_wav

CONFIG = """\
models:
  main: {{checkpoint: acme/one, backend: vllm, endpoint: "{endpoint}", api_key_env: UNSET_KEY}}
"""


@pytest.fixture
def write(voicehub, engine):
    (voicehub.folder / "job").mkdir()
    (voicehub.folder / "job/clip.wav").write_bytes(tone_wav())

    def write(text, name="job/request.yaml"):
        (voicehub.folder / name).write_text(text.replace("ENDPOINT", engine.endpoint), "utf-8")
        return name

    return write


NATIVE = "text: Good morning.\nmodel: acme/one\nbackend: vllm\nendpoint: ENDPOINT\n"
OMNIRT = """\
task: text2audio
model: acme-speech
backend: ascend
inputs:
  prompt: Good morning.
config:
"""
URL = "  server_url: ENDPOINT\n"


def samples(voicehub, report):
    return soundfile.read(voicehub.folder / report["outputs"][0]["path"], dtype="float32")[0]


@pytest.mark.parametrize("stream", ["false", "true"])
def test_a_request_gives_audio_and_a_report(voicehub, engine, write, stream):
    voicehub.env["VOICEHUB_API_KEY"] = "open-sesame"
    name = write(f"{NATIVE}stream: {stream}\noptions: {{ref_audio: clip.wav, seed: 3}}")
    out, _ = voicehub("run", name, "--json")
    report = json.loads(out)
    assert report == json.loads((voicehub.folder / "job/request.report.json").read_text())
    assert np.array_equal(samples(voicehub, report), engine.speech("Good morning."))
    assert (report["version"], report["ok"], report["error"]) == (1, True, None)
    assert report["request"]["options"]["reference_audio"].endswith("job/clip.wav")
    metadata = report["metadata"]
    assert (metadata["audio_seconds"], metadata["seed"]) == (pytest.approx(0.72), 3)
    assert 0 < metadata["first_audio_seconds"] <= report["timings"]["total_seconds"]
    assert min(metadata["chunks"], metadata["output_tokens"], metadata["real_time_factor"]) > 0
    assert engine.spoken[0]["stream"] == (stream == "true")
    assert engine.requests[-1].headers["authorization"] == "Bearer open-sesame"
    assert b"sesame" not in out


def test_json_with_tabs_escapes_and_a_text_file(voicehub, engine, write):
    (voicehub.folder / "job/text.txt").write_text("你好。", "utf-16")
    request = {"text_file": "text.txt", "model": "acme/one", "backend": "vllm"}
    request |= {"endpoint": engine.endpoint, "options": {"instruct": "Smile 😀 a/b"}}
    voicehub("run", write(json.dumps(request, indent="\t"), "job/a.json"), "-o", "a.flac")
    assert (engine.spoken[0]["input"], engine.spoken[0]["instructions"]) == (
        "你好。",
        "Smile 😀 a/b",
    )
    assert soundfile.info(voicehub.folder / "a.flac").frames == 3 * 1440


def test_a_request_can_name_a_voice_of_the_config_file(voicehub, engine, write):
    voicehub.env["UNSET_KEY"] = "key"
    voices = "voices: {calm: {options: {voice: ryan}}}"
    write(CONFIG.format(endpoint=engine.endpoint) + voices, "voicehub.yaml")
    voicehub("run", write("text: Hello.\noptions: {voice: calm}"))
    assert engine.spoken[0]["voice"] == "ryan"


def test_a_failure_is_reported_without_the_key(voicehub, engine, write):
    engine.fail(Fault.ECHOES_KEY)
    out, err = voicehub("run", write(f"{OMNIRT}{URL}  api_key: open-sesame"), "--json", status=1)
    report = json.loads(out)
    assert (report["ok"], report["outputs"], report["error"]["status_code"]) == (False, [], 401)
    (saved,) = (voicehub.folder / "outputs").iterdir()
    assert json.loads(saved.read_text()) == report
    assert "sesame" not in out.decode() + err


@pytest.mark.parametrize("clip", ["job/clip.wav", "clip.wav"])
def test_omnirt_keys_variables_and_paths(voicehub, engine, write, clip):
    voicehub.env["ACME_URL"] = engine.endpoint
    keys = f"  ref_audio: {clip}\n  request_id: 7\n  output_dir: out\n  workers: 2\n  format: pcm"
    report = json.loads(voicehub("run", write(OMNIRT + keys), "--json")[0])
    assert report["outputs"][0]["path"] == "out/acme-speech-7.pcm"
    pcm = np.fromfile(voicehub.folder / "out/acme-speech-7.pcm", "<i2")
    assert np.array_equal(pcm / 32768, engine.speech("Good morning."))
    assert report["recorded_only"] == {"accelerator": "ascend", "workers": 2}
    assert base64.b64decode(engine.spoken[0]["ref_audio"].partition(",")[2]) == tone_wav()
    assert engine.spoken[0]["model"] == report["request"]["checkpoint"] == "acme/one"


def test_a_signed_url_stays_out_of_the_report(voicehub, engine, write):
    url = f"{engine.endpoint}/a.wav"
    out, _ = voicehub("run", write(f"{OMNIRT}{URL}  ref_audio: {url}?signature=sesame"), "--json")
    assert json.loads(out)["request"]["options"] == {"reference_audio": url}
    assert engine.spoken[0]["ref_audio"].endswith("sesame")


def test_a_profile_gives_the_service_and_the_request_wins(voicehub, engine, write):
    entry = {"id": "acme-speech", "task": "text2audio", "config": {"seed": 1, "speed": 2}}
    port = int(engine.endpoint.rpartition(":")[2])
    profile = {
        "name": "studio",
        "defaults": {"workers": 4, "preload": True, "hub_token": "sesame", "login": "sesame"},
        "models": [
            {"id": "other", "task": "audio2video"},
            {**entry, "backend": "cuda", "config": {"server_url": f"{engine.endpoint}/wrong"}},
            {**entry, "backend": "ascend", "port": port},
        ],
    }
    name = write(json.dumps(profile), "profile.json")
    assert b"valid profile" in voicehub("validate", name)[0]
    out, _ = voicehub("run", write(f"{OMNIRT}  seed: 5"), "--profile", name, "--json")
    assert (engine.spoken[0]["seed"], engine.spoken[0]["speed"]) == (5, 2)
    assert engine.requests[-1].path == "/v1/audio/speech"
    recorded = json.loads(out)["recorded_only"]
    assert (recorded["workers"], recorded["profile"]["hub_token"]) == (4, "<redacted>")
    assert b"sesame" not in out


def test_a_requests_clip_takes_no_voice_or_transcript_from_the_profile(voicehub, engine, write):
    config = {"voice": "ryan", "ref_text": "Another clip's words.", "seed": 1}
    entry = {"id": "acme-speech", "task": "text2audio", "service": "", "config": config}
    name = write(json.dumps({"name": "studio", "models": [entry]}), "profile.json")
    out, _ = voicehub(
        "run", write(f"{OMNIRT}{URL}  ref_audio: clip.wav"), "--profile", name, "--json"
    )
    assert set(json.loads(out)["request"]["options"]) == {"reference_audio", "seed"}


def test_omnirts_looser_spellings(voicehub, engine, write):
    keys = "  api_key: ''\n  format: FLAC\n  stream: yes\n  preset: fast"
    report = json.loads(voicehub("run", write(OMNIRT + URL + keys), "--json")[0])
    assert np.array_equal(samples(voicehub, report), engine.speech("Good morning."))
    assert report["outputs"][0]["path"].endswith(".flac")
    assert (engine.spoken[0]["stream"], report["recorded_only"]["preset"]) == (True, "fast")


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
BAD = {
    "unknown key": (
        f"{NATIVE}outptu: a.wav",
        "line 5 (outptu): unknown key. Did you mean 'output'",
    ),
    "wrong type": (f"{NATIVE}timeout: soon", "line 5 (timeout): this must be a number"),
    "version": (f"{NATIVE}version: 2", "line 5 (version): this must be 1"),
    "option": (f"{NATIVE}options:\n  speed: 9", "line 6 (options.speed)"),
    "two spellings": (f"{NATIVE}options:\n  voice: a\n  speaker: b", "line 7 (options.speaker)"),
    "missing clip": (
        f"{NATIVE}options:\n  ref_audio: no.wav",
        "line 6 (options.ref_audio): No such",
    ),
    "not a clip": (f"{NATIVE}options:\n  ref_audio: request.yaml", "line 6 (options.ref_audio)"),
    "rule": (f"{NATIVE}options:\n  ref_text: a", "line 6 (options.ref_text)"),
    "format": (f"{NATIVE}output: a.txt", "line 5 (output): Cannot save"),
    "no text": (NATIVE.replace("Good morning.", "' '"), "line 1 (text): There is nothing"),
    "no backend": (NATIVE.replace("backend: vllm\n", ""), "Name the backend"),
    "empty": ("", "this must be a mapping"),
    "list": ("- a", "this must be a mapping"),
    "large": (f"{NATIVE}# {'x' * 2**20}", "1 MiB"),
    "aliases": (BOMB, "aliases"),
    "task": (OMNIRT.replace("text2audio", "text2image"), "line 1 (task): this must be text2audio"),
    "model": (OMNIRT.replace("acme-", ""), "line 2 (model): no installed plugin"),
    "config key": (
        f"{OMNIRT}{URL}  sede: 1",
        "line 8 (config.sede): unknown key. Did you mean 'seed'",
    ),
    "escape": (f"{OMNIRT}{URL}  request_id: ../a", "line 8 (config.request_id)"),
    "endpoint": (f"{OMNIRT}  server_url: nowhere", "line 7 (config.server_url)"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_file_is_refused_before_any_request(voicehub, engine, write, case):
    text, message = BAD[case]
    assert message in voicehub("run", write(text), status=2)[1]
    assert not engine.requests
    assert len(list(voicehub.folder.rglob("*"))) == 3


@pytest.mark.parametrize(
    ("text", "kind", "places"),
    [
        (
            f"{OMNIRT}{URL}  sede: 1\n  speed: 9\n  seed: x\n  ref_audio: no.wav",
            "request",
            ["config.sede", "config.ref_audio", "config.speed", "config.seed"],
        ),
        (
            "name: a\nmodels:\n- {id: acme-speech, task: text2audio, port: 0, config: {speed: 9}}"
            "\n- {id: b}",
            "profile",
            ["models.0.port", "models.1.task", "models.0.config.speed"],
        ),
        (
            "models:\n  a: {backnd: x}\n  b: {timeout: x}",
            "config file",
            ["models.a.backnd", "models.b.timeout"],
        ),
        (
            "models:\n  a: &a {checkpoint: acme/one, backend: vllm, endpoint: ENDPOINT}\n"
            "  b: {<<: *a, options: {speed: 9, tone: 1}}\n"
            "voices:\n  c: {options: {ref_audio: no.wav}}",
            "config file",
            ["models.b.options.speed", "models.b.options.tone", "voices.c.options"],
        ),
    ],
)
def test_validate_names_each_mistake(voicehub, engine, write, text, kind, places):
    out, err = voicehub("validate", write(text), "--json", status=2)
    found = json.loads(out)
    assert (found["ok"], found["kind"]) == (False, kind)
    assert sorted(p.partition("(")[2].partition(")")[0] for p in found["problems"]) == sorted(
        places
    )
    assert (err.count("error: "), engine.requests) == (len(places), [])


def test_validate_needs_no_secret_and_no_engine(voicehub, engine, write):
    out, err = voicehub("validate", write(CONFIG.format(endpoint=engine.endpoint)))
    assert b"valid config file" in out
    assert "warning" in err
    assert b"valid request" in voicehub("validate", write(NATIVE))[0]
    assert not engine.requests
