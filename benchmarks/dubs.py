"""`voicehub dub`: its memory beside a book's, and what fitting does to real speech."""

import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import harness
from benchmarks.checker_engine import sentences
from benchmarks.jobs import SENTENCE_SECONDS, book_of, peak_of, sentences_of
from voicehub import AutoModelForTextToSpeech
from voicehub.internal import get_checker
from voicehub.plugin import Audio
from voicehub_narrate import Dub


def _write(path, cues):
    def clock(at):
        return f"{at // 3600:02.0f}:{at // 60 % 60:02.0f}:{at % 60:06.3f}"

    blocks = (f"{clock(start)} --> {clock(start + 1)}\n{text}\n\n" for start, text in cues)
    path.write_text("".join(blocks), "utf-8")
    return path


def memory():
    """Every line is sped up, but for the last."""
    count, room = round(3600 / SENTENCE_SECONDS), SENTENCE_SECONDS / 1.1
    with harness.engine() as endpoint, tempfile.TemporaryDirectory() as folder:
        texts = sentences_of(round(3600 / room))
        cues = _write(Path(folder, "a.srt"), ((n * room, text) for n, text in enumerate(texts)))
        dub = peak_of(endpoint, "dub", str(cues), "-o", f"{folder}/a.wav")
        book = peak_of(endpoint, "narrate", str(book_of(folder, count)), "-o", f"{folder}/b.wav")
    figures = f"a dub {dub:.0f} MB, a book {book:.0f} MB"
    yield "Memory of an hour's dub", f"{dub / book:.2f}x a book's", "1x", dub <= book, figures


def _onset(samples, rate, cue):
    """From the cue to the first sample that is within 30 dB of the speech's level, in ms."""
    start = round((cue - 0.5) * rate)
    return 1000 * ((start + np.argmax(np.abs(samples[start:]) > 0.1 / 10**1.5)) / rate - cue)


def speech(count=20, speed=1.29):
    """Each sentence is dubbed with room, and then with a cue so close that it must hurry."""
    lines = (Path(__file__).parent / "checker_report.txt").read_text("utf-8").splitlines()
    every = (text for line in lines if line[:1] not in "#" for text in sentences(line))
    texts = [text for text in every if 40 < len(text) < 90 and text.isascii()][:count]
    model, checker = (
        AutoModelForTextToSpeech.from_pretrained(model_type="piper"),
        get_checker("auto"),
    )
    starts, passed, offsets = [1 + 15 * n for n in range(count)], [], []
    lengths = [9] * count
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(2):
            cues = [*zip(starts, texts, strict=True)]
            cues += [(start + s, "Yes.") for start, s in zip(starts, lengths, strict=True)]
            Dub(_write(Path(folder, "a.srt"), cues), model).speak(f"{folder}/a.wav")
            samples, rate = soundfile.read(f"{folder}/a.wav", dtype="float32")
            said = [
                np.trim_zeros(samples[start * rate : round((start + seconds) * rate)])
                for start, seconds in zip(starts, lengths, strict=True)
            ]
            heard = [np.pad(each, rate // 4) for each in said]
            verdicts = map(checker.check, (Audio(a, rate) for a in heard), texts, ["en"] * count)
            passed.append({n for n, verdict in enumerate(verdicts) if verdict.ok})
            offsets += [_onset(samples, rate, start) for start in starts]
            lengths = [len(each) / rate / speed for each in said]
    worst, lost = max(map(abs, offsets)), len(passed[0] - passed[1])
    figures = f"{min(offsets):.0f} to {max(offsets):.0f} ms, in {len(offsets)} lines"
    yield "A dubbed line from its cue", f"{worst:.0f} ms", "40 ms", worst <= 40, figures
    figures = f"of {count}, {len(passed[0])} pass at their own speed and {len(passed[1])} sped up"
    yield f"Lines that lose a word at {speed}x", str(lost), "0", not lost, figures
