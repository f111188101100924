"""python -m benchmarks.forms_languages FOLDER [--tuning] [--unlabelled]

How well money, dates, times and ordinals are read in Spanish, French, German, Italian and
Portuguese, beside the literal reading alone. FOLDER is as for `forms_accuracy`. The method is in
docs/internals/evidence.md.
"""

import argparse
import hashlib
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from piper.phonemize_espeak import EspeakPhonemizer

from benchmarks.forms_accuracy import VERDICTS, is_held_out
from voicehub_text.forms.normal import normalised
from voicehub_text.forms.reading import literally, read
from voicehub_text.forms.rules import Replacement, Style, rewrite

LABELS = Path(__file__).with_name("forms_languages_labels.txt")
#: espeak's name for each language.
VOICES = {"es": "es", "fr": "fr", "de": "de", "it": "it", "pt": "pt-br"}
READERS: dict[str, Callable[[str, Style], list[Replacement]]] = {
    "Spoken forms": lambda text, style: read(text, style, for_espeak=True),
    "Literal alone": literally,
}
_PHONEMIZER = EspeakPhonemizer()


def cases(folder: Path, language: str) -> dict[str, set[str]]:
    """Each distinct written text, with every reading that the files give for it."""
    found: dict[str, set[str]] = {}
    for kind in ("money", "date", "time", "ordinal"):
        path = folder / language / "data_text_normalization" / f"test_cases_{kind}.txt"
        for line in path.read_text("utf-8").splitlines() if path.exists() else ():
            fields = [field.strip() for field in line.split("~")]
            written, *spoken = reversed(fields) if language == "de" else fields
            if spoken:
                found.setdefault(written, set()).update(spoken)
    return found


def phonemes(text: str, language: str) -> str:
    return " ".join(map("".join, _PHONEMIZER.phonemize(VOICES[language], text + " ")))


def is_same(spoken: str, reading: str, language: str) -> bool:
    """In its letters, or else in its sounds, since espeak reads any digits that are left."""
    pairs = [(spoken, reading), (phonemes(spoken, language), phonemes(reading, language))]
    return any(len({re.sub(r"[\W_ˈˌːʲ]", "", s.lower()) for s in pair}) == 1 for pair in pairs)


def score(
    language: str, texts: dict[str, set[str]], reader: str, *, show_unlabelled: bool
) -> Counter[str]:
    rows = [line.split() for line in LABELS.read_text().splitlines() if not line.startswith("#")]
    labels = {key: label for label, *keys in rows for key in keys}
    count = Counter[str]()
    for written, readings in texts.items():
        text = normalised(written)
        spoken = rewrite(text, READERS[reader](text, Style(language)))
        key = hashlib.sha256(f"{language}~{written}~{spoken}".encode()).hexdigest()[:10]
        is_exact = any(is_same(spoken, reading, language) for reading in readings)
        verdict = "same" if is_exact else labels.get(key, "unlabelled")
        count[verdict] += 1
        if show_unlabelled and verdict == "unlabelled":
            print(key, written, spoken, phonemes(spoken, language), min(readings), sep="\t")
    return count


def report(folder: Path, *, tuning: bool, show_unlabelled: bool) -> None:
    print(
        "| Read by | Language | Cases | Right | Same | Fair | Clumsy | Wrong value | Unlabelled |"
    )
    print("|---" * 9 + "|")
    for reader in [*READERS][: 1 if tuning else None]:
        counts = {}
        for language in VOICES:
            every = cases(folder, language)
            texts = {text: every[text] for text in every if is_held_out(text) != tuning}
            counts[language] = score(language, texts, reader, show_unlabelled=show_unlabelled)
        for name, count in {**counts, "All": sum(counts.values(), Counter[str]())}.items():
            share = (count["same"] + count["fair"]) / count.total()
            figures = " | ".join(str(count[each]) for each in VERDICTS)
            print(f"| {reader} | {name} | {count.total()} | {share:.1%} | {figures} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--tuning", action="store_true", help="not the held-out third, but the rest"
    )
    parser.add_argument("--unlabelled", action="store_true", help="list readings with no label")
    arguments = parser.parse_args()
    if not cases(arguments.folder, "es"):
        parser.error(f"{arguments.folder} has no es/data_text_normalization/test_cases_*.txt")
    report(arguments.folder, tuning=arguments.tuning, show_unlabelled=arguments.unlabelled)
