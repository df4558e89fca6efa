"""Every kind of data gives the same fit."""

import datetime
import decimal
import subprocess
import sys
import tracemalloc

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest

import fitline

FORMULA = "y ~ x + count + flag + day + g"
ROWS = 40


def assert_same_fit(model, expected):
    assert (model.terms, model.n, model.n_dropped) == (expected.terms, expected.n, expected.n_dropped)
    np.testing.assert_allclose(model.coef, expected.coef, rtol=1e-9)
    np.testing.assert_allclose(model.std_errors, expected.std_errors, rtol=1e-9)


@pytest.fixture
def lists():
    """Each column lacks a value, in a row of its own."""
    random = np.random.default_rng(1)
    columns = {
        "x": random.normal(size=ROWS).tolist(),
        "count": random.integers(-9, 9, ROWS).tolist(),
        "flag": (random.random(ROWS) < 0.5).tolist(),
        "day": [datetime.date(2024, 1, int(day)) for day in random.integers(1, 5, ROWS)],
        "g": random.choice(["b", "a", "서울, a level of over twelve bytes"], ROWS).tolist(),
        "y": random.normal(size=ROWS).tolist(),
    }
    for row, values in enumerate(columns.values()):
        values[row] = None
    return columns


@pytest.fixture
def file(lists, scratch):
    rows = [
        ["" if cell is None else f'"{cell}"' for cell in row] for row in zip(*lists.values(), strict=True)
    ]
    text = "\n".join(",".join(row) for row in [list(lists), *rows])
    (scratch / "rows.csv").write_text(text.replace("True", "TRUE").replace("False", "FALSE"))
    return scratch / "rows.csv"


def masked(lists):
    fillers = {"day": np.datetime64("2000-01-01"), "g": "hidden", "flag": True}
    return {
        name: np.ma.array(
            [fillers.get(name, 7) if v is None else v for v in values],
            "M8[D]" if name == "day" else None,
            mask=[v is None for v in values],
        )
        for name, values in lists.items()
    }


def with_text_type(lists, kind):
    return pa.table({**lists, "g": pa.array(lists["g"]).cast(kind)})


FORMS = {
    "lists": lambda lists: lists,
    "records": lambda lists: pa.table(lists).to_pylist(),
    "objects": lambda lists: {
        k: np.array([np.nan if v is None else v for v in lists[k]], object) for k in lists
    },
    "masked arrays": masked,
    "pandas": pd.DataFrame,
    "pandas of objects": lambda lists: pd.DataFrame(lists, dtype=object),
    "pandas, nullable": lambda lists: pd.DataFrame(lists).convert_dtypes(),
    "pandas on Arrow": lambda lists: pa.table(lists).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas, categorical": lambda lists: pd.DataFrame(lists).astype({"g": "category", "day": "M8[ns]"}),
    "series of pandas": lambda lists: dict(
        pd.DataFrame(lists).convert_dtypes().astype({"g": "category"}).items()
    ),
    "series of Polars": lambda lists: pl.DataFrame(lists).to_dict(),
    "Polars": pl.DataFrame,
    "Polars, categorical": lambda lists: pl.DataFrame(lists).cast({"g": pl.Categorical}),
    "Arrow": pa.table,
    "Arrow, dictionary": lambda lists: with_text_type(lists, pa.dictionary(pa.int8(), pa.string())),
    "Arrow, string view": lambda lists: with_text_type(lists, pa.string_view()),
    "Arrow reader": lambda lists: pa.table(lists).to_reader(max_chunksize=7),
    "DuckDB": lambda lists: duckdb.from_arrow(pa.table(lists)),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("formula", "options"), [(FORMULA, {}), ("y ~ x", {"cluster": "day"}), ("y ~ factor(day)", {"se": "hc3"})]
)
def test_every_form_of_a_table_gives_the_fit_of_its_file(lists, file, form, formula, options):
    options = {**options, "where": "count > -9"}
    assert_same_fit(
        fitline.fit(formula, FORMS[form](lists), **options), fitline.fit(formula, file, **options)
    )


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gets_the_predictions_of_its_file(lists, file, form):
    model = fitline.fit(FORMULA, file)
    predictions = model.predict(FORMS[form](lists))
    assert np.flatnonzero(np.isnan(predictions)).tolist() == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(predictions, model.predict(file), rtol=1e-9)


def test_several_files_are_one_table(homes):
    assert (
        fitline.fit("price ~ area", [homes, str(homes)]).n
        == fitline.fit("price ~ area", (homes, homes)).n
        == 120
    )


X = np.array([3, 1, 4, 1, 5, 9, 2, 6])
Y = np.array([2.0, 7, 1, 8, 2, 8, 1, 8])
LAYOUTS = {
    **{dtype: X.astype(dtype) for dtype in [*"bBhHiIQefg", ">f8", ">i4", ">f2"]},
    "strided": np.repeat(X, 3).astype(float)[::3],
    "reversed": X[::-1].astype(float)[::-1],
    "unaligned": np.frombuffer(b"\0" + X.astype(float).tobytes(), offset=1),
    "a column of a matrix": X[:, None],
    "durations": (X * 24).astype("m8[h]"),
    "dates": X.astype("M8[D]").astype("M8[ns]"),
    "times with a zone": [datetime.datetime.fromisoformat(f"1970-01-{x + 1:02}T09:00+09:00") for x in X],
    "decimals": [decimal.Decimal(int(x)) for x in X],
    "a tuple": tuple(X),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_numbers_of_any_type_and_layout_give_the_same_fit(layout):
    np.testing.assert_allclose(
        fitline.fit("y ~ x", {"x": LAYOUTS[layout], "y": Y}).coef, np.polyfit(X, Y, 1)[::-1]
    )


def test_a_broadcast_array_repeats_its_one_value():
    model = fitline.fit("y ~ 0 + two", {"two": np.broadcast_to(2.0, len(Y)), "y": Y})
    assert model.coef == pytest.approx([Y.mean() / 2])


@pytest.mark.parametrize("dtype", ["U1", "S1", "O", *(["T"] if hasattr(np.dtypes, "StringDType") else [])])
def test_text_of_any_type_is_a_factor(dtype):
    model = fitline.fit("y ~ g", {"g": np.array(["b", "b", "a", "a", ""], dtype), "y": [3, 5, 0, 2, 9]})
    assert (model.terms, model.n_dropped) == (["(Intercept)", "g[b]"], 1)
    assert model.coef == pytest.approx([1, 3])


def test_a_nan_in_a_list_of_text_is_missing():
    assert fitline.fit("y ~ g", {"g": ["a", "b", np.nan, "b"], "y": [1, 2, 3, 4]}).n_dropped == 1


@pytest.mark.parametrize("kind", [list, np.array])
def test_long_codes_stay_apart(kind):
    codes = kind([2**60 + i % 2 for i in range(len(Y))])
    assert fitline.fit("y ~ factor(code)", {"code": codes, "y": Y}).rank == 2


def test_a_packed_structured_array_is_a_table():
    rows = np.array(list(zip("abababab", X, Y, strict=True)), [("g", "S1"), ("x", "f4"), ("y", ">f8")])
    assert_same_fit(fitline.fit(rows), fitline.fit({"g": list("abababab"), "x": X, "y": Y}))


@pytest.mark.parametrize("seed", range(12))
def test_a_matrix_of_any_layout_gives_the_least_squares_of_numpy(seed):
    random = np.random.default_rng(seed)
    rows, width = random.integers(20, 3000), random.integers(1, 9)
    whole = (10 * random.normal(size=(2 * rows, 2 * width))).astype(["f8", "f4", "i4"][seed % 3])
    x = [whole, np.asfortranarray(whole), whole[::-2, ::2], whole[:rows, :width].tolist()][seed % 4]
    y = random.normal(size=len(x)).astype(random.choice(["f8", "f4"]))
    design = np.column_stack([np.ones(len(x)), x])
    model = fitline.fit(x, y)
    np.testing.assert_allclose(
        model.coef, np.linalg.lstsq(design, y.astype(float), rcond=None)[0], atol=1e-10
    )
    np.testing.assert_allclose(model.predict(x), design @ model.coef, atol=1e-10)


def test_a_pair_takes_formulas_names_weights_and_several_responses():
    x = np.column_stack([X, X**2])
    assert_same_fit(fitline.fit("y ~ x2", (x, Y)), fitline.fit("y ~ x2", {"x2": X**2, "y": Y}))
    for frame in (pd.DataFrame, pl.DataFrame):
        assert fitline.fit(frame({"a": X, "y": X**2}), pd.Series(Y)).terms == ["(Intercept)", "a", "y"]
    assert_same_fit(
        fitline.fit(X, Y, weights=Y), fitline.fit("y ~ x1", {"x1": X, "w": Y, "y": Y}, weights="w")
    )
    np.testing.assert_allclose(
        fitline.fit(x, np.column_stack([Y, -Y])).coef, np.outer([1, -1], fitline.fit(x, Y).coef)
    )


@pytest.mark.parametrize("series", [pd.Series, pl.Series])
def test_a_series_is_one_predictor(series):
    np.testing.assert_allclose(
        fitline.fit(series(X), series(Y)).predict(series(X)), np.polyval(np.polyfit(X, Y, 1), X)
    )


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="'y' has 1 rows, and 'x' has 8"):
        fitline.fit("y ~ x", {"x": X, "y": [1]})
    with pytest.raises(ValueError, match="'y' has 7 rows"):
        fitline.fit(np.ones((8, 2)), Y[1:])


ODD = {
    "mixed": [1.5, "n/a", *X[2:]],
    "lists": [[0] * x for x in X],
    "objects": [object() for _ in X],
    "complex": X * 1j,
    "zero bytes": [f"a\0{x}" for x in X],
}


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("table", [dict, pd.DataFrame, lambda c: pd.DataFrame(c).astype({"x": "Int64"})])
def test_a_column_that_cannot_be_read_matters_only_if_it_is_used(odd, table):
    data = table({"odd": pd.Series(ODD[odd], dtype=object), "x": X, "y": Y})
    for formula in ("y ~ x", "y ~ . - odd"):
        assert fitline.fit(formula, data).terms == ["(Intercept)", "x"]
    for formula in ("y ~ odd", "y ~ ."):
        with pytest.raises(ValueError, match="column 'odd'"):
            fitline.fit(formula, data)


def test_a_name_finds_its_column_in_another_case_or_composition_and_errors_list_all():
    data = {"Café ": X, "GRÖSSE": X**2, "other": X, "y": Y}
    assert fitline.fit("y ~ gro\u0308sse", data).rank == 2
    with pytest.raises(ValueError, match="other"):
        fitline.fit("y ~ absent", data)


@pytest.mark.parametrize("dtype", [float, "Int64"])
def test_the_index_of_a_frame_is_no_predictor(dtype):
    frame = pd.DataFrame({"x": X, "y": Y}, pd.Index(Y**2, name="key")).astype({"x": dtype})
    assert fitline.fit("y ~ .", frame).terms == fitline.fit(frame).terms == ["(Intercept)", "x"]


def test_bins_of_pandas_are_levels():
    frame = pd.DataFrame({"bin": pd.cut(X, [0, 3, 9, 20]), "y": Y})
    assert fitline.fit("y ~ bin", frame).terms == ["(Intercept)", "bin[(3, 9]]"]


def test_pandas_needs_no_pyarrow(lists, file):
    script = f"""
import datetime, sys
sys.modules["pyarrow"] = None
import fitline, pandas
plain = pandas.DataFrame({lists!r})
for frame in (plain, plain.convert_dtypes(), plain.astype({{"g": "category", "day": "M8[s]"}})):
    print(*fitline.fit({FORMULA!r}, frame).coef)
"""
    lines = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    np.testing.assert_allclose(
        np.loadtxt(lines.splitlines()), [fitline.fit(FORMULA, file).coef] * 3, rtol=1e-9
    )


@pytest.mark.parametrize("form", ["pair", "mixed pair", "columns", "pandas"])
def test_arrays_are_not_copied(form):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(200_000, 3)), random.normal(size=200_000)
    data = {
        "pair": (x, y),
        "mixed pair": (x.astype("f4"), y),
        "columns": {"a": x[:, 0], "b": (9 * x[:, 1]).astype("i2"), "y": y},
        "pandas": pd.DataFrame(x, copy=False),
    }[form]
    fitline.fit(None, data)
    tracemalloc.start()
    fitline.fit(None, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(y) / 2


def test_a_failure_to_open_a_stream_again_is_the_producers_exception(lists):
    class Once:
        tables = [pa.table(lists)]

        def __arrow_c_stream__(self, requested_schema=None):
            return self.tables.pop().__arrow_c_stream__()

    with pytest.raises(IndexError):
        fitline.fit(FORMULA, Once(), se="hc3")


def test_a_reader_that_the_fit_used_up_is_not_taken_for_an_empty_table(lists):
    model = fitline.fit(FORMULA, pa.table(lists).to_reader())
    with pytest.raises(ValueError, match="used up"):
        model.predict()


def test_a_name_that_two_columns_share_is_refused_beside_weights_too():
    frame = pd.DataFrame(np.column_stack([X, X**2, Y]), columns=["x", "x", "y"])
    for weights in (None, Y):
        with pytest.raises(ValueError, match="'x'"):
            fitline.fit("y ~ x", frame, weights=weights)


def test_lazy_tables_are_streamed_again_for_each_pass(lists, tmp_path):
    path = tmp_path / "rows.parquet"
    pl.DataFrame(lists).with_columns(unused=pl.lit([1, 2])).write_parquet(path)
    expected = fitline.fit(FORMULA, lists, se="hc3")
    for lazy in (pl.scan_parquet(path), pyarrow.dataset.dataset(path)):
        model = fitline.fit(FORMULA, lazy, se="hc3")
        assert_same_fit(model, expected)
        np.testing.assert_allclose(model.predict(lazy), expected.predict(lists))


def test_periods_are_levels_and_a_row_of_a_frame_is_predicted():
    frame = pd.DataFrame(
        {"month": pd.period_range("2024-01", periods=2, freq="M").repeat(2), "y": [1, 3, 7, 9]}
    )
    assert fitline.fit("y ~ month", frame).terms == ["(Intercept)", "month[2024-02]"]
    frame["month"] = frame["month"].astype(str)
    assert fitline.fit("y ~ factor(month)", frame).predict(frame.iloc[3]).tolist() == [8]


def test_a_path_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "t.csv").write_text("x,y\n1,2\n2,5\n3,6\n")
    model = fitline.fit("y ~ x", "~/t.csv")
    model.save("~/model.json")
    assert fitline.load(tmp_path / "model.json").n == 3
    with pytest.raises(ValueError, match="is an input"):
        model.save("~/t.csv")


@pytest.mark.parametrize("na", [0, {0}, np.array([0])])
def test_zero_can_be_declared_missing(tmp_path, na):
    (tmp_path / "d.csv").write_text("x,y\n1,2\n2,5\n3,0\n4,8\n")
    assert fitline.fit("y ~ x", tmp_path / "d.csv", na=na).n == 3


def test_a_list_of_validation_files_is_read_under_the_options_of_files(tmp_path):
    path = tmp_path / "d.csv"
    path.write_text("x,y\n1,2\n2,4\n3,-9\n4,8\n")
    assert fitline.descend("y ~ x", path, validate=[path], na=-9).n_validation == 3
