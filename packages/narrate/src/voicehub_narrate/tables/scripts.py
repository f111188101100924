"""From a row's cells to its script, with all that can be checked before any speech."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from voicehub import InvalidInputError, LLMBackendRequestError, VoiceHubError
from voicehub.internal import canonical, merge
from voicehub_narrate.script.cast import Cast
from voicehub_narrate.script.lines import Line, Part, Script
from voicehub_narrate.tables.cells import row_options
from voicehub_narrate.tables.clips import Row
from voicehub_narrate.tables.place import Place
from voicehub_text.internal import Excerpt, Lexicon
from voicehub_voices import StoredVoice, Voice

_SHOWN = 10
#: In seconds, as for one call. A row's clip is made in memory.
_MOST_SILENCE = 600
#: With one of these, a row replaces the default voice.
_SPEAKERS = ("voice", "reference_audio", "references", "speaker_embedding")
# Names that a common file system reserves, or that a command would read as a flag.
_BAD_NAME = re.compile(r'(?i)[\\:*?"<>|]|^$|^[.-]|[. ]$|^(con|prn|aux|nul|(com|lpt)[\d¹²³])(\.|$)')
_FORMULA_ERROR = re.compile(r"#(?:NAME\?|N/A|(?:VALUE|REF|DIV/0|NUM|NULL|SPILL|ERROR)!)")


class RowScripts:
    """Makes rows, and keeps their voices in `cast`. Paths in their cells start from `folder`."""

    def __init__(
        self, default: Voice, voices: Mapping[str, Voice], lexicon: Lexicon, folder: Place
    ) -> None:
        self._default, self._voices, self._lexicon, self._folder = default, voices, lexicon, folder
        self.cast = Cast()
        self._parts: dict[str, Part] = {}

    def row(self, name: str, line: int, cells: dict[str, Any]) -> Row:
        """The row with these cells, which are all but its id."""
        text = cells.pop("text", None)
        if type(text) not in (str, int, float):
            raise InvalidInputError("it has no text.")
        if _FORMULA_ERROR.fullmatch(text := str(text)):
            raise InvalidInputError(f"its text is a spreadsheet's error, {text}.")
        part, script, turn = self._part(cells), Script(), ""
        voice = self.cast[part]
        excerpt = Excerpt(text, lexicon=self._lexicon) if self._lexicon else text
        for piece in voice.plan(excerpt).pieces:
            if piece.pause:
                script.add_pause(piece.pause)
            else:
                script.lines.append(Line(part, piece, turn=turn))
                turn = script.lines[-1].next_turn
        if not script.lines:
            raise InvalidInputError("it has a pause, and nothing to say.")
        if script.lead + sum(each.pause for each in script.lines) > _MOST_SILENCE:
            raise InvalidInputError(f"its pauses add up to more than {_MOST_SILENCE} s.")
        return Row(name, line, text, voice, script)

    def _part(self, cells: dict[str, Any]) -> Part:
        """Rows with the same options share one."""
        if (name := json.dumps(cells, sort_keys=True, default=_stamp)) not in self._parts:
            voice = self._default
            if is_named := isinstance(cells.get("voice"), str) and cells["voice"] in self._voices:
                voice = self._voices[cells.pop("voice")]
            own = row_options(cells, voice.model.support, self._folder)
            has_clip = "reference_audio" in canonical(voice.options)
            if has_clip and (is_named or own.keys().isdisjoint(_SPEAKERS)):
                StoredVoice.check_beside(own)
            voice = Voice(voice.model, merge([voice.options, own]))
            self._parts[name] = self.cast.add(name, voice)
        return self._parts[name]

    def unconfirmed(self, rows: Iterable[Row]) -> Iterator[tuple[int, str]]:
        """The line and the problem of each row whose voice the engine lacks."""
        answers: dict[Part, str | None] = {}
        for row in rows:
            line = row.script.lines[0]
            if line.voice not in answers:
                answers[line.voice] = None
                try:
                    self.cast.plan(line).confirm()
                except LLMBackendRequestError:
                    raise
                except VoiceHubError as error:
                    answers[line.voice] = str(error)
            if refusal := answers[line.voice]:
                yield row.line, refusal


def row_id(cells: dict[str, Any], number: int) -> str:
    """Take the id out of the cells of the table's row of this number."""
    cell = cells.pop("id", f"{number:04}")
    name = re.sub(r"(?i)\.wav$", "", str(cell).strip())
    usable = type(cell) in (str, int) and name.isprintable() and 0 < len(name.encode()) <= 200
    if not usable or any(map(_BAD_NAME.search, name.split("/"))):
        raise InvalidInputError(
            f"the id {str(cell)[:40]!r} cannot be a file's name. Use letters, digits, - and _, "
            "and / after a subfolder."
        )
    return name


def problem_of(error: Exception) -> str:
    name = getattr(error, "filename", None)
    return f"{getattr(error, 'strerror', '')}: {name}" if name else str(error)


def refuse(table: object, errors: Iterable[tuple[int, str]]) -> None:
    """One error for all of the rows, with each different problem told once."""
    lines = defaultdict(list)
    for line, problem in errors:
        lines[problem].append(line)
    problems = [
        f"{table}, line {first}{f' and {len(more)} more' if more else ''}: {problem}"
        for problem, (first, *more) in lines.items()
    ]
    if problems:
        refusal = InvalidInputError(problems[0])
        for problem in problems[1:_SHOWN]:
            refusal.add_note(problem)
        if len(problems) > _SHOWN:
            refusal.add_note(f"... and {len(problems) - _SHOWN} more.")
        raise refusal


def _stamp(cell: Any) -> str:
    """Parquet's cells may hold what JSON cannot, such as a clip."""
    return hashlib.sha256(cell).hexdigest() if isinstance(cell, bytes) else repr(cell)
