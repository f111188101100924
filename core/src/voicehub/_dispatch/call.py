"""A call: what the caller asked for, checked before anything is sent."""

import asyncio
import random
import re
from collections import Counter
from collections.abc import AsyncIterable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, cast

from voicehub._contract.checker import Aligner, as_checker, get_aligner
from voicehub._contract.text_stage import Cutter
from voicehub._dispatch.backend import BoundBackend
from voicehub._dispatch.retry import MAX_RETRIES
from voicehub._media.text.cutting import split
from voicehub._media.text.languages import language_code
from voicehub._media.text.measure import ENOUGH_TO_CLONE, is_speakable
from voicehub._media.text.pieces import Piece
from voicehub._media.text.tags import ANY_MARK, SPEECH_TAG
from voicehub._plugins.hooks import plugin_manager
from voicehub._schema.options import TEXT_OPTIONS
from voicehub._schema.validate import checked_unicode
from voicehub._types import Audio, Options
from voicehub._warnings import call_warnings
from voicehub.errors import (
    InvalidInputError,
    LLMBackendCompatibilityError,
    NothingToSayError,
    OptionalDependencyError,
)

Text = str | Iterable[str] | AsyncIterable[str]
#: For a call whose options alone are checked.
NO_TEXT: Text = ()

_NOTHING_TO_SAY = "There is nothing to say: the text is empty, or has no words outside its markup."
_NEEDS_NO_STAGE: tuple[object, ...] = (False, {}, "", "plain", "error", "skip")
_LINE_BREAK = re.compile(r"[^\S\n\r\v\f\x85\u2028\u2029]?[\n\r\v\f\x85\u2028\u2029]\s*")
TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")  # colours, from a piped program


class CheckedCall:
    def __init__(
        self, backend: BoundBackend, text: Text, options: Mapping[str, Any], live: bool
    ) -> None:
        if isinstance(text, bytes | bytearray | Mapping) or not isinstance(
            text, Iterable | AsyncIterable
        ):
            raise InvalidInputError("The text must be a string, or an iterable of strings.")
        self.backend, self.text, self.live = backend, text, live
        self._adapter = adapter = backend.adapter
        options = dict(options)
        check = options.pop("check", None)  # it may be an object, which no schema describes
        #: The options as the caller gave them, validated; `options` is what the adapter gets.
        self.given = backend.validator.validate(options)
        #: As it was written, since validation takes its region off.
        self._language_option = options.get("language")
        self.options = options = dict(self.given)
        self.max_audio_seconds: float | None = options.pop("max_audio_seconds", None)
        self.min_audio_seconds: float | None = options.pop("min_audio_seconds", None)
        self.max_retries: int = options.pop("max_retries", MAX_RETRIES)
        self.concurrency: int = options.pop("concurrency", adapter.concurrency)
        #: Held while a checked take is being made, and not while it is listened to.
        self.making = asyncio.Semaphore(self.concurrency)
        self.word_timings: bool = options.pop("word_timings", False)
        self.pause_scale: float = options.pop("pause_scale", 1)
        piece_chars = options.pop("piece_chars", None)
        self._text_options = {name: options.pop(name) for name in TEXT_OPTIONS if name in options}
        adapter.check(options)
        limit = adapter.piece_chars(options)
        if limit is None and piece_chars:
            adapter.refuse("cannot split the text with these options, so piece_chars is no use.")
        self.piece_chars: int | None = piece_chars or limit
        self.needs_text = adapter.needs_text(options)
        # A live stream cannot take back what was heard, and a sound effect has no words.
        by_default = backend.support.can_skip_words and self.needs_text and not live
        self.checker = as_checker(check, by_default=by_default)
        self.given |= {} if check is None else {"check": check}
        #: Whether every take so far was listened to.
        self.checked = self.checker is not None
        #: Whether the caller chose the seed or the budget, so that a bad take is not redone.
        self.caller_fixed_sampling = any(
            name in options or name in backend.config.extra_body
            for name in ("seed", "max_new_tokens")
        )
        #: Whether a retake may be given a seed of VoiceHub's choosing.
        self.takes_seed = backend.validator.accepts("seed") and adapter.reseeds
        self.requested_seed: int | None = options.get("seed")
        if backend.config.transport == "tokens" and self.takes_seed:
            # Chosen here and not by the engine, so that the metadata can report it.
            options.setdefault("seed", random.SystemRandom().getrandbits(63))
        self.turn_tag = adapter.turn_tag
        #: The pieces, retries and tokens so far.
        self.counts: Counter[str] = Counter()
        language = adapter.voice_language(options) or language_code(options.get("language", ""))
        self.language = None if language == "auto" else language
        self.warnings = call_warnings.get()
        if self.word_timings and not adapter.times_words(options):
            self.aligner()
        self.split = partial(split, limit=self.piece_chars, language=self.language)
        self._alphabet = adapter.alphabet(options)
        self.stage = self._new_stage() if self.needs_text else None
        self._pieces: list[Piece] | None = None
        #: Whether `pieces` takes too little time to be worth a thread.
        self.cuts_quickly = isinstance(text, str) and len(text) < (1000 if self.stage else 20_000)
        if isinstance(text, str) and not self.stage:
            self._check_whole(text)
        elif self.cuts_quickly:
            self.pieces()

    async def prepare(self) -> Options:
        """The final options. Only a loaded model may know which text it cannot read."""
        options = await self.backend.prepare(self.options)
        if self.needs_text and (known := self._adapter.alphabet(options)) is not self._alphabet:
            self._alphabet, self._pieces, self.cuts_quickly = known, None, False
            self.stage = self._new_stage()
        return options

    def _new_stage(self) -> Cutter | None:
        options, adapter = dict(self._text_options), self._adapter
        asked = next((name for name in options if options[name] not in _NEEDS_NO_STAGE), None)
        has_forms = options.setdefault("spoken_forms", not adapter.reads_figures)
        text = self.text if isinstance(self.text, str) else None
        may_have_tags = self.text != NO_TEXT if text is None else ANY_MARK.search(text)
        tagged = may_have_tags and options.get("text_format") != "plain"
        annotated = text is not None and type(text) is not str  # a subclass tells the stage more
        wanted = asked or has_forms or self.turn_tag or tagged or annotated
        if not wanted and self._alphabet is None:
            return None
        options |= {"text": text, "language": self.language, "piece_chars": self.piece_chars}
        options |= {"alphabet": self._alphabet, "language_option": self._language_option}
        options["voice"] = self.options
        splitter = self.new_splitter() if text is None else None
        stage: Cutter | None = plugin_manager().hook.voicehub_text_stage(
            settings=options, adapter=adapter, split=self.split, splitter=splitter
        )
        if asked and not stage:
            raise OptionalDependencyError(f"The option {asked} needs VoiceHub's text extra.")
        return stage

    def aligner(self) -> Aligner:
        own = cast(Aligner, self.checker) if hasattr(self.checker, "align") else None
        if (found := own or get_aligner(self.language)) is None:
            raise OptionalDependencyError(
                f"{self.backend.support.label} gives no word timings, so word_timings needs "
                f"VoiceHub's align extra, with a model for {self.language or 'the language'}."
            )
        return found

    def pieces(self) -> list[Piece]:
        """Those of a text that was given whole. A stage's are checked as they will be spoken."""
        if not isinstance(text := self.text, str):
            return []
        if self._pieces is None and self.stage:
            pieces = self.stage.feed(checked_unicode(text, "The text")) + self.stage.finish()
            spoken = "".join(piece.spoken for piece in pieces)
            if self.has_speech(spoken) or not any(piece.pause for piece in pieces):
                self._check_whole(spoken)
            self._pieces = pieces
        self._pieces = self._pieces or self.split(text)
        return self._pieces

    def new_splitter(self) -> Cutter | None:
        """For arriving text, unless it must not be split."""
        from voicehub._media.text.splitter import Splitter

        if not self.piece_chars:
            return None
        cloning = self._adapter.holds_voice and self._adapter.invents_voice(self.options)
        least = ENOUGH_TO_CLONE if cloning else 0
        return Splitter(self.piece_chars, self.language or "", eager=True, least_first=least)

    def _check_whole(self, text: str) -> None:
        if not self.has_speech(text):
            raise self.nothing_to_say()
        self.check_text(text)

    def nothing_to_say(self) -> NothingToSayError:
        return NothingToSayError(" ".join([_NOTHING_TO_SAY, *self.warnings]))

    def is_whole(self, piece: Piece) -> bool:
        """Whether the piece is all of the text, and not one of several."""
        return piece.text == self.text

    def has_speech(self, text: str) -> bool:
        tag = self.turn_tag
        return not self.needs_text or is_speakable(tag.sub("", text) if tag else text)

    def check_text(self, text: str) -> None:
        is_unread = not self.stage and self._text_options.get("text_format") != "plain"
        if is_unread and (tag := SPEECH_TAG.search(text)):
            raise OptionalDependencyError(
                f"The tag {tag[0][:40]!r} needs VoiceHub's text extra. "
                "To have it read as it is written, set text_format to plain."
            )
        self._adapter.check_text(checked_unicode(text, "The text"), self.options)

    def spoken(self, text: str) -> str:
        """A piece's text as the engine receives it."""
        text = TERMINAL_CODE.sub("", text).strip()
        return text if self._adapter.keeps_line_breaks else _LINE_BREAK.sub(" ", text)

    def cloning(self, options: Options, take: Audio, text: str) -> Options | None:
        """`options`, changed to clone this take of `text`; None if the model cannot clone it."""
        with suppress(LLMBackendCompatibilityError):
            if self._adapter.holds_voice:
                clip = self.backend.clips.from_take(take)
                return self._adapter.hold_voice(options, clip, self.spoken(text))
        return None

    def warn_voice_may_change(self, reason: str) -> None:
        self._adapter.warn(
            f"{reason}, so the voice may change between pieces. For one steady voice, save a "
            "short take and use it as reference_audio with a model that clones."
        )
