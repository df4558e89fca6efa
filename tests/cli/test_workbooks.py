"""Workbooks that are written here by hand, so that each shows one thing that the format allows."""

import gzip
import io
import os
import re
import subprocess
import zipfile

import pytest
from test_memory import capped

LINE = [["x", "y"], [1, 2], [2, 5], [3, 5]]  # y = 1 + 1.5 x


def cell(value, place):
    """A tuple is the rest of the cell's XML."""
    if isinstance(value, tuple):
        return f"<c{place} {value[0]}</c>"
    if isinstance(value, str):
        return f'<c{place} t="inlineStr"><is><t>{value}</t></is></c>'
    return "" if value is None else f"<c{place}><v>{value}</v></c>"


def sheet(rows, numbered=True):
    def row(number, values):
        cells = (cell(v, f' r="{chr(65 + i)}{number}"' * numbered) for i, v in enumerate(values))
        return (f'<row r="{number}">' if numbered else "<row>") + "".join(cells) + "</row>"

    body = "".join(row(number, values) for number, values in enumerate(rows, 1) if values or not numbered)
    return f"<worksheet><sheetData>{body}</sheetData></worksheet>"


def workbook(*sheets, strings="", formats=(), settings="", hidden=(), method=zipfile.ZIP_DEFLATED):
    def links(pairs):
        each = (f'<Relationship Id="{to}" Type="a/{kind}" Target="{to}"/>' for kind, to in pairs)
        return f"<Relationships>{''.join(each)}</Relationships>"

    names = [f"S{i + 1}" for i in range(len(sheets))]
    listed = (
        f'<sheet name="{n}" r:id="{n}" state="{"hidden" if n in hidden else "visible"}"/>' for n in names
    )
    codes = "".join(f"<numFmt numFmtId='{164 + i}' formatCode='{code}'/>" for i, code in enumerate(formats))
    styles = "".join(f'<xf numFmtId="{i}"/>' for i in (0, 14, *range(164, 164 + len(formats))))
    parts = {
        "_rels/.rels": links([("officeDocument", "xl/book")]),
        "xl/_rels/book.rels": links(
            [("styles", "s"), ("sharedStrings", "t"), *(("worksheet", n) for n in names)]
        ),
        "xl/book": f"<workbook><workbookPr {settings}/><sheets>{''.join(listed)}</sheets></workbook>",
        "xl/s": f"<styleSheet><numFmts>{codes}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>",
        "xl/t": f"<sst>{strings}</sst>",
    } | {f"xl/{name}": xml for name, xml in zip(names, sheets, strict=True)}
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method, compresslevel=1) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return out.getvalue()


def slopes(fitline, book, *options, formula="y ~ x"):
    fit = fitline.json("fit", formula, fitline.write("t.xlsx", book), *options)
    return [row["estimate"] for row in fit["coefficients"]]


def kept(fitline, book, *options):
    """The rows of the first column, as they were read."""
    fitline.run("fit", "y ~ 1", "-", "--save=m.json", stdin="y\n1\n2\n")
    lines = fitline.run("predict", "m.json", fitline.write("t.xlsx", book), "--keep", *options).stdout
    return [line.split(",")[0] for line in lines.splitlines()[1:]]


def column(*values):
    return sheet([["x", "y"], *([value, number] for number, value in enumerate(values))])


@pytest.mark.parametrize(
    "xml",
    [
        sheet(LINE, numbered=False),
        sheet(
            [
                [],
                ["Title"],
                [],
                *([None, x, None, y] for x, y in LINE[:2]),
                [],
                *([None, x, None, y] for x, y in LINE[2:]),
            ]
        ),
        re.sub("<(/?)", r"<\1x:", sheet(LINE)),
        sheet(LINE).replace("<row", "\n  <!-- a note -->\n  <row").replace("<c ", "\n  <c "),
        sheet([LINE[0], ["1", ('t="n"><f>A2*2</f><v>2.0000000000000000E0</v>',)], *LINE[2:]]),
    ],
    ids=["no references", "sparse", "prefixed", "indented", "text and formulas"],
)
def test_each_spelling_of_a_sheet_gives_the_same_fit(fitline, xml):
    assert slopes(fitline, workbook(xml)) == pytest.approx([1, 1.5])


def test_a_pipe_and_a_compressed_file_are_read(fitline):
    book = workbook(sheet(LINE), method=zipfile.ZIP_STORED)
    assert fitline.json("fit", "-", stdin=book) == fitline.json(
        "fit", fitline.write("t", gzip.compress(book))
    )


def test_rich_text_is_joined_and_its_phonetic_guide_is_left_out(fitline):
    rich = "<r><rPr><b/></rPr><t>東</t></r><r><t>京</t></r><rPh><t>トウ</t></rPh>"
    strings = f"<si>{rich}</si><si><t>a_x000D_\nb_x005F_x0041_</t></si>"
    xml = column(('t="s"><v>0</v>',), (f't="inlineStr"><is>{rich}</is>',), ('t="s"><v>1</v>',), "#1")
    assert kept(fitline, workbook(xml, strings=strings)) == ["東京", "東京", "a b_x0041_", "#1"]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("[$-412]yyyy\\-mm\\-dd h:mm", "2024-03-09 06:00:00"),
        ("mmm", "2024-03-09 06:00:00"),
        ('0.0 "days"', "45360.25"),
        ("[Red]0\\d", "45360.25"),
        ("[h]:mm", "45360.25"),
        ("General", "45360.25"),
    ],
)
def test_only_a_format_of_the_calendar_makes_a_date(fitline, code, text):
    assert kept(fitline, workbook(column(('s="2"><v>45360.25</v>',)), formats=[code]), "--header") == [text]


def test_dates_count_from_1900_with_its_false_leap_day_or_from_1904(fitline):
    xml = column(*((f's="1"><v>{serial}</v>',) for serial in (1, 59, 61)))
    assert kept(fitline, workbook(xml)) == ["1900-01-01", "1900-02-28", "1900-03-01"]
    assert kept(fitline, workbook(xml, settings='date1904="true"')) == [
        "1904-01-02",
        "1904-02-29",
        "1904-03-02",
    ]


def test_a_number_is_kept_in_its_shortest_digits(fitline):
    xml = column("a", ("><v>5.0999999999999996</v>",), ("><v>0.30000000000000004</v>",))
    assert kept(fitline, workbook(xml), "--header")[-2:] == ["5.1", "0.30000000000000004"]


def test_a_decimal_comma_in_text_leaves_stored_numbers_alone(fitline):
    book = workbook(sheet([["x", "y"], ["0,5", 2], [1.0, 5], [1.5, 5]]))
    assert slopes(fitline, book, "--decimal=,") == pytest.approx([1, 3])


def test_an_error_in_a_used_column_is_named_by_its_cell(fitline):
    book = workbook(sheet([[], *LINE, [], [4, ('t="e"><v>#REF!</v>',)], [('t="e"><v>#N/A</v>',), 1]]))
    assert "t.xlsx[S1]!B7: column 'y' holds the error #REF!" in fitline.error(
        "fit", fitline.write("t.xlsx", book)
    )
    assert slopes(fitline, book, "--na=#REF!") == pytest.approx([1, 1.5])


def test_a_word_among_numbers_is_named_by_its_cell(fitline):
    book = fitline.write("t.xlsx", workbook(sheet([*LINE, [4, "soon"], [5, 6]])))
    assert "t.xlsx[S1]!B5: column 'y' holds \"soon\"" in fitline.error("fit", book)


def test_the_first_visible_sheet_with_a_table_is_read(fitline):
    cover, other = sheet([["Sales"], ["Year", 2024]]), sheet([["x", "y"], [1, 1], [2, 3]])
    book = workbook("<worksheet><sheetData/></worksheet>", cover, other, sheet(LINE), hidden=["S3"])
    assert slopes(fitline, book) == pytest.approx([1, 1.5])
    assert slopes(fitline, book, "--sheet=s3") == pytest.approx([-1, 2])
    assert "--sheet is for workbooks" in fitline.error("fit", "-", "--sheet=S1", stdin="x,y\n1,2\n", status=2)


@pytest.mark.parametrize("numbered", [True, False])
def test_a_long_sheet_keeps_its_rows_and_their_numbers_on_any_threads(fitline, numbered):
    rows = (
        [["x", "y"]] + [[i % 101, i % 13] if i % 3 else [] for i in range(40_000)] + [[1, 2, "a late note"]]
    )
    text = fitline.write("t.csv", "".join(f"{row[0]},{row[1]}\n" for row in rows if row))
    twin = [row["estimate"] for row in fitline.json("fit", text)["coefficients"]]
    book = workbook(sheet(rows, numbered))
    assert slopes(fitline, book, "--threads=1") == slopes(fitline, book, "--threads=3") == pytest.approx(twin)
    book = fitline.write("t.xlsx", workbook(sheet([*rows, [('t="e"><v>#NUM!</v>',), 1]], numbered)))
    assert f"!A{len(rows) + 1}:" in fitline.error("fit", "y ~ x", book, "--threads=3")


@pytest.mark.parametrize(
    ("book", "message"),
    [
        (workbook(sheet(LINE))[:-30], "cut short"),
        (workbook(sheet(LINE), method=zipfile.ZIP_STORED).replace(b"<v>5", b"<v>6"), "checksum"),
        (workbook(sheet(LINE)[:-40]), "a sheet ends within its rows"),
        (workbook(sheet(LINE).replace('r="3"', 'r="2"')), "misnumbered"),
        (workbook(sheet(LINE).replace("B3", "A3")), "misnumbered"),
        (workbook(column(('t="s"><v>7</v>',))), "shared string"),
        (workbook('<!DOCTYPE a [<!ENTITY b "c">]>' + sheet(LINE)), "document type"),
        (workbook(sheet(LINE)).replace(b"_rels/.rels", b"notes/a.txt"), "not a workbook; unzip it"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "old Excel workbook (.xls)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(fitline, book, message):
    assert message in fitline.error("fit", "y ~ x", fitline.write("t.xlsx", book))


@pytest.mark.skipif(bool(os.environ.get("FITLINE_SANITIZE")), reason="sanitizers need the memory")
@pytest.mark.parametrize("by", ["compression", "shared strings", "padding"])
def test_a_workbook_that_inflates_past_the_limit_is_refused_in_little_memory(fitline, by):
    if by == "compression":
        book = workbook(sheet(LINE), strings=" " * (80 << 20))
    elif by == "shared strings":
        book = workbook(column(*[('t="s"><v>0</v>',)] * 9000), strings=f"<si><t>{'a' * 30_000}</t></si>")
    else:
        book = workbook(
            sheet(LINE * 9000, numbered=False).replace("</row>", '<c r="XFD1"><v>1</v></c></row>', 1)
        )
    call = ["fit", "y ~ x", fitline.write("t.xlsx", book), "--threads=2"]
    assert "past the limit" in fitline.error(*call, preexec_fn=capped(400))


def test_a_text_file_loads_no_library_of_another_format(fitline):
    def loaded(path):
        call = [fitline.program, "fit", "y ~ x", path]
        log = subprocess.run(
            call, env=os.environ | {"LD_DEBUG": "files"}, capture_output=True, check=True
        ).stderr
        return set(re.findall(r"lib(expat|minizip|readstat|carquet)", log.decode()))

    assert loaded(fitline.root / "tests/formats/line.xlsx") == {"expat", "minizip"}
    assert loaded(fitline.folder / fitline.write("t.csv", "x,y\n1,2\n2,5\n3,5\n")) == set()
