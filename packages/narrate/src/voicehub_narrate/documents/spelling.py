"""Makes whole the words that a line's end, an initial or an editor's brackets have split."""

from collections import Counter
from collections.abc import Container, Sequence
from functools import cache

import regex

from voicehub_narrate.documents.blocks import Block
from voicehub_text.internal import dash

_BROKEN = regex.compile(
    r"(?<!\p{L})(?P<head>\p{L}{1,40}+)(?P<hyphen>[-‐\xad])[ \t]{0,8}+\n\s{0,80}+"
    r"(?=(?P<tail>\p{L}++|\d)(?P<more>-\p{L})?)"
)
# "10-" and "20" on two lines are a range, and not 10 and minus 20.
_BROKEN_FIGURE = regex.compile(r"\n(?:(?<=\w[-‐–]\n)(?=\d)|(?<=\d[-‐–]\n)(?=\p{Ll}|\p{Lu}\b))")
# "it is -" and "5" on two lines may be minus 5. Once the lines are joined, a voice drops the dash.
_PARTED_MINUS = regex.compile(
    r"(?<=(?:[^\d\s][ \xa0]|[(=]))[-–][ \t]{0,8}+\n\s{0,80}+(?=\p{Sc}?\.?\d)"
)
_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)?")
# In "pre- and post-war", the hyphen waits for a later word.
_CONJUNCTIONS = {"and", "or", "to", "und", "oder", "bis", "en", "of", "och", "eller"}
# "[T]he", "[I] never" and "walk[ed]", but not the [i] of "items[i]" or a model's [laughs].
_BRACKETED = regex.compile(
    r"(?<![\w\]])\[(\p{L})\](?=\p{Ll})|(?<![\w\]])\[(I)\](?=[ '’]\p{Ll})"
    r"|(?<=\p{L}{3})\[(s|es|d|ed|ing)\]"
)
_INITIAL = regex.compile(
    r"(?i:(?:the|an?|drop.?cap(?:ital)?|initial|letter|capital|illustrated|illuminated|ornate"
    r"|decorat\w+|ornament\w+):? ){0,4}(?:[“‘\"']([^\W\d_])[”’\"']|(\W?[^\W\d_]))"
)


def is_word(word: str) -> bool:
    """Whether it is in an English dictionary."""
    return word.lower() in _english()


@cache
def _english() -> Container[str]:
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency.dictionary


def initial(alt: str) -> str:
    """The letter in a description such as "T" or "Drop cap T", with any quotation mark."""
    found = _INITIAL.fullmatch(alt)
    return found[1] or found[2] if found else ""


def with_initial(letter: str, text: str, is_apart: bool) -> str:
    """The initial and the text after it, from which a space or a paragraph's end `is_apart`."""
    word = found[0] if (found := regex.match(r"[^\W\d_]*", text)) else ""
    if text.startswith(letter) and letter[-1].isupper():
        return text  # it has the letter too, and a style sheet hides that
    if not is_apart:
        return letter + text
    is_rest = word.islower() or word.isupper() or text[:1] in "'’"
    if letter[-1] in "AIO" and word:  # these are words too
        is_rest &= is_word(letter[-1] + word) and (len(word) < 3 or not is_word(word))
    return f"{letter}{'' if is_rest else ' '}{text}"


def without_brackets(text: str) -> str:
    if "[" not in text:
        return text
    return _BRACKETED.sub(lambda found: found[1] or found[2] or found[3], text)


def with_parted_minus(text: str, language: str) -> str:
    """With the word for each dash that may be such a minus."""
    return _PARTED_MINUS.sub(lambda _: f"{dash(language)} ", text) if "\n" in text else text


def join_broken_words(blocks: Sequence[Block]) -> None:
    """A hyphen at a line's end stays if the word has one elsewhere, or is two in a dictionary."""
    lined = [block for block in blocks if "\n" in block.text]
    for block in lined:
        block.text = _BROKEN_FIGURE.sub("", block.text)
    broken = [block for block in lined if _BROKEN.search(block.text)]
    if not broken:
        return
    known = Counter(word for block in blocks for word in _WORD.findall(block.text.lower()))

    def joint(found: regex.Match[str]) -> str:
        head, tail = found["head"].lower(), found["tail"].lower()
        if found["hyphen"] == "\xad":
            return ""
        is_a_name = found["tail"][0].isupper() and not (found["head"] + found["tail"]).isupper()
        if is_a_name or tail.isdigit():
            return "-"
        if vote := known[head + tail] - known[f"{head}-{tail}"]:
            return "" if vote > 0 else "-"
        if is_word(head + tail):
            return ""
        if tail in _CONJUNCTIONS and not found["more"]:
            return "- "
        return "-" if is_word(head) and is_word(tail) else ""

    for block in broken:
        block.text = _BROKEN.sub(lambda found: found["head"] + joint(found), block.text)
