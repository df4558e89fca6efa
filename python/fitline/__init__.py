"""Linear regression and gradient descent."""

from typing import TYPE_CHECKING, Any

from ._core import version as __version__
from ._descend import cost, descend, minimize
from ._errors import FitlineWarning
from ._figures import Figure
from ._fit import curve, fit
from ._groups import Group, Groups, load
from ._hypothesis import Test
from ._model import Model, Score
from ._moments import Moments
from ._plot import plot
from ._search import Descent, Graph, Grid, Points
from ._simulate import Simulation, simulate
from ._stepper import Stepper
from ._table import Table, table

if TYPE_CHECKING:
    from .estimators import *  # noqa: F403

__all__ = [
    "Descent",
    "Figure",
    "FitlineWarning",
    "Graph",
    "Grid",
    "Group",
    "Groups",
    "Model",
    "Moments",
    "Points",
    "Score",
    "Simulation",
    "Stepper",
    "Table",
    "Test",
    "__version__",
    "cost",
    "curve",
    "descend",
    "fit",
    "load",
    "minimize",
    "plot",
    "simulate",
    "table",
]

# These need scikit-learn, so they are imported when first used, and `import *` leaves them out.
_ESTIMATORS = (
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
)


def __getattr__(name: str) -> Any:  # noqa: ANN401
    if name not in _ESTIMATORS:
        raise AttributeError(f"module 'fitline' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("fitline.estimators"), name)
