"""Pictures that stand for text: an ornamented initial, a heading, a word in a sentence."""

import re

from turbohtml import Element, Text

from voicehub_narrate.documents.html.elements import BLOCKS, HEADINGS
from voicehub_narrate.documents.html.roles import display
from voicehub_narrate.documents.html.tree import attribute
from voicehub_narrate.documents.spelling import initial

_DROP_CAP = re.compile(r"drop.?cap|initial|lettrine", re.IGNORECASE)
_SAYS_NOTHING = re.compile(r"(?i)(?:icon|image|img|inline|logo|pict\w*|spacer)\W*\d*|\S+\.\w{3,4}")
_LONGEST_IN_A_SENTENCE = 4


def is_drop_cap(element: Element) -> bool:
    """Whether its class, its parent's or the name of its file says so."""
    parent = element.parent
    outer = attribute(parent, "class") if isinstance(parent, Element) else ""
    source = attribute(element, "src")[-200:]
    is_named = re.search(r"(?:^|/)[A-Za-z]\.\w+$", source)
    return bool(is_named or _DROP_CAP.search(f"{attribute(element, 'class')} {outer} {source}"))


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
