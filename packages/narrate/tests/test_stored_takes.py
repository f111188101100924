"""A stored take is reused only if it holds its speech, and it keeps its warnings."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from voicehub import register_llm_backend_support, unregister_llm_backend_support
from voicehub.plugin import SpeechAdapter, speech_record
from voicehub_testing import FakeEngine, Fault
from voicehub_testing.sound import hiss_pcm, wav

TEXT = "The ferry leaves the harbour at six."


@pytest.fixture(params=["narrate", "batch"])
def job(request, voicehub, write):
    """Runs a job of one piece, into `job.output`, and gives its summary."""
    narrate = request.param == "narrate"
    command = [request.param, write("a.txt", TEXT if narrate else f"id,text\na,{TEXT}")]
    command += ["-o", "out/a.wav", "--loudness", "off"] if narrate else ["-o", "out"]

    def job(*more, **settings):
        return voicehub(*command, "--job-folder", "job", "--json", *more, **settings)

    return job


def the_take():
    (path,) = Path("job/takes").glob("*.wav")
    return path


DAMAGE = {
    "zero rate": lambda data: data[:24] + bytes(4) + data[28:],
    "other rate": lambda data: data[:24] + (16000).to_bytes(4, "little") + data[28:],
    "stereo": lambda data: data[:22] + b"\2" + data[23:],
    "zeros": lambda data: data[:44] + bytes(len(data) - 44),
    "hiss": lambda data: data[:44] + hiss_pcm(len(data) // 2 - 22),
    "short": lambda data: wav(data[44:2044], 24000),
    "a lost block": lambda data: data[:4096] + bytes(4096) + data[8192:],
}


@pytest.mark.parametrize(
    ("damage", "notes"),
    # Without a checksum, part of a take that is lost cannot be told from a pause.
    [(name, True) for name in DAMAGE] + [(name, False) for name in list(DAMAGE)[:-1]],
)
def test_a_damaged_take_is_made_again(job, engine, decode, damage, notes):
    job()
    if not notes:
        shutil.rmtree("job/notes")
    assert job()["takes"] == 0
    the_take().write_bytes(DAMAGE[damage](the_take().read_bytes()))
    assert [job()["takes"], job()["takes"]] == [1, 0]
    assert np.array_equal(decode("out/a.wav")[0], engine.speech(TEXT))


def test_damaged_notes_are_not_taken_for_no_warnings(job):
    job()
    next(Path("job/notes").iterdir()).write_bytes(bytes(60))
    assert job()["takes"] == 1


@pytest.mark.filterwarnings("always::voicehub.VoiceHubWarning")
def test_a_damaged_sample_is_not_cloned(voicehub, engine, write):
    def narrate(text):
        flags = ["--model-type", "fishtts", "--backend", "vllm", "--endpoint", engine.endpoint]
        said = voicehub("narrate", write("a.txt", f"{TEXT} {text}"), "-o", "a.wav", flags=flags)
        return engine.spoken[-1]["ref_audio"], "is damaged or silent" in said

    voice, warned = narrate("It is late today.")
    assert not warned
    (sample,) = Path("a.job/voices").glob("*.wav")
    for number, damage in enumerate(("a lost block", "zero rate", "zeros")):
        sample.write_bytes(DAMAGE[damage](sample.read_bytes()))
        if damage == "zeros":  # a sample with no checksum
            sample.with_suffix(".json").write_text(json.dumps({"text": TEXT}))
        assert narrate(f"It is late on day {number}.") == (voice, True)


@pytest.mark.parametrize("notes", [True, False])
@pytest.mark.parametrize(("fault", "bound"), [(Fault.SILENT, "0"), (Fault.TOO_SHORT, "0.05")])
def test_a_take_is_held_to_this_runs_min_audio_seconds(job, engine, notes, fault, bound):
    engine.fail(fault, times=1)
    job(f"-Omin_audio_seconds={bound}")
    if not notes:
        shutil.rmtree("job/notes")
    assert [job(f"-Omin_audio_seconds={bound}")["takes"], job()["takes"]] == [0, 1]
    assert job("-Omin_audio_seconds=1")["takes"] == 0
    assert job("-Omin_audio_seconds=5", status=1)["problems"]


def test_silence_is_no_speech_under_any_bound_but_0(job, engine):
    engine.fail(Fault.SILENT, times=1)
    job("-Omin_audio_seconds=0")
    assert job("-Omin_audio_seconds=1")["takes"] == 1


@pytest.mark.filterwarnings("ignore::voicehub.VoiceHubWarning")
def test_warnings_stay_with_their_piece_when_its_take_is_reused(voicehub, engine, write):
    class Wren(SpeechAdapter):
        def check_text(self, text, options):
            if "雨" in text:
                self.warn("cannot say 雨.")

    flags = ["--model-type", "wren", "--backend", "vllm", "--endpoint", engine.endpoint]
    flags += ["-m", "acme/wren"]
    rain, long = "It says 雨 on the door.", f"{TEXT} " * 10
    book = ["narrate", write("a.txt", f"{TEXT} {rain}"), "-o", "a.wav"]
    table = ["batch", write("t.csv", f"id,text\na,{TEXT}\nb,{rain} {long}{rain}"), "-o", "out"]
    warned = ["wren on vLLM-Omni cannot say 雨."]
    register_llm_backend_support(speech_record("wren", "vllm", "acme/wren", adapter=Wren))
    try:
        for is_first in (True, False):
            pieces, rows = (voicehub(*job, "--json", flags=flags) for job in (book, table))
            assert [bool(summary["takes"]) for summary in (pieces, rows)] == [is_first] * 2
            assert [(p["text"], p["warnings"]) for p in pieces["warnings"]] == [(rain, warned)]
            assert [(r["name"], r["warnings"]) for r in rows["warnings"]] == [("b", warned)]
            manifest = json.loads(Path("out/manifest.json").read_bytes())
            assert [row["warnings"] for row in manifest["rows"]] == [[], warned]
        assert f"warning: b: {warned[0]}" in voicehub(*table, flags=flags)
    finally:
        unregister_llm_backend_support("wren", "vllm")


@pytest.mark.parametrize("dialect", ["vllm", "sglang"])
@pytest.mark.parametrize("fault", Fault)
def test_no_fault_comes_back_as_a_success(job, model, decode, dialect, fault):
    with FakeEngine(dialect, served=model.checkpoint) as engine:
        engine.fail(fault)
        flags = ["-m", model.checkpoint, "--backend", dialect, "--endpoint", engine.endpoint]
        flags += ["-Omax_retries=0", "--timeout", "0.5" if fault is Fault.HANG else "60"]
        # The one fault that loses nothing: the reply is in another form, but whole.
        summary = job(flags=flags, status=0 if fault is Fault.IGNORES_STREAM else 1)
    assert len(engine.spoken) == 1
    if fault is Fault.IGNORES_STREAM:
        assert np.array_equal(decode("out/a.wav")[0], engine.speech(TEXT))
    else:
        assert [problem["status"] for problem in summary["problems"]] == ["failed"]
        assert list(Path().rglob("*.wav")) == []
