"""Strings, truths and declared categories give the same model from a frame as from a file."""

import csv
import itertools
import pickle

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import fitline

pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")

CONTAINERS = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "lazy": lambda columns: pl.DataFrame(columns).lazy(),
    "arrow": pa.table,
}

CELLS = {
    "numbers": ["88.5", " 95.5", "?", "1e2", None, "NA", "-3", "88.5"],
    "a stray word": ["88.5", "95.5", "high", "1", "2", "3"],
    "a late stray word": ["1", "2"] * 300 + ["high"],
    "mostly words": ["a", "b", "a", "7", "b", "7"],
    "words after numbers": ["1", "2"] * 250 + ["a", "b"] * 300,
    "numbers after words": ["a", "b"] * 250 + ["1", "2"] * 300,
    "money": ["$5", "$6", "$5", "$6", "$7"],
    "units": ["1.5 kg", "2 kg", "1.5 kg", "2 kg", "3 kg"],
    "times": ["2024-01-01T00:00+09:00", "2024-02-29", "2024-03-31 23:00-05:00", "2024-05-02"],
    "truths": ["True", "false", "TRUE", "null", None, "False"],
    "truths and a late word": ["True", "False"] * 300 + ["Maybe"],
}


def outcome(formula, data):
    try:
        model = fitline.fit(formula, data)
    except ValueError as error:
        return str(error)[str(error).index("column '") :].split(";")[0]
    return model.n, model.terms, list(map(str, np.round(model.coef, 9) + 0))


def as_file(columns, path):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return str(path)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("kind", CELLS)
def test_strings_give_the_model_or_the_error_of_a_file(kind, container, tmp_path):
    columns = {"s": CELLS[kind], "y": [float(i * i % 7) for i in range(len(CELLS[kind]))]}
    path = as_file(columns, tmp_path / "rows.csv")
    for formula in ["y ~ s", "s ~ y", "y ~ month(s)"]:
        assert outcome(formula, CONTAINERS[container](columns)) == outcome(formula, path)


def test_strings_that_are_read_as_numbers_are_announced(recwarn):
    rows = {"s": ["1", "2", "4"] * 3, "y": np.sin(np.arange(9))}
    fitline.fit("y ~ factor(s)", rows, cluster="s")
    fitline.fit("y ~ 1 | s", rows, weights="s")
    assert not [warning for warning in recwarn if "strings" in str(warning.message)]
    with pytest.warns(fitline.FitlineWarning, match=r"column 's' were read as numbers.*factor\(s\)"):
        assert fitline.fit("y ~ s", rows).terms == ["(Intercept)", "s"]


def test_an_error_names_the_first_row_that_is_no_number():
    cells = ["1.5"] * 300_000
    cells[170_000], cells[290_000] = "one", "two"
    with pytest.raises(ValueError, match=r'row 170000 .*"one".*factor\(`a b`\)'):
        fitline.fit("y ~ `a b`", {"a b": cells, "y": np.arange(300_000.0)})


def test_numbers_after_many_nulls_are_numbers():
    cells = [None] * 70_000 + ["1", "2", "4"]
    assert_allclose(
        fitline.fit("y ~ s", pa.table({"s": cells, "y": [0.0] * 70_000 + [3, 5, 9]})).coef, [1, 2]
    )


def test_codes_keep_their_zeros_where_they_are_categories():
    frame = pd.DataFrame({"zip": ["007", "07", "007", "07"], "y": [1.0, 2.0, 3.0, 6.0]})
    assert fitline.fit("y ~ factor(zip)", frame).terms[1] == "factor(zip)[07]"
    assert fitline.fit("y ~ zip", frame.astype({"zip": "category"})).terms[1] == "zip[07]"


@pytest.mark.parametrize("formula", ["y ~ m", "y ~ I(2 * m)", "y ~ 1 | m"])
def test_truths_predict_alike_from_every_source(formula, tmp_path):
    y = [5.0, 1.0, 7.0, 3.0]
    texts = {"m": ["True", "false", "TRUE", "False"], "y": y}
    sources = [pd.DataFrame({"m": [True, False] * 2, "y": y}), texts, as_file(texts, tmp_path / "rows.csv")]
    for fitted in sources:
        model = fitline.fit(formula, fitted)
        for new in sources:
            assert_allclose(model.predict(new), [6, 2, 6, 2])


ORDER = ["low", "unused", "mid", "high"]
LABELS = ["high", "low", "mid"] * 4
Y = [9.0, 1.0, 4.0, 11.0, 3.0, 6.0] * 2
TERMS = ["(Intercept)", "g[mid]", "g[high]"]


def declared(library, labels=LABELS, order=ORDER, y=Y):
    others = {"y": y, "half": [2 * i // len(y) for i in range(len(y))]}
    if library == "pandas":
        return pd.DataFrame({"g": pd.Categorical(labels, order), **others})
    if library == "arrow":
        g = pa.DictionaryArray.from_arrays([order.index(label) for label in labels], order, ordered=True)
        return pa.table({"g": g, **others})
    frame = pl.DataFrame({"g": pl.Series(labels, dtype=pl.Enum(order)), **others})
    return frame.lazy() if library == "lazy" else frame


@pytest.mark.parametrize("library", ["pandas", "arrow", "polars", "lazy"])
def test_a_declared_order_sets_terms_and_groups(library):
    data = declared(library)
    model = pickle.loads(pickle.dumps(fitline.fit("y ~ g", data)))
    assert model.terms == TERMS
    assert_allclose(model.coef, [2, 3, 8])
    assert_allclose(model.predict({"g": ["high", "low"]}), [10, 2])
    assert fitline.fit("y ~ factor(g)", data).terms[1:] == ["factor(g)[mid]", "factor(g)[high]"]
    assert fitline.fit("y ~ g", data, penalty="ridge", lambda_=0.1).terms == TERMS
    assert fitline.fit("y ~ g", data, loss="huber").terms == TERMS
    assert list(fitline.fit("y ~ 1", data, by="g")) == ["low", "mid", "high"]
    assert list(fitline.fit("y ~ 1", data, by="g:half"))[:3] == ["low:0", "low:1", "mid:0"]
    assert fitline.fit("y ~ g", data, by="half", se="hc1")["1"].terms == TERMS


@pytest.mark.parametrize("mark", [{"_PL_ENUM_VALUES2": "3;low"}, {"POLARS.CATEGORICAL_TYPE": "ENUM"}])
def test_an_enum_of_an_older_polars_declares_its_order_in_metadata(mark):
    g = pa.DictionaryArray.from_arrays(list(map(ORDER.index, LABELS)), ORDER)
    schema = pa.schema([pa.field("g", g.type, metadata=mark), ("y", pa.float64())])
    assert fitline.fit("y ~ g", pa.table([g, Y], schema=schema).to_reader()).terms == TERMS


def test_an_unordered_dictionary_declares_nothing():
    table = pa.table({"g": pa.array(["mid", "low", "high"] * 4).dictionary_encode(), "y": Y})
    assert fitline.fit("y ~ g", table).terms == ["(Intercept)", "g[low]", "g[mid]"]


@pytest.mark.parametrize("step", [1, -1])
def test_moments_keep_and_join_declared_orders(step, tmp_path):
    pieces = [
        declared("pandas", ["high", "low"], ["low", "high"], [10.0, 2.0]),
        declared("pandas", ["mid", "low"], ["low", "mid", "high"], [5.0, 2.0]),
        pd.DataFrame({"g": ["extra", "high"], "y": [0.0, 10.0]}),
    ]
    total = fitline.Moments("y ~ g")
    for piece in pieces[::step]:
        total.merge(pickle.loads(pickle.dumps(fitline.Moments("y ~ g").add(piece))))
    model = total.solve()
    assert model.terms == [*TERMS, "g[extra]"]
    assert_allclose(model.coef, [2, 3, 8, -2])


@pytest.mark.parametrize("pieces", [([2, 10], [1, 5], [5, 30]), (["b", "d"], ["a", "c"], ["c", "e"])])
def test_categories_that_each_piece_sorted_for_itself_are_sorted_in_any_sequence(pieces):
    want = [f"g[{level}]" for level in sorted(set().union(*pieces))]
    for sequence in itertools.permutations(pieces):
        total = fitline.Moments("y ~ 0 + g")
        for piece in sequence:
            total.add({"g": pd.Categorical(piece), "y": [1.0, 2.0]})
        assert total.solve().terms == want


def test_dask_keeps_a_declared_order_and_takes_expressions():
    pieces = dd.from_pandas(declared("pandas"), npartitions=3)
    options = {"weights": "1 / (half + 1)", "cluster": "g:half"}
    with dask.config.set(scheduler="synchronous"):
        model = fitline.fit("y ~ g", pieces, **options)
    assert model.terms == TERMS
    assert_allclose(model.coef, fitline.fit("y ~ g", declared("pandas"), **options).coef)
