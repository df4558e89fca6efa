"""A Parquet file gives the fit of the table that PyArrow reads from it."""

import csv
import datetime
import decimal
import gzip
import io
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import BUILD

import fitline

pytestmark = [pytest.mark.usefixtures("scratch"), pytest.mark.filterwarnings("ignore:y is fitted exactly")]
Y = [2.0, 5, 4, 9, 8, 13]


def estimates(formula, data, **options):
    fit = fitline.fit(formula, data, **options).to_dict()
    return {"n": fit["n"]} | {row["term"]: row["estimate"] for row in fit["coefficients"]}


def expected(formula, data):
    return pytest.approx(estimates(formula, data), rel=1e-11)


def write(columns, path="t.parquet", **options):
    pq.write_table(pa.table(columns), path, **options)
    return path


def mixed(rows):
    random = np.random.default_rng(1)
    x, g = random.normal(size=rows), random.choice(["oak", "elm", "ash"], rows)
    columns = {"x": x, "k": random.integers(9, size=rows), "g": g, "y": x + random.normal(size=rows)}
    return pa.table({name: pa.array(v, mask=random.random(rows) < 0.05) for name, v in columns.items()})


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
@pytest.mark.parametrize("pages", ["1.0", "2.0"])
def test_every_codec_and_kind_of_page_is_read(codec, pages):
    table = mixed(500)
    path = write(
        table,
        compression=codec,
        data_page_version=pages,
        row_group_size=130,
        write_batch_size=50,
        data_page_size=64,
        use_dictionary=pages == "1.0",
    )
    assert estimates("y ~ .", path) == expected("y ~ .", table)


def test_neither_threads_nor_row_groups_change_a_bit():
    table = mixed(300_000)  # more than one window
    paths = [write(table, f"{rows}.parquet", row_group_size=rows) for rows in (7_001, 300_000)]
    fits = [estimates("y ~ .", path, threads=threads) for path in paths for threads in (1, 3)]
    assert fits[0] == expected("y ~ .", table) and all(fit == fits[0] for fit in fits)


AMOUNTS = [decimal.Decimal(text) for text in ("-1.25", "2.50", "0.01", "300.75", "-44.00")] + [None]
TIMES = [datetime.datetime(1950 + 20 * i, 1 + i, 28, 23, 30) for i in range(5)] + [None]
SMALL = [1, 100, 3, 7, 0, None]


@pytest.mark.parametrize(
    ("values", "options"),
    [
        *((pa.array(SMALL, kind), {}) for kind in ("int8", "uint8", "int16", "int64", "float16", "float32")),
        (pa.array([2**32 - 1, 2**31, 3, 7, 0, None], "uint32"), {}),
        (pa.array([2**64 - 1, 2**63, 3, 7, 0, None], "uint64"), {}),
        (pa.array([True, False, True, None, False, True]), {}),
        (pa.array(AMOUNTS, pa.decimal128(7, 2)), {}),
        (pa.array(AMOUNTS, pa.decimal256(50, 2)), {}),
        (pa.array(AMOUNTS, pa.decimal128(7, 2)), {"store_decimal_as_integer": True}),
        (pa.array(AMOUNTS, pa.decimal128(17, 2)), {"store_decimal_as_integer": True}),
        (pa.array(TIMES, pa.timestamp("s")), {}),
        (pa.array(TIMES, pa.timestamp("ns")), {"use_deprecated_int96_timestamps": True}),
        (pa.array(TIMES).cast("date32"), {}),
        (pa.array(SMALL, pa.duration("s")), {}),
        (pa.array(SMALL, pa.time32("ms")), {}),
        (pa.array(["1.5", "2", "7", "", "3", None]), {}),
        (pa.array(["1", "2", "1", "2", "3", "3"]).dictionary_encode(), {}),
    ],
    ids=lambda value: str(getattr(value, "type", value)),
)
@pytest.mark.filterwarnings("ignore:the strings")
def test_each_type_means_what_it_does_in_memory(values, options):
    table = pa.table({"x": values, "y": Y})
    assert estimates("y ~ x", write(table, **options)) == expected("y ~ x", table)


def test_months_go_by_the_zone_of_the_column():
    times = pa.array([datetime.datetime(2024, month, 31, 20) for month in (1, 3, 5, 7, 8, 12)])
    path = write({"t": times.cast(pa.timestamp("us", "Asia/Seoul")), "y": [2, 4, 6, 8, 9, 1]})
    assert estimates("y ~ 0 + month(t)", path)["month(t)"] == pytest.approx(1)


@pytest.mark.parametrize("writer", ["pandas", "polars"])
def test_ordered_categories_keep_their_order(writer):
    levels, doses = ["low", "mid", "high"], ["high", "mid", "low"] * 2
    if writer == "pandas":
        pd.DataFrame({"g": pd.Categorical(doses, levels, ordered=True), "y": Y}).to_parquet("t.parquet")
    else:
        pl.DataFrame({"g": pl.Series(doses, dtype=pl.Enum(levels)), "y": Y}).write_parquet("t.parquet")
    assert list(estimates("y ~ g", "t.parquet")) == ["n", "(Intercept)", "g[mid]", "g[high]"]


def test_a_file_of_thousands_of_columns_keeps_its_types_beside_nested_ones():
    used = {"g": pd.Categorical(["mid", "low"] * 3, ["mid", "low"], ordered=True), "x": range(6), "y": Y}
    nested = {"point": [{f"p{i}": 1 for i in range(300)}] * 6, "tags": [["a"], []] * 3}
    frame = pd.DataFrame(nested | {f"v{i}": np.float32(Y) for i in range(1_500)} | used)
    frame.to_parquet("t.parquet")
    assert estimates("y ~ g + x", "t.parquet") == expected("y ~ g + x", pd.DataFrame(used))
    with pytest.raises(ValueError, match="'tags' is of a type that cannot be read"):
        fitline.fit("y ~ tags", "t.parquet")


def test_declared_marks_are_missing():
    path = write({"x": [1, -999, 3, 4, 6, 5], "g": ["a", "a", "b", "none", "b", "a"], "y": Y})
    assert estimates("y ~ x + g", path, na=["-999.0", "none"])["n"] == 4


def test_a_damaged_column_matters_only_if_it_is_used(scratch):
    path = write(
        {"note": list("abcdef"), "x": range(6), "y": Y}, write_page_checksum=True, compression="none"
    )
    (scratch / path).write_bytes((scratch / path).read_bytes().replace(b"\1\0\0\0c", b"\1\0\0\0C", 1))
    assert estimates("y ~ x", path)["n"] == 6
    with pytest.raises(ValueError, match=r"t\.parquet cannot be read as a Parquet file"):
        estimates("y ~ note", path)


def test_a_file_that_is_cut_anywhere_is_refused(scratch):
    whole = (scratch / write(mixed(50))).read_bytes()
    for size in range(5, len(whole), 97):
        (scratch / "cut").write_bytes(whole[:size])
        with pytest.raises(ValueError, match="cut short"):
            estimates("y ~ x", "cut")


def test_a_folder_is_one_table_with_the_keys_of_its_partitions(scratch):
    table = mixed(200).append_column("at", pa.array(["a b", "c/d"] * 100))
    pq.write_to_dataset(table, "parts", partition_cols=["at", "g"])
    (scratch / "parts/_SUCCESS").touch()
    assert estimates("y ~ x + g + at", "parts") == expected("y ~ x + g + at", table)
    (scratch / "parts/empty.parquet").touch()
    with pytest.raises(ValueError, match=r"empty\.parquet in it is not a Parquet file"):
        estimates("y ~ x", "parts")


def test_numbers_in_one_file_do_not_become_the_categories_of_another():
    numbers, words = write({"x": range(6), "y": Y}, "a"), write({"x": list("ababab"), "y": Y}, "b")
    gaps = write({"x": pa.nulls(6), "y": Y}, "c")
    with pytest.raises(ValueError, match="'x' holds numbers in a, but text in b"):
        estimates("y ~ x", [numbers, words])
    assert len(estimates("y ~ factor(x)", [numbers, words])) == 9
    assert estimates("y ~ x", [gaps, words]) == expected("y ~ x", words)


def test_two_currencies_in_two_files_are_refused():
    dollars, euros = (write({"x": [f"{sign}{i}" for i in range(6)], "y": Y}, sign) for sign in "$€")
    with pytest.raises(ValueError, match=r"'x' is in \$ in \$, but in € in €"):
        estimates("y ~ x", [dollars, euros])


@pytest.mark.filterwarnings("ignore:the strings")
def test_a_late_cell_of_any_file_settles_the_order_of_its_dates():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta([i % 12 for i in range(999)] + [20], "D")
    frame = pd.DataFrame({"t": days, "y": np.arange(1000) % 7})
    paths = [write(frame, "a"), write(frame.assign(t=days.strftime("%d/%m/%Y")), "b")]
    assert estimates("y ~ t", paths) == expected("y ~ t", pd.concat([frame, frame], ignore_index=True))


def test_kept_columns_follow_the_first_file_whatever_the_formats(command, scratch):
    time = pa.array([datetime.datetime(2024, 3, 9, 14, 5), None], pa.timestamp("ms", "UTC"))
    first = write({"x": [0.1, None], "note": ["=1+1", "NA"], "t": time, "ok": [True, False]})
    (scratch / "more.csv").write_text("ok,extra,x\nno,7,2\n")
    fitline.fit("y ~ 0 + x", {"x": [1, 2], "y": [2, 4]}).save("m.json")
    assert list(csv.reader(io.StringIO(command.text("predict", "m.json", first, "more.csv", "--keep")))) == [
        ["x", "note", "t", "ok", "fit"],
        ["0.1", "'=1+1", "2024-03-09 14:05:00Z", "TRUE", "0.2"],
        ["", "NA", "", "FALSE", ""],
        ["2", "", "", "no", "4"],
    ]


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)])
@pytest.mark.parametrize("rows", [50, 280_000])  # the latter goes to a temporary file
def test_a_pipe_gives_the_same_fit(command, scratch, pack, rows):
    path = write(mixed(rows), compression="none")
    call = ["fit", "y ~ x", "--se=hc1", "--json"]
    piped = subprocess.check_output(
        [BUILD / "fitline", *call, "-"], input=pack((scratch / path).read_bytes())
    )
    assert piped.decode() == command.text(*call, path)


def test_an_option_of_text_files_is_refused():
    with pytest.raises(ValueError, match="skip= is for text files and workbooks"):
        estimates("y ~ x", write(mixed(9)), skip=1)
