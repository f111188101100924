"""python -m benchmarks.sentence_ends FOLDER

FOLDER is `tests/lang` in a clone of github.com/nipunsadvilkar/pySBD, whose golden rules are texts
with their sentences. The files are parsed, never run.
"""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import sentencex

from voicehub.plugin import sentences

_NO_LIMIT = 10_000
_SPLITTERS: dict[str, Callable[[str, str], Iterable[str]]] = {
    "VoiceHub, told the language": lambda text, language: (
        piece.text for piece in sentences(text, _NO_LIMIT, language)
    ),
    "VoiceHub, not told": lambda text, _: (piece.text for piece in sentences(text, _NO_LIMIT)),
    "sentencex, told the language": lambda text, language: sentencex.segment(language, text),
}


def golden_cases(folder: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Each case's language, text and sentences, except those that pySBD itself expects to fail."""
    for file in sorted(folder.glob("test_*.py")):
        for statement in ast.parse(file.read_bytes()).body:
            match statement:
                case ast.Assign([ast.Name(name)], ast.List(cases)) if name.startswith("GOLDEN_"):
                    language = name.split("_")[1].lower()
                    for case in cases:
                        if isinstance(case, ast.Tuple):
                            yield language, *ast.literal_eval(case)


def _trimmed(parts: Iterable[str]) -> list[str]:
    return [part.strip() for part in parts if part.strip()]


def main(folder: Path) -> None:
    if not (cases := list(golden_cases(folder))):
        sys.exit(f"{folder} holds no golden rules. Give the folder tests/lang of pySBD.")
    print(f"| Splitter | Right, of {len(cases)} |\n|---|---|")
    for name, split in _SPLITTERS.items():
        right = sum(
            _trimmed(split(text, language)) == _trimmed(wanted) for language, text, wanted in cases
        )
        print(f"| {name} | {right} |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
