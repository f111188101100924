"""What the text stage adds to a call. No engine is asked."""

import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from statistics import median

from benchmarks.harness import TEXT, Row, model, model_program
from voicehub._dispatch.text_source import _Cutter

NOWHERE = "http://127.0.0.1:1"
SENTENCE = "- Pay **$12.50** at [the shop](https://example.org/a) by 3:30 p.m. on `Friday` 🎉\n"
ANSWER = f"## Your order\n\n{TEXT}\n\n{SENTENCE * 3}\n| Item | Price |\n|--|--|\n| Tea | $3 |\n\n"
PLAIN = {"voice": "ryan", "language": "English", "text_format": "plain"}
STAGED = {**PLAIN, "text_format": "markdown", "spoken_forms": True, "lexicon": {"shop": "store"}}
#: Each is repeated to the full length: the usual text, then marks that never close.
SHAPES = [ANSWER, "*a ", "[a](x ", "<a ", "> ", "| a | b |\n"]


def _cpu(work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def cpu() -> Iterator[Row]:
    speaker = model(NOWHERE)

    def whole(options):
        return speaker.plan(SENTENCE, **options).pieces

    def arriving(options):
        cutter = _Cutter(speaker._call(iter(()), None, options, stream=True)[0])
        for start in range(0, len(SENTENCE), 4):
            cutter.feed(SENTENCE[start : start + 4])
        return cutter.finish()

    for name, cut in {"whole": whole, "in tokens": arriving}.items():
        turns = [[_cpu(partial(cut, options)) for options in (PLAIN, STAGED)] for _ in range(300)]
        plain, staged = (1000 * median(times) for times in zip(*turns, strict=True))
        added, figures = staged - plain, f"{staged:.2f} ms, as plain text {plain:.2f} ms"
        yield f"CPU added to a sentence, {name}", f"{added:.1f} ms", "5 ms", added <= 5, figures


def loading() -> Iterator[Row]:
    program = model_program(NOWHERE) + (
        "import sys, time\n"
        f"model.plan({TEXT!r}, **{PLAIN!r})\n"
        "before, start = set(sys.modules), time.process_time()\n"
        f"model.plan({TEXT!r}, **{STAGED | {'lexicon': None}!r})\n"
        "new = {name.partition('.')[0] for name in set(sys.modules) - before}\n"
        "print(time.process_time() - start, *sorted(new - sys.stdlib_module_names))"
    )
    done = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
    seconds, *loaded = done.stdout.decode().split()
    libraries = [name for name in loaded if not name.startswith("voicehub")]
    figures = f"the first such call takes {1000 * float(seconds):.0f} ms, to find the plugins"
    result = ", ".join(libraries) or "none"
    yield "Libraries loaded for text that needs nothing", result, "none", not libraries, figures


def growth() -> Iterator[Row]:
    speaker = model(NOWHERE)
    speaker.plan(ANSWER, **STAGED)

    def per_megabyte(shape, size):
        text = (shape * (size // len(shape) + 1))[:size] + " End."
        return _cpu(partial(speaker.plan, text, **STAGED)) * 1e6 / size

    costs = [[per_megabyte(shape, size) for size in (100_000, 1_000_000)] for shape in SHAPES]
    ratio = max(large / small for small, large in costs)
    figures = f"a chat answer {costs[0][1]:.0f} s a MB, at worst {max(c[1] for c in costs):.0f} s"
    yield "CPU a character, 100 kB to 1 MB", f"{ratio:.2f}x", "flat (1.5x)", ratio <= 1.5, figures
