import base64
import io
import re
from pathlib import Path

import av
import numpy as np
import pytest

from voicehub import OptionalDependencyError, Word
from voicehub.plugin import Verdict
from voicehub_bench import command as bench
from voicehub_testing import FakeEngine, Fault, Reply, tone_wav

BEEP = 1440  # samples
TABLE = "id,text\nstop,Do not press the <b>red</b> button.\ngo,Walk on.\n"


class Beeps:
    """A checker that reads the fake engine's speech back, a character for each beep."""

    def __init__(self, engine):
        self.engine, self.requests_so_far = engine, []

    def check(self, audio, text, language):
        self.requests_so_far.append(len(self.engine.spoken))
        letters = {self.engine.speech(c).tobytes(): c for c in sorted(set(text)) if c.strip()}
        beeps = audio.samples.reshape(-1, BEEP)
        heard = "".join(letters.get(beep.tobytes(), "?") for beep in beeps)
        wrong, position = [], 0
        for word in re.finditer(r"\S+", text):
            sound = "".join(letters[self.engine.speech(c).tobytes()] for c in word[0])
            if heard.startswith(sound, position):
                position += len(sound)
            else:
                wrong.append(Word(word[0], word.span(), 0.06 * position, 0.06 * position))
        return Verdict(not wrong, heard, "a word is missing." if wrong else "", wrong=tuple(wrong))


class Careless(FakeEngine):
    """Drops the word "not", and reports nothing."""

    def answer(self, request):
        request.body = request.body.replace(b"Do not press", b"Do press")
        return super().answer(request)


@pytest.fixture
def checker(engine, monkeypatch):
    monkeypatch.setattr(bench, "get_checker", lambda name: checker)
    return (checker := Beeps(engine))


def test_an_engine_that_drops_one_not_stands_apart(voicehub, engine, checker):
    with Careless() as careless:
        both = [*engine.flags, "--endpoint", careless.endpoint]
        results = voicehub("bench", "--json", flags=both, status=1)
    honest, other = results["runs"]
    assert [run["model"].rpartition(" at ")[2] for run in (honest, other)] == [
        each.endpoint.removeprefix("http://") for each in (engine, careless)
    ]
    assert [(run["calls"], run["failed"], run["lost_words"]) for run in (honest, other)] == [
        (20, 0, 0),
        (20, 0, 1),
    ]
    assert [row["id"] for row in other["rows"] if row["faults"]] == ["short-2"]
    kinds = {row["id"].partition("-")[0] for row in honest["rows"]}
    assert kinds == {"short", "long", "figures", "dialogue"}


def test_the_figures_follow_the_engines_pace(voicehub, write, checker):
    with FakeEngine(latency=0.1, real_time_factor=0.1) as slow:
        flags = ["--model-type", "qwen3tts", "--backend", "vllm", "--endpoint", slow.endpoint]
        table = write("t.csv", "text\nWalk on, do.")
        one, four = voicehub("bench", table, "-c", "1,4", "--json", flags=flags)["runs"]
    assert [(run["concurrency"], run["calls"]) for run in (one, four)] == [(1, 4), (4, 16)]
    assert (len(slow.spoken), slow.peak > 1) == (21, True)  # and one to warm up
    for run in (one, four):
        rows = run["rows"]
        firsts = [row["first_audio_seconds"] for row in rows]
        assert [row["audio_seconds"] for row in rows] == pytest.approx([0.6] * len(rows))
        assert all(0.1 < row["first_audio_seconds"] < row["wall_seconds"] for row in rows)
        assert np.median(firsts) == pytest.approx(run["first_audio_median"])
        assert run["first_audio_median"] < run["first_audio_95th"] <= max(firsts)
        walls = [row["wall_seconds"] for row in rows]
        assert 0.16 / 0.6 < run["real_time_factor"] == pytest.approx(np.median(walls) / 0.6)
        assert run["wall_seconds"] >= sum(walls) / run["concurrency"]
        made = run["audio_seconds_per_second"] * run["wall_seconds"]
        assert made == pytest.approx(0.6 * len(rows))


def test_nothing_is_checked_until_all_is_timed(voicehub, engine, write, checker):
    voicehub("bench", write("t.csv", TABLE), "-c", "1,2", "--calls", "3")
    assert checker.requests_so_far == [7] * 6


def test_retakes_runaways_and_failures_are_counted(voicehub, engine, write, checker):
    engine.fail(Fault.SILENT, times=1, when=lambda text: text == "Two words.")
    engine.fail(Fault.RUNAWAY, when=lambda text: text == "Three.")
    engine.fail(Reply.error(400, "no thanks"), when=lambda text: text == "Four.")
    table = write("t.csv", "text\nOne.\nTwo words.\nThree.\nFour.")
    (run,) = voicehub("bench", table, "--json", "--report", "r.html", status=1)["runs"]
    counts = {name: run[name] for name in ("failed", "retakes", "runaways", "lost_words", "words")}
    assert counts == {"failed": 2, "retakes": 1, "runaways": 1, "lost_words": 0, "words": 3}
    good = len(engine.speech("One. Two words.")) / 24000
    assert run["audio_seconds_per_second"] * run["wall_seconds"] == pytest.approx(good)
    assert all(words in Path("r.html").read_text("utf-8") for words in ("ran away", "no thanks"))


def test_the_table_and_the_report(voicehub, engine, write, checker):
    with Careless() as careless:
        model = "{{model_type: qwen3tts, backend: vllm, endpoint: '{}'}}".format
        config = f"models:\n  good: {model(engine.endpoint)}\n  bad: {model(careless.endpoint)}"
        write("voicehub.yaml", config)
        command = ["bench", write("t.csv", TABLE), "--calls", "2", "--report", "r.html"]
        said = voicehub(*command, flags=["-m", "good", "-m", "bad"], status=1)
    heading, good, bad = (re.split(r"\s{2,}", line) for line in said.splitlines()[:3])
    lost = heading.index("Lost words")
    assert [(row[0], row[lost]) for row in (good, bad)] == [("good", "0"), ("bad", "1")]
    assert "bad, 1 at once: 1 call(s) went wrong. The first, stop:" in said
    page = Path("r.html").read_text("utf-8")
    assert ("<mark>not</mark>" in page, "<b>" in page, page.count("<svg")) == (True, False, 4)
    seconds = []
    for source in re.findall(r'(?:src|href)="([^"]*)"', page.partition("<h2>Samples")[2]):
        with av.open(io.BytesIO(base64.b64decode(source.partition("base64,")[2]))) as file:
            seconds.append(sum(f.samples / f.sample_rate for f in file.decode(audio=0)))
    assert seconds == pytest.approx([0.06 * beeps for beeps in (30, 27, 7, 7)], abs=0.06)


def test_a_checker_that_locates_nothing_is_counted_by_its_transcript(voicehub, write, checker):
    checker.check = lambda *_: Verdict(False, "one, TWO", "it is cut.")
    table = write("t.csv", "text\nOne two three four five.")
    assert (
        voicehub("bench", table, "--calls", "1", "--json", status=1)["runs"][0]["lost_words"] == 3
    )


def test_without_a_checker_no_word_is_claimed(voicehub, write, monkeypatch):
    def missing(name):
        raise OptionalDependencyError("Install one.")

    monkeypatch.setattr(bench, "get_checker", missing)
    said = voicehub("bench", write("t.csv", TABLE))
    assert said.splitlines()[1].split()[-2] == "-"
    assert "Lost words will not be counted" in said
    assert "counted" not in voicehub("bench", "t.csv", "--no-check")


def test_a_checkers_failure_leaves_the_timings(voicehub, write, checker):
    def broken(*_):
        raise OptionalDependencyError("No model for it.")

    checker.check = broken
    (run,) = voicehub("bench", write("t.csv", TABLE), "--json", status=2)["runs"]
    assert (run["calls"], run["lost_words"]) == (4, None)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-c", "0"], "from 1 to 256"),
        (["-c", "2,many"], "from 1 to 256"),
        (["-c", "8", "--calls", "2"], "at least"),
        (["-m", "b", "-m", "c", "--backend", "sglang"], "--backend once, or 3 times"),
        (["--voice", "nobody"], "no voice"),
        (["--columns", "text"], "need one"),
        (["--report", "."], "folder"),
        (["--report", "https://example.org/a.html"], "Use a local path"),
    ],
)
def test_a_mistake_is_refused_before_any_speech(voicehub, engine, checker, flags, message):
    assert message in voicehub("bench", *flags, status=2)
    assert engine.spoken == []


def test_each_value_of_a_repeated_flag_gets_a_named_row(voicehub, engine, write):
    table = write("t.csv", "text\nHello there.")
    voices = ("--voice", "ryan", "--voice", "vivian")
    runs = voicehub("bench", table, *voices, "--no-check", "--json")["runs"]
    assert [run["model"].partition(", ")[2] for run in runs] == ["voice ryan", "voice vivian"]
    assert {request["voice"] for request in engine.spoken} == {"ryan", "vivian"}


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize("source", ["t.csv", "me.wav", "words.json", "conf.json"])
def test_a_report_that_is_an_input_is_refused(voicehub, engine, write, source, link):
    write("t.csv", TABLE), write("me.wav", tone_wav())
    write("words.json", '{"sql": "sequel"}'), write("conf.json", "{}")
    flags = ["-m", "Qwen/Qwen3-TTS-12Hz-1.7B-Base", *engine.flags[2:], "--config", "conf.json"]
    flags += ["--reference-audio", "me.wav", "--reference-text", "Hi.", "-O", "lexicon=words.json"]
    link(Path("r.html"), Path(source).absolute())
    before = Path(source).read_bytes()
    said = voicehub("bench", "t.csv", "--no-check", "--report", "r.html", flags=flags, status=2)
    assert ("would be replaced" in said, Path(source).read_bytes()) == (True, before)
    assert engine.spoken == []


def test_a_report_with_no_check_claims_nothing_and_shows_names_as_text(voicehub, engine, write):
    model = f"{{model_type: qwen3tts, backend: vllm, endpoint: '{engine.endpoint}'}}"
    write("voicehub.yaml", f"models:\n  '</script><b>a': {model}")
    voicehub(
        "bench",
        write("t.csv", TABLE),
        "--no-check",
        "--report",
        "r.html",
        flags=["-m", "</script><b>a"],
    )
    page = Path("r.html").read_text("utf-8")
    assert [part for part in ("None was found", "<b>", "<script") if part in page] == []
    assert ("&lt;b&gt;a, 1 at once" in page, "No call failed." in page) == (True, True)
