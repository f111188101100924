"""The result of `plan`."""

from functools import cached_property
from typing import Any

from voicehub._dispatch.call import CheckedCall
from voicehub._dispatch.threads import run_blocking
from voicehub._media.text.pieces import Piece
from voicehub._model.output import TTSOutput
from voicehub._schema.options import CONTROLS
from voicehub._types import Audio
from voicehub._warnings import collecting


class Plan:
    """A call that has passed every check that needs no engine."""

    def __init__(self, call: CheckedCall) -> None:
        self._call = call
        if call.stage:
            collecting(call.warnings).run(call.pieces)  # a long text is not checked yet
        #: With the model's defaults, under their canonical names, and with clips read into
        #: `Clip`s. They can be passed to `generate` and `stream`.
        self.options: dict[str, Any] = call.backend.with_clips(call.given)
        #: The most text for one request; None if this text must not be split.
        self.piece_chars = call.piece_chars
        #: The code of the voice's language, or else of the option's; None if neither is known.
        self.language = call.language
        #: The warnings that the checks gave.
        self.warnings = list(call.warnings)
        #: What `generate` would check each take with, if anything.
        self.checker = call.checker
        #: How many pieces are made at once.
        self.concurrency = call.concurrency
        #: What marks a change of speaker, if anything. A piece must open with its turn's tag.
        self.turn_tag = call.turn_tag
        #: Whether another take may be asked for by giving a `seed`.
        self.takes_seed = call.takes_seed and "seed" not in call.backend.config.extra_body
        #: Whether the family times its own words, and so needs no aligner.
        self.times_words = call.backend.adapter.times_words(call.options)
        #: Whether each request would make up a voice of its own.
        self.invents_voice = call.backend.adapter.invents_voice(call.options)

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """The written and the spoken text of each request, and each pause."""
        return tuple(p for p in self._call.pieces() if p.pause or self._call.has_speech(p.spoken))

    @property
    def speakers(self) -> list[str]:
        """The names that `speaker_name` takes, if the voice has several speakers."""
        return self._call.backend.adapter.list_speakers(self._call.options)

    def confirm(self) -> None:
        """Make the checks that need the engine or a loaded model, such as that the voice exists."""
        run_blocking(self._call.prepare())
        collecting(self._call.warnings).run(self._call.pieces)

    def in_voice_of(self, output: TTSOutput, text: str) -> dict[str, Any] | None:
        """Options that clone the voice of this take of `text`; None if that cannot be done."""
        own = {name: value for name, value in self.options.items() if name not in CONTROLS}
        controls = {name: value for name, value in self.options.items() if name in CONTROLS}
        cloning = self._call.cloning(own, Audio(output.audio, output.sample_rate), text)
        return None if cloning is None else {**cloning, **controls}

    def warn_voice_may_change(self) -> None:
        """The warning for several pieces in an invented voice that `in_voice_of` cannot keep."""
        self._call.warn_voice_may_change("cannot clone its own voice here")
