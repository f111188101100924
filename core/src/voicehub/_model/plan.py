"""The result of `plan`."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from voicehub._adapter import Audio
from voicehub._dispatch.call import Call
from voicehub._dispatch.threads import run_blocking
from voicehub._model.output import TTSOutput
from voicehub._schema.options import CONTROLS
from voicehub._text.pieces import Piece, split
from voicehub.errors import LLMBackendCompatibilityError


class Plan:
    """A call that has passed every check that needs no engine."""

    def __init__(self, call: Call, text: str) -> None:
        self._call, self._text = call, text
        #: With the model's defaults, under their canonical names, and with clips read into
        #: `Clip`s. They can be passed to `generate` and `stream`.
        self.options: dict[str, Any] = call.session.with_clips(call.given)
        #: The most text for one request; None if this text must not be split.
        self.piece_chars = call.piece_chars
        #: How many pieces are made at once.
        self.concurrency = call.concurrency
        #: What marks a change of speaker, if anything. A piece must open with its turn's tag.
        self.turn_tag = call.session.adapter.turn_tag
        #: Whether each request would make up a voice of its own.
        self.invents_voice = call.session.adapter.invents_voice(call.options)

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """The text of each request."""
        pieces = split(self._text, self.piece_chars)
        return tuple(p for p in pieces if self._call.has_speech(p.text))

    def confirm(self) -> None:
        """Make the checks that need the engine or a loaded model, such as that the voice exists."""
        run_blocking(self._call.session.prepare(self._call.options))

    def in_voice_of(self, output: TTSOutput, text: str) -> dict[str, Any] | None:
        """Options that clone the voice of this take of `text`; None if that cannot be done."""
        call, adapter = self._call, self._call.session.adapter
        if not adapter.holds_voice:
            return None
        try:
            clip = call.session.clips.from_take(Audio(output.audio, output.sample_rate))
            controls = {name: value for name, value in self.options.items() if name in CONTROLS}
            own = {name: value for name, value in self.options.items() if name not in CONTROLS}
            return {**adapter.hold_voice(own, clip, call.spoken(text)), **controls}
        except LLMBackendCompatibilityError:
            return None
