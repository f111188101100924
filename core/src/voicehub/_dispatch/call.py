"""A call: what the caller asked for, checked before anything is sent."""

from __future__ import annotations

import random
import re
from collections.abc import AsyncIterable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from voicehub._dispatch.retry import MAX_RETRIES
from voicehub._schema.validate import checked_unicode
from voicehub._text.measure import is_speakable
from voicehub.errors import InvalidInputError

if TYPE_CHECKING:
    from voicehub._checker import Checker
    from voicehub._dispatch.session import Session

Text = str | Iterable[str] | AsyncIterable[str]

NOTHING_TO_SAY = "There is nothing to say: the text is empty, or has no letter or digit."
_LINE_BREAK = re.compile(r"[^\S\n\r\v\f\x85\u2028\u2029]?[\n\r\v\f\x85\u2028\u2029]\s*")


_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")  # colours, from a piped program


class Call:
    def __init__(
        self,
        session: Session,
        text: Text,
        options: Mapping[str, Any],
        stream: bool,
        checker: Checker | None = None,
    ) -> None:
        if isinstance(text, bytes | bytearray | Mapping) or not isinstance(
            text, Iterable | AsyncIterable
        ):
            raise InvalidInputError("The text must be a string, or an iterable of strings.")
        self.session, self.text, self.stream, self.checker = session, text, stream, checker
        self._adapter = adapter = session.adapter
        #: The options as the caller gave them, validated; `options` is what the adapter gets.
        self.given = session.validator.validate(options)
        self.options = options = dict(self.given)
        self.max_audio_seconds: float | None = options.pop("max_audio_seconds", None)
        self.max_retries: int = options.pop("max_retries", MAX_RETRIES)
        self.concurrency: int = options.pop("concurrency", adapter.concurrency)
        piece_chars = options.pop("piece_chars", None)
        adapter.check(options)
        limit = adapter.piece_chars(options)
        if limit is None and piece_chars:
            adapter.refuse("cannot split the text with these options, so piece_chars is no use.")
        self.piece_chars: int | None = piece_chars or limit
        self.needs_text = adapter.needs_text(options)
        #: Whether the caller chose the seed or the budget, so that a bad take is not redone.
        self.fixed = any(
            name in options or name in session.config.extra_body
            for name in ("seed", "max_new_tokens")
        )
        self.requested_seed: int | None = options.get("seed")
        if session.config.transport == "tokens" and session.validator.accepts("seed"):
            options.setdefault("seed", random.SystemRandom().getrandbits(63))  # so it can be told
        if isinstance(text, str):
            if not self.has_speech(text):
                raise InvalidInputError(NOTHING_TO_SAY)
            self.check_text(text)

    def has_speech(self, text: str) -> bool:
        tag = self._adapter.turn_tag
        return not self.needs_text or is_speakable(tag.sub("", text) if tag else text)

    def check_text(self, text: str) -> None:
        self._adapter.check_text(checked_unicode(text, "The text"), self.options)

    def spoken(self, text: str) -> str:
        """A piece's text as the engine receives it."""
        text = _TERMINAL_CODE.sub("", text).strip()
        return text if self._adapter.keeps_line_breaks else _LINE_BREAK.sub(" ", text)
