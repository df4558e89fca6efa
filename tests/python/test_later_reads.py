"""Data that is read more than once gives the same rows, or an error."""

import itertools
import pickle
import tomllib
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fitline
from fitline import _versions

ROWS = 5000
X, Y = np.random.default_rng(5).normal(size=(2, ROWS))
LINE = np.polyfit(X, Y, 1)[::-1]


@pytest.mark.parametrize("scan", [pl.scan_parquet, pyarrow.dataset.dataset, duckdb.read_parquet])
@pytest.mark.parametrize(
    "names", list(itertools.permutations("xy")) + list(itertools.permutations("xyz")), ids="".join
)
def test_a_query_may_have_its_columns_in_any_order(scan, names, tmp_path):
    path = str(tmp_path / "rows.parquet")
    pl.DataFrame({"x": X, "y": Y, "z": X * Y}).select(names).write_parquet(path, row_group_size=700)
    model = fitline.fit("y ~ x", scan(path), se="hc1")
    assert_allclose(model.coef, LINE)
    assert_allclose(model.predict(), LINE[0] + LINE[1] * X)
    assert_allclose(model.residuals(), Y - model.predict())


def test_results_by_row_are_in_the_order_of_a_lazy_frame_or_refused():
    rows = pl.LazyFrame({"x": X, "y": Y, "key": np.arange(ROWS) % 50})
    model = fitline.fit("y ~ x", rows)
    joined = rows.join(pl.LazyFrame({"key": range(50)}), on="key", maintain_order="left")
    for plan in (joined, rows.sort("y"), rows.group_by("key", maintain_order=True).max()):
        assert_array_equal(model.predict(plan), model.predict(plan.collect()))
    with pytest.raises(ValueError, match="another order"):
        model.predict(rows.sort(pl.col("y").shuffle()))


def test_a_relation_of_no_fixed_order_is_fitted_but_gives_nothing_by_row(scratch):
    model = fitline.fit("y ~ x", duckdb.from_arrow(pa.table({"x": X, "y": Y})).order("random()"))
    assert_allclose(model.coef, LINE)
    assert model.score().n == ROWS
    for call in (model.predict, model.residuals, lambda: model.save_residuals("each.csv")):
        with pytest.raises(ValueError, match="another order"):
            call()
    assert not list(scratch.iterdir())


def test_a_relation_gives_all_its_rows_whatever_its_names_and_earlier_use():
    relation = duckdb.sql(f'select range "a ""b", sin(range) y from range({ROWS})')
    if duckdb.__version__.startswith("1."):  # later ones keep no result
        relation.fetchone()
    assert fitline.fit("y ~ .", relation).n == ROWS


def test_a_relation_may_not_have_two_columns_of_a_used_name():
    with pytest.raises(ValueError, match="more than one column named 'x'"):
        fitline.fit("y ~ x", duckdb.sql("select range x, -range x, sin(range) y from range(9)"))


@pytest.mark.parametrize(
    "call",
    [
        lambda rows: fitline.fit("y ~ absent", rows),
        lambda rows: fitline.fit("y ~ absent", rows, by="x"),
        lambda rows: fitline.descend("y ~ absent", rows),
        lambda rows: fitline.Moments("y ~ absent").add(rows),
        lambda rows: fitline.fit("y ~ absent", {"absent": X, "y": Y}).predict(rows),
    ],
)
def test_a_failed_call_releases_its_stream_while_the_exception_lives(call):
    released = []

    class Batches(itertools.repeat):
        def __del__(self):
            released.append(True)

    class Rows:
        def __arrow_c_stream__(self, requested_schema=None):
            batch = pa.record_batch({"x": X, "y": Y})
            return pa.RecordBatchReader.from_batches(batch.schema, Batches(batch, 2)).__arrow_c_stream__()

    with pytest.raises(ValueError, match="absent") as failure:
        call(Rows())
    assert failure.traceback and released


def test_a_library_that_is_too_old_is_named_with_the_version_that_the_package_declares(monkeypatch, root):
    extras = tomllib.loads((root / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    table = pa.table({"x": X, "y": Y})
    for library, version, data in (
        (pl, "1.34.0", pl.from_arrow(table).lazy()),
        (pa, "15.0.2", table),
        (duckdb, "1.0.0", duckdb.from_arrow(table)),
    ):
        monkeypatch.setattr(library, "__version__", version)
        _versions._check_type.cache_clear()
        with pytest.raises(ImportError, match=f"this is {version}.*'{extras[library.__name__][0]}'"):
            fitline.fit("y ~ x", data)


def test_a_model_keeps_the_columns_that_its_container_had():
    frame, lists = pd.DataFrame({"x": X, "y": Y}), {"x": list(X), "y": list(Y)}
    models = [fitline.fit("y ~ x", data) for data in (frame, lists)]
    frame.loc[3, "x"] = lists["x"][3] = 100.0
    frame["y"] = lists["y"] = -Y
    for model in models:
        assert_allclose(model.residuals(), Y - LINE[0] - LINE[1] * X)


@pytest.mark.parametrize("options", [{}, {"loss": "huber"}, {"penalty": "ridge", "lambda_": 1}])
@pytest.mark.parametrize("form", [lambda x, y: (x[:, None], y), lambda x, y: pa.table({"x1": x, "y": y})])
def test_an_array_that_was_written_to_is_not_taken_for_the_data_of_the_fit(form, options):
    x = X.copy()
    model = fitline.fit("y ~ x1", form(x, Y), **options)
    x[7] += 0.001
    for call in (model.predict, model.score, model.plot):
        with pytest.raises(ValueError, match="changed since the fit"):
            call()
    x[7] = X[7]
    assert len(model.predict()) == ROWS


def test_a_file_or_a_database_that_changed_is_not_taken_for_the_data_of_the_fit(scratch):
    (scratch / "rows.csv").write_text("x,y\n1,2\n2,5\n3,6\n")
    connection = duckdb.connect()
    connection.execute("create table t as from 'rows.csv'")
    models = [fitline.fit("y ~ x", data) for data in ("rows.csv", connection.table("t"))]
    (scratch / "rows.csv").write_text("x,y\n1,2\n2,4\n3,7\n")
    connection.execute("update t set y = y + 1")
    for model in models:
        with pytest.raises(ValueError, match="changed since the fit"):
            model.residuals()


@pytest.mark.parametrize("column", ["x", "y", "g"])
def test_dask_notices_one_changed_cell_but_not_another_order(column):
    frame, passes = pd.DataFrame({"x": X, "y": Y, "g": list("abcd") * (ROWS // 4)}), itertools.count()

    def fit(change):
        rows = dd.from_pandas(frame, npartitions=1).map_partitions(change, meta=frame[:0])
        with dask.config.set(scheduler="synchronous"):
            return fitline.fit("y ~ x", rows, cluster="g")

    with pytest.raises(ValueError, match="second pass.*persist"):
        fit(
            lambda rows: rows.assign(
                **{column: rows[column].mask(rows.index == next(passes), rows[column][9])}
            )
        )
    shuffled = fit(lambda rows: rows.sample(frac=1, random_state=next(passes)))
    assert_allclose(shuffled.std_errors, fitline.fit("y ~ x", frame, cluster="g").std_errors)


@pytest.mark.parametrize("kind", [fitline.LinearRegression, fitline.Ridge])
def test_pieces_from_threads_are_all_kept(kind):
    x = np.random.default_rng(0).normal(size=(24, ROWS, 4))
    y = x[:, :, 0] * np.arange(24)[:, None] + Y
    shared = kind()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shared.partial_fit, x, y))
    assert_allclose(pickle.loads(pickle.dumps(shared)).coef_, kind().fit(x.reshape(-1, 4), y.ravel()).coef_)
