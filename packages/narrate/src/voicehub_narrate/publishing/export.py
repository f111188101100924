"""Writes a book's script, and its cover beside it."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from voicehub import InvalidInputError
from voicehub.internal import Inputs
from voicehub.plugin import AtomicFile
from voicehub_audio.internal import books
from voicehub_narrate.documents.blocks import Manuscript
from voicehub_narrate.publishing.edition import FilePath


def export(
    name: FilePath, document: Manuscript, credits: books.Credits, inputs: Inputs, overwrite: bool
) -> None:
    from voicehub_narrate.documents.formats.exported import write_script

    def claim(target: FilePath) -> AtomicFile:
        try:
            return AtomicFile(target, inputs, replace=overwrite)
        except FileExistsError:
            raise InvalidInputError(
                f"{target} exists, and may hold your edits. Name another file, or replace it with "
                "--overwrite."
            ) from None

    script = claim(name)
    if (path := Path(script.path)).suffix.lower() not in (".md", ".markdown"):
        raise InvalidInputError(f"A script is Markdown, as script.md, and not {str(name)!r}.")
    files, cover_name = {}, ""
    if cover := credits.cover:
        picture = path.with_suffix(".cover" + (".png" if cover.data[1:4] == b"PNG" else ".jpg"))
        if not (picture.is_file() and picture.read_bytes() == cover.data):
            files[claim(picture)] = cover.data
        cover_name = picture.name
    names = {tag: getattr(credits, tag) for tag in ("author", "narrator", "date", "language")}
    text = write_script(replace(document, title=credits.album, **names), cover_name)
    with ExitStack() as stack:
        for file, data in {script: text.encode(), **files}.items():
            stack.enter_context(file.open()).write(data)
