"""Linear regression and gradient descent."""

from typing import Any

from ._core import version as __version__
from ._errors import FitlineWarning
from ._fit import fit
from ._model import Model

__all__ = ["FitlineWarning", "Model", "__version__", "fit"]

# These need scikit-learn, so they are imported when first used, and `import *` leaves them out.
_ESTIMATORS = (
    "ElasticNet",
    "ElasticNetCV",
    "Lasso",
    "LassoCV",
    "LinearRegression",
    "QuantileRegressor",
    "Ridge",
)


def __getattr__(name: str) -> Any:  # noqa: ANN401
    if name not in _ESTIMATORS:
        raise AttributeError(f"module 'fitline' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("fitline.estimators"), name)
