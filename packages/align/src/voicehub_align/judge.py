"""The verdict on a take: each word's time, and each fault with its place."""

from collections.abc import Callable, Iterator

from voicehub import Word
from voicehub.plugin import Samples, Verdict
from voicehub_align.ending import breaks_off, has_noise_after
from voicehub_align.letters import RATE, Letters
from voicehub_align.script import asides, terms
from voicehub_align.second_look import confirmed
from voicehub_align.stretches import MISHEARD, Stretch, stretches
from voicehub_align.timing import timed, when
from voicehub_text.internal import as_reason, describe_fault, in_quotes


def judge(
    samples: Samples, hear: Callable[[Samples], Letters], text: str, language: str | None
) -> Verdict:
    letters = hear(samples)
    found = _best_account(letters, text, language)
    seconds = len(samples) / RATE
    words = timed(text, found, letters, seconds)
    faults = []
    for fault in confirmed(samples, hear, letters, found, language):
        times = (when(frame, letters, seconds) for frame in (fault.first, fault.last))
        word = Word(text[slice(*fault.span)], fault.span, *times)
        faults.append((describe_fault(word.text, fault.heard), word))
    if not faults and words:
        faults = list(_wrong_ending(samples, words[-1], found[-1]))
    reason = as_reason([fault for fault, _ in faults])
    wrong = tuple(word for _, word in faults)
    return Verdict(not faults, letters.read(), reason, tuple(words), wrong)


def _best_account(letters: Letters, text: str, language: str | None) -> list[Stretch]:
    """An aside is taken to be read out if most of its words are heard."""
    spans = asides(text)
    found = stretches(letters, terms(text, language, letters.alphabet, spans))
    heard = {t.span: not s.is_missing and s.cost <= MISHEARD for s in found for t in s.terms}

    def is_read(start: int, end: int) -> bool:
        own = [is_heard for span, is_heard in heard.items() if start <= span[0] < end]
        return 2 * sum(own) > len(own)

    if (read_out := [span for span in spans if is_read(*span)]) == spans:
        return found
    return stretches(letters, terms(text, language, letters.alphabet, read_out))


def _wrong_ending(samples: Samples, word: Word, last: Stretch) -> Iterator[tuple[str, Word]]:
    if any(term.kind == "tag" for term in last.terms):  # it may ask for any sound
        return
    if has_noise_after(samples, word.end):
        noise = Word("", (word.span[1], word.span[1]), word.end, len(samples) / RATE)
        yield "there is noise after the last word", noise
    elif breaks_off(samples, is_misheard=last.cost > MISHEARD):
        yield f"it breaks off in {in_quotes(word.text)}", word
