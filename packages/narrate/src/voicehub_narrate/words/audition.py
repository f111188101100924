"""A list of words, as a script."""

from collections.abc import Iterable

from voicehub.internal import is_speakable
from voicehub.plugin import Piece
from voicehub_narrate.script.lines import Line, Script
from voicehub_narrate.words.listing import Word
from voicehub_text.internal import inline

_PAUSE = 0.8


def audition_script(words: Iterable[Word]) -> Script:
    """A line for each reading, in the voice that has it first. A dropped word has none."""
    script = Script()
    for word in words:
        for reading in word.readings:
            use = reading.uses[0]
            line, said = use.sentence.line, use.spoken.strip()
            if reading.phonemes and use.entry:  # its sentence may add an ending
                said = use.entry
            elif reading.phonemes and word.kind == "heteronym":
                said = inline(use.word, reading.phonemes)
            if is_speakable(said):
                script.lines.append(Line(line.voice, Piece(0, f"{said}."), _PAUSE, turn=line.turn))
    return script
