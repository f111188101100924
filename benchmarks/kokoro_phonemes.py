"""python -m benchmarks.kokoro_phonemes FOLDER PYTHON [--tuning]

How many of Kokoro's words differ from those of misaki, its makers' phonemiser. FOLDER has the
test files of these Universal Dependencies treebanks: English, Spanish, French, Hindi, Italian and
Portuguese PUD, Japanese GSD and Chinese GSDSimp. PYTHON is that of an environment with misaki
0.9.4, espeakng-loader, phonemizer-fork, fugashi, unidic-lite, jaconv, mojimoji, jieba, pypinyin,
cn2an and ordered-set. Rules are set on every fifth sentence, which `--tuning` shows. The rest are
scored.
"""

import argparse
import json
import re
import subprocess
from collections import Counter
from pathlib import Path

from packages.kokoro.tests.kokoro_folder import kokoro_folder
from rapidfuzz.distance import Levenshtein

from voicehub_kokoro.phonemes import LANGUAGES, Reader

_MISAKI = """
import json, sys, types
language, texts = json.load(sys.stdin)
if language == "ja":
    from misaki.cutlet import Cutlet
    read = Cutlet()
elif language == "zh":
    from misaki.zh import ZHG2P
    read = ZHG2P()
elif language.startswith("en"):
    from misaki.espeak import EspeakFallback
    fallback = EspeakFallback(british=language == "en_GB")
    read = lambda text: fallback(types.SimpleNamespace(text=text))
else:
    from misaki.espeak import EspeakG2P
    read = EspeakG2P({"fr": "fr-fr", "pt_BR": "pt-br"}.get(language, language))
print(json.dumps([read(text)[0] for text in texts]))
"""
# misaki's espeak path writes these where its dictionary, which reads most English, has the second.
_SLIPS = {"en_US": {"ɹɹ": "ɹ"}, "en_GB": {"Aə": "ɛː", "iə": "ɪə", "iᵊ": "ɪə"}}
_MARKS = re.compile('[;:,.!?—…"()“”]')


def texts(folder: Path, language: str, *, tuning: bool) -> list[str]:
    """Less those with what misaki leaves unread, or spoken forms read before any phonemiser."""
    [file] = folder.glob(f"{language[:2]}_*-test.conllu")
    every = re.findall("^# text = (.+)", file.read_text("utf-8"), re.MULTILINE)
    unread = r"[\dA-Za-zＡ-Ｚａ-ｚ]" if language in ("ja", "zh") else r"\d"
    chosen = (text for index, text in enumerate(every) if (index % 5 == 0) == tuning)
    return [text for text in chosen if not re.search(unread, text)]


def other_sounds(theirs: list[str], ours: list[str]) -> int:
    """How many of their words we say differently, wherever the spaces are."""
    owners = [index for index, word in enumerate(theirs) for _ in word]
    edits = Levenshtein.editops("".join(theirs), "".join(ours))
    return len({owners[min(edit.src_pos, len(owners) - 1)] for edit in edits})


def main(folder: Path, python: str, tuning: bool) -> None:
    symbols = json.loads((kokoro_folder() / "tokenizer.json").read_bytes())["model"]["vocab"]

    def words(phonemes: str) -> list[str]:
        """As the model gets them: it is given no sign that it lacks."""
        return _MARKS.sub(" ", "".join(filter(symbols.__contains__, phonemes))).split()

    print("| Language | Words | Differ | In their sounds | Less its slips | And with readings |")
    print("|---|---|---|---|---|---|")
    for language in LANGUAGES:
        sentences, reader = texts(folder, language, tuning=tuning), Reader(language, symbols)
        asked = json.dumps([language, sentences]).encode()
        done = subprocess.run([python, "-c", _MISAKI], input=asked, capture_output=True, check=True)
        counts, examples = Counter[str](), Counter[tuple[str, str]]()
        for text, phonemes in zip(sentences, json.loads(done.stdout), strict=True):
            theirs, ours = words(phonemes), words(reader.phonemize(text).replace("\n", " "))
            counts["words"] += len(theirs)
            counts["differ"] += Levenshtein.distance(theirs, ours)
            counts["sounds"] += other_sounds(theirs, ours)
            for slip, mended in _SLIPS.get(language, {}).items():
                theirs = [word.replace(slip, mended) for word in theirs]
            counts["slips"] += Levenshtein.distance(theirs, ours)
            counts["readings"] += Levenshtein.distance(
                theirs, words(" ".join(reader.utterances(text)))
            )
            examples.update(
                (
                    " ".join(theirs[e.src_start : e.src_end]),
                    " ".join(ours[e.dest_start : e.dest_end]),
                )
                for e in Levenshtein.opcodes(theirs, ours)
                if e.tag != "equal"
            )
        shares = (
            f"{counts[kind] / counts['words']:.2%}"
            for kind in ("differ", "sounds", "slips", "readings")
        )
        print(f"| {language} | {counts['words']:,} | {' | '.join(shares)} |", flush=True)
        if tuning:
            print("; ".join(f"{n} {a} > {b}" for (a, b), n in examples.most_common(40)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("python")
    parser.add_argument("--tuning", action="store_true")
    main(**vars(parser.parse_args()))
