"""Tests, tables and augmented frames, from a fitted model."""

import copy
import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fitline


@pytest.fixture
def frame(homes):
    return pd.read_csv(homes)


def test_a_model_tests_as_its_fit_does_and_so_does_its_pickle(frame):
    asked = fitline.fit("price ~ area + town", frame, se="hc3", test="town")
    model = pickle.loads(pickle.dumps(fitline.fit("price ~ area + town", frame, se="hc3")))
    assert model.test("town") == asked.test == copy.deepcopy(asked.test) and not model.test
    slope = model.test("area", level=0.5)
    assert (slope.estimate, slope["std_error"]) == pytest.approx((model["area"], model.std_errors[1]))
    assert slope.conf_low > model.conf_int[1, 0] and "25%" in repr(slope)


def test_the_covariance_is_there_unasked(frame):
    options = {"formula": "cbind(price, age) ~ area", "data": frame, "cluster": "town"}
    asked = fitline.fit(**options, covariance=True).responses
    assert fitline.fit(**options).covariance.tolist() == [part["covariance"] for part in asked]


def test_a_table_has_the_columns_that_groups_have(frame):
    model = fitline.fit("price ~ area * age", frame, effects=True, anova=True, anova_type=2)
    assert ["group", *model.table()] == list(fitline.fit("price ~ area", frame, by="town").table())
    np.testing.assert_array_equal(pl.DataFrame(model.table())["estimate"], model.coef)
    assert pd.DataFrame(model.table("effects")).to_dict("records") == model.effects
    assert pd.DataFrame(model.table("anova")).to_dict("records") == model.anova
    with pytest.raises(KeyError, match="not a coefficient"):
        model["aera"]


def test_models_side_by_side_are_those_of_the_command(command, scratch, frame):
    models = {"a": fitline.fit("price ~ area", frame), "b": fitline.fit("price ~ area + town", frame)}
    for name, model in models.items():
        model.save(scratch / f"{name}.json")
    table = fitline.table(models, format="latex", stars=True, drop="town", rename={"area": "m²"})
    options = ["--format", "latex", "--stars", "--drop", "town", "--rename", "area=m²"]
    assert table == command.text("table", "a.json", "b.json", *options)
    assert table.plot().to_dict()["panels"][0]["y"]["categories"] == ["m²"]
    assert "<th>(2)</th>" in fitline.table(*models.values())._repr_html_()
    assert "<td>" in models["a"]._repr_html_() and models["a"].summary("markdown").startswith("|")


def test_augment_puts_each_figure_on_its_own_row(frame):
    frame = frame.set_axis(frame.index[::-1] * 2)
    frame.loc[4, "area"] = frame.loc[8, "price"] = np.nan
    model = fitline.fit("log(price) ~ area", frame)
    more = model.augment(frame, interval="prediction")
    assert more.index.equals(frame.index) and "fitted" not in frame
    np.testing.assert_array_equal(
        more[["fitted", "lower", "upper"]], model.predict(frame, interval="prediction")
    )
    np.testing.assert_allclose(more["residual"], np.log(frame["price"]) - more["fitted"], atol=1e-14)
    assert list(more.index[more["fitted"].isna()]) == [4] and list(more.index[more["residual"].isna()]) == [
        8,
        4,
    ]
    with pytest.raises(ValueError, match="prefix="):
        model.augment(more)


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table, dict])
def test_augment_gives_back_the_same_kind_and_needs_no_response(kind):
    new = kind({"x": [3.0, None]})
    more = fitline.fit("y ~ x", {"x": [0, 0, 2, 2], "y": [0, 2, 4, 6]}).augment(new)
    assert type(more) is type(new)
    columns = pl.DataFrame(more).fill_nan(None) if kind is dict else pl.DataFrame(more)
    assert columns["fitted"].to_list() == [7, None] and columns["residual"].null_count() == 2


def test_a_level_of_an_index_is_a_column_only_where_it_is_named(frame, scratch):
    indexed = frame.set_index(["town", "age"])
    model = fitline.fit("price ~ area + age", indexed, cluster="town")
    assert model.to_dict() == fitline.fit("price ~ area + age", frame, cluster="town").to_dict()
    model.save(scratch / "m.json")
    np.testing.assert_array_equal(fitline.load(scratch / "m.json").predict(indexed), model.predict(frame))
    assert fitline.fit("price ~ .", indexed).terms == ["(Intercept)", "area"]


def test_a_range_takes_dates():
    days = pd.date_range("2024-01-01", periods=20)
    model = fitline.fit("y ~ day", {"day": days, "y": np.arange(20) % 7})
    (panel,) = model.plot(ranges=[(days[0], datetime.date(2024, 3, 1))]).to_dict()["panels"]
    assert panel["x"]["high"] - panel["x"]["low"] == 60


def test_augment_gives_a_multinomial_a_probability_and_a_residual_for_each_class(frame):
    model = fitline.fit("town ~ area", frame, family="multinomial")
    more = model.augment(frame)
    for town in model.classes:
        observed = more[f"fitted_{town}"] + more[f"residual_{town}"]
        np.testing.assert_allclose(observed, frame["town"] == town, atol=1e-15)
