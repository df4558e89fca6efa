"""With far more terms than rows only the first are factored. Moments, which have all, are the reference."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import fitline

ROWS, COLUMNS = 37, 190
pytestmark = pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")


def table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(ROWS, COLUMNS))).add_prefix("x")
    return frame.assign(y=random.normal(size=ROWS))


CHANGES = {
    "plain": lambda t: t,
    "dependent columns": lambda t: t.assign(x1=0.0, x3=t.x0 - t.x2, x5=7.0, x150=0.0, x151=t.x0),
    "many empty columns": lambda t: t.assign(**{f"x{j}": 0.0 for j in range(0, 40, 2)}),
    "scales and timestamps": lambda t: t.assign(x0=1.7e9 + t.x0, x1=1e90 * t.x1, x99=1e-90 * t.x99),
    "factors": lambda t: t.assign(x2=np.resize(list("ab"), ROWS), x170=np.resize(list("abc"), ROWS)),
    "missing values": lambda t: t.assign(x180=t.x180.where(t.index > 3)),
    "repeated rows": lambda t: pd.concat([t, t[:3].assign(y=1.0)], ignore_index=True),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("formula", ["y ~ .", "y ~ 0 + ."])
def test_a_wide_fit_equals_the_fit_from_all_the_moments(formula, change):
    data = change(table())
    model, moments = fitline.fit(formula, data), fitline.Moments(formula)
    moments.add(data)
    expected = moments.solve()
    assert model.terms == expected.terms and model.warnings == expected.warnings
    assert np.asarray(model.coef) == approx(np.asarray(expected.coef), rel=1e-13, abs=0, nan_ok=True)
    new = pd.concat([data, data.assign(x160=data.x160 + 1e-3), data.assign(x4=0.0)])
    assert model.predict(new) == approx(expected.predict(new), rel=1e-9, nan_ok=True)


def test_a_wide_fit_of_a_file_predicts_only_mixtures_of_its_rows_once_it_is_saved(scratch):
    data = table()
    data.to_csv("wide.csv", index=False)
    fitline.fit("y ~ .", "wide.csv", weights="1 + x0^2").save("model.json")
    shares = np.random.default_rng(1).dirichlet(np.ones(ROWS), size=5)
    mixed = pd.DataFrame(shares @ data.to_numpy(), columns=data.columns)
    model = fitline.load("model.json")
    assert model.predict(mixed) == approx(mixed.y.to_numpy(), rel=1e-9)
    assert np.isnan(model.predict(mixed.assign(x189=0.0))).all()
