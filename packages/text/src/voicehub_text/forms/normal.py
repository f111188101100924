"""One plain form for each character that has several.

NFKC would do too much: it makes x2 of x², 21⁄2 of 2½ and ASCII of Chinese punctuation. So only the
decompositions that change a typeface are followed.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from voicehub_text.forms.rules import rewrite

_TYPEFACES = ("<font>", "<initial>", "<medial>", "<final>", "<isolated>", "<square>")
_WIDTHS = ("<wide>", "<narrow>", "<small>")
_LIGATURES = re.compile("[Ĳĳſ\u01c4-\u01cc\u01f1-\u01f3\ufb00-\ufb17]")
_SIGNS = str.maketrans("∼‐‑‒➖➕✖➗∕∗∶٪٫٬⩽⩾≦≧", "~---−+×÷/*:%.\u202f≤≥≤≥")
#: Wide forms of these are signs. Others are the punctuation of Chinese and Japanese.
_WIDE_SIGNS = "%$¥£¢₩+=-/.#&@<>*^"
_CLUSTER = r"""(?x)
    # These show nothing. But a soft hyphen shows at a line's end, and some scripts need the rest.
    (?P<unseen>[\u034f\u061c\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\u0332\u0333]
      | \xad(?![ \t]{0,8}\r?\n)
      | (?<![\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])\u200b
      | (?<![^\p{Latin}\p{Cyrillic}\p{Greek}\p{N}\p{P}\p{Sm}\p{Sc}\s\u200b-\u200d])[\u200c\u200d]
      | (?<=[\d\#*➖➕✖➗])[\ufe0f\u20e3]++)
    | (?P<ordinal>(?<=[\dIVX])(?:ˢᵗ|ⁿᵈ|ʳᵈ|ᵗʰ|ᵉʳ|ʳᵉ|ᵉ)(?!\w))
    | (?<=\p{L}{3})[‐‑](?=\p{L})(*SKIP)(*FAIL)  # between words, any hyphen is read well
    | (?:[^\0-\x7f]|.(?=\p{M}))  # a character, with its accents
      (?:(?![\u034f\u0332\u0333\ufe0f\u20e3])[\p{M}\u1160-\u11ff\uff9e\uff9f]){0,30}
"""


def changes(text: str) -> Iterator[tuple[int, int, str]]:
    """Each (start, end, plain form), in order."""
    odd = not text.isascii() and any(map(_is_odd, set(text)))
    if not odd and unicodedata.is_normalized("NFC", text):
        return
    import regex

    for found in regex.finditer(_CLUSTER, text):
        plain = "" if found["unseen"] else "".join(map(_plain, found[0]))
        plain = unicodedata.normalize("NFKC" if found["ordinal"] else "NFC", plain)
        if plain != found[0]:
            yield *found.span(), plain


def normalised(text: str) -> str:
    """The text with its `changes` made."""
    return rewrite(text, changes(text))


def fold(text: str) -> str:
    """With the plain forms that are one character, so that each keeps its place."""
    if text.isascii():
        return text
    return text.translate({ord(c): plain for c in set(text) if len(plain := _plain(c)) == 1})


def _is_odd(character: str) -> bool:
    is_mark = character in "\u034f\u0332\u0333\u20e3\ufe0f"
    return (
        is_mark or unicodedata.category(character) in ("Cf", "Lm") or _plain(character) != character
    )


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    tag, *codes = unicodedata.decomposition(character).split() or [""]
    if not tag.startswith("<"):
        return character.translate(_SIGNS)
    parts = "".join(_plain(chr(int(code, 16))) for code in codes)
    is_plain = (
        tag in _TYPEFACES
        or (tag in _WIDTHS and (character.isalpha() or parts in _WIDE_SIGNS))
        or (tag == "<circle>" and parts.isascii() and parts.isalpha())
        or (tag == "<noBreak>" and parts == "-")
        or _LIGATURES.match(character)
    )
    return parts if is_plain else character
