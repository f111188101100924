"""The pronouncing dictionary that gruut ships, and its model for the words that it lacks."""

import base64
import sqlite3
import threading
from collections.abc import Collection, Sequence
from contextlib import closing
from functools import cache, lru_cache
from typing import Any

import gruut_lang_en  # type: ignore[import-untyped]

_guessing = threading.Lock()


def listed(words: Collection[str]) -> set[str]:
    """Those that it has of these, which are in lower case."""
    return {word for word, _ in _rows([*set(words)])}


@lru_cache(4096)
def pronunciations(word: str) -> list[list[str]]:
    """Each way to say it, as phonemes with no stress. There is none if it is not listed."""
    return [_unstressed(phonemes.split()) for _, phonemes in _rows([word])]


def guess(word: str) -> list[str]:
    """The phonemes that its spelling suggests."""
    letters = [base64.b64encode(letter.encode()).decode() for letter in word]
    features = [
        {"bias": 1.0, "begin": at == 0, "end": at == len(word) - 1}
        | {
            f"grapheme{near - at:+}".removesuffix("+0"): letters[near]
            for near in range(max(0, at - 3), min(at + 4, len(word)))
        }
        for at in range(len(word))
    ]
    with _guessing:
        labels = _model()[0].tag(features)
    phonemes = "|".join(base64.b64decode(label).decode() for label in labels).split("|")
    return _unstressed([phoneme for phoneme in phonemes if phoneme not in ("", "_")])


def _unstressed(phonemes: Sequence[str]) -> list[str]:
    return [phoneme.lstrip("ˈˌ") for phoneme in phonemes]


def _rows(words: Sequence[str]) -> list[tuple[str, str]]:
    query = f"SELECT word, phonemes FROM word_phonemes WHERE word IN ({','.join('?' * len(words))})"
    address = (gruut_lang_en.get_lang_dir() / "lexicon.db").as_uri()
    with closing(sqlite3.connect(f"{address}?immutable=1", uri=True)) as lexicon:
        return lexicon.execute(query, words).fetchall()


@cache
def _model() -> tuple[Any, bytes]:
    """The model, and its bytes, which must outlive it."""
    import pycrfsuite  # type: ignore[import-untyped]

    data, model = (gruut_lang_en.get_lang_dir() / "g2p/model.crf").read_bytes(), pycrfsuite.Tagger()
    model.open_inmemory(data)
    return model, data
