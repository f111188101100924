"""What only VoiceHub's own packages share. It may change in any release, and no family uses it."""

from voicehub_text.direction import as_prose, direction_end
from voicehub_text.excerpt import Excerpt
from voicehub_text.markup.links import with_sites
from voicehub_text.maths import FormulaError, find_formulas, read_mathml, read_tex
from voicehub_text.rules import Lexicon, LexiconSource, without_unspoken, word_for
from voicehub_text.subtitles import SUFFIXES, Passage, subtitles
from voicehub_text.survey import Survey, as_one_text
from voicehub_text.tags import (
    MAX_PAUSE,
    SPEECH_TAG,
    TAG,
    break_seconds,
    parse_duration,
    speech_tags,
    tag_attributes,
    tagged_sentences,
    without_speech_tags,
)
from voicehub_text.unreadable import settle
from voicehub_text.words import CHARACTER, RUN, UNSPACED, WORD

__all__ = [
    "CHARACTER",
    "MAX_PAUSE",
    "RUN",
    "SPEECH_TAG",
    "SUFFIXES",
    "TAG",
    "UNSPACED",
    "WORD",
    "Excerpt",
    "FormulaError",
    "Lexicon",
    "LexiconSource",
    "Passage",
    "Survey",
    "as_one_text",
    "as_prose",
    "break_seconds",
    "direction_end",
    "find_formulas",
    "parse_duration",
    "read_mathml",
    "read_tex",
    "settle",
    "speech_tags",
    "subtitles",
    "tag_attributes",
    "tagged_sentences",
    "with_sites",
    "without_speech_tags",
    "without_unspoken",
    "word_for",
]
