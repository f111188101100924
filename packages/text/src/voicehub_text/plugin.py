"""The core's hook. Only the parts that a call's text and options need are imported."""

from collections.abc import Callable, Mapping
from typing import Any

from voicehub.plugin import Adapter, Cutter, Piece, hookimpl, warn


@hookimpl
def voicehub_text_stage(
    settings: Mapping[str, Any],
    adapter: Adapter,
    split: Callable[[str], list[Piece]],
    splitter: Cutter | None,
) -> Cutter:
    """The stage for one call."""
    from voicehub_text.excerpt import Excerpt
    from voicehub_text.forms.order import DateOrder
    from voicehub_text.markup import reader_for
    from voicehub_text.piece import PhonemeVoice, Pronouncing
    from voicehub_text.pronounced import Pronunciations
    from voicehub_text.screening.screen import Screen
    from voicehub_text.stage import Stage
    from voicehub_text.wording import Forms, Wording

    text, language = settings["text"], settings["language"]
    text_format = settings.get("text_format")
    has_forms = settings.get("spoken_forms", not adapter.reads_figures)
    reader = reader_for(text_format, text, language, adapter, warn)
    voice = PhonemeVoice(adapter, settings["voice"]) if isinstance(adapter, Pronouncing) else None
    # The forms are such a voice's own, so it reads them in plain text too.
    is_plain = text_format == "plain"
    if (voice or not is_plain) and (text is None or "[" in text or "<" in text):
        from voicehub_text.markup.notations import WholeNotations

        reader = WholeNotations(reader)
    if has_forms and not language and adapter.reads_figures:  # so it was asked for
        warn("Figures are left to the model: spoken_forms needs a language, and none is known.")
    screen, forms = Screen(adapter, settings), None
    if has_forms and (language or not adapter.reads_figures):
        order = DateOrder(settings.get("language_option"), text or "")
        # Markdown's reader has found its formulas, and knows which dollar signs are code.
        forms = Forms(language or "und", order, None if text_format == "markdown" else screen.add)
    excerpt = text if isinstance(text, Excerpt) else None
    lexicon = None
    if source := settings.get("lexicon"):
        from voicehub_text.lexicon.entries import lexicon_of

        lexicon = lexicon_of(source)
    given = Pronunciations(screen.add, warn, are_taken=bool(voice), is_plain=is_plain)
    wording = Wording(excerpt.lexicon if excerpt else None, lexicon, forms, adapter, given)
    cut = split if settings["piece_chars"] else None
    return Stage(reader, wording, screen, cut, splitter, excerpt, voice)
