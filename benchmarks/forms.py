"""What spoken forms cost: CPU for a sentence, what plain text loads, and how time grows."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator

from benchmarks.harness import TEXT, Row
from voicehub_text.forms import spoken_forms
from voicehub_text.forms.cldr import spell

SENTENCES = {
    "plain": (TEXT, "en"),
    "one price": ("The blue kettle costs $12.50 and ships from our warehouse tomorrow.", "en"),
    "eight forms": (
        "On March 3, 1897, Dr. Lee paid £1,200 for 40 sq. mi. at 3:30 p.m., 12% more than "
        "Henry VIII; call 555-0142.",
        "en",
    ),
    "Chinese": ("2024年3月5日12:30，这台电脑卖¥5,999，比去年贵了15%。", "zh"),
}
#: Each of these, repeated, would make a careless pattern quadratic.
RUNS = ["1", "1,", "1-", "a.", "[", "<a", "I ", " "]

_FIRST_CALL = """
import json, sys, time
import voicehub.plugin  # every caller has the core
loaded, start = set(sys.modules), time.process_time()
from voicehub_text.forms import spoken_forms
spoken_forms(sys.argv[1], "en")
seconds = time.process_time() - start
new = {name.partition(".")[0] for name in set(sys.modules) - loaded}
print(json.dumps([seconds, sorted(new - sys.stdlib_module_names - {"voicehub", "voicehub_text"})]))
"""


def _seconds(text: str, language: str = "en") -> float:
    spell.cache_clear()  # real text seldom repeats its numbers
    start = time.process_time()
    spoken_forms(text, language)
    return time.process_time() - start


def cpu() -> Iterator[Row]:
    ms = {}
    for name, sentence in SENTENCES.items():
        _seconds(*sentence)
        ms[name] = sum(_seconds(*sentence) for _ in range(500)) / 500 * 1000
    most = max(ms.values())
    figures = ", ".join(f"{name} {value:.2f} ms" for name, value in ms.items())
    yield "Spoken forms, CPU per sentence", f"{most:.2f} ms", "5 ms", most <= 5, figures


def loading() -> Iterator[Row]:
    (plain, libraries), (price, needed) = (
        json.loads(subprocess.check_output([sys.executable, "-c", _FIRST_CALL, SENTENCES[name][0]]))
        for name in ("plain", "one price")
    )
    figures = (
        f"first call {plain * 1000:.0f} ms; with a price {price * 1000:.0f} ms "
        f"and {', '.join(needed)}"
    )
    yield "Libraries loaded for plain text", str(len(libraries)), "0", not libraries, figures


def growth() -> Iterator[Row]:
    prose = " ".join(text for text, language in SENTENCES.values() if language == "en") + " "
    _seconds(prose)
    seconds = {
        unit: [_seconds(unit * (size // len(unit)) + " 1") for size in (100_000, 1_000_000)]
        for unit in [prose, *RUNS]
    }
    worst = max(large / small / 10 for small, large in seconds.values())
    figures = (
        f"1 MB of prose {seconds[prose][1]:.1f} s; "
        f"the slowest of {len(RUNS)} runs of one sign {max(seconds[r][1] for r in RUNS):.1f} s"
    )
    yield "CPU per character, 0.1 to 1 MB", f"{worst:.2f}x", "flat (1.5x)", worst <= 1.5, figures
