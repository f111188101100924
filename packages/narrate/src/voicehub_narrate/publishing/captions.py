"""Each line as subtitles show it: its written words, at the times when they are said."""

from collections.abc import Sequence

from voicehub import OptionalDependencyError, Word
from voicehub.internal import TakeWords
from voicehub.plugin import get_aligner
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.publishing.mix import Mix
from voicehub_narrate.script.lines import Line
from voicehub_narrate.script.written import subtitle
from voicehub_text.internal import Caption


def caption(mix: Mix, index: int, *, by_word: bool) -> Caption:
    """That of one of its lines. With `by_word`, a take whose words cannot be timed is an error."""
    line, (start, end) = mix.lines[index], mix.spans[index]
    if (said := _said(mix.folder, line)) is None and by_word:
        raise OptionalDependencyError(
            f"The take of {line.name} has no word timings. Install VoiceHub's align extra, or, "
            "if the model times its words, make the takes again in another --job-folder."
        )
    (text, places), words = subtitle(line), []
    take = TakeWords(line.piece, line.text, line.voice.turn_tag)
    for word in said or ():
        take.add(word)
    for word in take.words:
        first, last = (places[edge - line.piece.start] for edge in word.span)
        if shown := text[first:last].strip():
            times = (mix.time(index, seconds) for seconds in (word.start, word.end))
            words.append(Word(shown, (first, last), *times))
    return Caption(text, start / mix.rate, end / mix.rate, words, line.voice.name or "")


def _said(folder: JobFolder, line: Line) -> Sequence[Word] | None:
    if stored := folder.words(line.key):
        return stored
    language = line.voice.language_code
    if line.voice.word_timings is False or (aligner := get_aligner(language)) is None:
        return None
    words = aligner.align(folder.audio(line.key), line.text, language)
    folder.store_words(line.key, words)
    return words
