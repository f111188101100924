"""Runs the stage as the core does, with no model."""

import re
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

from voicehub._media.text.cutting import split
from voicehub._media.text.splitter import Splitter
from voicehub_text.plugin import voicehub_text_stage

ADAPTER = SimpleNamespace(html_like_tags=(), reads_figures=True, turn_tag=re.compile(r"\[S\d\]"))
#: As Piper and Kokoro are, which read through espeak.
PHONEMIC = SimpleNamespace(**{**vars(ADAPTER), "reads_figures": False, "turn_tag": None})
DEFAULTS = {"text_format": "markdown", "spoken_forms": False, "lexicon": None, "language": "en"}


def stage(whole=None, *, limit=300, warnings=None, adapter=ADAPTER, **settings):
    """For this whole text, or else for arriving text."""
    splitter = Splitter(limit, eager=True) if whole is None and limit else None
    settings = DEFAULTS | settings | {"text": whole, "piece_chars": limit}
    with patch("voicehub_text.plugin.warn", ([] if warnings is None else warnings).append):
        return voicehub_text_stage(settings, adapter, partial(split, limit=limit), splitter)


def whole(text, **settings):
    cutter = stage(text, **settings)
    return cutter.feed(text) + cutter.finish()


def arriving(parts, **settings):
    cutter = stage(**settings)
    return [piece for part in parts for piece in cutter.feed(part)] + cutter.finish()


def heard(pieces):
    """Each piece's words, or its seconds of silence."""
    said = (piece.pause or " ".join(piece.spoken.split()) for piece in pieces)
    return [item for item in said if item]


def said(text, **settings):
    return heard(whole(text, **settings))
