"""scikit-learn's linear regressors, on fitline's engine. docs/scikit-learn.md lists the differences."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "fitline's estimators need scikit-learn: pip install scikit-learn", name="sklearn"
    )

from ._nets import ElasticNet, Lasso
from ._quantile import QuantileRegressor
from ._squares import LinearRegression, Ridge
from ._validated import ElasticNetCV, LassoCV

__all__ = ["ElasticNet", "ElasticNetCV", "Lasso", "LassoCV", "LinearRegression", "QuantileRegressor", "Ridge"]
