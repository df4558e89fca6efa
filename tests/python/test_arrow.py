"""Every type that Arrow producers give, against the same values as plain numbers or as a file."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fitline

ROWS = 700
RANDOM = np.random.default_rng(8)
Y = RANDOM.normal(size=ROWS)
PICKS = RANDOM.integers(0, 6, ROWS)
IS_NULL = RANDOM.random(ROWS) < 0.1
WORDS = ["", "a", "twelve bytes", "thirteen byte", "한글", "a text of more than twenty-four bytes"]
INTEGERS = [getattr(pa, f"{sign}int{bits}")() for sign in ("", "u") for bits in (8, 16, 32, 64)]
TIMES = [dt.datetime(1969, 12, 30, 18) + dt.timedelta(hours=6 * step**5) for step in range(6)]
TIME_DAYS = [-1.25 + step**5 / 4 for step in range(6)]


def spread(values):
    return [None if is_null else values[pick] for pick, is_null in zip(PICKS, IS_NULL, strict=True)]


def in_odd_batches(column):
    """Sliced at offsets that are no multiple of 8, with a batch of no rows."""
    whole = pa.record_batch({"x": column, "y": Y})
    cuts = [0, 3, 3, 301, ROWS - 1, ROWS]
    return pa.Table.from_batches([whole[first:end] for first, end in zip(cuts, cuts[1:], strict=False)])


def fit(data, formula="y ~ x", **options):
    return fitline.fit(formula, data, **options).to_dict()


def fit_numbers(values):
    return fit({"x": np.array(spread(values), float), "y": Y})


def fit_texts(values, formula="y ~ x"):
    return fit({"x": np.array([text or "" for text in spread(values)]), "y": Y}, formula)


def terms(data, formula):
    return [row["term"] for row in fit(data, formula)["coefficients"]]


@pytest.mark.parametrize("kind", INTEGERS, ids=str)
def test_integers_are_numbers(kind):
    limits = np.iinfo(kind.to_pandas_dtype())
    values = [limits.min, limits.max, 0, 1, 2, 100]
    assert fit(in_odd_batches(pa.array(spread(values), kind))) == fit_numbers(values)


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
def test_floats_are_numbers_and_nan_is_missing(kind):
    values = np.array([65504, -0.1, 6e-8, -0.0, np.nan, 3], kind)
    assert fit(in_odd_batches(pa.array(values[PICKS], mask=IS_NULL))) == fit_numbers(values)


@pytest.mark.parametrize(
    ("kind", "large"),
    [
        (pa.decimal32(9, 2), "9999999.99"),
        (pa.decimal64(18, 2), "1e12"),
        (pa.decimal128(38, 2), "-1e19"),
        (pa.decimal256(76, 2), "-1e19"),
    ],
    ids=str,
)
def test_decimals_are_the_doubles_that_their_digits_spell(kind, large):
    digits = ["0.07", "-0.01", "1234.56", "0", "-19.99", large]
    column = pa.array(spread([Decimal(text) for text in digits]), kind)
    assert fit(in_odd_batches(column)) == fit_numbers([float(text) for text in digits])


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_timestamps_and_durations_are_days(unit):
    stamps = pa.array(spread(TIMES), pa.timestamp(unit))
    for kind in (stamps.type, pa.timestamp(unit, "Asia/Seoul"), pa.duration(unit)):
        assert fit(in_odd_batches(stamps.view(kind))) == fit_numbers(TIME_DAYS)


@pytest.mark.parametrize("kind", [pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")], ids=str)
def test_times_of_day_are_fractions_of_a_day(kind):
    column = pa.array(spread([dt.time(3 * step) for step in range(6)]), kind)
    assert fit(in_odd_batches(column)) == fit_numbers([step / 8 for step in range(6)])


@pytest.mark.parametrize("kind", [pa.date32(), pa.date64()], ids=str)
def test_dates_are_as_in_a_file(kind, tmp_path):
    dates = [dt.date(1969, 12, 31) + dt.timedelta(step**5) for step in range(6)]
    table = in_odd_batches(pa.array(spread(dates), kind))
    pl.from_arrow(table.set_column(0, "x", table["x"].cast(pa.date32()))).write_csv(tmp_path / "dates.csv")
    for formula in ("y ~ x", "y ~ factor(x)"):
        assert terms(table, formula) == terms(tmp_path / "dates.csv", formula)
        got, want = (
            fitline.fit(formula, data, where='x > "1970-01-15"') for data in (table, tmp_path / "dates.csv")
        )
        np.testing.assert_allclose(got.coef, want.coef, rtol=1e-12)


def test_timestamps_as_levels_show_as_much_of_the_time_as_they_have():
    stamps = pa.array([-1, 0, 1_500_000, 3_600_000_000] * 2, pa.timestamp("us"))
    assert terms(pa.table({"x": stamps, "y": Y[:8]}), "y ~ 0 + factor(x)") == [
        "factor(x)[1969-12-31 23:59:59.999999]",
        "factor(x)[1970-01-01]",
        "factor(x)[1970-01-01 00:00:01.5]",
        "factor(x)[1970-01-01 01:00:00]",
    ]


def test_an_infinite_date_is_an_error():
    query = "select * from (values ('2024-01-01'::date, 1), ('infinity'::date, 2)) t(x, y)"
    with pytest.raises(ValueError, match="no finite value"):
        fit(duckdb.sql(query))


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
def test_strings_are_levels(kind):
    assert fit(in_odd_batches(pa.array(spread(WORDS), kind))) == fit_texts(WORDS)


def test_truth_values_are_levels_and_as_a_response_are_numbers():
    truths = [True, False] * 3
    table = in_odd_batches(pa.array(spread(truths)))
    assert fit(table) == fit_texts(["TRUE", "FALSE"] * 3)
    assert fit(table, "x ~ y") == fit({"x": np.array(spread(truths), float), "y": Y}, "x ~ y")
    assert fit(table, "y ~ 1", where="x == TRUE")["n"] == spread(truths).count(True)


@pytest.mark.parametrize("index_type", INTEGERS, ids=str)
def test_each_batch_may_have_its_own_dictionary_with_nulls_and_unused_entries(index_type):
    words = [None, *WORDS[1:]]
    batches = []
    for first in range(0, ROWS, 100):
        order, rows = np.random.default_rng(first).permutation(6), slice(first, first + 100)
        entries = pa.array(["skipped", *[words[place] for place in order], "unused"])[1:]
        indices = pa.array(np.argsort(order)[PICKS[rows]], index_type, mask=IS_NULL[rows])
        column = pa.DictionaryArray.from_arrays(indices, entries)
        batches.append(pa.record_batch({"x": column, "y": Y[rows]}))
    assert fit(pa.Table.from_batches(batches)) == fit_texts(words)


def test_a_dictionary_of_numbers_is_levels_unless_numbers_are_needed():
    values = [1, 2, 3, 5, 8, 13]
    table = in_odd_batches(pa.array(spread(values)).dictionary_encode())
    assert fit(table) == fit(in_odd_batches(pa.array(spread(list(map(str, values)))).dictionary_encode()))
    assert fit(table)["rank"] == len(values)
    assert fit(table, "y ~ log(x)") == fit({"x": np.array(spread(values), float), "y": Y}, "y ~ log(x)")


def test_a_null_row_of_a_sliced_struct_is_missing():
    x = PICKS.astype(float)
    rows = pa.StructArray.from_arrays([pa.array(x), pa.array(Y)], ["x", "y"], mask=pa.array(IS_NULL))
    assert fit(pa.chunked_array([rows[5:]])) == fit({"x": np.where(IS_NULL, np.nan, x)[5:], "y": Y[5:]})


def test_doubles_need_not_be_aligned():
    shifted = pa.py_buffer(b"\0" + PICKS.astype(float).tobytes())[1:]
    column = pa.Array.from_buffers(pa.float64(), ROWS, [None, shifted])
    assert fit(pa.table({"x": column, "y": Y})) == fit({"x": PICKS.astype(float), "y": Y})


def test_other_types_matter_only_if_they_are_used():
    table = pa.table(
        {"x": PICKS, "y": Y, "tags": [[1]] * ROWS, "blob": [b"\xff"] * ROWS, "gap": pa.nulls(ROWS)}
    )
    assert fit(table)["n"] == ROWS
    for name in ("tags", "blob"):
        with pytest.raises(ValueError, match=f"column '{name}' is of a type that cannot be read"):
            fit(table, f"y ~ {name}")
    with pytest.raises(ValueError, match="no rows"):
        fit(table, "y ~ gap")


@pytest.mark.parametrize("kind", ["bigint", "ubigint", "hugeint"])
def test_clusters_whose_codes_round_to_one_double_stay_apart(kind):
    query = (
        f"select (1::{kind} << 60) + (range % 9)::{kind} id, range % 9 small, sin(range) y from range(900)"
    )
    got, want = (fitline.fit("y ~ 1", duckdb.sql(query), cluster=name) for name in ("id", "small"))
    assert got.to_dict()["coefficients"] == want.to_dict()["coefficients"]


def test_every_library_gives_the_same_model():
    frame = pd.DataFrame(
        {"x": pd.Categorical(spread(WORDS)), "k": pd.array(spread(range(6))[::-1], "Int64"), "y": Y}
    )
    table = pa.table(frame)
    want = fitline.fit("y ~ x + k", frame, se="hc1")
    for data in (table, pl.from_arrow(table), duckdb.from_arrow(table)):
        np.testing.assert_allclose(fitline.fit("y ~ x + k", data, se="hc1").coef, want.coef, rtol=1e-12)
