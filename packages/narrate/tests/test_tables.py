"""Tables as data sets and spreadsheets keep them, and the data set that batch writes."""

import datetime
import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import odfdo
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate import Table
from voicehub_testing import Reply, tone_wav

TABLES = Path(__file__).parent / "tables"
QUOTED = ['"Come in, she said.', "Nobody came that day.", 'It was late, he wrote."']


@pytest.fixture
def rows(model):
    def rows(path, **settings):
        return [(piece["id"], piece["text"]) for piece in Table(path, model, **settings).preview()]

    return rows


@pytest.mark.parametrize("name", ["quotes-pipe.csv", "quotes.tsv"])
def test_a_quotation_over_three_rows_leaves_them_three(rows, name):
    texts = [*QUOTED, "The end of it."]
    assert rows(TABLES / name) == [(f"row{n}", text) for n, text in enumerate(texts, 1)]


@settings(
    max_examples=100, derandomize=True, deadline=None, database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)  # fmt: skip
@given(
    st.lists(
        st.sampled_from(['"Go', 'on"', "ever on", '"Go"', '"雨', 'a "b"']), min_size=1, max_size=5
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from([("id", "text"), ("text", "id"), ("id", "text", "seed")]),
)
def test_no_quotation_mark_swallows_a_row(rows, write, texts, separator, columns):
    cells = [{"id": f"r{n}", "text": text, "seed": "1"} for n, text in enumerate(texts)]
    lines = [columns, *([row[name] for name in columns] for row in cells)]
    try:
        found = rows(write("t.csv", "\n".join(map(separator.join, lines))))
    except InvalidInputError:
        assert separator in ",;"  # where the marks must be CSV's own
    else:
        assert [(name, text.replace('"', "")) for name, text in found] == [
            (row["id"], row["text"].replace('"', "")) for row in cells
        ]


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_cell_of_several_lines_stays_one_row(rows, write, separator):
    text = "<|a:0|>Dear Ann,\n<|a:1|>yes, it cost 1,000; no more."
    assert rows(write("t.csv", f'id{separator}text\na{separator}"{text}"')) == [("a", text)]


def test_lines_that_are_joined_in_a_table_of_one_column_are_told(rows, write):
    with pytest.warns(VoiceHubWarning, match="at line 2"):
        assert len(rows(write("t.csv", "\n".join(["text", *QUOTED])))) == 1


@pytest.mark.parametrize("settings", [{}, {"columns": ["id", "-", "text"]}])
def test_an_ljspeech_list(rows, settings):
    assert rows(TABLES / "lj-metadata.csv", **settings) == [
        ("LJ900-0001", "The mill opened in eighteen eighty-four, and shut soon after."),
        ("LJ900-0002", '"Come in, she said.'),
        ("LJ900-0003", "Nobody came that day."),
        ("LJ900-0004", 'It was late," he wrote.'),
    ]


def test_a_seed_tts_list_clones_each_rows_clip(voicehub, engine, write):
    write("prompt-wavs/a.wav", tone_wav())
    flags = [flag.replace("CustomVoice", "Base") for flag in engine.flags]
    voicehub("batch", shutil.copy(TABLES / "meta.lst", "."), "-o", "out", "-j", "1", flags=flags)
    assert [
        (body["input"], body["ref_text"], body["ref_audio"][:10]) for body in engine.spoken
    ] == [
        ("The bus leaves at noon.", "The kettle is on.", "data:audio"),
        ("Bring a warm coat.", "The kettle is on.", "data:audio"),
    ]
    assert sorted(path.name for path in Path("out").glob("*.wav")) == ["utt1.wav", "utt2.wav"]


@pytest.mark.parametrize("settings", [{}, {"text_column": "Sentence"}])
def test_common_voices_columns(rows, settings):
    assert rows(TABLES / "common-voice.tsv", **settings) == [("x1", "The bus leaves at noon.")]


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ("a1|Yes, do", []),
        ("|||\na1|Yes, go|Yes, do|", []),
        ('"a1"|"Yes, do"', []),
        ("a1|Yes, do|ann", ["--columns", "id,text,-"]),
        ("id|text|who\na1|Yes, do|ann", ["--columns", "id,text,-"]),
        ('"Yes, do";a1', ["--columns", "text,id"]),
        ("a1\tYes, do", ["--columns", "id,text", "--separator", "tab"]),
        ("id~text\na1~Yes, do", ["--separator", "~"]),
        ('id,text,New Text\na1,No,"Yes, do"', ["--text-column", "new text"]),
        ('{"id": "a1", "line": "Yes, do"}', ["--text-column", "line"]),
    ],
)
def test_the_flags_say_what_the_file_does_not(voicehub, write, content, flags):
    found = voicehub("batch", write("t.txt", content), "--dry-run", "--json", *flags)
    assert [(piece["id"], piece["text"]) for piece in found] == [("a1", "Yes, do")]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("id,text\n" + "".join(f"r,{text}\n" for text in QUOTED), [], "line 2: .*joins 3 lines"),
        ("a1|Hello there|ann", [], "--columns"),  # the speaker must not be spoken
        ("id|words\na|Hi", [], "--text-column"),
        ("a1|Hi|Hi\na2|Ho|Ho|Hum", [], "line 2: more cells"),
        ("a|Hi", ["--columns", "id,words"], "must include text"),
        ("a|Hi", ["--separator", "||"], "one character"),
        ('{"text": "Hi"}', ["--columns", "text"], "JSON Lines"),
    ],
)
def test_what_cannot_be_told_is_refused(voicehub, write, content, flags, message):
    said = voicehub("batch", write("t.csv", content), "--dry-run", *flags, status=2)
    assert re.search(message, said)


def xlsx(*sheets, formats=None):
    book = openpyxl.Workbook()
    for number, lines in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}")
        for line in lines:
            sheet.append(line)
        for place, form in (formats or {}).items():
            sheet[place].number_format = form
    book.save("t.xlsx")
    return "t.xlsx"


def ods(*sheets):
    book = odfdo.Document("spreadsheet")
    book.body.clear()
    for number, lines in enumerate(sheets):
        book.body.append(table := odfdo.Table(f"S{number}"))
        for line in lines:
            (row := odfdo.Row()).extend_cells([odfdo.Cell(value) for value in line])
            table.append_row(row)
    book.save("t.ods")
    return "t.ods"


def edited(path, part, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    before, parts[part] = parts[part], change(parts[part].decode()).encode()
    assert parts[part] != before
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return path


def ods_of(*rows):
    def cell(text, times=1):
        content = text and f"<text:p>{text}</text:p>"
        repeats = f'table:number-columns-repeated="{times}"'
        return f"<table:table-cell {repeats}>{content}</table:table-cell>"

    xml = "".join(
        f'<table:table-row table:number-rows-repeated="{times}">'
        f"{''.join(cell(*each) for each in cells)}</table:table-row>"
        for times, *cells in rows
    )
    path = ods([["text"]])
    return edited(
        path, "content.xml", lambda s: s.replace("</table:table>", f"{xml}</table:table>")
    )


SHEET = "xl/worksheets/sheet2.xml"


@pytest.mark.parametrize("save", [xlsx, ods])
def test_a_workbook(voicehub, engine, save):
    lines = [["For May"], [], [None, "ID", "Text", "speed"], [None, 7, 'Café, "so"', 1.5], []]
    lines += [[None, "b", 1897]]
    voicehub("batch", save([["Notes"]], lines, [["text"]]), "-o", "out", "-j", "1")
    assert [(body["input"], body.get("speed")) for body in engine.spoken] == [
        ('Café, "so"', 1.5),
        ("1897", None),
    ]
    manifest = json.loads(Path("out/manifest.json").read_text("utf-8"))["rows"]
    assert [(row["file"], row["line"]) for row in manifest] == [("7.wav", 4), ("b.wav", 6)]


@pytest.mark.parametrize("save", [xlsx, ods])
def test_a_second_sheet_of_rows_is_refused_unless_it_is_hidden(rows, save):
    path = save([["text"], ["One"]], [["text"], ["Two"]])
    with pytest.raises(InvalidInputError, match="sheets 'S0' and 'S1'"):
        rows(path)
    if save is xlsx:
        hide = 'name="S0" sheetId="2" state="hidden"'
        edited(path, "xl/workbook.xml", lambda s: re.sub('name="S0".*?state="visible"', hide, s))
    else:
        style = '<style:style style:name="h"><style:x table:display="false"/></style:style>'
        hide = f'{style}<table:table table:name="S0" table:style-name="h">'
        edited(path, "content.xml", lambda s: re.sub('<table:table [^>]*"S0"[^>]*>', hide, s))
    assert rows(path) == [("0001", "Two")]


def test_an_ods_formula_with_no_result_is_refused(rows):
    cell = '<table:table-row><table:table-cell table:formula="of:=1"/></table:table-row>'
    path = edited(ods([["text"]]), "content.xml", lambda s: re.sub("(?=</table:table>)", cell, s))
    with pytest.raises(InvalidInputError, match=r"line 2: .*formula with no result"):
        rows(path)


def test_a_cells_struck_words_go_and_its_raised_figures_stay_raised(rows):
    runs = (
        "<r><rPr><strike/></rPr><t>50 </t></r><r><rPr><strike val='0'/></rPr><t>10</t></r>"
        "<r><rPr><vertAlign val='superscript'/></rPr><t>3</t></r>"
    )
    book = edited(xlsx([["text"], ["X"]]), SHEET, lambda s: s.replace("<t>X</t>", runs))
    assert rows(book) == [("0001", "10³")]
    looks = {"a": 'text-line-through-style="solid"', "b": 'text-position="super 58%"'}
    styles = "".join(
        f'<style:style style:name="{name}"><style:text-properties style:{look}/></style:style>'
        for name, look in looks.items()
    )
    span = '<text:span text:style-name="{}">{}</text:span>'.format
    book = ods_of((1, (f"{span('a', '50 ')}10{span('b', 3)}",)))
    edited(book, "content.xml", lambda s: s.replace("<office:body>", f"{styles}<office:body>"))
    assert rows(book) == [("0001", "10³")]


def test_the_zero_that_stands_in_for_a_formulas_result_is_refused(rows):
    path = xlsx([["text"], [0], ["=1"]])
    edited(path, SHEET, lambda s: re.sub("<f>1</f><v ?/?>(</v>)?", "<f>1</f><v>0</v>", s))
    with pytest.raises(InvalidInputError, match=r"line 3: .*formula with no result"):
        rows(path)
    edited(path, "xl/workbook.xml", lambda s: s.replace('fullCalcOnLoad="1"', ""))
    assert rows(path) == [("0001", "0"), ("0002", "0")]


def test_an_xlsx_cell_is_read_as_it_is_shown(rows):
    path = xlsx([["id", "text"], [7, "One_x000D_\ntwo"], ["b", "=1"]], formats={"A2": "0000"})
    edited(path, SHEET, lambda s: re.sub("<f>1</f><v ?/?>(</v>)?", "<f>1</f><v>0.1</v>", s))
    assert rows(path) == [("0007", "One\r\ntwo"), ("b", "0.1")]


@pytest.mark.parametrize(
    ("value", "form", "message"),
    [
        (0.5, "0%", "stored as 0.5"),
        (datetime.date(2024, 1, 2), "d/m", "stored as 2024-01-02"),
        ("=A1", "General", "formula with no result"),
        ("#REF!", "General", "spreadsheet's error"),
    ],
)
def test_an_xlsx_cell_that_would_be_misread_is_refused(rows, value, form, message):
    path = xlsx([["text", "say"], [value, "Hi"]], formats={"A2": form})
    with pytest.raises(InvalidInputError, match=f"line 2: .*{message}"):
        rows(path, ignore_columns=["say"])
    assert rows(path, text_column="say") == [("0001", "Hi")]


def test_an_ods_files_repeats_are_written_out_unless_blank(rows):
    spaced = 'So<text:s text:c="999999999"/><text:span>long</text:span>!'
    path = ods_of((2, (spaced,), ("", 16000)), (1_000_000, ("", 16000)), (1, ("End",)))
    assert [text for _, text in rows(path)] == ["So long!", "So long!", "End"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ods_of((10**9, ("Hi",))), "4,000,000 cells"),
        (lambda: ods_of((1, ("Hi", 10**9))), "16,384 columns"),
        (lambda: ods_of((10**5, ("Hi" * 1000,))), "characters"),
        (lambda: edited(xlsx([["text"]]), SHEET, lambda s: s + " " * 2**26), "more than 64 MiB"),
        (lambda: edited(xlsx([["text"]]), SHEET, lambda s: s[:-40]), "damaged"),
        (lambda: xlsx([["words"]]), "no column called text"),
    ],
)
def test_a_workbook_past_a_limit_is_refused(rows, make, message):
    with pytest.raises(InvalidInputError, match=message):
        rows(make())


def test_the_ljspeech_layout(voicehub, engine, write, decode, rows):
    texts = {"a1": 'It is "so"\nnow.', "a2": "Refused", "a3": "=1+1,@all;-2"}
    table = "\n".join(json.dumps({"id": name, "text": text}) for name, text in texts.items())
    engine.fail(Reply.error(400, "no"), when=lambda text: text == "Refused")
    lexicon = write("words.yaml", "now: today")
    command = ["batch", write("t.jsonl", table), "--lexicon", lexicon]
    voicehub(*command, "-o", "out", "--layout", "ljspeech", status=1)
    assert Path("out/metadata.csv").read_bytes().decode() == (
        'a1|It is "so" now.|It is "so" today.\na3|\'=1+1, @all; -2|\'=1+1, @all; -2\n'
    )
    samples, rate, _ = decode("out/wavs/a1.wav")
    assert (rate, len(samples)) == (22050, len(engine.speech('It is "so" today.')) * 22050 // 24000)
    assert np.abs(samples).max() > 0.2
    manifest = json.loads(Path("out/manifest.json").read_text("utf-8"))["rows"]
    assert [row["file"] for row in manifest] == ["wavs/a1.wav", None, "wavs/a3.wav"]
    assert [name for name, _ in rows("out/metadata.csv")] == ["a1", "a3"]


@pytest.mark.parametrize(
    ("content", "output", "message"),
    [
        ("id,text\na,This | that", "out", r"line 2: its text has a \|"),
        ("id,text\n=a,Hi", "out", "line 2: .*formula"),
        ("id,text\na,Hi", ".", "would be replaced"),
    ],
)
def test_what_the_layout_cannot_hold_is_refused(voicehub, engine, write, content, output, message):
    command = ["batch", write("metadata.csv", content), "-o", output, "--layout", "ljspeech"]
    assert re.search(message, voicehub(*command, status=2))
    assert (engine.spoken, Path("metadata.csv").read_text()) == ([], content)
