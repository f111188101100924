"""Characters that are for the eye. Those that carry a value get words, and the rest go."""

import unicodedata
from itertools import groupby

import regex

from voicehub_text.rules.languages import language_code, word_for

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
_SIGNALS = set("👍👎🚫⛔⭕🔴🟠🟡🟢🔵🟣🟤⚫⚪🟥🟧🟨🟩🟦🟪🟫⬛⬜🔲🔳⬆⬇🔺🔻📈📉🥇🥈🥉♠♥♦♣♀♂")
_STARS = set("⭐★☆")
# Faces, hearts and sparkles, which give a text its tone.
_MOOD = regex.compile(r"[\U0001f600-\U0001f64f🤐-🤯🥰-🥺🫠-🫨☺❤💓-💟🧡🎉✨]")
_LETTERS = regex.compile(r"[🅰🅱🅾🆎🆑-🆚]")

# Chat models often leave out the selector that makes the last few emoji.
_PICTURE = (
    r"(?:\p{Regional_Indicator}{2}|\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f"
    rf"|[{''.join([*_MARKS, *_STARS])}‼⁉☀☁☺⚙⚠✂✈✉✏❄❤➡⬅⬆⬇▶])"
    r"(?:[\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]|\u200d\p{Extended_Pictographic}?)"
    r"{0,12}+"
)
_ONE = regex.compile(_PICTURE)
#: A run of emoji, ticks and boxes.
PICTURES = rf"{_PICTURE}(?: ?{_PICTURE}){{0,63}}+"
#: What only guides a line's layout, or tints the character before it.
INVISIBLE = r"[\xad\u200b\u2060\ufe0f\u20e3\U000e0020-\U000e007f]"
# And a terminal's colours, and control characters.
_UNSPOKEN = regex.compile(rf"(?P<run>{PICTURES})|{INVISIBLE}|\x1b\[[0-9;]*m|[\0-\x08\x0e-\x1b\x7f]")
# How much of the text on either side is looked at.
_CONTEXT = 12
# "I ❤️ you", "press the 🔔".
_BEFORE_A_WORD = regex.compile(r"(?:\b(?:I|[Ww]e|an?|[Tt]he)) \Z")


def without_unspoken(text: str, language: str | None = None) -> tuple[str, list[str]]:
    """The text with words for the pictures that carry a value, and the ornaments that it lost.

    Invisible characters go too. The words are in `language`, or else in English.
    """
    dropped = []

    def said(found: regex.Match[str]) -> str:
        if not found["run"]:
            return ""
        start, end = found.span()
        before = text[max(start - _CONTEXT, 0) : start].rpartition("\n")[2]
        words = for_pictures(found[0], before, text[end : end + _CONTEXT], language)
        if not words.strip():
            dropped.append(found[0])
        return words

    return _UNSPOKEN.sub(said, text), dropped


def for_pictures(
    run: str, before: str, after: str, language: str | None, *, is_value: bool = False
) -> str:
    """What is said for a match of `PICTURES`, with the spaces that part it from its neighbours.

    Args:
        run: The pictures.
        before: The end of its line's text so far.
        after: What follows, at least up to the first character that is no space.
        language: That of the words.
        is_value: Whether it is all that a cell or an item says.
    """
    pictures = _ONE.findall(run)
    signs = "".join(picture[0] for picture in pictures)
    last, following = before.rstrip()[-1:], after.lstrip(" \t")[:1]
    is_value |= last in (":", "：", "=") or (last == "," and following in ("", ",", "\n"))
    is_a_word = bool(_BEFORE_A_WORD.search(before)) or (last.isdigit() and not is_mood(run))
    if signs in ("✖", "✕") and last.isdigit() and following.isdigit():
        return "×"
    if signs == "➡" and last.isalnum() and following.isalnum():
        return "→"
    if set(signs) <= set(_SIGNS) and (following.strip() or not is_value):
        return "".join(map(_SIGNS.__getitem__, signs))
    if set(signs) == {"★"} and not (is_value or last):
        return run  # an ornament of print, which may part two scenes
    if set(signs) <= _STARS and (len(signs) > 1 or is_value or is_a_word):
        words = [_rating(len(signs.replace("☆", "")), len(signs), language)]
    else:
        is_named = is_value or is_a_word
        words = [
            said
            for picture, same in groupby(pictures)
            if (said := _said(picture, len(list(same)), before, language, is_named=is_named))
        ]
    if not words:  # an ornament between two words keeps them apart
        return " " * (before[-1:].isalnum() and after[:1].isalnum())
    # Without a comma, "❌ errors" would be "no errors".
    comma = "," * (following.isalnum() and (signs[-1] in _MARKS or not is_a_word))
    return f"{' ' * bool(before[-1:].strip())}{', '.join(words)}{comma}{' ' * after[:1].isalnum()}"


def _said(picture: str, count: int, before: str, language: str | None, *, is_named: bool) -> str:
    """For `count` of the same picture."""
    sign = picture[0]
    if sign in _MARKS and not before.lower().endswith(" the "):
        return ", ".join([word_for(_MARKS[sign], language)] * count)
    if _LETTERS.match(sign):
        return unicodedata.name(sign).replace(" WITH EXCLAMATION MARK", "").split()[-1]
    if sign in _SIGNS and not is_named:
        return _SIGNS[sign] * count
    is_a_nod = sign == "👍" and before.rstrip().endswith((".", "!"))  # "Sure! 👍"
    if is_named or sign in _MARKS or (sign in _SIGNALS and not is_a_nod):
        name = _name(picture, language)
        return name if count == 1 else f"{count} {name}"
    return ""


def _rating(filled: int, total: int, language: str | None) -> str:
    if language_code(language) != "en":
        return f"{filled}/{total}" if filled < total else f"{filled} {_name('⭐', language)}"
    return f"{f'{filled} out of ' * (filled < total)}{total} star{'s' * (total > 1)}"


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
