"""What a job keeps of a verdict, and shows of it."""

import base64
import re
from pathlib import Path

import pytest

from voicehub import Word
from voicehub.plugin import Verdict
from voicehub_narrate import Book, JobSettings, UnfinishedJobError
from voicehub_narrate.internal import Finding

TEXT = "Whatever you do, and whoever asks you, do <not> press the big red button on the left."


class Listener:
    def __init__(self, name, verdict=None):
        self.name, self.verdict, self.checks = name, verdict or Verdict(True), 0

    def check(self, audio, text, language):
        self.checks += 1
        return self.verdict

    def __repr__(self):
        return self.name


@pytest.fixture
def narrate(model, write):
    book = Book(write("a.txt", TEXT), model)
    return lambda checker: book.narrate("a.wav", JobSettings(check=checker, retakes=0))


def test_the_report_marks_the_word_and_plays_from_it(narrate, engine, decode):
    lost = Word("<not>", (42, 47), 1.6, 1.6)
    checker = Listener("Locator", Verdict(False, "do press", "It is missing.", wrong=(lost,)))
    for _ in ("checks", "reads the stored verdict"):
        Path("a.report.html").unlink(missing_ok=True)
        with pytest.raises(UnfinishedJobError):
            narrate(checker)
    page = Path("a.report.html").read_text()
    assert checker.checks == 1
    assert "do <mark>&lt;not&gt;</mark> press" in page
    clip = re.search(r'At 1\.6 s.*?base64,([^"]+)', page)[1]
    Path("clip.mp3").write_bytes(base64.b64decode(clip))
    heard, spoken = decode("clip.mp3")[0], engine.speech(TEXT)[24000 : round(3.6 * 24000)]
    assert len(heard) == pytest.approx(len(spoken), abs=2400)
    assert heard[-len(spoken) :] == pytest.approx(spoken, abs=0.15)


@pytest.mark.parametrize(("model_name", "checks"), [("whisper-base", 0), ("whisper-tiny", 1)])
def test_auto_keeps_the_verdicts_of_the_released_default_checker(narrate, model_name, checks):
    narrate(Listener(f"WhisperChecker('openai/{model_name}', language=None)"))
    narrate(auto := Listener("AutoChecker(language=None)"))
    assert auto.checks == checks


@pytest.mark.parametrize(
    ("heard", "marked"),
    [("do pay twelve today", ["not "]), ("do not pay eleven today", ["12 ", "eleven "])],
)
def test_a_figure_heard_as_words_is_marked_only_if_nothing_else_differs(heard, marked):
    sides = Finding("", "", "Do not pay 12 today.", heard=heard)
    assert [text for side in sides.compared() for text, is_marked in side if is_marked] == marked
