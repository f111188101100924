"""Speaking one piece: takes, until one is good."""

import asyncio
import random
import re
from contextlib import nullcontext
from functools import partial

from voicehub._contract.messages import Job
from voicehub._dispatch.buffer import PieceBuffer
from voicehub._dispatch.call import CheckedCall
from voicehub._dispatch.retry import back_off, cause_of, deadline, log, other_pace
from voicehub._dispatch.take import Take
from voicehub._media.audio.pcm import join
from voicehub._media.text.measure import weight
from voicehub._media.text.pieces import Piece, in_turn
from voicehub._types import Audio, Options
from voicehub.errors import (
    BadTakeError,
    LLMBackendRequestError,
    RunawaySpeechError,
    TruncatedSpeechError,
    WrongWordsError,
)

_SMALLEST_TO_SPLIT = 60


async def speak_piece(
    call: CheckedCall,
    piece: Piece,
    options: Options,
    buffer: PieceBuffer,
    speaker_tag: str = "",
    *,
    keep_audio: bool = False,
) -> list[tuple[Piece, Audio]]:
    """Put the piece's speech into `buffer`, or raise. With `keep_audio`, return it as well.

    A passing failure is retried, a bad take is redone with a new seed, and a truncated one is cut
    into smaller pieces.
    """
    backend, pending, retries, take = call.backend, [piece], 0, None
    spoken: list[tuple[Piece, Audio]] = []
    # An exclusive engine is held through a piece's retakes. Else a later piece could take it, fill
    # its buffer and wait for a listener who waits for this one. A checked take is buffered whole,
    # so it holds the engine only for its request (`Take.make`), and not during the check.
    turn = nullcontext() if call.checker else backend.right_to_send()
    try:
        async with turn, deadline(backend.config.timeout) as timeout:
            while pending:
                piece = pending[0]
                text, next_tag = in_turn(call.turn_tag, call.spoken(piece.spoken), speaker_tag)
                if call.word_timings and not backend.adapter.times_words(options):
                    call.aligner()  # the engine may just have said so: fail before any audio
                live = buffer.streams and not call.checker  # no one hears a take before its check
                job = Job(text, options, live, word_timings=call.word_timings)
                take = Take(
                    call, piece, job, partial(buffer.put, piece), timeout, keep_audio=keep_audio
                )
                try:
                    await take.make()
                except LLMBackendRequestError as failure:
                    error = backend.adapter.diagnose(failure)
                    if isinstance(error, RunawaySpeechError):
                        call.counts["runaways"] += 1
                    remedy = await _remedy(call, piece, options, buffer, error, retries, timeout)
                    pending[:1], options = remedy
                    retries = retries + 1 if pending[0] is piece else 0
                    call.counts["retries"] += 1
                else:
                    buffer.commit()
                    buffer.details = {**take.details, "seed": options.get("seed")}
                    call.counts.update(take.counts, pieces=1)
                    spoken += [(piece, audio) for audio in take.kept]
                    pending, retries, speaker_tag = pending[1:], 0, next_tag
    except LLMBackendRequestError as error:
        error.span = (start := _first_word_at(piece)), piece.span[1]
        error.discard = not buffer.withdraw() or (buffer.streams and start < piece.start)
        if take and len({audio.sample_rate for audio in take.held}) == 1:
            error.audio, error.sample_rate = join(take.held).samples, take.held[0].sample_rate
        backend.scrub(error)
        raise
    return spoken


async def _remedy(
    call: CheckedCall,
    piece: Piece,
    options: Options,
    buffer: PieceBuffer,
    error: LLMBackendRequestError,
    retries: int,
    timeout: asyncio.Timeout,
) -> tuple[list[Piece], Options]:
    """The pieces and the options to go on with after a failed take. Raises if there are none."""
    bad_take, truncated = isinstance(error, BadTakeError), isinstance(error, TruncatedSpeechError)
    withdrawn = buffer.withdraw(audio_is_wrong=bad_take and not truncated)
    if not withdrawn or retries >= call.max_retries:
        raise error from error.__cause__
    if not bad_take:
        if await back_off(error, retries, call.max_retries, timeout):
            return [piece], options
        raise error from error.__cause__
    about = f"Characters {piece.span[0]} to {piece.span[1]}: {cause_of(error)}."
    # A text that fits one request first gets another try whole, which keeps its intonation.
    if truncated and (retries or not call.is_whole(piece)) and (halves := _halves(call, piece)):
        log.info("%s Splitting them into %d pieces.", about, len(halves))
        return halves, options
    if call.caller_fixed_sampling:
        raise error from None
    is_greedy = options.get("temperature") == 0
    if isinstance(error, WrongWordsError) and (is_greedy or not call.takes_seed):
        if speeds := call.backend.support.schema["properties"].get("speed"):
            options = {**options, "speed": other_pace(call.options.get("speed", 1), speeds)}
        elif is_greedy:  # it would say the same again
            raise error from None
    elif call.takes_seed:  # an engine often has a fixed one, which would repeat the take
        options = {**options, "seed": random.SystemRandom().getrandbits(31)}
    seed = f", with seed {options['seed']}" if "seed" in options else ""
    log.info("%s Making another take%s.", about, seed)
    return [piece], options


def _first_word_at(piece: Piece) -> int:
    """Before the piece's own start, if it finishes the reading of a number or the like."""
    first = re.search(r"\w", piece.spoken)
    return min(piece.start, piece.source(*first.span())[0]) if first else piece.start


def _halves(call: CheckedCall, piece: Piece) -> list[Piece]:
    size = weight(piece.spoken)
    if size < _SMALLEST_TO_SPLIT or call.piece_chars is None:
        return []
    parts = piece.divided(call.split(piece.spoken, limit=size * 2 // 3))
    halves = [part for part in parts if call.has_speech(part.spoken)]
    return halves if len(halves) > 1 else []
