"""The steps from a text to its replacements: a language's own rules, and then the literal ones."""

import re

from voicehub_text.forms.joins import join
from voicehub_text.forms.normal import fold
from voicehub_text.forms.rules import EUROPEAN, Replacement, Rule, Style, apply
from voicehub_text.tags import TAG

HAVE_RULES = ("en", "zh", "ja", *EUROPEAN)
_ANY_SIGN = re.compile(r"[^A-Za-z\s.,;!?()]")


def without_tags(text: str) -> str:
    """With tags blanked out, so that no rule matches in one, or takes it for context."""
    return re.sub(TAG, lambda tag: "\0" * len(tag[0]), text)


def read(text: str, style: Style, *, for_espeak: bool) -> list[Replacement]:
    """The replacements, in order. A model that reads signs itself gets literal ones in English."""
    view = fold(text)
    last = _literal_rules if for_espeak or style.language == "en" else None
    if style.language == "en":
        from voicehub_text.forms import english

        view = english.regrouped(view)
        found = list(join(view, apply(english.rules(view), last, view, style)))
    elif style.language in EUROPEAN:
        from voicehub_text.forms import european

        rules = european.rules(view, style._replace(for_espeak=for_espeak))
        found = list(join(view, apply(rules, last, view, style)))
    elif style.language in HAVE_RULES:
        from voicehub_text.forms import cjk

        found = apply(cjk.RULES[style.language], last, view.replace("\xa0", " "), style)
    else:
        found = list(join(view, apply([], last, view, style)))
    return found if view == text else sorted(found + _unread(text, view, found))


def literally(text: str, style: Style) -> list[Replacement]:
    """Only the replacements without which espeak would lose a digit or a sign."""
    return list(join(text, apply([], _literal_rules, text, style)))


def _literal_rules(unread: str, style: Style) -> list[Rule]:
    if not _ANY_SIGN.search(unread):
        return []
    from voicehub_text.forms import literal

    return literal.rules(unread, style)


def _unread(text: str, view: str, found: list[Replacement]) -> list[Replacement]:
    """Plain digits and marks for the odd ones in figures that stay as written."""
    is_odd = bytearray(a != b and not b.isspace() for a, b in zip(text, view, strict=True))
    for start, end, _ in found:
        is_odd[start:end] = bytes(end - start)
    runs = (run.span() for run in re.finditer(b"\1+", is_odd))
    return [
        Replacement(a, b, view[a:b])
        for a, b in runs
        if re.search(r"\d", view[max(0, a - 1) : b + 1])
    ]
