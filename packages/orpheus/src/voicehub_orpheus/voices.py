"""The voices of the makers' tuned checkpoints. The first of each is its default."""

import re

ENGLISH: tuple[str, ...] = ("tara", "leah", "jess", "leo", "dan", "mia", "zac", "zoe")
#: As users of the research releases report them. The makers' repository lists none.
_RESEARCH = {
    "de": ("jana", "thomas", "max"),
    "es_it": ("javi", "sergio", "maria", "pietro", "giulia", "carlo"),
    "fr": ("pierre", "amelie", "marie"),
    "hi": ("ऋतिका",),
    "ko": ("유나", "준서"),
    "zh": ("长乐", "白芷"),
}


def is_stock_english(checkpoint: str) -> bool:
    """Whether it is the makers' English fine-tune, under either of its names."""
    name = r"(^|[/\\])orpheus-(3b-0\.1-ft|tts-0\.1-finetune-prod)[/\\]?$"
    return bool(re.search(name, checkpoint.lower()))


def research_voices(checkpoint: str) -> tuple[str, ...]:
    """The voices of a research release in another language; none for any other checkpoint."""
    found = re.search(r"3b-(\w+)-ft-research_release", checkpoint.lower())
    return _RESEARCH.get(found[1], ()) if found else ()
