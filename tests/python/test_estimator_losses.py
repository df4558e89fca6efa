"""The logistic, Poisson, gamma and Huber estimators, and RidgeCV, end on the minimum by every route."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.base import clone

import fitline

pytestmark = [
    pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning:fitline"),
    pytest.mark.filterwarnings("ignore::FutureWarning"),
]

# A matrix at every step, a sampled one, products alone, the products of the rows, and a sparse matrix.
KINDS = {"small": (60, 4), "tall": (26_000, 17), "square": (400, 300), "wide": (30, 90), "sparse": (600, 700)}
each_kind = pytest.mark.parametrize("kind", KINDS)
each_seed = pytest.mark.parametrize("seed", range(2))


def problem(kind, seed, outputs=1):
    """x, its predictors, weights and fit_intercept. Seed 1 has weights, some zero, and no intercept."""
    rows, columns = KINDS[kind]
    random = np.random.default_rng([rows, seed])
    x = (random.standard_normal((rows, columns)) + 0.5) * random.uniform(0.5, 2, columns)
    if kind == "sparse":
        x = (scipy.sparse.csc_array if seed else scipy.sparse.csr_array)(x * (random.random(x.shape) < 0.02))
    predictors = x @ random.standard_normal((columns, outputs))
    weights = random.uniform(0.1, 3, rows) * (np.arange(rows) % 7 != 3) if seed else np.ones(rows)
    return x, (predictors - predictors.mean(axis=0)) / predictors.std(), weights, not seed, random


def assert_balanced(x, scores, coefficients, has_intercept, l2, l1=0.0, tolerance=1e-7):
    """The conditions of a minimum, where `scores` are minus the slopes of the loss by the predictors."""
    slopes = (x.T @ scores).T - l2 * coefficients
    wanted = np.where(coefficients, l1 * np.sign(coefficients), slopes.clip(-l1, l1))
    size = tolerance * np.abs(scores).sum()
    assert_allclose(slopes, wanted, rtol=0, atol=size)
    assert not has_intercept or np.abs(scores.sum(axis=0)).max() < size


@each_kind
@each_seed
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_a_logistic_fit_meets_the_conditions_of_a_minimum(kind, seed, classes, l1_ratio):
    x, predictors, weights, intercept, random = problem(kind, seed, classes)
    y = (predictors + random.gumbel(size=predictors.shape)).argmax(axis=1)
    fit = fitline.LogisticRegression(C=0.5, l1_ratio=l1_ratio, fit_intercept=intercept).fit(x, y, weights)
    scores = weights[:, None] * (np.eye(classes)[y] - fit.predict_proba(x))
    assert fit.coef_.any()
    assert_balanced(x, scores[:, -len(fit.coef_) :], fit.coef_, intercept, 2 - 2 * l1_ratio, 2 * l1_ratio)


@each_kind
@each_seed
@pytest.mark.parametrize(("name", "power"), [("PoissonRegressor", 1), ("GammaRegressor", 2)])
def test_a_log_linear_fit_meets_the_conditions_of_a_minimum(kind, seed, name, power):
    x, predictors, weights, intercept, random = problem(kind, seed)
    y = random.poisson(np.exp(predictors[:, 0])) + power - 1
    fit = getattr(fitline, name)(alpha=0.01, fit_intercept=intercept).fit(x, y, weights)
    scores = weights * (y - fit.predict(x)) / fit.predict(x) ** (power - 1)
    assert_balanced(x, scores, fit.coef_, intercept, 0.01 * weights.sum())


@each_kind
@each_seed
@pytest.mark.parametrize("epsilon", [1.35, 2])
def test_a_huber_fit_meets_the_conditions_of_a_minimum_in_its_scale_too(kind, seed, epsilon):
    x, predictors, weights, intercept, random = problem(kind, seed)
    y = predictors[:, 0] + random.standard_t(2, len(weights))
    alpha = 3 if kind in ("small", "tall") else 5000  # less would fit every row, and leave no scale
    fit = fitline.HuberRegressor(epsilon=epsilon, alpha=alpha, fit_intercept=intercept).fit(x, y, weights)
    standardised = (y - fit.predict(x)) / fit.scale_
    clipped = standardised.clip(-epsilon, epsilon)
    assert_balanced(x, weights * clipped, fit.coef_, intercept, alpha)
    assert np.average(clipped**2, weights=weights) == pytest.approx(1, abs=1e-6)
    assert_array_equal(fit.outliers_, standardised != clipped)


def test_huber_passes_through_a_line_that_most_rows_lie_on():
    x = np.random.default_rng(0).standard_normal((200, 3))
    y = 5 + x @ [1, -2, 3] + 1e6 * (np.arange(200) % 10 == 0)
    fit = fitline.HuberRegressor().fit(x, y)
    assert_allclose([fit.intercept_, *fit.coef_], [5, 1, -2, 3], atol=1e-8)
    assert_array_equal(fit.outliers_, y > 1e5)


def test_huber_interpolates_wide_data_by_the_shortest_coefficients():
    x, predictors, *_ = problem("wide", 0)
    fit = fitline.HuberRegressor().fit(x, predictors[:, 0])
    assert_allclose(fit.coef_, linear_model.LinearRegression().fit(x, predictors[:, 0]).coef_, atol=1e-8)


@pytest.mark.parametrize(
    "options",
    [
        {"solver": "newton-cholesky", "class_weight": "balanced"},
        {"solver": "newton-cholesky", "C": np.inf, "class_weight": {"no": 3}},
        {"solver": "liblinear", "intercept_scaling": 0.3},
        {"solver": "liblinear", "penalty": "l1"},
    ],
    ids=str,
)
def test_a_classifier_has_the_objective_of_scikit_learn(options):
    x, predictors, weights, _, random = problem("small", 1)
    y = np.where(predictors[:, 0] + random.logistic(size=len(x)) > 0.5, "yes", "no")
    ours, theirs = (
        m.LogisticRegression(tol=1e-10, **options).fit(x, y, weights) for m in (fitline, linear_model)
    )
    assert_allclose(ours.predict_log_proba(x), theirs.predict_log_proba(x), atol=1e-6)
    assert_array_equal(ours.predict(x), theirs.predict(x))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scoring": "balanced_accuracy"},
        {"scoring": "neg_log_loss", "refit": False, "class_weight": "balanced"},
    ],
    ids=str,
)
def test_a_validated_classifier_has_the_scores_and_paths_of_scikit_learn(classes, options):
    x, predictors, weights, _, random = problem("small", 1, classes)
    y = (predictors + random.gumbel(size=predictors.shape)).argmax(axis=1)
    options = options | {"Cs": [0.01, 0.3, 5], "cv": 3, "solver": "newton-cholesky", "tol": 1e-12}
    ours, theirs = (m.LogisticRegressionCV(**options).fit(x, y, weights) for m in (fitline, linear_model))
    assert_allclose(ours.scores_[1], theirs.scores_[1], atol=1e-8)
    assert_allclose(ours.C_, theirs.C_)
    assert_allclose(ours.coefs_paths_[1][..., :-1], theirs.coefs_paths_[1][..., :-1], atol=1e-7)
    assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-7)


@pytest.mark.parametrize("kind", ["small", "tall", "square", "wide"])
def test_a_timestamp_and_a_huge_column_leave_the_other_coefficients_their_digits(kind):
    x, predictors, weights, _, random = problem(kind, 0)
    y = predictors[:, 0] + random.logistic(size=len(x)) > 0
    x[:, 0], x[:, 1] = np.round(x[:, 0] * 100), x[:, 1] * 1e6
    near = fitline.LogisticRegression().fit(x, y)
    far = fitline.LogisticRegression().fit(x + np.eye(x.shape[1])[0] * 1.7e9, y)
    assert_allclose(far.coef_ * x.std(axis=0), near.coef_ * x.std(axis=0), atol=1e-6)
    scores = weights * (y - near.predict_proba(x)[:, 1])
    assert_balanced(x[:, 2:], scores, near.coef_[0, 2:], True, 1)


@pytest.mark.parametrize("kind", ["tall", "square"])
def test_neither_threads_nor_the_layout_matter_to_a_classifier(kind):
    x, predictors, *_ = problem(kind, 0, 3)
    x, y = x.astype(np.float32), predictors.argmax(axis=1)
    one, *others = (
        fitline.LogisticRegression(C=0.01, n_jobs=jobs).fit(x.astype(float), y) for jobs in (1, 3)
    )
    assert_array_equal(others[0].coef_, one.coef_)
    for layout in (x, np.asfortranarray(x, float), np.repeat(x, 2, axis=1)[:, ::2]):
        assert_allclose(clone(one).fit(layout, y).coef_, one.coef_, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "y", "words"), [("PoissonRegressor", -1, "0 or more"), ("GammaRegressor", 0, "above 0")]
)
def test_a_response_outside_the_family_is_refused(name, y, words):
    with pytest.raises(ValueError, match=f"y is {y} in row 1 .* must be {words}"):
        getattr(fitline, name)().fit([[1], [2]], [1, y])


@pytest.mark.parametrize("shape", [(25, 3), (9, 8), (12, 40)], ids=str)
@each_seed
def test_leave_one_out_predictions_are_those_of_refitting_without_each_row(shape, seed):
    random = np.random.default_rng([*shape, seed])
    x, y = random.standard_normal(shape) + 3, random.standard_normal((shape[0], 2))
    weights = random.uniform(0.1, 9, len(y)) * (np.arange(len(y)) != 3) if seed else np.ones(len(y))
    for intercept in (True, False):
        alphas = [1e-3, 5]
        options = {"fit_intercept": intercept, "store_cv_results": True, "scoring": "r2"}
        fit = fitline.RidgeCV(alphas, **options).fit(x, y, weights)
        for place, alpha in enumerate(alphas):
            ridge = linear_model.Ridge(alpha, fit_intercept=intercept, solver="svd")
            wanted = [
                ridge.fit(x, y, weights * (np.arange(len(y)) != i)).predict(x)[i] for i in range(len(y))
            ]
            assert_allclose(fit.cv_results_[..., place], wanted, atol=1e-8)


@each_kind
@pytest.mark.parametrize("alpha_per_target", [False, True])
def test_a_validated_ridge_chooses_as_scikit_learn_does(kind, alpha_per_target):
    x, predictors, weights, _, random = problem(kind, 1, 2)
    y = predictors + random.standard_normal(predictors.shape) * [0.1, 5]
    options = {"alphas": [0.1, 10, 1e3], "alpha_per_target": alpha_per_target}
    ours, theirs = (m.RidgeCV(**options).fit(x, y, weights + 0.1) for m in (fitline, linear_model))
    assert_array_equal(ours.alpha_, theirs.alpha_)
    assert_allclose(ours.best_score_, theirs.best_score_, rtol=1e-8)
    assert_allclose(ours.predict(x), theirs.predict(x), atol=1e-8)
