"""The estimators find scikit-learn's minima, on seeded problems of many kinds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.base import clone
from sklearn.metrics import mean_pinball_loss
from sklearn.model_selection import KFold, RepeatedKFold, ShuffleSplit, TimeSeriesSplit

import fitline

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning:fitline")

SHAPES = [(1, 1), (2, 5), (30, 1), (50, 7), (12, 20), (25, 90), (150, 300), (3001, 13), (9000, 40)]
TIGHT = {"tol": 1e-13, "max_iter": 100_000}
each_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)
each_seed = pytest.mark.parametrize("seed", range(4))


def problem(shape, seed, dependent=False):
    """x, y, weights and fit_intercept. Odd seeds have weights, some of them zero."""
    random = np.random.default_rng([*shape, seed])
    rows, columns = shape
    x = random.standard_normal(shape) + 0.5 * random.standard_normal((rows, 1))
    x = x * random.uniform(0.3, 4, columns) + random.uniform(-2, 2, columns)
    if columns > 6:
        x[:, 5], x[:, 6] = 0, 3
    if dependent and columns > 6:
        x[:, :3] = np.eye(3)[random.integers(3, size=rows)]
        x[:, 4] = 10 * x[:, 3] - x[:, 0]
        x[-1] = x[0]
    y = 4 + x[:, :9] @ random.standard_normal(min(columns, 9)) + random.standard_normal(rows)
    weights = random.uniform(0.1, 5, rows) * (np.arange(rows) % 7 != 3) if seed % 2 else None
    return x, y, weights, seed < 2


def both(name, x, y, weights, exactly=None, **options):
    ours = getattr(fitline, name)(**options).fit(x, y, weights)
    return ours, getattr(linear_model, name)(**options, **exactly or {}).fit(x, y, weights)


def assert_same_fit(ours, theirs, tolerance=1e-8):
    assert_allclose(ours.coef_, theirs.coef_, rtol=tolerance, atol=tolerance)
    assert_allclose(ours.intercept_, theirs.intercept_, rtol=tolerance, atol=10 * tolerance)


def assert_at_minimum(net, x, y):
    l1 = net.alpha * net.l1_ratio
    pulls = x.T @ (y - net.predict(x)) / len(y) - (net.alpha - l1) * net.coef_
    assert_allclose(pulls, np.where(net.coef_, l1 * np.sign(net.coef_), pulls.clip(-l1, l1)), atol=1e-10)


@each_shape
@each_seed
@pytest.mark.parametrize("dependent", [False, True])
def test_least_squares_is_the_shortest_solution(shape, seed, dependent):
    x, y, weights, intercept = problem(shape, seed, dependent)
    ours, theirs = both("LinearRegression", x, np.c_[y, y**2], weights, fit_intercept=intercept)
    assert_same_fit(ours, theirs)
    assert_allclose(ours.predict(x + 1), theirs.predict(x + 1), atol=1e-7)
    assert_allclose(ours.singular_, theirs.singular_, atol=1e-9)
    assert ours.rank_ == np.sum(theirs.singular_ > 1e-9)


@each_shape
@each_seed
def test_a_ridge_has_an_alpha_for_each_target(shape, seed):
    x, y, weights, intercept = problem(shape, seed, dependent=True)
    options = {"alpha": np.array([1e-3, 1, 1, 500]), "fit_intercept": intercept}
    assert_same_fit(*both("Ridge", x, np.c_[y, y, -y, y], weights, {"solver": "svd"}, **options))


@pytest.mark.parametrize("name", ["Ridge", "Lasso", "ElasticNet"])
@each_shape
def test_an_alpha_of_zero_is_least_squares(name, shape):
    x, y, _, _ = problem(shape, 0, dependent=True)
    assert_same_fit(getattr(fitline, name)(alpha=0).fit(x, y), linear_model.LinearRegression().fit(x, y))


@pytest.mark.parametrize("shape", [s for s in SHAPES if s[1] < 100], ids=str)
@each_seed
@pytest.mark.parametrize("l1_ratio", [0.05, 0.6, 1])
@pytest.mark.parametrize("positive", [False, True])
def test_an_elastic_net_is_that_of_scikit_learn(shape, seed, l1_ratio, positive):
    x, y, weights, intercept = problem(shape, seed)
    options = {"alpha": 0.2, "l1_ratio": l1_ratio, "positive": positive, "fit_intercept": intercept}
    ours, theirs = both("ElasticNet", x, np.c_[y, -y], weights, TIGHT, **options)
    assert_same_fit(ours, theirs, 1e-6)
    assert_array_equal(ours.coef_ == 0, abs(theirs.coef_) < 1e-12)


@each_shape
@each_seed
@pytest.mark.parametrize("alpha", [0, 2])
def test_positive_least_squares_and_ridges_meet_the_conditions_of_a_minimum(shape, seed, alpha):
    x, y, weights, intercept = problem(shape, seed, dependent=True)
    estimator = fitline.Ridge(alpha) if alpha else fitline.LinearRegression()
    fitted = estimator.set_params(positive=True, fit_intercept=intercept).fit(x, y, weights)
    residuals = (y - fitted.predict(x)) * (1 if weights is None else weights)
    pulls = x.T @ residuals - alpha * fitted.coef_
    assert fitted.coef_.min() >= 0
    assert_allclose(np.where(fitted.coef_ > 0, pulls, pulls.clip(0)), 0, atol=1e-9 * len(y))


SPLITTERS = {
    "default": None,
    "shuffled": KFold(3, shuffle=True, random_state=1),
    "repeated": RepeatedKFold(n_splits=2, n_repeats=2, random_state=1),
    "overlapping": ShuffleSplit(3, test_size=0.3, train_size=0.5, random_state=1),
    "in time": TimeSeriesSplit(2, gap=1),
    "with repeats": [(np.r_[0:20, 0:9], np.r_[15:25, 24, -1])],
}


@pytest.mark.parametrize("shape", [(43, 4), (27, 40), (4001, 12)], ids=str)
@each_seed
@pytest.mark.parametrize("splitter", SPLITTERS)
def test_cross_validation_has_the_grid_and_the_errors_of_scikit_learn(shape, seed, splitter):
    x, y, weights, intercept = problem(shape, seed)
    options = {
        "cv": SPLITTERS[splitter],
        "alphas": 6,
        "eps": 0.03,
        "positive": seed == 1,
        "l1_ratio": [0.3, 1],
    }
    ours, theirs = both("ElasticNetCV", x, y, weights, TIGHT, fit_intercept=intercept, **options)
    assert_allclose(ours.alphas_, theirs.alphas_, rtol=1e-10)
    assert_allclose(ours.mse_path_, theirs.mse_path_, rtol=1e-6)
    assert (ours.alpha_, ours.l1_ratio_) == pytest.approx((theirs.alpha_, theirs.l1_ratio_))
    assert_same_fit(ours, theirs, 1e-6)


@pytest.mark.parametrize("shape", [(43, 4), (40, 300)], ids=str)
@each_seed
def test_a_cross_validated_ridge_has_the_errors_of_its_folds(shape, seed):
    x, y, weights, intercept = problem(shape, seed, dependent=True)
    weights = np.ones(len(y)) if weights is None else weights
    fitted = fitline.ElasticNetCV(l1_ratio=0, alphas=[1, 100, 1e-3], fit_intercept=intercept).fit(
        x, y, weights
    )
    assert fitted.alphas_.tolist() == [100, 1, 1e-3]
    for errors, (train, test) in zip(fitted.mse_path_.T, KFold().split(x), strict=True):
        for error, alpha in zip(errors, fitted.alphas_, strict=True):
            ridge = linear_model.Ridge(alpha * weights[train].sum(), fit_intercept=intercept, solver="svd")
            residuals = y[test] - ridge.fit(x[train], y[train], weights[train]).predict(x[test])
            assert error == pytest.approx(np.average(residuals**2, weights=weights[test]), rel=1e-7)


@pytest.mark.parametrize("name", ["LassoCV", "ElasticNet"])
@pytest.mark.parametrize("shape", [(50, 7), (25, 90)], ids=str)
def test_a_path_is_that_of_scikit_learn(name, shape):
    x, y, _, _ = problem(shape, 0)
    ours = getattr(fitline, name).path(x, y, alphas=9, eps=0.02)
    for own, expected in zip(
        ours, getattr(linear_model, name).path(x, y, alphas=9, eps=0.02, **TIGHT), strict=True
    ):
        assert_allclose(own, expected, atol=1e-6)


@pytest.mark.parametrize("shape", [*SHAPES[:6], (60, 200), (700, 13)], ids=str)
@each_seed
@pytest.mark.parametrize("alpha", [0, 0.01, 0.2, 50])
def test_a_quantile_has_the_least_objective(shape, seed, alpha):
    x, y, weights, intercept = problem(shape, seed, dependent=seed in (1, 2))
    quantile = (0.5, 0.9, 0.2, 0.35)[seed]
    fits = both("QuantileRegressor", x, y, weights, quantile=quantile, alpha=alpha, fit_intercept=intercept)
    ours, theirs = (
        mean_pinball_loss(y, f.predict(x), alpha=quantile, sample_weight=weights) + alpha * abs(f.coef_).sum()
        for f in fits
    )
    assert ours == pytest.approx(theirs, rel=1e-8, abs=1e-9)
    if alpha and seed in (0, 3):
        assert_array_equal(fits[0].coef_ == 0, abs(fits[1].coef_) < 1e-10)


ESTIMATORS = [
    fitline.LinearRegression(),
    fitline.Ridge(3),
    fitline.Lasso(0.05),
    fitline.ElasticNet(0.05, positive=True),
    fitline.LassoCV(alphas=5, cv=KFold(3, shuffle=True, random_state=0)),
    fitline.QuantileRegressor(alpha=0.02),
]
LAYOUTS = {
    "Fortran": np.asfortranarray,
    "strided": lambda a: (
        np.repeat(np.repeat(a, 2, 0), 3, -1)[::2, ::3] if a.ndim == 2 else np.repeat(a, 2)[::2]
    ),
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "within": lambda a: np.c_[a, a][:, : a.shape[1]] if a.ndim == 2 else a,
    "swapped": lambda a: a.astype(">f8"),
    "unaligned": lambda a: np.frombuffer(b"." + a.tobytes(), offset=1).reshape(a.shape),
    "integers": lambda a: a.astype(np.int16),
    "float32": lambda a: a.astype(np.float32),
    "Fortran float32": lambda a: np.asfortranarray(a, np.float32),
    "lists": lambda a: a.tolist(),
}


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)
@pytest.mark.parametrize("shape", [(37, 3), (21, 75), (2501, 11)], ids=str)
def test_the_layout_of_the_arrays_does_not_matter(estimator, shape):
    x, y = (np.round(8 * array) for array in problem(shape, 0)[:2])
    expected = clone(estimator).fit(x, y)
    for name, lay_out in LAYOUTS.items():
        fitted, tolerance = clone(estimator).fit(lay_out(x), lay_out(y)), 1e-6 if "32" in name else 1e-12
        assert_same_fit(fitted, expected, tolerance)
        assert_allclose(
            fitted.predict(lay_out(x)), x @ expected.coef_ + expected.intercept_, atol=1e3 * tolerance
        )


@pytest.mark.parametrize("estimator", ESTIMATORS[:4], ids=lambda e: type(e).__name__)
@pytest.mark.parametrize("shape", [(50, 7), (25, 90), (9000, 40)], ids=str)
@each_seed
def test_pieces_give_the_fit_of_the_whole(estimator, shape, seed):
    x, y, _, intercept = problem(shape, seed, dependent=type(estimator) is not fitline.Lasso)
    weights = np.linspace(1, 3, len(y))
    pieces = clone(estimator).set_params(fit_intercept=intercept)
    whole = clone(pieces).fit(x, y, weights)
    for number, rows in enumerate(np.split(np.arange(len(y)), [len(y) // 2, -1])):
        begins_with_fit = number == 0 and seed % 2 and shape[1] < 50
        (pieces.fit if begins_with_fit else pieces.partial_fit)(x[rows], y[rows], weights[rows])
    assert_same_fit(pieces, whole)


def test_a_bad_piece_changes_nothing():
    fitted = fitline.LinearRegression().partial_fit([[0], [1]], [1, 3])
    for x, y in ((np.array([[np.nan]]), np.ones(1)), ([[1]], [[1, 2]])):
        with pytest.raises(ValueError, match=r"NaN|1 targets"):
            fitted.partial_fit(x, y)
    assert fitted.partial_fit([[2]], [8]).coef_ == 3.5


@pytest.mark.parametrize("name", ["LinearRegression", "Ridge", "Lasso"])
def test_a_wide_fit_refuses_more_rows_and_so_forgets_none(name):
    x, y, _, _ = problem((25, 90), 0)
    with pytest.raises(ValueError, match="every piece"):
        getattr(fitline, name)().fit(x, y).partial_fit(x, y)


@pytest.mark.parametrize("shape", [(50, 7), (25, 90)], ids=str)
def test_a_warm_start_ends_where_a_cold_one_does(shape):
    x, y, _, _ = problem(shape, 0)
    warm = fitline.Lasso(warm_start=True)
    for alpha in (0.01, 2, 0.1):
        assert_same_fit(warm.set_params(alpha=alpha).fit(x, y), fitline.Lasso(alpha).fit(x, y))


@pytest.mark.parametrize("shape", [(50, 7), (25, 90), (9000, 40)], ids=str)
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_huge_and_tiny_values_stay_in_range(shape, scale):
    x, y, weights, _ = problem(shape, 1, dependent=True)
    x[: len(y) // 2, 3:5] = 0
    expected = fitline.LinearRegression().fit(x, y, weights)
    fitted = fitline.LinearRegression().fit(x * scale, y, weights * scale)
    assert_allclose(fitted.coef_ * scale, expected.coef_, atol=1e-9)
    assert fitted.intercept_ == pytest.approx(expected.intercept_)


def test_pieces_of_very_different_sizes_are_merged():
    x, y, _, _ = problem((50, 3), 0)
    x[:20, 0], weights = 0, np.where(np.arange(50) < 20, 1e100, 3e102)
    x *= np.where(np.arange(50)[:, None] < 20, [1, 1e150, 1], [1e-200, 1e151, 1])
    pieces = fitline.LinearRegression()
    for rows in (slice(20), slice(20, 50)):
        pieces.partial_fit(x[rows], y[rows], weights[rows])
    assert_allclose(pieces.coef_, fitline.LinearRegression().fit(x, y, weights).coef_, rtol=1e-12)


@pytest.mark.parametrize("rows", [200, 50_000])
def test_no_column_is_lost_for_its_scale_or_its_correlation(rows):
    random = np.random.default_rng(rows)
    seconds, small, close = (random.integers(-1000, 1000, rows) for _ in range(3))
    x = np.c_[1.7e9 + 4096 * seconds, small / 1024, small / 1024 + close / 2**24]
    fitted = fitline.LinearRegression().fit(x, x @ [2**-12, 3, -2] + 5)
    assert fitted.rank_ == 3
    assert_allclose(fitted.coef_, [2**-12, 3, -2], rtol=1e-13)


def test_a_dependency_that_float32_has_rounded_is_still_one():
    x, y, _, _ = problem((5000, 8), 0, dependent=True)
    assert_same_fit(
        fitline.LinearRegression().fit(x.astype(np.float32), y), fitline.LinearRegression().fit(x, y), 1e-5
    )


@pytest.mark.parametrize("name", ["LinearRegression", "LassoCV"])
@pytest.mark.parametrize("shape", [(60_000, 20), (40, 9000)], ids=str)
def test_threads_change_no_bit(name, shape):
    x, y, weights, _ = problem(shape, 1)
    one, three = (getattr(fitline, name)(n_jobs=jobs).fit(x, y, weights) for jobs in (1, 3))
    assert_array_equal(one.predict(x), three.predict(x))


@pytest.mark.parametrize("name", ["LinearRegression", "Ridge", "ElasticNet"])
@pytest.mark.parametrize("shape", [(203, 7), (35, 90)], ids=str)
def test_many_targets_are_each_fitted_as_if_alone(name, shape):
    x, y, weights, _ = problem(shape, 1)
    targets = np.cos(np.outer(y, np.arange(1, 142))) + np.arange(141) * x[:, :1]
    options = {"alpha": np.arange(1.0, 142)} if name == "Ridge" else {}
    ours, theirs = both(name, x, targets, weights, TIGHT if name == "ElasticNet" else {}, **options)
    assert_same_fit(ours, theirs, 1e-6)
    assert_allclose(ours.predict(x), x @ ours.coef_.T + ours.intercept_, atol=1e-10)
    with pytest.raises(ValueError, match="every piece"):
        ours.partial_fit(x, targets)


@pytest.mark.parametrize("alpha", [0.5, 0.15, 0.02])
@pytest.mark.parametrize("l1_ratio", [0.5, 1])
@pytest.mark.parametrize("shared", [0, 1])
def test_a_net_of_many_columns_is_right_whether_it_is_sparse_or_not(alpha, l1_ratio, shared):
    random = np.random.default_rng(0)
    x = random.standard_normal((1500, 1410)) + shared * random.standard_normal((1500, 1))
    y = x[:, :9].sum(axis=1) + random.standard_normal(1500)
    assert_at_minimum(fitline.ElasticNet(alpha, l1_ratio=l1_ratio).fit(x, y), x, y)


@pytest.mark.parametrize("alpha", [1e-3, 0.1])
def test_a_penalised_quantile_of_many_rows_is_that_of_their_counts(alpha):
    x, y, _, _ = problem((301, 4), 0)
    many = fitline.QuantileRegressor(alpha=alpha, quantile=0.7).fit(np.tile(x, (70, 1)), np.tile(y, 70))
    assert_same_fit(many, linear_model.QuantileRegressor(alpha=alpha, quantile=0.7).fit(x, y))


@pytest.mark.parametrize("seed", range(60))
def test_a_lasso_of_low_rank_meets_the_conditions_of_a_minimum_from_any_start(seed):
    random = np.random.default_rng(seed)
    rows, rank = random.choice([17, 130]), random.choice([3, 20])
    x = random.standard_normal((rows, rank)) @ random.standard_normal((rank, 31))
    y, alpha = random.standard_normal(rows), 10 ** random.uniform(-6, -1)
    fitted = fitline.Lasso(alpha, warm_start=seed % 2 == 1, tol=0)
    fitted.coef_ = random.standard_normal(31)
    assert_at_minimum(fitted.fit(x, y), x, y)


def test_a_faint_penalty_still_picks_the_cheapest_columns_of_a_wide_quantile():
    x = np.random.default_rng(0).standard_normal((1, 100)) * np.geomspace(1e-3, 1e3, 100)
    fitted = fitline.QuantileRegressor(alpha=1e-7, fit_intercept=False).fit(x, [5])
    assert_allclose(fitted.coef_, np.where(abs(x[0]) == abs(x).max(), 5 / x[0], 0))


@pytest.mark.parametrize("estimator", [*ESTIMATORS[:4], ESTIMATORS[5]], ids=lambda e: type(e).__name__)
@pytest.mark.parametrize("shape", [(50, 7), (25, 90), (9000, 40)], ids=str)
@pytest.mark.parametrize("filler", [1e37, 1e300])
def test_a_row_of_no_weight_may_hold_anything_finite(estimator, shape, filler):
    x, y, weights, _ = problem(shape, 1)
    kept = weights > 0
    x[~kept], y[~kept] = filler, -filler
    assert_same_fit(
        clone(estimator).fit(x, y, weights), clone(estimator).fit(x[kept], y[kept], weights[kept])
    )


@pytest.mark.parametrize("seed", range(30))
def test_an_extreme_quantile_of_wide_data_of_low_rank_is_found(seed):
    random = np.random.default_rng(seed)
    x = random.standard_normal((40, 3)) @ random.standard_normal((3, 140))
    y, weights = x[:, :5].sum(axis=1) + random.standard_normal(40), random.integers(0, 4, 40)
    assert_same_fit(*both("QuantileRegressor", x, y, weights, quantile=0.99, alpha=0.06), 1e-6)


def test_a_wide_fit_passes_through_every_row_though_the_scales_of_its_columns_differ():
    random = np.random.default_rng(0)
    x, y = random.standard_normal((64, 70)) * np.geomspace(1e-3, 1e3, 70), random.standard_normal(64)
    assert_allclose(fitline.LinearRegression(tol=0).fit(x, y).predict(x), y, atol=1e-11)
