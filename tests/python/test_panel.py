"""Fixed effects and instruments from Python and on Dask."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import fitline


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    z, x, shock = random.standard_normal((3, 300))
    table = pd.DataFrame({"firm": random.integers(20, size=300), "year": random.integers(5, size=300)})
    return table.assign(z=z, x=x, d=z + shock, y=x + z + 2 * shock + table.firm)


def test_the_fixed_effects_and_slopes_add_up_to_the_predictions(frame):
    model = fitline.fit("y ~ x | firm + year", frame)
    effects = model.fixed_effects()
    sums = sum(frame[name].astype(str).map(effects[name]) for name in ("firm", "year"))
    np.testing.assert_allclose(model.predict(), sums + model.coef[0] * frame.x)


@pytest.mark.parametrize("options", [{}, {"se": "hc3"}, {"cluster": "firm"}])
def test_instruments_give_the_same_fit_on_dask(frame, options):
    whole, pieces = (
        fitline.fit("y ~ x | d ~ z", data, **options) for data in (frame, dd.from_pandas(frame, 3))
    )
    np.testing.assert_allclose(pieces.std_errors, whole.std_errors, rtol=1e-11)
    assert pieces.first_stage[0]["f_value"] == pytest.approx(whole.first_stage[0]["f_value"], rel=1e-11)
