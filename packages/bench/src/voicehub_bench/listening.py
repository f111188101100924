"""Checks the speech of finished runs, and counts the words that it lost."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from tqdm import tqdm

from voicehub.plugin import Checker
from voicehub_bench.timing import Heard, Run
from voicehub_narrate.internal import WORD


def listen(runs: Iterable[Run], checker: Checker) -> None:
    """Give a verdict to each piece of each call that did not fail."""
    pieces = [
        (piece, call.row.script.lines[0].voice.language)
        for run in runs
        for call in run.calls
        for piece in call.pieces
        if not call.error
    ]
    for piece, language in tqdm(pieces, "Listening", unit=" pieces", leave=False, disable=None):
        piece.verdict = checker.check(piece.audio, piece.text, language)


def lost_words(piece: Heard) -> int:
    """The words that are missing or wrong. A fault that spoils no word, as noise, counts as one."""
    verdict = piece.verdict
    if verdict is None or verdict.ok:
        return 0
    if verdict.wrong:
        return sum(len(WORD.findall(word.text)) or 1 for word in verdict.wrong)
    written, heard = (WORD.findall(text.casefold()) for text in (piece.text, verdict.heard))
    kept = SequenceMatcher(None, written, heard, autojunk=False).get_matching_blocks()
    return len(written) - sum(block.size for block in kept) or 1
