"""Each piece as subtitles show it: its written words, at the times when they are said."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

import regex

from voicehub import OptionalDependencyError, Word
from voicehub.plugin import get_aligner
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.jobs.voice import Piece
from voicehub_narrate.script.script import without_tags
from voicehub_text.internal import Passage

# Text without spaces is timed by the character. Signs are part of a word; punctuation is not.
_WIDE, _MARK = r"\p{Han}\p{Hiragana}\p{Katakana}", r"[\p{P}--[%#&@]]"
_TOKEN = regex.compile(
    rf"(?V1)[{_WIDE}]|(?:-(?=\d)|(?!{_MARK}))(?:[^\s{_WIDE}—–])+(?<!{_MARK})",
)


def passage(folder: JobFolder, piece: Piece, start: float, end: float, *, by_word: bool) -> Passage:
    """With `by_word`, a take whose words cannot be timed is an error."""
    tag, tempo = piece.speaker.turn_tag, piece.speaker.tempo
    text = without_tags(tag.sub(" ", piece.written) if tag else piece.written)
    if (said := _said(folder, piece)) is None and by_word:
        raise OptionalDependencyError(
            f"The take of {piece.name} has no word timings. Install VoiceHub's align extra, or, "
            "if the model times its words, make the takes again in another --job-folder."
        )
    said = [
        replace(w, start=start + w.start / tempo, end=start + w.end / tempo) for w in said or ()
    ]
    return Passage(text, start, end, list(as_written(text, said)))


def _said(folder: JobFolder, piece: Piece) -> Sequence[Word] | None:
    if stored := folder.words(piece.key):
        return stored
    language = piece.speaker.language_code
    if piece.speaker.word_timings is False or (aligner := get_aligner(language)) is None:
        return None
    words = aligner.align(folder.audio(piece.key), piece.text, language)
    folder.store_words(piece.key, words)
    return words


def as_written(text: str, said: Sequence[Word]) -> Iterator[Word]:
    """The words of `text`, timed by those that were `said` for it after any respelling."""
    written, spoken = list(_TOKEN.finditer(text)), list(_tokens(said))
    keys = [token[0].casefold() for token in written], [word.text.casefold() for word in spoken]
    for _, first, last, begin, end in SequenceMatcher(None, *keys, autojunk=False).get_opcodes():
        # Written words that were replaced together share their readings' time.
        for index in range(last - first) if end > begin else ():
            each = (end - begin) / (last - first)
            start, stop = (
                _time(spoken, begin + each * n, ends)
                for n, ends in ((index, False), (index + 1, True))
            )
            token = written[first + index]
            yield Word(token[0], token.span(), start, stop)


def _tokens(words: Sequence[Word]) -> Iterator[Word]:
    for word in words:
        parts = _TOKEN.findall(word.text)
        for index, part in enumerate(parts):
            each = (word.end - word.start) / len(parts)
            yield Word(part, word.span, word.start + each * index, word.start + each * (index + 1))


def _time(words: Sequence[Word], place: float, ends: bool) -> float:
    """When `place` words have been said. Between two words, `ends` picks the end of the first."""
    index, share = divmod(round(place, 6), 1)
    if ends and not share:
        return words[int(index) - 1].end
    word = words[int(index)]
    return word.start + share * (word.end - word.start)
