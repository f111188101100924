"""DOCX files, written from their XML."""

import io
import zipfile

NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:{prefix}"' for prefix in ("w", "r", "m", "mc", "a", "c", "v", "o", "x")
)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tag(name, *inside, **attributes):
    name = name if ":" in name else f"w:{name}"
    listed = "".join(f' w:{key}="{value}"' for key, value in attributes.items())
    return f"<{name}{listed}>{''.join(inside)}</{name}>"


def part(name, *inside):
    return f"<w:{name} {NAMESPACES}>{''.join(inside)}</w:{name}>"


def run(words, *settings):
    return tag("r", tag("rPr", *settings) if settings else "", tag("t", words))


def p(*inside, style="", item=None, settings=""):
    """Words become a run. `item` is a list's number, or that and a level."""
    settings += tag("pStyle", val=style) if style else ""
    if item:
        name, level = item if isinstance(item, tuple) else (item, 0)
        settings += tag("numPr", tag("ilvl", val=level), tag("numId", val=name))
    runs = (one if one.startswith("<") else run(one) for one in inside)
    return tag("p", tag("pPr", settings), *runs)


def field(code, result=None, data=""):
    def mark(kind, inside=""):
        return tag("r", tag("fldChar", inside, fldCharType=kind))

    code = code if code.startswith("<") else tag("r", tag("instrText", code))
    stored = "" if result is None else mark("separate") + result
    return mark("begin", data) + code + stored + mark("end")


def text_box(*paragraphs):
    content = tag("txbxContent", *paragraphs)
    forms = tag("mc:Choice", tag("drawing", content)), tag("mc:Fallback", tag("pict", content))
    return tag("r", tag("mc:AlternateContent", *forms))


def level(depth, form, text, *more):
    return tag("lvl", tag("numFmt", val=form), tag("lvlText", val=text), *more, ilvl=depth)


def style(name, *inside):
    return tag("style", *inside, styleId=name)


_LISTS = {
    1: level(0, "lowerLetter", "(%1)"),
    2: level(0, "upperRoman", "Chapter %1."),
    3: level(0, "bullet", "o"),
    4: level(0, "decimal", "%1.") + level(1, "decimal", "%1.%2"),
    5: level(0, "bullet", "☒") + level(1, "none", "Note:"),
    6: level(0, "lowerLetter", "%1.", tag("start", val=28)),
    7: level(0, "upperRoman", "%1.") + level(1, "decimal", "%1.%2", tag("isLgl")),
}
_STYLES = (
    style("Kapitel", tag("pPr", tag("outlineLvl", val=0), tag("numPr", tag("numId", val=2)))),
    style("T", tag("name", val="toc 1")),
    style("Card", tag("name", val="Index Card")),
    style("Secret", tag("rPr", tag("vanish"))),
    style("Answer", tag("basedOn", val="Secret")),
    style("Greek", tag("rPr", tag("rFonts", ascii="Symbol"))),
    style("Loop", tag("basedOn", val="Loop")),
)


def docx(*body, links=(), **changes):
    """Each of `links` is a kind, a file's name, and its content. The name is also its id."""
    lists = [tag("abstractNum", levels, abstractNumId=n) for n, levels in _LISTS.items()]
    lists += [tag("num", tag("abstractNumId", val=n), numId=n) for n in _LISTS]
    again = tag("lvlOverride", tag("startOverride", val=7), level(0, "decimal", "Step %1"), ilvl=0)
    lists += [tag("num", tag("abstractNumId", val=4), again, numId=8)]
    listed = (f'<R Id="{name}" Type="x/{kind}" Target="{name}"/>' for kind, name, _ in links)
    files = {
        "word/document.xml": part("document", tag("body", *body)),
        "word/_rels/document.xml.rels": f"<Rs>{''.join(listed)}</Rs>",
        "word/numbering.xml": part("numbering", *lists),
        "word/styles.xml": part("styles", *_STYLES),
        "word/footnotes.xml": part("footnotes", tag("footnote", p("Oak."), id=2)),
        "docProps/core.xml": "<c><title>The Mill</title><creator>Ann; Bo</creator>"
        "<created>2001-05-02T10:00:00Z</created><language>en-GB</language></c>",
    }
    return zipped(files | {f"word/{name}": content for _, name, content in links} | changes)
