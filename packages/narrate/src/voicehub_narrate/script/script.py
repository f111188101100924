"""From a document's blocks to lines: who says what, and the silence after it."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from voicehub import InvalidInputError, NothingToSayError, VoiceHubError
from voicehub.internal import in_turn, is_speakable
from voicehub.plugin import sentences
from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.documents.html.elements import ELEMENTS
from voicehub_narrate.jobs.voice import Piece, Speaker
from voicehub_text import DIRECTION
from voicehub_text.internal import (
    MAX_PAUSE,
    Lexicon,
    Survey,
    as_prose,
    break_seconds,
    direction_end,
    tag_attributes,
)

#: A sentence shorter than this sounds clipped alone, so it joins a neighbour.
_TINY = 12

_DIRECTION = re.compile(r"(</?(?:break|voice)(?:\s[^<>]{0,200})?/?>)", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_ROLE = re.compile(r"^[^\S\n]*([^\s:：<>][^\n:：<>]{0,39})[:：]", re.MULTILINE)
_TAGS = re.compile(r"(?<!\w)<(?![\s/>])(?=(\w*))[^<>]{1,31}>")


@dataclass(frozen=True)
class Pauses:
    """Seconds of silence, added to whatever the model leaves."""

    sentence: float = 0.15
    paragraph: float = 0.6
    #: Before and after a heading.
    heading: float = 1.0

    def __post_init__(self) -> None:
        if not all(0 <= seconds <= MAX_PAUSE for seconds in vars(self).values()):
            raise InvalidInputError(f"A pause must be from 0 to {MAX_PAUSE} seconds.")


@dataclass(slots=True)
class Line:
    """A piece in its place in the book."""

    piece: Piece
    #: The name of its voice; None for the narrator.
    voice: str | None
    #: The title of the chapter that it opens.
    chapter: str | None
    #: Seconds of silence after it.
    pause: float = 0


def without_tags(text: str) -> str:
    """`text` as subtitles and titles show it: with no directions, and no model tags like <sigh>.

    An HTML element's tag, or one that the text closes, is the author's own and stays.
    """

    def shown(tag: re.Match[str]) -> str:
        return tag[0] if tag[1].lower() in ELEMENTS or f"</{tag[1]}>" in text else " "

    return " ".join(_TAGS.sub(shown, _DIRECTION.sub(" ", text)).split())


class Script:
    """`speaker_for` is given a voice's name, or None, and some text for it to speak."""

    def __init__(
        self,
        speaker_for: Callable[[str | None, str], Speaker],
        roles: Collection[str],
        lexicon: Lexicon,
        pauses: Pauses,
        survey: Survey,
    ) -> None:
        self.lines: list[Line] = []
        #: Seconds of silence before the first line.
        self.lead = 0.0
        self._speaker_for, self._lexicon, self._pauses = speaker_for, lexicon, pauses
        self._roles = {role.casefold() for role in roles}
        self._voices: list[str] = []
        self._chapter: str | None = None
        self._survey = survey
        #: For each voice that has spoken, the tag of its turn, if its model has such tags.
        self._turns_so_far: dict[Speaker, str] = {}
        #: Whether a <break> set the pause after the last line. The usual pauses yield to it.
        self._set_by_hand = False

    def add(self, block: Block) -> None:
        """Add the lines of the document's next block."""
        if block.chapter and (title := without_tags(block.chapter)):
            self._chapter = title
        pause = self._pauses.heading if block.level else self._pauses.paragraph
        self._pause(pause)
        for role, text in self._turns(block):
            for index, part in enumerate(_DIRECTION.split(text)):
                try:
                    if index % 2:
                        self._direct(part)
                    else:
                        tagged = self._voices[-1] if self._voices else None
                        self._say(" ".join(part.split()), role or tagged, block)
                except VoiceHubError as error:
                    raise type(error)(f"At {part.strip()[:40]!r}: {error}") from None
        self._pause(pause)

    def finish(self) -> None:
        """End the script. Refuse one that is empty, or has a <voice> still open."""
        if self._voices:
            raise InvalidInputError(f'<voice name="{self._voices[-1]}"> has no </voice>.')
        if not self.lines:
            raise InvalidInputError("There is nothing to say: it has no letter or digit.")
        if not self._set_by_hand:
            self.lines[-1].pause = 0

    def _turns(self, block: Block) -> Iterator[tuple[str | None, str]]:
        """A line that opens with "NAME:" gives that role the rest of the paragraph."""
        role, start = None, 0
        for found in _ROLE.finditer(block.text) if self._roles and not block.level else ():
            if found[1].strip().casefold() in self._roles:
                yield role, block.text[start : found.start()]
                role, start = found[1].strip(), found.end()
        yield role, block.text[start:]

    def _direct(self, tag: str) -> None:
        values = tag_attributes(tag)
        kind = tag[1:7].lower()
        if kind == "/voice":
            if not self._voices:
                raise InvalidInputError("no <voice> is open.")
            self._voices.pop()
        elif kind.startswith("voice"):
            if list(values) != ["name"] or not values["name"].strip():
                raise InvalidInputError('write <voice name="NAME">.')
            self._voices.append(values["name"].strip())
        elif kind != "/break":
            self._break(break_seconds(tag))

    def _break(self, seconds: float) -> None:
        if not self.lines:
            self.lead += seconds
        else:
            self.lines[-1].pause = seconds + (self.lines[-1].pause if self._set_by_hand else 0)
            self._set_by_hand = True

    def _pause(self, seconds: float) -> None:
        if self.lines and not self._set_by_hand:
            self.lines[-1].pause = max(self.lines[-1].pause, seconds)

    def _say(self, text: str, voice: str | None, block: Block) -> None:
        if not is_speakable(self._lexicon.respell(text)):
            return
        speaker = self._speaker_for(voice, text)
        tag, turn = speaker.turn_tag, self._turns_so_far.get(speaker)
        if turn is None and tag is DIRECTION and (end := direction_end(text)):
            turn, text = text[:end], text[end:]
        for written in _sentences(text, speaker.piece_chars, speaker.language):
            written, turn = in_turn(tag, as_prose(tag, written), turn or "")
            self._turns_so_far[speaker] = turn
            spoken = self._lexicon.respell(written)
            if not is_speakable(tag.sub("", spoken) if tag else spoken):
                continue
            with self._survey.at(block.place or f"the paragraph {block.text[:30]!r}"):
                spoken = _worded(spoken, speaker, bool(block.level))
            if spoken:
                piece = speaker.piece(spoken, written)
                self.lines.append(Line(piece, voice, self._chapter, self._pauses.sentence))
                self._chapter, self._set_by_hand = None, False


def _worded(text: str, speaker: Speaker, heading: bool) -> str:
    """With the voice's spoken forms and lexicon, which may leave nothing."""
    text_format = "plain"
    if heading:  # only Markdown can say that it is one, where "II" is a number
        text, text_format = "# " + _PUNCTUATION.sub(r"\\\g<0>", text), "markdown"
    try:
        return "".join(part.spoken for part in speaker.parts(text, text_format=text_format)).strip()
    except NothingToSayError:
        return ""


def _sentences(text: str, limit: int | None, language: str | None) -> list[str]:
    """Pieces end where sentences do, so that an edit in one moves none of the others."""
    if limit is None:
        return [text]
    groups = [""]
    for sentence in sentences(text, limit, language):
        if _is_tiny(groups[-1]) and len(groups[-1]) + len(sentence.text) <= limit:
            groups[-1] += sentence.text
        else:
            groups.append(sentence.text)
    if len(groups) > 1 and _is_tiny(groups[-1]) and len(groups[-2] + groups[-1]) <= limit:
        groups[-2:] = [groups[-2] + groups[-1]]
    return [group.strip() for group in groups if group.strip()]


def _is_tiny(text: str) -> bool:
    # In bytes, a Chinese character counts for the three letters that it is worth.
    return len(text.strip().encode(errors="replace")) < _TINY
