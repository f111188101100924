"""From a manuscript's blocks to a script: who says each sentence, and the silence after it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from voicehub import InvalidInputError, NothingToSayError, VoiceHubError
from voicehub.internal import CONTROLS, in_turn, is_speakable, merge
from voicehub.plugin import Piece, sentences
from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.script.cast import Cast
from voicehub_narrate.script.lines import Line, Part, Script
from voicehub_narrate.script.written import without_tags
from voicehub_text import DIRECTION
from voicehub_text.internal import (
    MAX_PAUSE,
    Excerpt,
    Lexicon,
    Survey,
    as_prose,
    direction_end,
    speech_tags,
    tag_attributes,
    tagged_sentences,
)
from voicehub_voices import Voice

#: With one space between them, "$10" and "500" in two columns would be one number.
_COLUMN_END = re.compile(r"(?<=\d)(?=(?:\t| [ \t])[ \t]*+[-−+]?\d)")
#: A sentence shorter than this sounds clipped alone, so it joins a neighbour.
_TINY = 12
# A sentence is one take, also where its spoken forms make it too long for one request.
_UNCUT = {"piece_chars": CONTROLS["piece_chars"]["maximum"]}
_ROLE = re.compile(r"^[^\S\n]*([^\s:：<>][^\n:：<>]{0,39})[:：]", re.MULTILINE)


@dataclass(frozen=True)
class Pauses:
    """Seconds of silence."""

    sentence: float = 0.4
    paragraph: float = 0.6
    #: Before and after a heading.
    heading: float = 1.0

    def __post_init__(self) -> None:
        if not all(0 <= seconds <= MAX_PAUSE for seconds in vars(self).values()):
            raise InvalidInputError(f"A pause must be from 0 to {MAX_PAUSE} seconds.")


class ScriptWriter:
    """`voices` has a voice, or the name of one of the narrator's model, for each role."""

    def __init__(
        self,
        narrator: Voice,
        voices: Mapping[str, Voice | str],
        lexicon: Lexicon,
        pauses: Pauses,
        survey: Survey,
    ) -> None:
        self.script, self.cast = Script(), Cast()
        self._narrator, self._voices = narrator, voices
        self._lexicon, self._pauses, self._survey = lexicon, pauses, survey
        self._roles = {role.casefold(): role for role in voices}
        self._parts: dict[str | None, Part] = {}
        #: The names in the <voice> tags that are open.
        self._open: list[str] = []
        self._chapter: str | None = None
        self._block = -1
        #: For each voice that has spoken, the tag of its turn, if its model has such tags.
        self._turns: dict[Part, str] = {}
        #: Whether the text set the pause after the last line. The usual pauses yield to that.
        self._set_by_hand = False

    def add(self, block: Block) -> None:
        """Add the lines of the manuscript's next block."""
        self._block += 1
        if block.chapter and (title := without_tags(block.chapter)):
            self._chapter = title
        pause = self._pauses.heading if block.level else self._pauses.paragraph
        self._usual_pause(pause)
        for role, speech in self._speeches(block):
            for text, tag in [(speech, None)] if block.is_ssml else _stretches(speech):
                try:
                    self._add(text, tag, role, block)
                except VoiceHubError as error:
                    where = block.place and f"{block.place}, "
                    error.args = (f"At {where}{text.strip()[:40]!r}: {error}",)
                    raise
        self._usual_pause(pause)

    def finish(self) -> None:
        """End the script. Refuse one that is empty, or has a <voice> still open."""
        if self._open:
            raise InvalidInputError(f'<voice name="{self._open[-1]}"> has no </voice>.')
        if not self.script.lines:
            raise InvalidInputError("There is nothing to say: it has no letter or digit.")
        if not self._set_by_hand:
            self.script.lines[-1].pause = 0

    def _speeches(self, block: Block) -> Iterator[tuple[str | None, str]]:
        """A line that opens with "NAME:" gives that role the rest of the paragraph."""
        role, start = None, 0
        has_roles = self._roles and not (block.level or block.is_ssml)
        for found in _ROLE.finditer(block.text) if has_roles else ():
            if found[1].strip().casefold() in self._roles:
                yield role, block.text[start : found.start()]
                role, start = found[1].strip(), found.end()
        yield role, block.text[start:]

    def _add(self, text: str, tag: str | None, role: str | None, block: Block) -> None:
        if tag == "voice":
            self._change_voice(text)
            return
        if not (is_speakable(text) or any(self._lexicon.matches(text))):
            return  # so a voice that says nothing is never loaded
        part = self._part(role or (self._open[-1] if self._open else None))
        if tag == "break":  # one of no length gives no piece, and still replaces the usual pause
            self._pause(sum(piece.pause for piece in self._planned(text, part, block)))
        elif block.is_ssml:
            self._say(text, part, block)
        else:
            text = _COLUMN_END.sub(",", text)
            for sentence in self._in_turns(" ".join(text.split()), part):
                self._say(sentence, part, block)

    def _change_voice(self, tag: str) -> None:
        values = tag_attributes(tag)
        if tag.startswith("</"):
            if not self._open:
                raise InvalidInputError(
                    'no <voice> is open. To open one, write <voice name="NAME">.'
                )
            self._open.pop()
        elif list(values) != ["name"] or not values["name"].strip():
            raise InvalidInputError('write <voice name="NAME">.')
        else:
            self._open.append(values["name"].strip())

    def _part(self, name: str | None) -> Part:
        name = name and self._roles.get(name.casefold(), name)
        if name not in self._parts:
            voice = self._narrator if name is None else self._voices.get(name, name)
            if isinstance(voice, str):
                options = merge([self._narrator.options, {"voice": voice}])
                voice = Voice(self._narrator.model, options)
            self._parts[name] = self.cast.add(name, voice)
        return self._parts[name]

    def _in_turns(self, text: str, part: Part) -> Iterator[str]:
        """The sentences that have words, each opening with the tag of its turn."""
        tag, turn = part.turn_tag, self._turns.get(part)
        if turn is None and tag is DIRECTION and (end := direction_end(text)):
            turn, text = text[:end], text[end:]
        for sentence in _written_sentences(text, part):
            text, turn = in_turn(tag, as_prose(tag, sentence), turn or "")
            self._turns[part] = turn
            if is_speakable(tag.sub("", text) if tag else text) or any(self._lexicon.matches(text)):
                yield text

    def _planned(self, text: str, part: Part, block: Block) -> tuple[Piece, ...]:
        """There are none if the voice's lexicon or the text's markup leaves nothing."""
        voice, options = self.cast[part], _UNCUT if part.piece_chars else {}
        text_format = "plain"  # for which most voices skip the stage
        if block.level or block.is_ssml or self._lexicon or "<" in text or "[" in text:
            text = Excerpt(text, heading=bool(block.level), lexicon=self._lexicon)
            text_format = "ssml" if block.is_ssml else "tagged"
        place = block.place or f"the paragraph {block.text[:30]!r}"
        with self._survey.at(place), suppress(NothingToSayError):
            return voice.plan(text, text_format=text_format, **options).pieces
        return ()

    def _say(self, text: str, part: Part, block: Block) -> None:
        is_ssml = block.is_ssml or any(tag["name"] == "speak" for tag in speech_tags(text))
        for planned in self._planned(text, part, block):
            if planned.pause:
                self._pause(planned.pause)
                continue
            for piece in _spoken_sentences(planned, part) if is_ssml else [planned]:
                if is_speakable(piece.spoken):
                    turn = self._turns.get(part, "")
                    line = Line(
                        part, piece, self._pauses.sentence, self._chapter, turn, self._block
                    )
                    self.script.lines.append(line)
                    self._turns[part] = line.next_turn
                    self._chapter, self._set_by_hand = None, False

    def _pause(self, seconds: float) -> None:
        if (lines := self.script.lines) and not self._set_by_hand:
            lines[-1].pause, self._set_by_hand = 0, True
        self.script.add_pause(seconds)

    def _usual_pause(self, seconds: float) -> None:
        if (lines := self.script.lines) and not self._set_by_hand:
            lines[-1].pause = max(lines[-1].pause, seconds)


def _stretches(text: str) -> Iterator[tuple[str, str | None]]:
    """Each tag that ends a sentence, with its name, and the text between them."""
    done = 0
    for tag in speech_tags(text):
        if (name := tag["name"].lower()) in ("break", "voice"):
            yield from ((text[done : tag.start()], None), (tag[0], name))
            done = tag.end()
    yield text[done:], None


def _written_sentences(text: str, part: Part) -> list[str]:
    """Takes end where sentences do, so that an edit in one moves none of the others."""
    if (limit := part.piece_chars) is None:
        return [text]
    starts = [sentence.start for sentence in tagged_sentences(text, limit, part.language)]
    return [group.text.strip() for group in _grouped(text, starts, limit)]


def _spoken_sentences(piece: Piece, part: Part) -> list[Piece]:
    """Only the stage can read SSML, so its sentences are found in what is spoken."""
    if (limit := part.piece_chars) is None:
        return [piece]
    cuts = [sentence.start for sentence in sentences(piece.spoken, limit, part.language)[1:]]
    # The characters of one alias all have the same source.
    starts = [at for at in cuts if piece.source(at - 1, at) != piece.source(at, at + 1)]
    return piece.divided(_grouped(piece.spoken, [0, *starts], limit))


def _grouped(text: str, starts: list[int], limit: int) -> list[Piece]:
    """The sentences that start at these places, with each tiny one joined to a neighbour."""
    edges = [0]
    for start, end in pairwise([*starts[1:], len(text)]):
        if not _is_tiny(text[edges[-1] : start]) or end - edges[-1] > limit:
            edges.append(start)
    if len(edges) > 1 and _is_tiny(text[edges[-1] :]) and len(text) - edges[-2] <= limit:
        edges.pop()
    return [Piece(start, text[start:end]) for start, end in pairwise([*edges, len(text)])]


def _is_tiny(text: str) -> bool:
    # In bytes, a Chinese character counts for the three letters that it is worth.
    return len(text.strip().encode(errors="replace")) < _TINY
