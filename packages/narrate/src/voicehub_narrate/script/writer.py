"""From a manuscript's blocks to a script: who says each sentence, and the silence after it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from voicehub import InvalidInputError, NothingToSayError, VoiceHubError
from voicehub.internal import CONTROLS, in_turn, is_speakable, merge
from voicehub.plugin import Piece, sentences
from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.script.cast import Cast, unreadable_option
from voicehub_narrate.script.clips import clip_in
from voicehub_narrate.script.labels import speeches
from voicehub_narrate.script.lines import Line, Part, Script
from voicehub_narrate.script.pauses import Edge, Pauses, is_one_sentence, usual_pause
from voicehub_narrate.script.written import without_tags
from voicehub_text import DIRECTION, Unreadable
from voicehub_text.internal import (
    Excerpt,
    Lexicon,
    Survey,
    as_one_text,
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
# Markdown's reader has taken the closing tag away.
_AUDIO_END = re.compile(r"[^\S\n]*+(?:\s*+</audio>|$)", re.IGNORECASE | re.MULTILINE)


def script_of(
    path: Path,
    blocks: Sequence[Block],
    narrator: Voice,
    voices: Mapping[str, Voice | str],
    lexicon: Lexicon,
    pauses: Pauses,
    *,
    unreadable: Sequence[Unreadable] = (),
    folder: Path | None = None,
) -> tuple[Script, Cast, list[Unreadable]]:
    """The script of the file at `path`, its cast, and the text that is skipped as unreadable.

    `voices` has a voice, or the name of one of the narrator's model, for each role. `unreadable`
    is what the file's reader has found already. Clips are found in `folder`.
    """

    def write(survey: Survey) -> tuple[_Writer, list[Unreadable]]:
        survey.add(unreadable)
        writer = _Writer(narrator, voices, lexicon, pauses, survey, folder)
        for block in blocks:
            writer.add(block)
        return writer, survey.places

    try:
        writer, skipped = as_one_text(write, unreadable_option(narrator))
        writer.finish()
    except VoiceHubError as error:
        error.args = (f"{path}: {error}",)
        raise
    return writer.script, writer.cast, skipped


class _Writer:
    def __init__(
        self,
        narrator: Voice,
        voices: Mapping[str, Voice | str],
        lexicon: Lexicon,
        pauses: Pauses,
        survey: Survey,
        folder: Path | None,
    ) -> None:
        self.script, self.cast = Script(), Cast()
        self._narrator, self._voices, self._folder = narrator, voices, folder
        self._lexicon, self._pauses, self._survey = lexicon, pauses, survey
        self._roles = {role.casefold(): role for role in voices}
        self._parts: dict[str | None, Part] = {}
        #: The names in the <voice> tags that are open.
        self._open: list[str] = []
        self._chapter: str | None = None
        self._block = -1
        #: For each voice that has spoken, the tag of its turn, if its model has such tags.
        self._turns: dict[Part, str] = {}
        #: What the text has had since the last sound, which decides the pause after that.
        self._passed: set[Edge] = set()

    def add(self, block: Block) -> None:
        """Add the lines of the manuscript's next block."""
        self._block += 1
        if block.chapter and (title := without_tags(block.chapter)):
            self._chapter = title
        edge: Edge = "heading" if block.level else "paragraph"
        self._passed |= {edge, "scene"} if block.scene else {edge}
        for role, speech in speeches(block, self._roles):
            before = ""
            for text, tag in [(speech, None)] if block.is_ssml else _stretches(speech):
                if tag is None:
                    if is_speakable(text) and is_one_sentence(before, text):
                        self._passed.add("clause")
                    before = (before + text).rstrip()[-40:] if before or is_speakable(text) else ""
                try:
                    self._add(text, tag, role, block)
                except VoiceHubError as error:
                    where = block.place and f"{block.place}, "
                    error.args = (f"At {where}{text.strip()[:40]!r}: {error}",)
                    raise
        self._passed.add(edge)

    def finish(self) -> None:
        """End the script. Refuse one that is empty, or has a <voice> still open."""
        if self._open:
            raise InvalidInputError(f'<voice name="{self._open[-1]}"> has no </voice>.')
        if not self.script.lines:
            raise InvalidInputError("There is nothing to say: it has no letter or digit.")

    def _add(self, text: str, tag: str | None, role: str | None, block: Block) -> None:
        if tag == "voice":
            self._change_voice(text)
            return
        if tag == "audio":
            clip = clip_in(self._folder, text)
            self._end_pause(None)
            self.script.add_clip(clip)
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
                    line = Line(part, piece, chapter=self._chapter, turn=turn, block=self._block)
                    self._end_pause(part)
                    self.script.lines.append(line)
                    self._turns[part], self._chapter = line.next_turn, None

    def _pause(self, seconds: float) -> None:
        self._passed.add("break")
        self.script.add_pause(seconds)

    def _end_pause(self, part: Part | None) -> None:
        """Give the last sound its pause, now that a clip or a line of this part follows it."""
        if last := self.script.last:
            is_turn = bool(part) and isinstance(last, Line) and last.voice is not part
            last.pause += usual_pause(self._pauses, self._passed, is_turn)
        self._passed = set()


def _stretches(text: str) -> Iterator[tuple[str, str | None]]:
    """Each tag that ends a sentence, with its name, and the text between them."""
    done = 0
    for tag in speech_tags(text):
        if (name := tag["name"].lower()) in ("audio", "break", "voice"):
            yield from ((text[done : tag.start()], None), (tag[0], name))
            done = tag.end()
            if name == "audio" and not tag[0].endswith("/>"):
                if not (end := _AUDIO_END.match(text, done)):
                    raise InvalidInputError(f"End {tag[0][:80]} with />. A clip holds no words.")
                done = end.end()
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
