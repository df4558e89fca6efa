"""The estimators keep scikit-learn's conventions."""

import copy
import inspect
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, InconsistentVersionWarning
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import fitline
from fitline import estimators

NAMES = [name for name in estimators.__all__ if name[0].isupper()]
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
each_name = pytest.mark.parametrize("name", NAMES)


def sample(rows=40, columns=3, name=""):
    random = np.random.default_rng([rows, columns])
    x = 5 * random.standard_normal((rows, columns))
    y = 2 + x @ random.standard_normal(columns) + random.standard_normal(rows)
    has_classes_or_counts = name.startswith(("Logistic", "Poisson", "Gamma"))
    return x, 1.0 + (y > np.median(y)) if has_classes_or_counts else y


@each_name
def test_every_check_of_scikit_learn_passes(name):
    estimator = getattr(fitline, name)()
    results = check_estimator(estimator, on_skip=None)
    assert {r["check_name"] for r in results if r["status"] != "passed"} <= {"check_array_api_input"}
    check_dataframe_column_names_consistency(name, estimator)


@each_name
def test_parameters_and_defaults_are_those_of_scikit_learn(name):
    def described(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters]

    assert described(fitline) == described(linear_model)


@each_name
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
@pytest.mark.parametrize("targets", [(), (1,), (2,)])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_attributes_have_the_shapes_and_types_of_scikit_learn(name, dtype, targets, fit_intercept):
    if targets and not sklearn.utils.get_tags(getattr(fitline, name)()).target_tags.multi_output:
        return
    x, y = sample(name=name)
    x, y = x.astype(dtype), np.multiply.outer(y, np.ones(targets))
    ours, theirs = (getattr(m, name)(fit_intercept=fit_intercept).fit(x, y) for m in (fitline, linear_model))
    pairs = {key: (getattr(ours, key), value) for key, value in vars(theirs).items() if key.endswith("_")}
    pairs["predictions"] = ours.predict(x), theirs.predict(x)
    if name == "Ridge":
        del pairs["n_iter_"]
    for key, (own, expected) in pairs.items():
        assert np.shape(own) == np.shape(expected), key
        if key in ("coef_", "intercept_", "predictions", "singular_"):
            assert np.asarray(own).dtype == np.asarray(expected).dtype, key


@pytest.mark.parametrize("name", ["Ridge", "Lasso", "ElasticNet", "QuantileRegressor"])
def test_a_grid_search_over_a_pipeline_chooses_as_with_scikit_learn(name):
    x, y = sample(62, 8)  # a median of 31 rows is unique
    grid = {f"{name.lower()}__alpha": [0.01, 0.1, 9]}
    options = {} if name == "QuantileRegressor" else {"tol": 1e-13}
    pipelines = (
        make_pipeline(StandardScaler(), getattr(m, name)(**options)) for m in (fitline, linear_model)
    )
    ours, theirs = (GridSearchCV(pipeline, grid, cv=2).fit(x, y) for pipeline in pipelines)
    assert ours.best_params_ == theirs.best_params_
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"], atol=1e-8)


@each_name
def test_a_pickle_predicts_the_same_and_a_clone_is_unfitted(name):
    x, y = sample(name=name)
    fitted = getattr(fitline, name)().fit(x, y)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(x), fitted.predict(x))
    assert not hasattr(clone(fitted), "coef_")


def test_the_sparse_output_of_an_encoder_is_fitted():
    levels = np.array([["a"], ["b"], ["c"], ["a"]])
    pipeline = make_pipeline(OneHotEncoder(), fitline.LinearRegression()).fit(levels, [0, 2, 6, 2])
    assert_allclose(pipeline[-1].coef_, [-2, -1, 3])
    assert_allclose(pipeline.predict(levels), [1, 2, 6, 1])


@pytest.mark.parametrize("name", ["LinearRegression", "Ridge", "Lasso"])
def test_a_pickle_has_the_moments_only_after_partial_fit(name):
    x, y = sample(600, 250)
    fitted = getattr(fitline, name)().fit(x[:550], y[:550])
    assert len(pickle.dumps(fitted)) < 5000
    with pytest.raises(ValueError, match="pickled after fit"):
        pickle.loads(pickle.dumps(fitted)).partial_fit(x[550:], y[550:])
    resumed = pickle.loads(pickle.dumps(copy.deepcopy(fitted).partial_fit(x[550:570], y[550:570])))
    assert_allclose(resumed.partial_fit(x[570:], y[570:]).coef_, fitted.fit(x, y).coef_, atol=1e-8)


def test_a_pickle_of_version_0_2_loads_whole_and_stays_so():
    """The file has LinearRegression().fit([[0], [1], [2]], [1, 3, 2])."""
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        model = pickle.loads((Path(__file__).parents[1] / "saved/estimator-0.2.0.pickle").read_bytes())
    assert_allclose(model.singular_, [2**0.5])
    model = pickle.loads(pickle.dumps(model)).partial_fit([[3]], [6])
    assert_allclose([model.intercept_, *model.coef_], [0.9, 1.4])


def test_ransac_takes_the_estimator_for_its_own():
    x, y = sample(100)
    y[::10] += 1000
    ours, theirs = (
        linear_model.RANSACRegressor(m.LinearRegression(), random_state=0).fit(x, y)
        for m in (fitline, linear_model)
    )
    assert_allclose(ours.predict(x), theirs.predict(x))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(("Ridge", {"solver": solver}) for solver in ("svd", "lsqr", "sparse_cg", "sag", "saga", "lbfgs")),
        ("Lasso", {"selection": "random", "random_state": 1}),
        ("ElasticNet", {"precompute": sample()[0].T @ sample()[0]}),
        ("LassoCV", {"verbose": 2}),
        ("QuantileRegressor", {"solver": "revised simplex", "solver_options": {"presolve": False}}),
        ("RidgeCV", {"gcv_mode": "svd"}),
        ("LogisticRegression", {"solver": "saga", "verbose": 1}),
        ("PoissonRegressor", {"solver": "newton-cholesky"}),
    ],
)
def test_a_parameter_that_chooses_a_route_changes_nothing(name, options):
    x, y = sample(name=name)
    assert_array_equal(*(getattr(fitline, name)(**given).fit(x, y).coef_ for given in (options, {})))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("rows", [50, 40_000])
def test_a_frame_gives_its_names_and_the_fit_of_its_numbers(frame, rows):
    x, y = sample(rows)
    x[:, 1] = x[:, 1].round()
    table = frame({"a": x[:, 0], "b": x[:, 1].astype(int), "c": x[:, 2], "y": y})
    fitted = fitline.Ridge().fit(table[["a", "b", "c"]], table["y"])
    assert fitted.feature_names_in_.tolist() == ["a", "b", "c"]
    assert_allclose(fitted.predict(table[["a", "b", "c"]]), fitline.Ridge().fit(x, y).predict(x), atol=1e-11)
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(table[["b", "a", "c"]])
    assert not hasattr(fitted.fit(x, y), "feature_names_in_")


@each_name
@pytest.mark.parametrize("shape", [(20, 3), (5000, 9), (10, 70)])
@pytest.mark.parametrize(("bad", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_value_that_is_not_finite_is_named_even_in_a_row_of_no_weight(name, shape, bad, word):
    x, y = sample(*shape, name)
    weights = np.arange(len(y)) != 7
    fitted = getattr(fitline, name)().fit(x, y)
    with pytest.raises(ValueError, match=f"y contains {word}" + ("" if "Logistic" in name else ", in row 7")):
        clone(fitted).fit(x, np.where(weights, y, bad), weights)
    x[7, 2] = bad
    for attempt in (lambda: clone(fitted).fit(x, y, weights), lambda: fitted.predict(x)):
        with pytest.raises(ValueError, match=f"X contains {word}, in row 7 and column 2"):
            attempt()


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("Ridge", {"solver": "newton"}, "'solver' parameter"),
        ("Ridge", {"alpha": [1, 2]}, "2 alphas for 1 targets"),
        ("Ridge", {"alpha": [-1]}, "alpha is -1"),
        ("Lasso", {"alpha": np.nan}, "'alpha' parameter"),
        ("Lasso", {"selection": "greedy"}, "'selection' parameter"),
        ("Lasso", {"precompute": "yes"}, "'precompute' parameter"),
        ("ElasticNet", {"l1_ratio": 2}, "'l1_ratio' parameter"),
        ("LinearRegression", {"fit_intercept": "no"}, "'fit_intercept' parameter"),
        ("LassoCV", {"verbose": -1}, "'verbose' parameter"),
        ("LassoCV", {"cv": 41}, "n_splits=41"),
        ("LassoCV", {"cv": [(np.arange(0), np.arange(5))]}, "rows to train on"),
        ("ElasticNetCV", {"l1_ratio": [0, 1]}, "give a list of alphas"),
        ("QuantileRegressor", {"quantile": 1}, "'quantile' parameter"),
        ("QuantileRegressor", {"solver_options": 1}, "'solver_options' parameter"),
        ("RidgeCV", {"alphas": [1, 0]}, "must be > 0"),
        ("HuberRegressor", {"epsilon": 0.5}, "'epsilon' parameter"),
    ],
)
def test_what_is_not_supported_is_refused(name, options, words):
    with pytest.raises(ValueError, match=words):
        getattr(fitline, name)(**options).fit(*sample())


def test_a_negative_weight_is_refused():
    with pytest.raises(ValueError, match=r"weight of row 0 \(from 0\) is -1"):
        fitline.Ridge().fit(*sample(), sample_weight=np.arange(40) - 1)


def test_too_few_steps_give_a_warning():
    with pytest.warns(ConvergenceWarning):
        fitted = fitline.Lasso(1e3, max_iter=1, warm_start=True).fit(*sample(60, 50))
        assert fitted.set_params(alpha=1e-3).fit(*sample(60, 50)).dual_gap_ > 0


def test_groups_are_routed_to_the_splitter():
    x, y = sample()
    groups = np.arange(40) % 7
    expected = fitline.LassoCV(cv=list(GroupKFold(3).split(x, y, groups))).fit(x, y)
    routed = fitline.LassoCV(cv=GroupKFold(3))
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        routed.fit(x, y, groups=groups)
    with sklearn.config_context(enable_metadata_routing=True):
        assert_array_equal(routed.fit(x, y, groups=groups).mse_path_, expected.mse_path_)


def test_scikit_learn_is_needed_only_by_the_estimators():
    code = "import sys; sys.modules['sklearn'] = None; import fitline; print('imported'); fitline.Ridge"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "imported\n"
    assert "pip install scikit-learn" in done.stderr


def test_moments_of_format_1_take_more_rows():
    """The file has the rows (0, 1), (1, 3) and (2, 2)."""
    model = fitline.LinearRegression().partial_fit([[0]], [0])
    model._moments = (Path(__file__).parents[1] / "saved/estimator-moments-1.bin").read_bytes()
    model.partial_fit([[3]], [6])
    assert_allclose([model.intercept_, *model.coef_], [0.9, 1.4])
