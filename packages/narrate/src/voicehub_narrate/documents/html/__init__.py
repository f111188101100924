"""HTML and XHTML. Markdown, EPUB and DOCX are all read through this."""

from voicehub_narrate.documents.html.elements import ELEMENTS

__all__ = ["ELEMENTS"]
