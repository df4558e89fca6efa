"""Sparse matrices, classifiers and the other newer estimators, beside scikit-learn at equal accuracy."""

import warnings
from functools import cache, partial
from typing import Any

import numpy as np
import scipy.sparse
from harness import Array, Lines, Result, best_of, check_agreement, linear_data
from sklearn import linear_model
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import fitline

DOCUMENTS, WORDS, WORDS_PER_DOCUMENT = 100_000, 100_000, 80
# On less, the peer's several pools of threads wait on each other, and it is far quicker with one.
FEWEST_THREADED_CELLS = 4_000_000


@cache
def documents() -> tuple[Any, Array]:
    """TF-IDF of words drawn by Zipf's law, and a response that one word in ten moves."""
    random = np.random.default_rng(0)
    shares = np.cumsum(1 / np.arange(1, WORDS + 1))
    ranks = np.searchsorted(shares, shares[-1] * random.random(DOCUMENTS * WORDS_PER_DOCUMENT))
    words = random.permutation(WORDS).astype(np.int32)[ranks]
    starts = np.arange(0, len(words) + 1, WORDS_PER_DOCUMENT, dtype=np.int32)
    x = scipy.sparse.csr_matrix((np.ones(len(words)), words, starts), (DOCUMENTS, WORDS))
    x.sum_duplicates()
    x.data *= 1 + np.log(DOCUMENTS / np.bincount(x.indices)[x.indices])
    x = normalize(x)
    y = x @ (random.standard_normal(WORDS) * (random.random(WORDS) < 0.1))
    return x, y / y.std() + random.standard_normal(DOCUMENTS)


def race(ours: Any, peer: Any, x: Any, y: Any, runs: int = 1) -> tuple[float, float]:  # noqa: ANN401
    with warnings.catch_warnings(action="ignore"):
        seconds = best_of(lambda: ours.fit(x, y), runs + 1)
        with threadpool_limits(None if x.size > FEWEST_THREADED_CELLS else 1):
            return seconds, best_of(lambda: peer.fit(x, y), runs)


def sparse_line(name: str, options: dict[str, Any], peer_options: dict[str, Any], target: float) -> Result:
    x, y = documents()
    ours, peer = getattr(fitline, name)(**options), getattr(linear_model, name)(**options, **peer_options)
    seconds, theirs = race(ours, peer, x, y > 0 if name == "LogisticRegression" else y)
    check_agreement(ours.coef_, peer.coef_, 1e-3)
    return Result(seconds, f"scikit-learn {peer_options['solver']}", theirs, target)


def sparse_lasso_line() -> Result:
    from skglm import Lasso

    x, y = documents()
    alpha = np.abs(x.T @ (y - y.mean())).max() / len(y) / 300
    ours, peers = (
        fitline.Lasso(alpha),
        {"skglm": Lasso(alpha, tol=1e-10), "scikit-learn": linear_model.Lasso(alpha, tol=1e-8)},
    )
    peers["skglm"].fit(x[:100], y[:100])  # compiles it
    times = {name: best_of(partial(peer.fit, x, y), 1) for name, peer in peers.items()}
    seconds, fastest = best_of(lambda: ours.fit(x, y), 2), min(times, key=times.__getitem__)
    check_agreement(ours.coef_, peers[fastest].coef_, 1e-3)
    return Result(seconds, fastest, times[fastest], 2, f"slower peer {1e3 * max(times.values()):.0f} ms")


def response_for(name: str, predictor: Array) -> Array:
    random = np.random.default_rng(len(predictor))
    if name.startswith("Logistic"):
        return (predictor + random.logistic(size=len(predictor)) > 0).astype(float)
    if name == "PoissonRegressor":
        return random.poisson(np.exp(predictor / 2)).astype(float)
    if name == "GammaRegressor":
        return random.gamma(2, np.exp(predictor / 2))
    return predictor + random.standard_t(3, len(predictor))


def dense_line(name: str, rows: int, predictors: int) -> Result:
    """The columns share a factor, as real ones do."""
    x, _ = linear_data(rows, predictors)
    random = np.random.default_rng(predictors)
    x += 0.5 * random.standard_normal((rows, 1))
    predictor = x @ random.standard_normal(predictors)
    y = response_for(name, predictor / predictor.std())
    options, peer_options = OPTIONS[name]
    ours, peer = getattr(fitline, name)(**options), getattr(linear_model, name)(**options, **peer_options)
    seconds, theirs = race(ours, peer, x, y, 5 if x.size < 10**4 else 1)
    check_agreement(ours.coef_, peer.coef_, 1e-2)
    return Result(seconds, "scikit-learn", theirs, 2)


def path_line(rows: int, predictors: int) -> Result:
    x, _ = linear_data(rows, predictors)
    y = response_for("lasso_path", x[:, :30].sum(axis=1))
    ours, peer = (partial(m.lasso_path, x, y, eps=0.01) for m in (fitline, linear_model))
    return Result(best_of(ours, 3), "scikit-learn", best_of(peer, 1), 2)


def net_line(name: str, rows: int, predictors: int) -> Result:
    """scikit-learn gets the loosest tolerance that gives it six digits."""
    x, y = linear_data(rows, predictors)
    ours = getattr(fitline, name)(0.1).fit(x, y)
    peers = (getattr(linear_model, name)(0.1, tol=10.0**-digits) for digits in range(4, 14))
    peer = next(
        p for p in peers if np.abs(p.fit(x, y).coef_ - ours.coef_).max() <= 1e-6 * np.abs(ours.coef_).max()
    )
    seconds, theirs = race(ours, peer, x, y, 5)
    return Result(seconds, f"scikit-learn, tol {peer.tol:.0e}", theirs, 2)


CONVERGED = {"tol": 1e-8, "max_iter": 10_000}
OPTIONS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "LogisticRegression": ({}, CONVERGED),
    "LogisticRegressionCV": ({"Cs": np.logspace(-3, 1, 5), "scoring": "neg_log_loss"}, CONVERGED),
    "PoissonRegressor": ({"alpha": 0.1}, CONVERGED),
    "GammaRegressor": ({"alpha": 0.1}, CONVERGED),
    "HuberRegressor": ({}, {}),
    "RidgeCV": ({}, {}),
}
SHAPES = {"small": (200, 8), "tall": (300_000, 20), "wide": (300, 10_000)}
SPARSE = "sparse 100k x 100k"

LINES: Lines = {
    f"{SPARSE}, ridge": partial(sparse_line, "Ridge", {}, CONVERGED | {"solver": "lsqr"}, 3),
    f"{SPARSE}, lasso": sparse_lasso_line,
    f"{SPARSE}, logistic": partial(
        sparse_line, "LogisticRegression", {}, CONVERGED | {"solver": "newton-cg"}, 2
    ),
    **{
        f"drop-in {size} {name}": partial(dense_line, name, *shape)
        for name in OPTIONS
        for size, shape in SHAPES.items()
    },
    **{f"drop-in {size} lasso_path": partial(path_line, *shape) for size, shape in SHAPES.items()},
    **{
        f"six digits, {name} 2,000 x {predictors:,}": partial(net_line, name, 2000, predictors)
        for name in ("Lasso", "ElasticNet")
        for predictors in (500, 700, 1000)
    },
}
