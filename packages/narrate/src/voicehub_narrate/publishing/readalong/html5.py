"""Rewrites a page of EPUB 2, which is XHTML 1.1, as EPUB 3 allows it."""

import html
import re
from xml.sax.saxutils import quoteattr

from voicehub_narrate.publishing.readalong.page import ATTRIBUTE, TOKEN

_ELEMENTS = {
    "acronym": ("abbr", ""),
    "big": ("span", "font-size: larger"),
    "tt": ("span", "font-family: monospace"),
}
_IN_A_TABLE = "col colgroup tbody td tfoot th thead tr"
#: Each attribute that is gone, the elements that had it, and the style that does its work.
_ATTRIBUTES = {
    name: (set(elements.split()), style)
    for names, elements, style in (
        ("align", _IN_A_TABLE, "text-align"),
        ("valign", _IN_A_TABLE, "vertical-align"),
        ("width", "col colgroup img table", "width"),
        ("height", "img", "height"),
        ("cellspacing", "table", "border-spacing"),
        ("char charoff axis", _IN_A_TABLE, ""),
        ("abbr scope", "td", ""),
        ("cellpadding frame rules summary", "table", ""),
        ("charset coords rev shape", "a link", ""),
        ("longdesc profile scheme version", "head html img meta", ""),
    )
    for name in names.split()
}
_XML_ENTITIES = ("&amp;", "&apos;", "&gt;", "&lt;", "&quot;")


def as_html5(markup: str, title: str) -> str:
    """`title` is for a page that has none."""
    markup = re.sub(r"<title\s*(?:/>|>\s*</title>)", lambda _: _title(title), markup, count=1)
    return TOKEN.sub(_token, re.sub(r"&\w{1,32};", _by_number, markup))


def _title(title: str) -> str:
    return f"<title>{html.escape(title)}</title>"


def _by_number(entity: re.Match[str]) -> str:
    """The names came from the old document type."""
    text = html.unescape(entity[0])
    is_known = entity[0] not in _XML_ENTITIES and ";" not in text
    return "".join(f"&#{ord(character)};" for character in text) if is_known else entity[0]


def _token(token: re.Match[str]) -> str:
    if not (tag := token["tag"]):
        return "<!DOCTYPE html>" if token[0].lower().startswith("<!doctype html") else token[0]
    name, style = _ELEMENTS.get(tag, (tag, ""))
    if token["end"]:
        return f"</{name}>"
    values = {key: value[1:-1] for key, value in ATTRIBUTE.findall(token["rest"])}
    slash = "/" if token["rest"].endswith("/") else ""
    if tag == "meta" and "http-equiv" in values:
        if values["http-equiv"].lower() == "content-type":
            return f'<meta charset="utf-8"{slash}>'
        return token[0].replace("http-equiv", "name", 1)
    styles, before = [style], dict(values)
    for key, value in before.items():
        elements, style = _ATTRIBUTES.get(key, ((), ""))
        if tag in elements and not (tag == "img" and value.isdecimal()):
            styles.append(style and f"{style}: {value}{'px' * value.isdecimal()}")
            del values[key]
    if tag == "table" and values.pop("border", "0") != "0":
        values["border"] = "1"
    if values == before and name == tag:
        return token[0]
    if style := "; ".join(filter(None, [*styles, values.get("style")])):
        values["style"] = style
    listed = "".join(f" {key}={quoteattr(html.unescape(value))}" for key, value in values.items())
    return f"<{name}{listed}{slash}>"
