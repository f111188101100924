"""Pictures that stand for text: an ornamented initial, a heading, a word in a sentence."""

import re

from turbohtml import Element, Text

from voicehub_narrate.documents.html.elements import BLOCKS, HEADINGS
from voicehub_narrate.documents.html.roles import display
from voicehub_narrate.documents.html.tree import attribute
from voicehub_narrate.documents.spelling import is_word

_DROP_CAP = re.compile(r"drop.?cap|initial|lettrine", re.IGNORECASE)
_INITIAL = re.compile(
    r"(?i:(?:the|an?|drop.?cap(?:ital)?|initial|letter|capital|illustrated|illuminated|ornate"
    r"|decorat\w+|ornament\w+):? ){0,4}(?:[“‘\"']([^\W\d_])[”’\"']|(\W?[^\W\d_]))"
)
_SAYS_NOTHING = re.compile(r"(?i)(?:icon|image|img|inline|logo|pict\w*|spacer)\W*\d*|\S+\.\w{3,4}")
_LONGEST_IN_A_SENTENCE = 4


def is_drop_cap(element: Element) -> bool:
    """Whether its class, its parent's or the name of its file says so."""
    parent = element.parent
    outer = attribute(parent, "class") if isinstance(parent, Element) else ""
    source = attribute(element, "src")[-200:]
    is_named = re.search(r"(?:^|/)[A-Za-z]\.\w+$", source)
    return bool(is_named or _DROP_CAP.search(f"{attribute(element, 'class')} {outer} {source}"))


def initial(alt: str) -> str:
    """The letter in a description such as "T" or "Drop cap T", with any quotation mark."""
    found = _INITIAL.fullmatch(alt)
    return found[1] or found[2] if found else ""


def with_initial(letter: str, text: str, is_apart: bool) -> str:
    """The initial and the text after it, from which a space or a paragraph's end `is_apart`."""
    word = found[0] if (found := re.match(r"[^\W\d_]*", text)) else ""
    if text.startswith(letter) and letter[-1].isupper():
        return text  # it has the letter too, and a style sheet hides that
    if not is_apart:
        return letter + text
    is_rest = word.islower() or word.isupper() or text[:1] in "'’"
    if letter[-1] in "AIO" and word:  # these are words too
        is_rest &= is_word(letter[-1] + word) and (len(word) < 3 or not is_word(word))
    return f"{letter}{'' if is_rest else ' '}{text}"


def stands_for_words(image: Element, alt: str, follows_text: bool) -> bool:
    """Whether it is all that a heading or a cell says, or is a few words within a sentence."""
    if _SAYS_NOTHING.fullmatch(alt):
        return False
    outer = image.closest(", ".join([*HEADINGS, "td", "th"]))
    if outer is not None and next(iter(outer.stripped_strings), None) is None:
        return True
    after = image.next_sibling
    is_within = follows_text and isinstance(after, Text) and bool(after.data.strip())
    return is_within and len(alt.split()) <= _LONGEST_IN_A_SENTENCE


def is_initial(element: Element, text: str) -> bool:
    """A drop cap in a block of its own."""
    is_block = element.tag in BLOCKS or display(element) == "block"
    return is_block and text == initial(text) and is_drop_cap(element)
