"""A sparse matrix gives the fit of the same numbers in an array, by every route, and is never made dense."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ShuffleSplit

import fitline

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning:fitline")

# Made dense, summed to moments, iterated on, and the same with more columns than rows, or most of them empty.
SHAPES = {
    "small": (40, 9),
    "narrow": (9000, 30),
    "tall": (1500, 530),
    "wide": (250, 1100),
    "hashed": (90, 9000),
}
ESTIMATORS = [
    fitline.LinearRegression(),
    fitline.Ridge(0.3),
    fitline.Ridge(positive=True),
    fitline.Lasso(0.01),
    fitline.ElasticNet(0.01, positive=True),
]


def problem(kind, targets=()):
    """It has a column that is full and far from zero, one that is constant, and one that is empty."""
    rows, columns = SHAPES[kind]
    random = np.random.default_rng(rows)
    x = random.uniform(0.5, 2, (rows, columns)) * (random.random((rows, columns)) < min(12 / columns, 0.3))
    x[:, 1], x[:, 2], x[:, 3] = 100 + random.standard_normal(rows), 0.1, 0
    y = x[:, 4:] @ random.standard_normal((columns - 4, *targets)) + random.standard_normal((rows, *targets))
    return x, y, random.uniform(0.1, 5, rows) * (np.arange(rows) % 7 != 3)


def assert_same_fit(ours, wanted, x, tolerance=1e-6):
    assert_allclose(ours.coef_, wanted.coef_, atol=tolerance)
    assert_allclose(ours.predict(scipy.sparse.csc_array(x)), wanted.predict(x), atol=10 * tolerance)


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_a_sparse_fit_is_the_dense_one(kind, estimator):
    x, y, weights = problem(kind, (2,))
    assert_same_fit(clone(estimator).fit(scipy.sparse.csr_array(x), y), clone(estimator).fit(x, y), x)
    ours = clone(estimator).fit(scipy.sparse.csc_matrix(x), y[:, 0], weights)
    assert_same_fit(ours, clone(estimator).fit(x, y[:, 0], weights), x)


@pytest.mark.parametrize("kind", ["narrow", "wide"])
@pytest.mark.parametrize("estimator", [fitline.Ridge(fit_intercept=False), fitline.Lasso(0.01)], ids=str)
@pytest.mark.parametrize("container", [scipy.sparse.csr_array, scipy.sparse.csc_array])
def test_indices_may_be_long_out_of_order_and_repeated_and_values_floats(kind, estimator, container):
    x, y, _ = problem(kind)
    x = x.astype(np.float32)
    wanted, plain = clone(estimator).fit(x.astype(float), y), container(x)
    lines = np.repeat(np.arange(len(plain.indptr) - 1), np.diff(plain.indptr))
    backwards = np.lexsort((-plain.indices, lines))
    for copies, integers in [(1, np.int64), (2, np.int32)]:
        given = container(x)
        given.data = np.repeat(plain.data[backwards] / np.float32(copies), copies)
        given.indices = np.repeat(plain.indices[backwards], copies).astype(integers)
        given.indptr = (plain.indptr * copies).astype(integers)
        indices = given.indices.copy()
        assert_allclose(clone(estimator).fit(given, y).predict(given), wanted.predict(x), atol=1e-4)
        assert_array_equal(given.indices, indices)


@pytest.mark.parametrize("kind", ["narrow", "wide"])
@pytest.mark.parametrize("cv", [3, ShuffleSplit(2, random_state=0)], ids=["folds", "shuffled"])
def test_sparse_cross_validation_has_the_dense_errors(kind, cv):
    x, y, weights = problem(kind)
    net = fitline.ElasticNetCV(alphas=5, eps=0.1, cv=cv)
    ours, wanted = (clone(net).fit(rows, y, weights) for rows in (scipy.sparse.csc_array(x), x))
    assert_allclose(ours.mse_path_, wanted.mse_path_, rtol=1e-6)
    assert_same_fit(ours, wanted, x)


def test_threads_change_no_bit_of_a_sparse_fit():
    x = scipy.sparse.csr_array(np.random.default_rng(0).integers(16, size=(4000, 600), dtype=np.int8) == 0)
    y = x @ np.arange(600.0)
    for rows in (x, x.tocsc()):
        one, many = (fitline.LinearRegression(n_jobs=jobs).fit(rows, y) for jobs in (1, 3))
        assert_array_equal(one.coef_, many.coef_)
        assert_allclose(one.coef_, np.arange(600), atol=1e-5)


def test_a_warm_start_skips_the_empty_columns_and_ends_where_a_cold_one_does():
    x, y, _ = problem("hashed")
    warm = fitline.Lasso(0.1, warm_start=True).fit(scipy.sparse.csr_array(x), y)
    assert_same_fit(
        warm.set_params(alpha=0.01).fit(scipy.sparse.csr_array(x), y), fitline.Lasso(0.01).fit(x, y), x
    )


def test_too_few_steps_on_a_sparse_matrix_give_a_warning():
    x, y, _ = problem("wide")
    for estimator in (fitline.Ridge(max_iter=2), fitline.Lasso(0.001, max_iter=2)):
        with pytest.warns(ConvergenceWarning):
            estimator.fit(scipy.sparse.csr_array(x), y)


@pytest.mark.parametrize(
    ("part", "value", "words"),
    [
        ("data", np.nan, "X contains NaN, in row 0 and column 1"),
        ("indices", 9, "outside its shape"),
        ("indices", -1, "outside its shape"),
        ("indptr", 99, "offsets"),
    ],
)
def test_a_damaged_sparse_matrix_is_refused(part, value, words):
    x, y = scipy.sparse.csr_array([[0.0, 1], [2, 3], [4, 0]]), np.arange(3)
    fitted = fitline.Ridge().fit(x, y)
    getattr(x, part)[0] = value
    for attempt in (lambda: clone(fitted).fit(x, y), lambda: fitted.predict(x)):
        with pytest.raises(ValueError, match=words):
            attempt()


MEASURE = """
import resource, numpy as np, scipy.sparse, fitline
random = np.random.default_rng(0)
words = random.integers(20_000, size=400_000, dtype=np.int32)
words *= 52
x = scipy.sparse.csr_array((np.ones(400_000), words, np.arange(0, 400_001, 40, np.int32)), (10_000, 2**20))
y = x @ (np.arange(2**20) % 3.0 - 1)
fits = [fitline.Ridge(), fitline.Lasso(0.001), fitline.LogisticRegression()]
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
scores = [fit.fit(x, y > 0).score(x, y > 0) for fit in fits]
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before, scores[0], scores[2])
"""


def test_a_million_hashed_columns_are_fitted_in_little_memory():
    """Dense, the matrix would take 84 GB. Each fit's coefficients take 8 MB."""
    printed = subprocess.run(
        [sys.executable, "-c", MEASURE], capture_output=True, text=True, check=True
    ).stdout
    kilobytes, *scores = map(float, printed.split())
    assert kilobytes < 150_000 and min(scores) > 0.9
