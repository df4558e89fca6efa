"""scikit-learn's linear models, on fitline's engine. docs/scikit-learn.md lists the differences."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "fitline's estimators need scikit-learn: pip install scikit-learn", name="sklearn"
    )

from ._glm import GammaRegressor, PoissonRegressor
from ._huber import HuberRegressor
from ._logistic import LogisticRegression
from ._logistic_cv import LogisticRegressionCV
from ._nets import ElasticNet, Lasso
from ._paths import enet_path, lasso_path
from ._quantile import QuantileRegressor
from ._ridge_cv import RidgeCV
from ._squares import LinearRegression, Ridge
from ._validated import ElasticNetCV, LassoCV

__all__ = [
    "ElasticNet",
    "ElasticNetCV",
    "GammaRegressor",
    "HuberRegressor",
    "Lasso",
    "LassoCV",
    "LinearRegression",
    "LogisticRegression",
    "LogisticRegressionCV",
    "PoissonRegressor",
    "QuantileRegressor",
    "Ridge",
    "RidgeCV",
    "enet_path",
    "lasso_path",
]
