"""python -m benchmarks.forms_accuracy FOLDER [--unlabelled]

How well spoken forms read NVIDIA's text-normalisation test cases, beside Piper alone and wetext.
FOLDER is `tests/nemo_text_processing` in a clone of NVIDIA/NeMo-text-processing. Needs wetext.
The method is in docs/internals/evidence.md.
"""

import argparse
import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from piper.phonemize_espeak import EspeakPhonemizer

from voicehub_text.forms import spoken_forms
from voicehub_text.forms.rules import rewrite

LABELS = Path(__file__).with_name("forms_labels.txt")
VERDICTS = ("same", "fair", "clumsy", "wrong", "unlabelled")
#: Differences that come from a neighbouring sound or from stress, and not from the words.
_ALLOPHONES = str.maketrans("ɾʔᵻɐ", "ttɪə")
_PHONEMIZER = EspeakPhonemizer()


def cases(folder: Path, language: str) -> dict[str, set[str]]:
    """Each distinct written text, with every reading that the files give for it."""
    found: dict[str, set[str]] = {}
    for path in sorted(folder.glob(f"{language}/data_text_normalization/test_cases_*.txt")):
        written = ""
        for line in path.read_text("utf-8").splitlines():
            if "with_audio" not in path.name:
                written, _, spoken = line.partition("~")
            elif line.startswith("~"):  # its readings are on the lines below
                written, spoken = line[1:], ""
            else:
                spoken = line
            if written.strip() and spoken.strip():
                found.setdefault(written.strip(), set()).add(spoken.strip())
    return found


def is_held_out(written: str) -> bool:
    return zlib.crc32(written.encode()) % 3 == 0


def phonemes(text: str) -> str:
    _PHONEMIZER.phonemize("en-us", "flush")  # espeak carries a last dot over to its next text
    return " ".join("".join(sentence) for sentence in _PHONEMIZER.phonemize("en-us", text))


def sound(text: str) -> str:
    """What Piper says, without stress, length, spaces or punctuation."""
    return re.sub(r"[\W_ˈˌːʲ]", "", phonemes(text)).translate(_ALLOPHONES)


def label_key(written: str, spoken: str) -> str:
    """Systems that sound the same share a label, and the labels quote no case."""
    return hashlib.sha256(f"{written}~{sound(spoken)}".encode()).hexdigest()[:10]


def verdict(written: str, spoken: str, readings: set[str], labels: dict[str, str]) -> str:
    american = {re.sub(r"(hundred|thousand) and ", r"\1 ", reading) for reading in readings}
    if sound(spoken) in map(sound, readings | american):
        return "same"
    return labels.get(label_key(written, spoken), "unlabelled")


def systems(language: str) -> dict[str, Callable[[str], str]]:
    from wetext import Normalizer

    normalizer = Normalizer(lang=language[:2], operator="tn")

    def wetext(text: str) -> str:
        try:
            return normalizer.normalize(text)
        except (AssertionError, IndexError):  # its parser fails on some text
            return text

    return {"VoiceHub": lambda text: rewrite(text, spoken_forms(text, language)), "wetext": wetext}


def english(folder: Path, *, show_unlabelled: bool) -> None:
    rows = [line.split() for line in LABELS.read_text().splitlines() if not line.startswith("#")]
    labels = {key: label for label, *keys in rows for key in keys}
    every, readers = cases(folder, "en"), {**systems("en-US"), "Piper alone": str}
    print("| Cases | Read by | Acceptable | Same | Fair | Clumsy | Wrong value | Unlabelled |")
    print("|---" * 8 + "|")
    for part in ("Tuning", "Held out"):
        texts = [text for text in every if is_held_out(text) == (part == "Held out")]
        for name, read in readers.items():
            verdicts = {text: verdict(text, read(text), every[text], labels) for text in texts}
            count = Counter(verdicts.values())
            share = (count["same"] + count["fair"]) / len(texts)
            counts = " | ".join(str(count[each]) for each in VERDICTS)
            print(f"| {part}, {len(texts)} | {name} | {share:.1%} | {counts} |")
            for text in texts:
                if show_unlabelled and verdicts[text] == "unlabelled":
                    print(label_key(text, read(text)), text, phonemes(read(text)), sep="\t")


def chinese_and_japanese(folder: Path) -> None:
    print("\n| Language | Cases | Read by | The same text as NeMo's |\n|---|---|---|---|")
    for language in ("zh", "ja"):
        every = cases(folder, language)
        held_out = [text for text in every if is_held_out(text)]
        for name, read in systems(language).items():
            same = sum(read(text) in every[text] for text in held_out)
            print(f"| {language} | Held out, {len(held_out)} | {name} | {same} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--unlabelled", action="store_true", help="list readings with no label")
    arguments = parser.parse_args()
    if not cases(arguments.folder, "en"):
        parser.error(f"{arguments.folder} has no en/data_text_normalization/test_cases_*.txt")
    english(arguments.folder, show_unlabelled=arguments.unlabelled)
    chinese_and_japanese(arguments.folder)
