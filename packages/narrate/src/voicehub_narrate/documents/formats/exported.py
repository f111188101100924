"""A book as a script to edit: Markdown that is read back just as it was written.

Other Markdown is tidied and searched for chapters and matter. A script has been through that once,
and a second time would change it. So only its headings, rules, emphasis, escapes and comments are
markup, and its front matter says that it is one.
"""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt

from voicehub import InvalidInputError
from voicehub.plugin import warn
from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.formats.markdown.front_matter import credited
from voicehub_narrate.documents.omissions import COMMENTS, Omissions
from voicehub_narrate.documents.structure.scenes import is_scene_break
from voicehub_narrate.documents.tags import SCRIPT_KEY

FORMAT = "1"
_FRONT_MATTER = re.compile(r"(?ms)(\s*+---.{0,65536}?)^---[ \t]*+$")
_RULES = ["heading", "hr", "newline", "escape", "entity", "emphasis"]
_COMMENT = re.compile(r"(?s)(?<!\\)<!--(?:\s*+chapter:(?P<title>[^<>]*?)|(?:(?!<!--).)*?)-->")
_MARKUP = re.compile(
    r"(?m)[\\*]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|<(?=!--)|^#|#$|^-(?=[- \t]*+$)"
)
_QUOTER = re.compile(r'<voice name="([^"<>]*+)">[^\w\s]')
_RULE = re.compile(r"([-*_])(?: *\1){2,}")


def write_script(document: Manuscript, cover: str) -> str:
    """`cover` is the name of a picture beside the script, or empty."""
    credits = ("title", "author", "narrator", "date", "language")
    fields = {
        SCRIPT_KEY: int(FORMAT),
        **{name: getattr(document, name) for name in credits},
        "cover": cover,
        "voice": document.voice,
        "dialogue": document.dialogue,
        "cast": document.cast,
        "ssml": any(block.is_ssml for block in document.blocks),
    }
    known = {name: value for name, value in fields.items() if value}
    front = yaml.safe_dump(known, allow_unicode=True, sort_keys=False, width=float("inf"))
    paragraphs = (part for block in document.blocks for part in _paragraphs(block))
    return "\n\n".join([f"---\n{front}---", *filter(None, paragraphs)]) + "\n"


def _paragraphs(block: Block) -> Iterator[str]:
    if block.is_ssml:
        yield block.text
        return
    lines = filter(None, map(str.strip, block.text.replace("\r", "\f").split("\n")))
    text, title = (" " if block.level else "\n").join(lines), _title(block.chapter or "")
    if block.scene and not is_scene_break(text):
        yield "* * *"
    if title and not (block.level and title == _title(text)):
        yield f"<!-- chapter: {html.escape(title, quote=False)} -->"
    if block.level:
        yield f"{'#' * (1 if title else max(block.level, 2))} {_escaped(text)}"
    elif title and not text:
        yield "&nbsp;"  # or the title would go to the next block, which may have its own
    else:
        yield text if block.scene and _RULE.fullmatch(text) else _escaped(text)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _title(text: str) -> str:
    return " ".join(text.split())


def read_script(text: str, path: Path) -> Manuscript:
    fields, text = _split(re.sub(r"\r\n?", "\n", text), path)
    document, omissions = credited(fields, path), Omissions(keep_all=False)
    cast, names = fields.get("cast") or {}, [fields.get(key, "") for key in ("voice", "dialogue")]
    if not (isinstance(cast, dict) and all(isinstance(n, str) for n in (*names, *cast.values()))):
        raise InvalidInputError(f"{path}: a voice is one name, and cast has lines of PART: VOICE.")
    document.cast, (document.voice, document.dialogue) = cast, names
    quoters = set(_QUOTER.findall(text))
    if document.dialogue and len(quoters) == 1 and not quoters & {document.dialogue, *cast}:
        warn(
            f"{path}: its dialogue line says {document.dialogue}, but its <voice> tags decide, "
            f"and they say {quoters.pop()}. Make the two agree."
        )
    if fields.get("ssml") == "true":
        document.blocks = [Block(text.strip(), is_ssml=True)]
        return document
    titles, line, done = list[tuple[int, str]](), 0, 0
    for comment in _COMMENT.finditer(text):
        line, done = line + text.count("\n", done, comment.start()), comment.start()
        if comment["title"] is None:
            omissions.add(COMMENTS, comment[0], f"line {line + 1}")
        else:
            titles.append((line, _title(html.unescape(comment["title"]))))
    document.blocks = list(_blocks(_COMMENT.sub(lambda c: "\n" * c[0].count("\n"), text), titles))
    document.left_out = omissions.listed()
    return document


def _split(text: str, path: Path) -> tuple[dict[str, Any], str]:
    """The front matter, and the text with that blanked. A cast must not be half read."""
    if not (front := _FRONT_MATTER.match(text)):
        raise InvalidInputError(f"{path}: end its front matter with a line of ---.")
    try:
        fields = yaml.load(front[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InvalidInputError(f"{path}: its front matter is not YAML: {error}") from None
    if not isinstance(fields, dict) or fields.get(SCRIPT_KEY) != FORMAT:
        raise InvalidInputError(f"{path}: this release reads only {SCRIPT_KEY}: {FORMAT}.")
    fields = {key.lower(): value for key, value in fields.items()}
    return fields, "\n" * front[0].count("\n") + text[front.end() :]


def _blocks(text: str, titles: list[tuple[int, str]]) -> Iterator[Block]:
    """Each of `titles` is that of the first block to end after its line."""
    lines, level, titles = text.split("\n"), 0, titles[::-1]
    for token in MarkdownIt("zero").enable(_RULES).parse(text):
        if token.type in ("heading_open", "heading_close"):
            level = len(token.markup) if token.nesting > 0 else 0
        elif token.map and token.type in ("inline", "hr"):
            start, end = token.map
            parts = ("\n" if p.type.endswith("break") else p.content for p in token.children or ())
            words = lines[start].strip() if token.type == "hr" else "".join(parts)
            block = Block(words, level, place=f"line {start + 1}", scene=is_scene_break(words))
            block.chapter = _title(words) if level == 1 else None
            while titles and titles[-1][0] < end:
                block.chapter = titles.pop()[1]
            yield block
