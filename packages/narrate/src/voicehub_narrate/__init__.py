"""Books and tables, spoken as jobs that resume and whose words can be checked."""

from importlib import import_module
from typing import TYPE_CHECKING

_MODULES = {
    "Book": "book",
    "BookFile": "jobs.summary",
    "Chapter": "script.chapters",
    "Edition": "publishing.edition",
    "JobSettings": "jobs.settings",
    "LeftOut": "documents.omissions",
    "Outcome": "jobs.summary",
    "Pauses": "script.script",
    "Progress": "jobs.progress",
    "Summary": "jobs.summary",
    "Table": "tables.table",
    "UnfinishedJobError": "jobs.summary",
    "Voice": "jobs.voice",
}

if TYPE_CHECKING:
    from voicehub_narrate.book import Book
    from voicehub_narrate.documents.omissions import LeftOut
    from voicehub_narrate.jobs.progress import Progress
    from voicehub_narrate.jobs.settings import JobSettings
    from voicehub_narrate.jobs.summary import BookFile, Outcome, Summary, UnfinishedJobError
    from voicehub_narrate.jobs.voice import Voice
    from voicehub_narrate.publishing.edition import Edition
    from voicehub_narrate.script.chapters import Chapter
    from voicehub_narrate.script.script import Pauses
    from voicehub_narrate.tables.table import Table
else:

    def __getattr__(name: str) -> object:
        """Every command loads this package, and must not pay for its parsers."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = [
    "Book",
    "BookFile",
    "Chapter",
    "Edition",
    "JobSettings",
    "LeftOut",
    "Outcome",
    "Pauses",
    "Progress",
    "Summary",
    "Table",
    "UnfinishedJobError",
    "Voice",
]
