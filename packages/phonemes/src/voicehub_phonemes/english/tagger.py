"""Parts of speech, from the conditional random field that gruut trained on English."""

import base64
import string
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

_VERBS = ("VB", "VBP", "VBZ", "VBD", "VBN", "VBG")
_NEIGHBOURS = {-2: "-2:", -1: "-1:", 0: "", 1: "+1:", 2: "+2:"}
_LOCK = threading.Lock()  # the model holds the words that it was last given


class Tagged(NamedTuple):
    #: The Penn Treebank's tag for each word.
    tags: list[str]
    #: The chance that the word in question is a verb.
    verb: float


def tagged(words: Sequence[str], at: int) -> Tagged:
    """The tags of these words, of which `words[at]` is in question."""
    items: list[dict[str, float]] = [{} for _ in words]
    for index, item in enumerate(items):
        for step, prefix in _NEIGHBOURS.items():
            if 0 <= index + step < len(words):
                item.update(_features(words[index + step], prefix))
    items[0]["BOS"] = items[-1]["EOS"] = 1
    with _LOCK:
        model, _ = _model()
        return Tagged(model.tag(items), sum(model.marginal(tag, at) for tag in _VERBS))


@cache
def _model() -> tuple[Any, bytes]:
    """The model, and its bytes, which must outlive it."""
    import gruut_lang_en  # type: ignore[import-untyped]
    import pycrfsuite  # type: ignore[import-untyped]

    # On Windows, crfsuite cannot open a path that has letters outside ASCII.
    data = (gruut_lang_en.get_lang_dir() / "pos" / "model.crf").read_bytes()
    model = pycrfsuite.Tagger()
    model.open_inmemory(data)
    return model, data


@lru_cache(2048)
def _features(word: str, prefix: str) -> dict[str, float]:
    """What the model knows a word by, under the names that it was trained with."""
    word = word.encode(errors="replace").decode()
    features = {
        "bias": 1,
        f"word:{base64.b64encode(word.encode()).decode()}": 1,
        "len(word)": len(word),
        "word.ispunctuation": word in string.punctuation,
        "word.isdigit()": word.isdigit(),
        **{f"word[:{size}]:{word[:size]}": 1 for size in (2, 3)},
        **{f"word[-{size}:]:{word[-size:]}": 1 for size in (2, 3)},
    }
    return {prefix + name: float(value) for name, value in features.items() if value}
