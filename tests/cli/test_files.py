import gzip
import random
import subprocess
import unicodedata

import pytest
from pytest import approx
from reference import column

CLEAN = "지역,x,y\n부산,1.5,3.25\n서울,2.25,4.5\n부산,4,1250.75\n서울,5.5,9\n부산,7,12.5\n"
LINES = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(change):
    return "".join(change(line) + "\n" for line in LINES)


SAVED_AS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": each_line(lambda line: "  " + line.replace(",", " \t  ") + " "),
    "spaces and decimal commas": EUROPEAN.replace(";", " "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "sep line": "sep=;\r\n" + EUROPEAN,
    "padded": CLEAN.replace(",", " , "),
    "titles": "Sales, 2024\nExported on 3 May\n\n" + CLEAN,
    "padded titles": "Sales,,\nYear:,2024,\n,,\n" + CLEAN,
    "comments": "# made by hand\n" + CLEAN,
    "blank rows": "\n\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing delimiters": each_line(lambda line: line + ","),
    "trailing delimiters on data": LINES[0] + "\n" + ",\n".join(LINES[1:]) + ",\n",
    "row names": "".join(f"{i or ''},{line}\n" for i, line in enumerate(LINES)),
    "write.table": '"지역" "x" "y"\n'
    + "".join(f'"{i}" {s.replace(",", " ")}\n' for i, s in enumerate(LINES[1:])),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "gzip members": gzip.compress(CLEAN.encode()[:20]) + gzip.compress(CLEAN.encode()[20:]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_result(fitline, form):
    assert fitline.json("fit", fitline.write("t", SAVED_AS[form])) == fitline.json("fit", "-", stdin=CLEAN)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN.encode("cp949"), ["--encoding", "cp949"]),
        (CLEAN.encode("utf-16"), ["--encoding", "utf-16"]),
        (gzip.compress(CLEAN.encode("cp949")), ["--encoding=CP949"]),
        (EUROPEAN.replace("1250", "1.250"), ["--thousands", "."]),
        ('a,"b\n1,2,3\n' + CLEAN, ["--skip", "2"]),
        (CLEAN.replace(",", ":"), ["--delimiter", ":"]),
    ],
)
def test_options_say_what_cannot_be_read_off_the_file(fitline, content, options):
    assert fitline.json("fit", "-", *options, stdin=content) == fitline.json("fit", "-", stdin=CLEAN)


def test_zstd_is_read_and_a_cut_or_damaged_stream_is_refused(fitline):
    packed = subprocess.run(["zstd"], input=CLEAN.encode(), capture_output=True, check=True).stdout
    assert fitline.json("fit", "-", stdin=packed) == fitline.json("fit", "-", stdin=CLEAN)
    zipped = gzip.compress(CLEAN.encode())
    assert "cut short" in fitline.error("fit", "-", stdin=packed[:-3])
    assert "cut short" in fitline.error("fit", "-", stdin=zipped[:-3])
    assert "damaged" in fitline.error("fit", "-", stdin=zipped[:-8] + bytes(8))


def test_several_files_are_matched_by_name(fitline):
    first = fitline.write("a.csv", "\n".join(LINES[:3]))
    second = fitline.write("b.csv", "extra;Y;지역;x\n?;1250,75;부산;4\n?;9;서울;5,5\n?;12,5;부산;7\n")
    assert column(fitline.json("fit", first, second)) == approx(column(fitline.json("fit", "-", stdin=CLEAN)))
    assert "c.csv has no column 'x'" in fitline.error("fit", first, fitline.write("c.csv", "지역,y\na,1\n"))


@pytest.mark.parametrize(
    ("content", "options", "term", "rows"),
    [
        ("1 2\n2 5\n3 5\n", [], "c1", 3),
        ("0,1\n1,2.5\n2,5.5\n", [], "c1", 3),
        ("1,2\n2,5\n3,5\n4,4\n", ["--header"], "`1`", 3),
        ("2019,2020\n2,5\n3,5\n4,4\n", [], "`2019`", 3),
        ("Sales report, 2024\nx,y\n2,5\n3,5\n4,4\n", [], "x", 3),
        ("# x,y\n2,5\n3,5\n4,4\n", [], "x", 3),
        ("x,y\n-999,1\n2,5\n3,.\n4,4\n5,9\n", ["--na", "-999", "--na", "."], "x", 3),
    ],
)
def test_the_header_is_told_from_data(fitline, content, options, term, rows):
    result = fitline.json("fit", "-", *options, stdin=content)
    assert (column(result, "term")[1], result["n"]) == (term, rows)


def table_of(cells):
    return "x,y\n" + "".join(f"{cell},{i * i % 7}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table_of([1, 2, "oops", 4]), "t.csv:4: column 'x' holds \"oops\""),
        (table_of(["a"] * 500 + [1, 2] * 300), "t.csv:2: column 'x' holds \"a\""),
        (table_of([1, "1e999", 3]), "t.csv:3: column 'x' holds \"1e999\", which is infinite"),
        (table_of(['"1,250"', '"2,500"', 900]), "--thousands"),
        (table_of(["$5", "$7", "€5"]), "t.csv:4: column 'x' holds \"€5\", among values in $"),
        (table_of(["$5", "7", "$5"]), "t.csv:3: column 'x' holds \"7\", among values in $"),
        (table_of(["5", "7%", "5"]), "t.csv:3: column 'x' holds \"7%\", among plain numbers"),
        (table_of(["2024-03-09", "45000", "2024-03-11"]), '"45000", among dates'),
        (table_of(["3/1/2024", "4/1/2024", "3/1/2024"]), "--date-order dmy or --date-order mdy"),
        (table_of(["13/1/2024", "14/1/2024", "1/15/2024"]), "t.csv:4:"),
        (table_of(["1.5 kg", "2 kg", "200 g"]), '"200 g", among values in kg'),
        (table_of([f"{i}{'g' if i % 9 else 'kg'}" for i in range(63)]), "in one unit"),
        (table_of([f"9:{i:02}" for i in range(30)] * 2), "a time with no date"),
        ("k,x,y\nSum,7,9\na,1,2\nb,2,3\nc,4,4\n", "t.csv:2: the first row is a total"),
        ("k,x,y\na,$1,2\nb,$2,3\nc,$4,4\nTotal,$7,9\nSource: us,,\n", "t.csv:5: the last row is a total"),
        (table_of([f"id{i}" for i in range(30)]), "looks like an identifier"),
        (table_of(["", "NA", ""]), "column 'x' holds no values"),
        ("x;y\n950;1\n1.250;2\n", '"1.250", which could have a decimal mark or a thousands mark'),
        ("x,y\n1,5,2\n2,5,3\n7,5,5\n", "t.csv:2: the row has 3 fields"),
        ("x,y\n1,2\n3\n4,4\n5,1\n", "t.csv:3: the row has 1 field"),
        ('x,y\n1,2\n3,"4\n5,6\n', "t.csv:3: the quote that opens field 2"),
        ("x,x,y\n1,2,3\n", "more than one column named 'x'"),
        ("k,x,y\na,1,0.33\nb,2,0.33\nc,4,0.33\n합계,7,1.00\n\n", "t.csv:5: the last row is a total"),
        ("x,y\n가,1\n나,2\n가,4\n".encode("cp949"), "--encoding"),
        ("x,y\n1,2\n".encode("utf-16"), "--encoding utf-16"),
        (b"PK\x03\x04\x14\x00\x06\x00", "cannot be read as a workbook"),
        (b"PAR1\x15\x04\x15", "Parquet"),
        ("\n\n", "is empty"),
        ("x,y\n", "no rows"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_data_is_named_and_gives_no_number(fitline, content, message):
    assert message in fitline.error("fit", "y ~ x", fitline.write("t.csv", content))


@pytest.mark.parametrize(
    "labels", [["F0", "F1"], ["1st", "2nd"], ["25+", "<25"], ["1반", "3반"], ["N/A", "None"]]
)
def test_labels_that_resemble_quantities_or_gaps_are_categories(fitline, labels):
    result = fitline.json("fit", "-", stdin=table_of(labels * 3))
    assert column(result, "term") == ["(Intercept)", f"x[{labels[1]}]"]


def test_bare_na_and_lookalike_levels_earn_warnings(fitline):
    done = fitline.run("fit", "-", stdin=table_of(["Seoul", "Seoul?", "NA", '"NA"', "A", "A-"] * 2))
    assert "Namibia" in done.stderr and '"Seoul" and "Seoul?"' in done.stderr
    assert len(done.stderr.splitlines()) == 2 and "x[NA]" in done.stdout
    assert fitline.run("fit", "-", "--quiet", stdin=table_of(["a", "A"] * 2)).stderr == ""


def test_numbers_under_factor_are_one_level_however_they_are_spelt(fitline):
    result = fitline.json("fit", "y ~ factor(x)", "-", stdin=table_of(["10", "2", "2.0", "1e1", "n/a"]))
    assert (column(result, "term")[1:], result["n"]) == (["factor(x)[10]"], 4)
    long_codes = table_of([9007199254740992, 9007199254740993] * 2)
    assert fitline.json("fit", "y ~ factor(x)", "-", stdin=long_codes)["rank"] == 2


@pytest.mark.parametrize("source", ["file", "pipe", "gzip"])
def test_a_column_that_turns_out_to_be_text_is_read_again(fitline, source):
    content = table_of([1] * 200_000 + ["b"] * 200_001).encode()
    content = gzip.compress(content, 1) if source == "gzip" else content
    result = fitline.json("fit", "-" if source == "pipe" else fitline.write("t", content), stdin=content)
    assert (column(result, "term"), result["n"]) == (["(Intercept)", "x[b]"], 400_001)


def test_threads_pipes_and_compression_change_no_bit(fitline):
    source = random.Random(2)
    content = "t,g,note,y\n" + "".join(
        f'{1e9 + i + source.random()},g{source.randrange(1 + i // 9000)},"a\n1,b,c,2",{source.gauss(0, 1)}\n'
        for i in range(120_000)
    )
    arguments = ["fit", "y ~ poly(t, 2) + g", "--json"]
    want = fitline.run(*arguments, fitline.write("t.csv", content), "--threads", 1).stdout
    assert '"n": 120000' in want
    for threads in (2, 7):
        assert fitline.run(*arguments, "t.csv", "--threads", threads).stdout == want
        assert fitline.run(*arguments, "-", "--threads", threads, stdin=content).stdout == want
    assert fitline.run(*arguments, "-", stdin=gzip.compress(content.encode(), 1)).stdout == want
