"""Finds quoted speech, by the marks of any European language or of Chinese and Japanese."""

from collections.abc import Iterator, Sequence

import regex

from voicehub_narrate.script.pauses import SAID

Span = tuple[int, int]

#: What closes each opening mark. German and Swedish turn some of them round.
_CLOSERS = {
    **dict.fromkeys('"“”', '"”'),
    **dict.fromkeys("'‘", "'’"),
    **{"„": '“”"', "‚": "‘’'", "«": "»", "»": "«»", "‹": "›", "›": "‹", "「": "」", "『": "』"},
}
_SINGLE = "'‘‚‹›"
_APART = r"(?<![^\s(\[—–:,;.…_*-])"
_ELIDED = r"(?:em|im|tis|twas|twere|twill|twould|cause|til|bout|n)\b|\d\ds?\b"
_OPENER = regex.compile(
    rf"""[“„«「『]|\A[»"]|(?<![,;.…]){_APART}["”»](?=[^\s,;])"""
    rf"""|(?<![,;.…]){_APART}['‘‚‹›](?!\s|{_ELIDED})"""
)
_SINGLE_SPEECH, _DOUBLE_SPEECH = (
    regex.compile(rf"(?:\A|[\w.,:] )[{marks}]\p{{Lu}}") for marks in (_SINGLE, '"“„«»')
)
_DASH = r"(?:[—–―]|--)"
_DASHED = regex.compile(rf"{_DASH}\s?(?=[\p{{Lu}}¿¡….])")
# "—Hola —dijo él—. Ven." and "— Да, — сказал он. — Иди."
_ASIDE = regex.compile(rf"(?:(?<=[,.!?…])\s{_DASH}\s?|\s{_DASH})\p{{L}}[^—–―]*+(?:[—–―][.,;:]?|\Z)")
_TRAILING = regex.compile(r"[.,;:!?…)\]。、，]*+")
_MID_CLAUSE = regex.compile(rf"(?<!\b{SAID})(?<=[\p{{Ll}}\p{{Lu}}])\s\Z")
#: A quotation that does not repeat its mark goes on for at most this many paragraphs.
_LONGEST = 30
#: A name or a term in quotation marks has at most this many words.
_TERM = 4


def quotations(paragraphs: Sequence[str]) -> Iterator[list[Span]]:
    """For each paragraph, the spans of its outermost quotations, with their marks."""

    def count(pattern: regex.Pattern[str]) -> int:
        return sum(len(pattern.findall(text)) for text in paragraphs)

    # Where double marks give speech, single ones are apostrophes, and dashes open lists.
    singles, doubles = count(_SINGLE_SPEECH), count(_DOUBLE_SPEECH)
    has_singles = singles > doubles
    has_dashes = sum(bool(_DASHED.match(text)) for text in paragraphs) > max(singles, doubles)
    carried = ""
    for index, text in enumerate(paragraphs):
        if has_dashes and _DASHED.match(text):
            carried = ""
            yield list(_dashed(text))
            continue
        spans, mark = _quoted(text, carried, has_singles)
        following = paragraphs[index + 1 : index + 1 + _LONGEST] if mark else ()
        carried = mark if _closes_later(mark, following) else ""
        if mark and mark in _SINGLE and not (carried or _opens_again(mark, following)):
            spans.pop()  # it was an apostrophe
        yield [span for span in spans if not _is_term(text, *span)]


def _quoted(text: str, mark: str, has_singles: bool) -> tuple[list[Span], str]:
    """The spans, and the mark that is left open. `mark` is open from the paragraph before."""
    spans, start, inside = list[Span](), 0, 0
    while True:
        if not mark:
            openers = _OPENER.finditer(text, inside)
            opener = next((o for o in openers if has_singles or o[0] not in _SINGLE), None)
            if opener is None:
                return spans, ""
            mark, (start, inside) = opener[0], opener.span()
        if (end := _closer(text, mark, inside)) is None:
            return [*spans, (start, len(text))], mark
        trailing = _TRAILING.match(text, end)
        mark, inside = "", trailing.end() if trailing else end
        spans.append((start, inside))


def _closer(text: str, mark: str, inside: int) -> int | None:
    """Where the quotation ends. The marks of `6"` and `the dogs’` do so only if no other does."""
    doubtful = None
    for found in regex.compile(f"[{mark}{_CLOSERS[mark]}]").finditer(text, inside):
        at, end = found.span()
        before, after = text[at - 1 : at], text[end : end + 1]
        is_ahead = before.isspace() or (mark in _SINGLE and after.isalnum())
        if found[0] not in _CLOSERS[mark] or (is_ahead and _OPENER.match(text, at)):
            if doubtful:
                break
        elif mark not in _SINGLE:
            if not (before.isdigit() and found[0] in '"”'):
                return end
            doubtful = doubtful or end
        elif not (after.isalnum() or before.isspace()):
            if not before.isalnum():
                return end
            # Far into a speech, only a stop after it makes a closer of `dogs’` or `goin’`.
            is_likely = before not in "sn" or after in ".,;:!?"
            if is_likely and (not doubtful or text[doubtful - 2] in "sn"):
                doubtful = end
            elif at - inside < 30:
                doubtful = doubtful or end
    return doubtful


def _opens_again(mark: str, following: Sequence[str]) -> bool:
    return any(text.startswith(mark) for text in following[:1])


def _closes_later(mark: str, following: Sequence[str]) -> bool:
    """Whether a later paragraph closes the mark before any opens it again."""
    for text in following:
        end = _closer(text, mark, 0)
        if end == 1 or any(opener[0] == mark for opener in _OPENER.finditer(text, 0, end)):
            return False
        if end:
            return mark not in _SINGLE or not text[end - 2].isalnum()
    return False


def _dashed(text: str) -> Iterator[Span]:
    """In French, a last guillemet may end an exchange whose later speeches open with dashes."""
    start, end = 0, len(text) if "«" in text else text.find("»") + 1 or len(text)
    for aside in _ASIDE.finditer(text, 0, end):
        yield start, aside.start()
        start = aside.end()
    yield start, end


def _is_term(text: str, start: int, end: int) -> bool:
    """Whether it is a few words within a clause, as in `the "Beagle" sailed`."""
    words, before = text[start:end], text[max(start - 12, 0) : start]
    is_short = len(words.split()) <= _TERM and set(words).isdisjoint("?!")
    return is_short and bool(_MID_CLAUSE.search(before))
