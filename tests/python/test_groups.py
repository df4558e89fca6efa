"""Each group is a model, and so are all of them together."""

import gc
import pickle

import numpy as np
import pytest

import fitline

CHANCE = np.random.default_rng(5)
DATA = {"g": np.tile(["a", "b"], 30), "x": CHANCE.uniform(0, 2, 60)}
DATA["y"] = np.tile([1, 3], 30) * np.exp(DATA["x"] / 2) + CHANCE.normal(0, 0.1, 60)
FITS = {
    "least squares": lambda **rows: fitline.fit("y ~ x", DATA, **rows),
    "huber": lambda **rows: fitline.fit("y ~ x", DATA, loss="huber", **rows),
    "lasso": lambda **rows: fitline.fit("y ~ x", DATA, penalty="lasso", lambda_=0.05, **rows),
    "curve": lambda **rows: fitline.curve("y ~ p * exp(q * x)", DATA, **rows),
}


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_group_and_the_whole_predict_as_a_fit_to_its_rows_does(fit, tmp_path):
    groups, alone = fit(by="g"), fit(where='g == "b"')
    expected = alone.predict(DATA)[1::2]
    groups.save(tmp_path / "all.json")
    for whole in (groups, fitline.load(tmp_path / "all.json"), pickle.loads(pickle.dumps(groups))):
        np.testing.assert_allclose(whole.predict(DATA)[1::2], expected, 1e-8)
        whole["b"].save(tmp_path / "b.json")
        for one in (whole["b"], fitline.load(tmp_path / "b.json"), pickle.loads(pickle.dumps(whole["b"]))):
            np.testing.assert_allclose(one.predict({"x": DATA["x"][1::2]}), expected, 1e-8)
    np.testing.assert_allclose(groups.residuals(), DATA["y"] - groups.predict(), atol=1e-12)


def test_a_group_outlives_the_groups():
    group = fitline.fit("y ~ x", DATA, by="g")["b"]
    gc.collect()
    assert group.predict(x=1)[0] == pytest.approx(group.coef.sum())


@pytest.mark.filterwarnings("ignore")
def test_a_group_with_no_fit_pickles_but_does_not_predict():
    groups = fitline.fit("y ~ x", {"g": list("aaab"), "x": [1, 2, 3, 4], "y": [1, 3, 4, np.nan]}, by="g")
    assert np.isnan(groups.predict(g="b", x=1)).all()
    for group in (groups["b"], pickle.loads(pickle.dumps(groups["b"]))):
        with pytest.raises(ValueError, match="has no fit"):
            group.predict(x=1)
