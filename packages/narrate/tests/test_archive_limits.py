"""A few kilobytes of ZIP can stand for gigabytes of work, and are refused before it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from word_files import docx, p, zipped

from voicehub import InvalidInputError
from voicehub_narrate.documents.read import read_document
from voicehub_narrate.tables.rows import Shape, read_rows

MIB = 2**20
HEADER = '<row><c t="inlineStr"><is><t>text</t></is></c></row>'
ODS_ROW = '<table-row number-rows-repeated="{}"><table-cell><p>{}</p></table-cell></table-row>'


def xlsx(rows="", styles="", strings="", sheets=1):
    parts = {
        "worksheet": f"<worksheet><sheetData>{HEADER}{rows}</sheetData></worksheet>",
        "styles": f"<styleSheet><cellXfs><xf/>{styles}</cellXfs></styleSheet>",
        "sharedStrings": f"<sst>{strings}</sst>",
    }
    links = "".join(f'<R Id="{kind}" Type="x/{kind}" Target="{kind}"/>' for kind in parts)
    listed = '<sheet name="S" r:id="worksheet"/>' * sheets
    book = {
        "xl/workbook.xml": f'<workbook xmlns:r="r"><sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Rs>{links}</Rs>",
    }
    return zipped(book | {f"xl/{kind}": content for kind, content in parts.items()})


def ods(rows):
    return zipped({"content.xml": f"<a><table>{ODS_ROW.format(1, 'text')}{rows}</table></a>"})


def epub(page, uses=1, manifest=""):
    spine = '<itemref idref="a"/>' * uses
    package = f'<package><item id="a" href="a.html"/>{manifest}<spine>{spine}</spine></package>'
    container = '<container><rootfile full-path="p.opf"/></container>'
    return zipped({"META-INF/container.xml": container, "p.opf": package, "a.html": page})


def styled(definition):
    return docx(**{"word/styles.xml": f"<!DOCTYPE a [{definition}]><a/>".encode("utf-16")})


CASES = {
    "wide.xlsx": (lambda: xlsx(f"<row>{'<c/>' * 15_000_000}</row>"), "4,000,000 XML elements"),
    "styles.xlsx": (lambda: xlsx(styles="<xf/>" * 12_000_000), "4,000,000 XML elements"),
    "elems.docx": (lambda: docx("<w:p/>" * 5_000_000), "1,500,000 XML elements"),
    "less-wide.xlsx": (lambda: xlsx(f"<row>{'<c/>' * 3_000_000}</row>"), "in one row or cell"),
    "columns.xlsx": (lambda: xlsx(f"<row>{'<c/>' * 20_000}</row>"), "16,384 columns"),
    "fewer-styles.xlsx": (lambda: xlsx(styles="<xf/>" * 3_000_000), "200,000 styles"),
    "strings.xlsx": (lambda: xlsx(strings="<si/>" * 4_000_000), "4,000,000 XML elements"),
    "sheets.xlsx": (lambda: xlsx(sheets=20_000), "10,000 files"),
    "one-string.xlsx": (
        lambda: xlsx(
            '<row><c t="s"><v>0</v></c></row>' * 99, strings=f"<si><t>{'a' * MIB}</t></si>"
        ),
        "characters",
    ),
    "rows.xlsx": (lambda: xlsx("<row><c><v>7</v></c></row>" * 10**6), "200,000 rows"),
    "rows.ods": (lambda: ods(ODS_ROW.format(3_000_000, "Hi")), "200,000 rows"),
    "more-rows.ods": (lambda: ods(ODS_ROW.format(190_000, "Hi") * 20), "200,000 rows"),
    "cells.ods": (lambda: ods(f"<table-row>{'<table-cell/>' * 10**6}</table-row>"), "in one row"),
    "deep.ods": (lambda: ods("<a>" * 10**6), "nested more than 200 deep"),
    "spaces.docx": (lambda: docx(" " * 33 * MIB), "more than 32 MiB"),
    "deep.docx": (lambda: docx("<w:ins>" * 5000 + "</w:ins>" * 5000), "nested more than 200 deep"),
    "attributes.docx": (lambda: docx('<p a="" b="" c="" d=""/>' * 10**6), "XML attributes"),
    "tag.docx": (lambda: docx(f'<p a="{"a" * 30 * MIB}"/>'), "a tag of more than 2 MiB"),
    "names.docx": (lambda: docx(*(f"<a{n}/>" for n in range(30_000))), "different XML names"),
    "entity.docx": (lambda: styled('<!ENTITY a "a">'), "never expanded"),
    "default.docx": (lambda: styled('<!ATTLIST a b CDATA "c">'), "never expanded"),
    "files.docx": (lambda: docx(**{f"{n}{'a' * 60_000}": "" for n in range(80)}), "list of files"),
    "elems.epub": (lambda: epub("<p>a" * 5_000_000), "1,000,000 XML elements"),
    "manifest.epub": (lambda: epub("", manifest="<item/>" * 500_000), "200,000 XML elements"),
    "name.epub": (lambda: epub("", manifest=f"<{'a' * MIB}/>"), "an XML name"),
}


def read(path):
    if path.suffix in (".xlsx", ".ods"):
        return read_rows(path, Shape())
    return read_document(path, raw=False, encoding=None).blocks


@pytest.mark.parametrize("name", CASES)
def test_an_archive_past_a_limit_is_refused(write, name):
    make, message = CASES[name]
    with pytest.raises(InvalidInputError, match=message):
        read(Path(write(name, make())))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits a program's memory.")
def test_the_refusal_fits_under_a_cap_on_memory(write):
    names = [str(write(name, CASES[name][0]())) for name in list(CASES)[:3]]
    program = f"""
import resource, sys
sys.path.append({str(Path(__file__).parent)!r})
from test_archive_limits import InvalidInputError, Path, read
resource.setrlimit(resource.RLIMIT_DATA, (300_000_000, 300_000_000))
for name in {names}:
    try:
        read(Path(name))
    except InvalidInputError as error:
        print(error)
"""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=environment, check=True
    )
    assert done.stdout.count("XML elements") == 3


def test_a_far_off_row_costs_nothing(write):
    far = '<row r="2000000000"><c r="A2000000000"><v>7</v></c><c r="XFD2000000000"/></row>'
    assert read(Path(write("t.xlsx", xlsx(far)))) == [(2_000_000_000, {"text": "7"})]


def test_a_table_of_the_most_rows_is_read(write):
    rows = read(Path(write("t.xlsx", xlsx("<row><c><v>7</v></c></row>" * 200_000))))
    assert (len(rows), rows[-1]) == (200_000, (200_001, {"text": "7"}))


def test_a_long_novel_is_read(write):
    blocks = read(Path(write("a.docx", docx(*[p("The wheel turned all night. " * 20)] * 5000))))
    assert sum(len(block.text.split()) for block in blocks) == 500_000
