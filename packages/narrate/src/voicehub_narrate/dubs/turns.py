"""What each speaker says in a cue, without its styling and what is there only to be seen."""

import html
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from voicehub.internal import is_speakable
from voicehub_narrate.documents.omissions import Omissions
from voicehub_narrate.dubs.cues import Cue

_SOUNDS, _REPEATS, _RUBY = "descriptions of sounds", "repeats in rolling captions", "ruby text"
_LAYERS = "cues that are shown twice at once"

_LINE_BREAK = re.compile(r"\\N|(?i:<br ?/?>)")
_WORD_TIME = r"<(?:\d+:)?\d\d:\d\d\.\d{3}>"
_STYLING = re.compile(
    rf"""(?ix) <\ ?/?\ ?[biu]\ ?> | </?(?:[biusc]|em|strong|ruby)(?:\.[^\s<>]*+)?>
    | </?(?:font|span|lang)\b[^<>]*+> | {_WORD_TIME}
    | \{{ (?: \\[^{{}}]*+ | /?[biu] | [ycfsp]:[^{{}}\s]*+ ) \}}  # {{\an8}}, {{i}} and {{y:i}}"""
)
#: Notes around sung words, and marks that only lay text out.
_ORNAMENT = re.compile("[♩♪♫♬🎵🎶\u200e\u200f\u202a-\u202e\u2060]")
_RUBY_TEXT = re.compile(r"(?i)<rt>([^<]*+)(?:</rt>)?")
_VOICE = re.compile(r"(?i)<v(?:\.[^\s<>]*+)?(?:\s([^<>]*+))?>|</v>")
_ENTITY = re.compile(r"&#?\w{1,30};")
_DASH = re.compile(r"[-‐–—]{1,2} ?|>>+ ?")
#: Each turn after the first, where two share a line: "- Who is it? - Me."
_NEXT_DASH = re.compile(r"(?<=[.!?…\])]) (?=[-‐–—] ?[^\W\d_])")
_LABEL = re.compile(r"(\w[\w .'’#-]{0,30}?) ?(\([^()]*\)|\[[^\[\]]*\])? ?[:：](?!\S) ?")
#: Not a pronunciation, which is [[ so ]] or [word](/so/), and not an aside, which has a stop.
_SOUND = re.compile(r"(?<!\[)\[[^\[\]]++\](?!\(/|\])|(?<!\])[(（][^()（）.!?…。\d]{3,}+[)）]")
_STOPS = tuple('.!?…:"”。！？-–—')


@dataclass(slots=True)
class Turn:
    """One speaker's words in one cue."""

    cue: Cue
    text: str
    speaker: str | None = None
    #: Whether a dash or a label says that the speaker has changed.
    is_new: bool = False


def named_in(cues: Sequence[Cue]) -> set[str]:
    """The speakers of the <v> tags, in lower case."""
    names = (name for cue in cues for line in cue.text for name in _VOICE.findall(line))
    return {_tidy(name).casefold() for name in names}


def turns_of(cues: Sequence[Cue], parts: Collection[str], omissions: Omissions) -> Iterator[Turn]:
    """In order. With `parts`, in lower case, a line may open with a label such as "ANA:"."""
    rolls = any(re.search(f"{_WORD_TIME}<c>", line) for cue in cues for line in cue.text)
    # Only in a file that writes a part's label as "Ana:" is "Ben:" one too, and not words to say.
    labels = (_LABEL.match(_STYLING.sub("", line).lstrip("-–— ")) for x in cues for line in x.text)
    has_names = any(x and x[1].casefold() in parts and x[1].istitle() for x in labels)
    above, shown = None, None
    for cue in cues:
        lines = _plain_lines(cue, omissions)
        # Styled subtitles draw one text in several layers.
        is_layer, shown = shown == (cue.start, lines), (cue.start, lines)
        if is_layer:
            omissions.add(_LAYERS, " ".join(line for _, line in lines), cue.place)
            continue
        # Rolling captions show each line again above the next.
        repeated, above = rolls and lines[:1] == above, lines[-1:]
        if repeated and lines:
            omissions.add(_REPEATS, lines.pop(0)[1], cue.place)
        for turn in _turns(cue, lines, parts, has_names, omissions):
            turn.text = _without_sounds(turn, omissions)
            if is_speakable(turn.text):
                yield turn


def _plain_lines(cue: Cue, omissions: Omissions) -> list[tuple[str | None, str]]:
    """Each line, or each part of one that <v> gives to another speaker, with that speaker."""
    text = _LINE_BREAK.sub("\n", "\n".join(cue.text)).replace(r"\h", " ")
    for ruby in _RUBY_TEXT.findall(text):
        omissions.add(_RUBY, ruby, cue.place)
    parts = [None, *_VOICE.split(_STYLING.sub("", _RUBY_TEXT.sub("", text)))]
    return [
        (re.sub('["“”<>]', "", _tidy(name or "")) or None, line)  # a <voice> tag must hold it
        for name, words in zip(parts[::2], parts[1::2], strict=True)
        for line in map(_tidy, (words or "").split("\n"))
        if line
    ]


def _tidy(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(_ORNAMENT.sub("", text).split())


def _turns(
    cue: Cue,
    lines: list[tuple[str | None, str]],
    parts: Collection[str],
    has_names: bool,
    omissions: Omissions,
) -> list[Turn]:
    lines = [
        (speaker, part)
        for speaker, line in lines
        for part in (_NEXT_DASH.split(line) if _DASH.match(line) else [line])
    ]
    # Before a figure a dash is a minus, unless the cue's other dashes show that it is not.
    has_dashes = any(_DASH.match(line) and not re.match(r".[.,$€£]?\d", line) for _, line in lines)
    turns, voiced = list[Turn](), None
    for speaker, line in lines:
        changes, voiced = not turns or speaker != voiced, speaker
        if dash := has_dashes and _DASH.match(line):
            line = line[dash.end() :]
        label = _LABEL.match(line) if parts else None
        is_name = label and (label[1].isupper() or (has_names and label[1].istitle()))
        if label and (label[1].casefold() in parts or (is_name and not speaker)):
            speaker, line = label[1], line[label.end() :]
            omissions.add(_SOUNDS, label[2] or "", cue.place)
        else:
            label = None
        if changes or dash or label:
            turns.append(Turn(cue, line, speaker, bool(dash or label)))
        else:
            turns[-1].text += f"\n{line}"
    return turns


def _without_sounds(turn: Turn, omissions: Omissions) -> str:
    """Words in brackets are spoken if they stand inside a sentence."""
    text, kept, done, between = " ".join(turn.text.split()), [], 0, True
    for sound in () if omissions.keep_all else _SOUND.finditer(text):
        if before := text[done : sound.start()].rstrip():
            between = before.endswith(_STOPS)
        after = text[sound.end() : sound.end() + 2].lstrip()[:1]
        kept.append(text[done : sound.start()])
        if between := between and not (after.islower() or after in tuple(",.;!?'’")):
            omissions.add(_SOUNDS, sound[0], turn.cue.place)
        else:
            kept.append(sound[0])
        done = sound.end()
    return " ".join("".join([*kept, text[done:]]).split())
