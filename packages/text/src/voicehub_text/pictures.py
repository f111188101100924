"""Characters that are for the eye. Those that carry a value get words, and the rest go."""

import unicodedata
from itertools import groupby

import regex

from voicehub_text.languages import language_code, word_for
from voicehub_text.words import parted

_MARKS = {
    **dict.fromkeys("✅✓✔🗸", "yes"),
    **dict.fromkeys("❌❎✖✕✗✘🗙🗴🗶", "no"),
    **dict.fromkeys("☑🗹", "checked"),
    **dict.fromkeys("☒🗵🗷", "crossed"),
    "☐": "not checked",
}
# Emoji that stand for a sign or a number.
_SIGNS = dict(zip("➕➖➗🟰💲‼⁉©®™", "+−÷=$!?©®™", strict=True)) | {"🔟": "10"}
# Verdicts, states, trends, ranks, suits and sexes, which are seldom mere ornament.
_SIGNALS = set("👍👎🚫⛔⭕🔴🟠🟡🟢🔵🟣🟤⚫⚪🟥🟧🟨🟩🟦🟪🟫⬛⬜🔲🔳⬆⬇↗↘🔺🔻📈📉🥇🥈🥉♠♥♦♣♀♂")
# After a word these are its state, and before one an ornament.
_STATES = set("⚠⏳⌛🚧⏸❓❔")
_ARROWS = {"➡": "→", "⬅": "←", "↔": "↔"}
_STARS = set("⭐★☆")
# Faces, hearts and sparkles, which give a text its tone.
_MOOD = regex.compile(r"[\U0001f600-\U0001f64f🤐-🤯🥰-🥺🫠-🫨☺❤💓-💟🧡🎉✨]")
_LETTERS = regex.compile(r"[🅰🅱🅾🆎🆑-🆚]")

_PLAIN = "".join([*_MARKS, *_STARS])
# Chat models often leave out the selector that makes the last few emoji.
_PICTURE = (
    r"(?:\p{Regional_Indicator}{2}|\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f"
    rf"|[{_PLAIN}‼⁉☀☁☺⚙⚠✂✈✉✏❄❤➡⬅⬆⬇▶])"
    r"(?:[\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]|\u200d\p{Extended_Pictographic}?)"
    r"{0,12}+"
)
# What only guides a line's layout, or tints the character before it.
_INVISIBLE = r"\xad\u200b\u2060\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f"
_ONE = regex.compile(_PICTURE)
#: A character that may belong to a picture, or that is invisible.
PART_OF_A_PICTURE = rf"[\p{{Extended_Pictographic}}\p{{Emoji_Presentation}}{_PLAIN}{_INVISIBLE}]"
# A run of pictures; or else what is invisible, a terminal's colours, and control characters.
_UNSPOKEN = regex.compile(
    rf"(?P<run>{_PICTURE}(?: ?{_PICTURE}){{0,63}}+)"
    rf"|\x1b\[[0-9;]*m|[{_INVISIBLE}\0-\x08\x0e-\x1b\x7f]"
)
# How much of the text on either side is looked at.
_CONTEXT = 12
_ENDS = {"", *"\r\n.,;:!?)]|/，。、；：！？）"}
_BEFORE_A_WORD = regex.compile(r"(?:\b(?:I|[Ww]e|an?|[Tt]he)) \Z")
_BEFORE_AN_END = regex.compile(r"\b(?:and|are|for|is|my|of|or|to|vs|with|your) \Z")
_BEFORE_A_NAME = regex.compile(r"\b[Tt]he \Z")


def without_unspoken(text: str, language: str | None = None) -> tuple[str, list[str]]:
    """The text with words for the pictures that carry a value, and the ornaments that it lost.

    Invisible characters go too. The words are in `language`, or else in English.
    """
    if text.isascii() and text.replace("\n", "").isprintable():
        return text, []
    return read_pictures(text, "", "", language)


def read_pictures(
    text: str, before: str, after: str, language: str | None, *, is_value: bool = False
) -> tuple[str, list[str]]:
    """As `without_unspoken`, for a part of a line.

    Args:
        text: The part.
        before: The end of its line's text so far.
        after: What follows, at least up to the first character that is no space.
        language: That of the words.
        is_value: Whether it is all that a cell or an item says.
    """
    dropped = []

    def said(found: regex.Match[str]) -> str:
        if not found["run"]:
            return ""
        start, end = found.span()
        left = (before + text[max(start - _CONTEXT, 0) : start]).rpartition("\n")[2]
        words = _for_run(found[0], left, text[end : end + _CONTEXT] + after, language, is_value)
        if not words.strip():
            dropped.append(found[0])
        return words

    return _UNSPOKEN.sub(said, text), dropped


def _for_run(run: str, before: str, after: str, language: str | None, is_value: bool) -> str:
    """With the spaces that part the words from their neighbours."""
    pictures = _ONE.findall(run)
    signs = "".join(picture[0] for picture in pictures)
    last, following = before.rstrip()[-1:], after.lstrip(" \t")[:1]
    is_value |= last in (":", "：", "=") or (last == "," and following in ("", ",", "\n"))
    is_a_word = _is_a_word(run, before, following)
    if signs in ("✖", "✕") and last.isdigit() and following.isdigit():
        return "×"
    if signs in _ARROWS and last.isalnum() and following.isalnum():
        return _ARROWS[signs]
    if set(signs) <= set(_SIGNS) and (following.strip() or not is_value):
        return "".join(map(_SIGNS.__getitem__, signs))
    if set(signs) == {"★"} and not (is_value or last):
        return run  # an ornament of print, which may part two scenes
    words, is_named = [], is_value or is_a_word
    for kind, group in groupby(pictures, lambda picture: picture[0] in _STARS or picture):
        same = list(group)
        if kind is not True:
            words.append(_said(same[0], len(same), before, language, is_named=is_named))
        elif len(same) > 1 or is_named:
            words.append(_rating(sum(star[0] != "☆" for star in same), len(same), language))
    words = list(filter(None, words))
    if not words:  # an ornament between two words keeps them apart
        return " " if before[-1:].isalnum() and after[:1].isalnum() else ""
    # Without a comma, "❌ errors" would be "no errors".
    is_verdict = signs[-1] in {*_MARKS, *_SIGNALS} and not _BEFORE_A_NAME.search(before)
    comma = "," if following not in _ENDS and (is_verdict or not is_a_word) else ""
    return (" " if before[-1:].strip() else "") + parted("", ", ".join(words) + comma, after[:1])


def _is_a_word(run: str, before: str, following: str) -> bool:
    """Whether the sentence needs it: "I ❤️ you", "tea or ☕?", "3 🍎", "🍕 is here", "🍕: 3"."""
    if _BEFORE_A_WORD.search(before) or (following in _ENDS and _BEFORE_AN_END.search(before)):
        return True
    last = before.rstrip()[-1:]
    is_needed = last.isdigit() if last else following.islower() or following == ":"
    return is_needed and not is_mood(run)


def _said(picture: str, count: int, before: str, language: str | None, *, is_named: bool) -> str:
    """For `count` of the same picture."""
    sign = picture[0]
    if sign in _MARKS and not _BEFORE_A_NAME.search(before):
        return ", ".join([word_for(_MARKS[sign], language)] * count)
    if _LETTERS.match(sign):
        return unicodedata.name(sign).replace(" WITH EXCLAMATION MARK", "").split()[-1]
    if sign in _SIGNS and not is_named:
        return _SIGNS[sign] * count
    is_a_nod = sign == "👍" and before.rstrip().endswith((".", "!"))  # "Sure! 👍"
    is_a_state = sign in _STATES and before[-1:] == " " and before[-2:-1].isalnum()
    if is_named or is_a_state or sign in _MARKS or (sign in _SIGNALS and not is_a_nod):
        name = _name(picture, language)
        return name if count == 1 else f"{count} {name}"
    return ""


def _rating(filled: int, total: int, language: str | None) -> str:
    if language_code(language) != "en":
        return f"{filled}/{total}" if filled < total else f"{filled} {_name('⭐', language)}"
    stars = f"{total} stars" if total > 1 else "1 star"
    return f"{filled} out of {stars}" if filled < total else stars


def is_mood(run: str) -> bool:
    """Whether these pictures only give a text its tone."""
    return all(_MOOD.match(picture) for picture in _ONE.findall(run))


def _name(picture: str, language: str | None) -> str:
    """Its name in Unicode's CLDR, or in English where the library lacks the language."""
    import emoji

    code = language_code(language)
    picture = regex.sub(r"(?<=.)\p{Emoji_Modifier}", "", picture)
    name = emoji.demojize(picture, (" ", " "), code if code in emoji.LANGUAGES else "en")
    words = regex.findall(r"[^\W_]+", name.replace("\ufe0f", "").replace("\u200d", ""))
    return " ".join(words) or unicodedata.name(picture[0], "emoji").lower()
