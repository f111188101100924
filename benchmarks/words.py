"""python -m benchmarks.words BOOK

The CPU that `voicehub words` takes for a book, from the start of its process to its lexicon. BOOK
may be any novel, such as the EPUB of Dracula from Standard Ebooks.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

_TARGET = 30


def _run(*arguments: str) -> tuple[list[dict], float]:
    program = "import sys, voicehub_cli; sys.exit(voicehub_cli.main())"
    command = [sys.executable, "-c", program, *arguments, "--model-type", "piper", "--json"]
    start = sum(os.times()[2:4])
    done = subprocess.run(command, check=True, capture_output=True)
    return json.loads(done.stdout), sum(os.times()[2:4]) - start


def main(book: str) -> None:
    chapters, _ = _run("narrate", book, "--list-chapters")
    length = sum(chapter["words"] for chapter in chapters)
    with tempfile.TemporaryDirectory() as folder:
        runs = [_run("words", book, "-o", str(Path(folder, f"{n}.yaml"))) for n in range(3)]
    seconds = sorted(seconds for _, seconds in runs)[1]
    rate, kinds = seconds * 100_000 / length, Counter(word["kind"] for word in runs[0][0])
    print(f"{length:,} words in {seconds:.1f} CPU s, the median of 3. Listed: {dict(kinds)}")
    print(f"{rate:.1f} s for 100,000 words; the target of {_TARGET} s is", end=" ")
    print("met." if rate < _TARGET else "MISSED.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
