"""Storing, resuming, redoing and checking. tests/jobs at the top level kills real processes."""

import asyncio
import base64
import re
import resource
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from voicehub import InvalidInputError, LLMBackendRequestError, VoiceHubWarning
from voicehub.plugin import Verdict
from voicehub_narrate import Book, JobSettings, Pauses, UnfinishedJobError
from voicehub_narrate.jobs import outages
from voicehub_testing import FakeEngine, Fault, Reply, tone_wav

SENTENCES = [f"This is sentence number {n} of a rather short book." for n in range(8)]
TEXT = " ".join(SENTENCES)


@pytest.fixture
def narrate(model, engine, write):
    """Narrates, and gives the texts that reached the engine."""

    def narrate(text=TEXT, options=None, model=model, output="a.wav", **job):
        engine.requests.clear()
        Book(write("a.txt", text), model, options).narrate(output, JobSettings(**job))
        return sorted(engine.texts)

    return narrate


def test_only_what_changed_is_made_again(narrate, engine):
    assert narrate() == SENTENCES
    first = Path("a.wav").read_bytes()
    assert narrate(options={"max_retries": 0}, jobs=7) == narrate(output="a.mp3") == []
    longer = "This is sentence number 3, " + "much " * 30 + "longer."
    assert narrate(TEXT.replace(SENTENCES[3], longer)) == [longer]
    assert narrate(f"A new opening. {TEXT}") == ["A new opening."]
    assert narrate(options={"voice": "ryan"}) == SENTENCES
    with engine.model("Qwen/Qwen3-TTS-12Hz-0.6B-CustomVoice") as other:
        assert narrate(model=other) == SENTENCES
    assert (narrate(), Path("a.wav").read_bytes()) == ([], first)


def test_a_clip_counts_by_its_content(narrate, engine, write):
    with engine.model("Qwen/Qwen3-TTS-12Hz-1.7B-Base") as model:

        def clone(name, pitch):
            clip = write(name, tone_wav(pitch=pitch))
            return narrate("Hello.", {"reference_audio": clip, "reference_text": "Hum."}, model)

        assert [clone("x.wav", 220), clone("y.wav", 220), clone("x.wav", 330)] == [
            ["Hello."], [], ["Hello."],
        ]  # fmt: skip


def test_a_named_piece_is_redone_with_another_seed_and_kept_if_that_fails(narrate, model, engine):
    narrate(options={"seed": 1})
    name = Book("a.txt", model, {"seed": 1}).preview()[2]["name"]
    assert narrate(options={"seed": 1}, redo=[name]) == [SENTENCES[2]]
    assert engine.spoken[0]["seed"] != 1
    engine.fail(Fault.EMPTY)
    with pytest.raises(UnfinishedJobError):
        narrate(options={"seed": 1}, redo=[name])
    assert narrate(options={"seed": 1}) == []


def test_a_failed_piece_withholds_the_output_and_is_all_that_is_repeated(narrate, engine, write):
    write("a.wav", "old")
    engine.fail(Reply.error(400, "no thanks"), times=1, when=lambda text: "5" in text)
    with pytest.raises(UnfinishedJobError) as raised:
        narrate()
    [problem] = raised.value.summary.problems
    assert (problem.text, "no thanks" in problem.problem) == (SENTENCES[5], True)
    assert Path("a.wav").read_text() == "old"
    assert narrate() == [SENTENCES[5]]


def test_a_dead_engine_is_not_asked_for_every_piece(narrate, engine):
    engine.fail(Fault.BUSY)
    with pytest.raises(UnfinishedJobError, match="100 piece"):
        narrate("\n\n".join(map(str, range(100))), {"max_retries": 0}, jobs=1)
    assert len(engine.spoken) == 20


def test_a_job_waits_for_an_engine_that_restarts(model, engine, write, decode):
    port, second = int(engine.endpoint.rpartition(":")[2]), []
    restart = threading.Timer(1.2, lambda: second.append(FakeEngine(port=port)))

    def stop_the_engine(progress):
        if progress.done == 10:
            engine.close()
            restart.start()

    texts = [f"Sentence {n}." for n in range(60)]
    book = Book(write("a.txt", "\n\n".join(texts)), model, pauses=Pauses(0, 0, 0))
    try:
        book.narrate("a.wav", JobSettings(on_progress=stop_the_engine), loudness=None)
    finally:
        restart.join()
        second[0].close()
    assert np.array_equal(decode("a.wav")[0], engine.speech("".join(texts)))


def test_the_wait_for_an_engine_is_bounded_and_made_once(narrate, engine, monkeypatch):
    monkeypatch.setattr(outages, "MAX_WAIT", 0.2)
    engine.fail(Fault.BUSY, when=lambda text: "0" not in text)
    with pytest.raises(UnfinishedJobError, match="2 piece"):
        narrate(" ".join(SENTENCES[:3]), {"max_retries": 1}, jobs=1)
    assert [engine.texts.count(text) for text in SENTENCES[:3]] == [1, 4, 2]
    with pytest.raises(UnfinishedJobError):
        narrate(" ".join(SENTENCES[:3]), {"max_retries": 0}, jobs=1, output="b.wav")
    assert engine.texts == SENTENCES[:3]


@pytest.mark.parametrize(("limit", "left"), [(200_000, 1), (500_000, 0)], ids=["take", "output"])
def test_a_full_disk_loses_nothing(voicehub, engine, write, limit, left):
    command = ["narrate", write("a.txt", f"{TEXT} {'Long ' * 25}"), "-j1", "-o"]
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, before[1]))
    try:
        assert "run it again to resume" in voicehub(*command, "a.wav", status=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert sorted(path.name for path in Path().iterdir()) == ["a.job", "a.txt"]
    assert voicehub(*command, "a.wav", "--json")["takes"] == left
    voicehub(*command, "b.wav")
    assert Path("a.wav").read_bytes() == Path("b.wav").read_bytes()


def test_a_job_that_has_its_takes_needs_no_engine(voicehub, engine, write):
    commands = [
        ["narrate", write("a.txt", TEXT), "-o", "a.mp3", "--voice", "ryan"],
        ["batch", write("t.csv", "text,voice\nHi,ryan"), "-o", "out"],
    ]
    for _ in range(2):
        engine.requests.clear()
        for command in commands:
            voicehub(*command)
    assert engine.requests == []


def test_a_users_own_files_in_the_job_folder_are_left_alone(narrate, write):
    write("unfinished/draft.txt", "mine")
    Path("novel").mkdir()
    Path("unfinished").rename("novel/unfinished")
    narrate(folder="novel")
    assert Path("novel/unfinished/draft.txt").read_text() == "mine"


def test_a_damaged_take_is_made_again(narrate):
    narrate()
    takes = sorted(Path("a.job/takes").iterdir())
    takes[0].write_bytes(takes[0].read_bytes()[:-2])
    takes[1].write_bytes(b"")
    assert len(narrate()) == 2


def test_a_folder_of_another_format_is_refused(narrate):
    narrate()
    Path("a.job/job.json").write_text('{"format": 2}')
    with pytest.raises(InvalidInputError, match="has format 2"):
        narrate()
    Path("a.job/job.json").write_text('{"name": "backup"}')
    with pytest.raises(InvalidInputError, match=r"job\.json is not VoiceHub's"):
        narrate()


def test_a_second_run_is_refused_while_the_first_lasts(model, write):
    book, refusals = Book(write("a.txt", TEXT), model), []

    def second_run():
        try:
            book.narrate("a.wav")
        except InvalidInputError as error:
            refusals.append(str(error))

    def intrude(progress):
        if progress.done == 1:
            (thread := threading.Thread(target=second_run)).start()
            thread.join()

    assert book.narrate("a.wav", JobSettings(on_progress=intrude)).takes == 8
    assert refusals == ["Another run is using a.job. Wait for it to end, or stop it."]


def test_jobs_are_made_at_once_and_no_more(model, write, ear):
    with FakeEngine(latency=0.3) as slow, slow.model(model.checkpoint) as model:
        Book(write("a.txt", TEXT), model).narrate("a.wav", JobSettings(jobs=3, check=ear))
    assert slow.peak == 3


def test_it_runs_where_a_loop_is_running(narrate):
    async def notebook():
        return narrate()

    assert asyncio.run(notebook()) == SENTENCES


def test_an_invented_voice_is_one_voice_through_a_resume_and_an_edit(narrate, engine):
    text = f"Title\n\n{TEXT}"
    with engine.model(model_type="fishtts") as model:
        engine.fail(Reply.error(400, "no thanks"), times=1, when=lambda text: "6" in text)
        with pytest.raises(UnfinishedJobError):
            narrate(text, model=model)
        sample, *clones = engine.spoken
        assert narrate(text.replace("number 0", "zero"), model=model) == [
            SENTENCES[6],
            SENTENCES[0].replace("number 0", "zero"),
        ]
        clones += engine.spoken
        narrate(text, {"speed": 2}, model)
    assert (sample["input"], "ref_audio" in sample, len(clones)) == (SENTENCES[0], False, 10)
    assert len({(body["ref_audio"], body["ref_text"]) for body in clones}) == 1
    assert [body.get("speed", 1) for body in engine.spoken] == [1] + 9 * [2]


def test_a_take_that_fails_its_check_is_not_the_voices_sample(narrate, engine, ear):
    engine.misread("0")
    with engine.model(model_type="fishtts") as model, pytest.raises(UnfinishedJobError) as raised:
        narrate(model=model, check=ear)
    assert [(p.text, p.status) for p in raised.value.summary.problems] == [
        (SENTENCES[0], "doubtful")
    ]
    assert {body["ref_text"] for body in engine.spoken if "ref_text" in body} == {SENTENCES[1]}


def test_a_piece_does_not_fail_for_anothers_audition(narrate, engine):
    engine.fail(Reply.error(400, "no thanks"), when=lambda text: "0" in text)
    with engine.model(model_type="fishtts") as model, pytest.raises(UnfinishedJobError) as raised:
        narrate(f"Title\n\n{TEXT}", model=model)
    assert [problem.text for problem in raised.value.summary.problems] == [SENTENCES[0]]


def test_a_checker_is_given_no_more_takes_at_once_than_it_can_use(narrate):
    class Single:
        concurrency, busy = 1, threading.Lock()

        def check(self, audio, text, language):
            assert self.busy.acquire(blocking=False)
            time.sleep(0.03)
            self.busy.release()
            return Verdict(True)

    assert narrate(check=Single(), jobs=8) == SENTENCES


def test_a_voice_that_cannot_be_held_gets_a_warning(narrate, engine):
    with engine.model("Qwen/Qwen3-TTS-12Hz-1.7B-VoiceDesign") as model:
        with pytest.warns(VoiceHubWarning, match="may change between pieces") as told:
            assert narrate(options={"instruct": "Old."}, model=model) == SENTENCES
        assert len(told) == 1


def test_the_check_redoes_only_the_bad_piece_and_remembers_the_good(narrate, engine, ear):
    engine.misread("3", times=2)
    assert narrate(check=ear) == sorted(SENTENCES + 2 * [SENTENCES[3]])
    assert (narrate(check=ear), len(ear.texts)) == ([], 10)
    assert "8 of 8 pieces passed" in Path("a.report.html").read_text()


def test_takes_of_an_unchecked_run_are_checked_and_not_made_again(narrate, engine, ear):
    engine.misread("3", times=1)
    narrate()
    assert narrate(check=ear) == [SENTENCES[3]]


def test_what_still_fails_is_reported_and_passes_only_when_accepted(narrate, engine, ear, decode):
    engine.misread("script")
    text = f"{TEXT} Some <script>alert(1)</script> words."
    for expected in (8 + 2, 0):
        with pytest.raises(UnfinishedJobError, match=r"1 piece.* failed the check"):
            narrate(text, check=ear, retakes=1)
        assert (len(engine.spoken), Path("a.wav").exists()) == (expected, False)
    page = Path("a.report.html").read_text()
    assert not re.search(r"<script|<b>|https?:", page)
    assert "<mark>Some &lt;script&gt;alert(1)&lt;/script&gt; </mark>words." in page
    Path("clip.mp3").write_bytes(base64.b64decode(re.search(r'base64,([^"]+)', page)[1]))
    spoken = engine.speech("other words")
    assert np.allclose(decode("clip.mp3")[0][-len(spoken) :], spoken, atol=0.1)
    with pytest.raises(UnfinishedJobError):
        narrate(text, check=ear, retakes=0, redo=["doubtful"])
    assert len(engine.spoken) == 1
    with pytest.warns(VoiceHubWarning, match="failed an earlier check"):
        narrate(text)
    assert narrate(text, check=ear, accept=["doubtful"]) == narrate(text, check=ear) == []


@pytest.mark.parametrize(
    ("named", "rest", "redone"), [("accept", "redo", 5), ("redo", "accept", 3)]
)
def test_a_pieces_name_wins_over_all_that_are_doubtful(
    narrate, model, engine, ear, named, rest, redone
):
    for word in "35":
        engine.misread(word, times=1)
    with pytest.raises(UnfinishedJobError):
        narrate(check=ear, retakes=0)
    name = Book("a.txt", model).preview()[3]["name"]
    with pytest.raises(InvalidInputError, match="both redone and accepted"):
        narrate(check=ear, redo=[name], accept=[name])
    assert narrate(check=ear, **{named: [name], rest: ["doubtful"]}) == [SENTENCES[redone]]


def test_a_sample_from_an_unchecked_run_that_fails_is_named(narrate, engine, ear):
    engine.misread("0", times=1)
    with engine.model(model_type="fishtts") as model:
        narrate(model=model)
        with pytest.warns(VoiceHubWarning, match="the others clone its voice"):
            assert narrate(model=model, check=ear) == [SENTENCES[0]]


def test_a_take_that_the_checker_refuses_does_not_stop_the_rest(narrate):
    class Choosy:
        def check(self, audio, text, language):
            if "3" in text:
                raise LLMBackendRequestError("Too large.", status_code=413)
            return Verdict(True)

    with pytest.raises(UnfinishedJobError) as raised:
        narrate(check=Choosy())
    assert [(p.text, p.problem) for p in raised.value.summary.problems] == [
        (SENTENCES[3], "Too large.")
    ]


def test_a_broken_checker_passes_nothing(narrate):
    class Broken:
        def check(self, audio, text, language):
            raise LLMBackendRequestError("The transcription endpoint failed.")

    with pytest.raises(LLMBackendRequestError, match="transcription endpoint"):
        narrate(check=Broken())
    assert not Path("a.wav").exists()
