"""Tags: a model's own, which reach it as they are written, and SSML's, which the stage reads."""

import re
from collections.abc import Iterator
from html import unescape

from voicehub import InvalidInputError
from voicehub.internal import SPEECH_TAG
from voicehub_text.phonemes import Given, given_in, only_shown, without_phonemes

#: Whatever may be a model's own tag, such as `<laugh>` or `[S1]`.
TAG = "|".join(
    [
        r"\[\[[^\[\]]*+\]\]",  # [[ phonemes ]]
        r"\[[^\[\]\n]*+\]\(/[^()\[\n]*/\)",  # [word](/phonemes/)
        r"\[(?:[^\W\d][^\[\]\n$£€¥%°]*+|\d++)\]",  # [S1], [pause 2s], and a note's mark
        r"<\|[^<>|]*+\|>",  # <|speaker:0|>
        r"</?[A-Za-z#][^<>\n]*+(?<! )>|<[A-Za-z][^<>\n]*/>",  # <laugh>, <break time="2s" />
        r"\$\{[^{}\n]*+\}",  # ${token:25}
    ]
)
#: A terminal's colours are like tags: the core removes them, if they are still whole.
COLOUR = r"\x1b\[[0-9;?]{0,40}[A-Za-z]"
#: What is surely one, so that no word in it is respelt: `[breath]`, but not `[Ann said]`.
SURE_TAG = (
    r"<[^<>\s\d=][^<>]{0,60}>|\[(?:[a-z_-]{2,30}|[A-Z]{1,10}\d{1,2}|pause [\d.]{1,6}m?s)\]"
    rf"|\$\{{\w{{1,20}}:\w{{1,20}}\}}|{COLOUR}"
)
#: A voice that reads through espeak has no tags, but says these rightly: <laugh>, a note's [3].
ESPEAK_TAG = rf"</?[a-z]{{2,30}}/?>|\[\d{{1,4}}\]|{COLOUR}"

#: The longest that one pause may be, in seconds.
MAX_PAUSE = 60
#: The most characters of one of SSML's tags, and of all that a `sub` or `say-as` holds.
MAX_TAG = 1000
#: All of one of SSML's tags, with whatever quotation marks an editor has given it.
XML_TAG = (
    r"""<(?P<closes>/?)(?P<name>[\w:.-]{1,60}+)(?P<attributes>(?:["“”][^"“”<]{0,1000}+["“”]"""
    r"""|'[^'<]{0,1000}+'|[^<>"“”']){0,1000}+)>"""
)
#: Between backticks, a tag is only shown.
CODE = r"(?<!\w)`[^`\n]{1,200}+`"

ATTRIBUTE = re.compile(
    r"""([\w:-]++)\s*+=\s*+(?:"([^"]*)"|["“”]([^"“”]*)["“”]|['‘’]([^'‘’]*)['‘’]|([^\s/>]+))"""
)
#: The elements that hold a word, for which something else is said.
_HOLDERS = ("sub", "say-as", "phoneme")
_DURATION = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+) ?(ms|s)", re.IGNORECASE)


def parse_duration(text: str) -> float:
    """The seconds that "500ms" or "1.5s" stands for."""
    found = _DURATION.fullmatch(text.strip())
    seconds = float(found[1]) / (1000 if found[2].lower() == "ms" else 1) if found else -1
    if not 0 <= seconds <= MAX_PAUSE:
        raise InvalidInputError(f"a pause is up to {MAX_PAUSE}s, as 500ms or 1.5s, not {text!r}.")
    return seconds


def tag_attributes(tag: str) -> dict[str, str]:
    """A tag's attributes, by their names in lower case."""
    return {name.lower(): "".join(rest) for name, *rest in ATTRIBUTE.findall(tag)}


def speech_tags(text: str) -> Iterator[re.Match[str]]:
    """Each tag that the stage acts on, with its `name`.

    A `sub`, `say-as`, `phoneme` or `speak` is one match with all that it holds. One that is never
    closed, which the stage refuses, is the last.
    """
    element = re.compile(rf"(?is)(?:<\?[^<>]*>\s*)?{XML_TAG}")
    holder = re.compile(rf"{element.pattern}(?:(?<=/>)|.*?</(?P=name)\s*>|.*)")
    position = 0
    while found := re.compile(f"{SPEECH_TAG.pattern}|(?-x:{CODE})").search(text, position):
        position = found.end()
        if tag := element.match(text, found.start()):
            if tag["name"].lower() in (*_HOLDERS, "speak") and not tag["closes"]:
                tag = holder.match(text, found.start()) or tag
            position = tag.end()
            yield tag


def without_speech_tags(text: str) -> str:
    """As subtitles and titles show it: with what the tags hold, and a space for a pause."""
    parts, done = list[str](), 0
    for tag in speech_tags(text):
        shown = re.sub(rf"(?s)<[?!][^<>]*>|{XML_TAG}", _space_for, tag[0])
        parts += text[done : tag.start()], unescape(shown)
        done = tag.end()
    text = "".join(parts) + text[done:]
    return without_phonemes(re.sub(CODE, lambda code: " ".join(only_shown(code[0])), text))


def given_outside_code(text: str) -> Iterator[Given]:
    """Each pronunciation that a written text gives."""
    return given_in(re.sub(CODE, lambda code: re.sub("[][]", " ", code[0]), text))


def _space_for(tag: re.Match[str]) -> str:
    return "" if (tag["name"] or "").lower() in _HOLDERS else " "
