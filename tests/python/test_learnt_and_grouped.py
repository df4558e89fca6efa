"""Learnt transforms, lags and groups in pieces, from data frames."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fitline

UNITS = Path(__file__).resolve().parents[1] / "inference/units.csv"


@pytest.mark.parametrize("read", [pd.read_csv, lambda path: pl.read_csv(path, null_values="NA")])
def test_a_frame_gives_what_its_file_does_and_a_pickle_keeps_what_was_learnt(read):
    formula = "y ~ ns(x, 3) + scale(lag(z)) + tolower(g)"
    from_file = fitline.fit(formula, UNITS, panel="unit,year")
    model = pickle.loads(pickle.dumps(fitline.fit(formula, read(UNITS), panel=["unit", "year"])))
    np.testing.assert_allclose(model.coef, from_file.coef, rtol=1e-10)
    np.testing.assert_allclose(model.predict(read(UNITS)), from_file.predict(UNITS), rtol=1e-10)


def test_groups_are_fitted_from_pickled_moments():
    frame = pd.read_csv(UNITS)
    whole = fitline.fit("y ~ x", frame, by="unit")
    moments = fitline.Moments("y ~ x", by="unit").add(frame[:50]).add(frame[50:])
    groups = pickle.loads(pickle.dumps(moments)).solve()
    assert list(groups) == list(whole)
    np.testing.assert_allclose(groups.predict(frame), whole.predict(frame), rtol=1e-12)


def test_a_prediction_warns_of_a_group_with_no_fit():
    data = {"g": ["a", "a", "a", "b"], "x": [1.0, 2, 3, 4], "y": [1.0, 3, 4, np.nan]}
    with pytest.warns(UserWarning, match="lacks a value"):
        groups = fitline.fit("y ~ x", data, by="g")
    with pytest.warns(UserWarning, match="1 of the rows, which are of a group that has no fit"):
        assert np.isnan(groups.predict(data)[3])
