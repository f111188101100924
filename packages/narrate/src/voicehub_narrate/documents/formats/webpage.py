"""An HTML file: a book on one page, or an article that was saved from the web."""

from pathlib import Path
from urllib.parse import unquote

from voicehub_narrate.documents import credits
from voicehub_narrate.documents.blocks import Manuscript
from voicehub_narrate.documents.html.roles import menus
from voicehub_narrate.documents.html.text import PageReader
from voicehub_narrate.documents.html.tree import attribute, own_text, parse
from voicehub_narrate.documents.omissions import Omissions


def read_webpage(html: str, path: Path, omissions: Omissions, voice_language: str) -> Manuscript:
    root = parse(html, str(path))
    omissions.source += own_text(root)
    tags = [
        ((attribute(tag, "name") or attribute(tag, "property")).lower(), attribute(tag, "content"))
        for tag in root.find_all("meta")
    ]

    def meta(*names: str) -> list[str]:
        """The values of the first of these names that the page has."""
        found = ([value for key, value in tags if key == name and value] for name in names)
        return next(filter(None, found), [""])

    title = root.select_one("head > title")
    covers = [attribute(link, "href") for link in root.select("link[rel~=coverpage]")]
    language = attribute(root, "lang") or attribute(root, "xml:lang") or meta("dc.language")[0]
    document = Manuscript(
        title=meta("dc.title", "og:title")[0] or ("" if title is None else title.text),
        author=credits.names(meta("author", "dc.creator", "dcterms.creator")),
        narrator=credits.names(meta("narrator")),
        date=credits.date(meta("date", "dc.date", "dcterms.date", "article:published_time")[0]),
        language=credits.language(language),
        cover=credits.picture_beside(path, unquote([*covers, *meta("og:image")][0])),
    )
    reader = PageReader(str(path), omissions, document.language or voice_language)
    document.blocks = reader.read(root, menus=menus(root))
    return document
