"""`voicehub narrate`: its memory over a long book, and how busy it keeps an engine."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import harness
from voicehub_narrate import Book, JobSettings

_SECONDS_PER_CHARACTER = 0.06  # the fake engine's pace


def sentences_of(count):
    """All different, and all of one length."""
    return [f"{harness.TEXT[:-7]} {number:05}." for number in range(count)]


SENTENCE_SECONDS = _SECONDS_PER_CHARACTER * len(sentences_of(1)[0].replace(" ", ""))


def book_of(folder, count):
    """Five sentences to a paragraph, and 300 to a chapter."""
    path = Path(folder, "book.md")
    with path.open("w") as file:
        for number, sentence in enumerate(sentences_of(count)):
            file.write(f"# Chapter {number // 300 + 1}\n\n" if number % 300 == 0 else "")
            file.write(sentence + (" " if number % 5 < 4 else "\n\n"))
    return path


def peak_of(endpoint, *arguments):
    """The peak memory of a command on the fake engine."""
    command = [*arguments, "-m", harness.CHECKPOINT, "--backend", "vllm", "--endpoint", endpoint]
    return harness.peak_megabytes(f"from voicehub_cli import main\nassert main({command!r}) == 0")


def book_memory():
    peaks = []
    with harness.engine() as endpoint:
        for hours in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                book = book_of(folder, round(hours * 3600 / SENTENCE_SECONDS))
                flags = ("-o", f"{folder}/book.m4b", "--subtitles", f"{folder}/book.srt")
                peaks.append(peak_of(endpoint, "narrate", str(book), *flags, "--no-word-timings"))
    ratio = peaks[1] / peaks[0]
    figures = f"{peaks[0]:.0f} to {peaks[1]:.0f} MB"
    yield "Memory of a book, 1 to 10 hours", f"{ratio:.2f}x", "2x", ratio <= 2, figures


def read_along_memory(hours=10):
    """At 8 kHz, which is quicker to encode."""
    peaks = []
    with harness.engine() as endpoint:
        for name in ("book.m4b", "book.epub"):
            with tempfile.TemporaryDirectory() as folder:
                book = book_of(folder, round(hours * 3600 / SENTENCE_SECONDS))
                flags = ("-o", f"{folder}/{name}", "--sample-rate", "8000", "--loudness", "off")
                peaks.append(peak_of(endpoint, "narrate", str(book), *flags))
    ratio = peaks[1] / peaks[0]
    figures = f"EPUB {peaks[1]:.0f} MB, M4B {peaks[0]:.0f} MB"
    yield f"Memory of a read-along, {hours} hours", f"{ratio:.2f}x", "1x", ratio <= 1, figures


def book_jobs(jobs=16, count=320, factor=0.2):
    import openai

    with (
        harness.engine(real_time_factor=factor) as endpoint,
        harness.model(endpoint) as model,
        openai.OpenAI(base_url=f"{endpoint}/v1", api_key="x") as sdk,
        tempfile.TemporaryDirectory() as folder,
    ):

        def fetch(text):
            return sdk.audio.speech.create(**harness.BODY | {"input": text}).content

        book = book_of(folder, count)
        texts = [piece["text"] for piece in Book(book, model).preview()]
        busy = sum(len(text.replace(" ", "")) for text in texts) * _SECONDS_PER_CHARACTER * factor
        model.generate("Warm.")
        fetch("Warm.")
        start = time.perf_counter()
        Book(book, model).narrate(f"{folder}/book.wav", JobSettings(jobs=jobs))
        middle = time.perf_counter()
        with ThreadPoolExecutor(jobs) as pool:
            sum(map(len, pool.map(fetch, texts)))
        ours, theirs = middle - start, time.perf_counter() - middle
    share = busy / jobs / ours
    figures = f"VoiceHub {ours:.1f} s, openai {theirs:.1f} s, the engine {busy / jobs:.1f} s"
    yield f"A book with --jobs {jobs}", f"{share:.0%} of the engine", "85%", share >= 0.85, figures
