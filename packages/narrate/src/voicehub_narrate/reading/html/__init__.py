"""HTML and XHTML. Markdown, EPUB and DOCX are all read through this."""

from voicehub_narrate.reading.html.elements import ELEMENTS

__all__ = ["ELEMENTS"]
