"""Logistic regression, of two classes or many."""

import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import expit, log_expit, log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from .. import _core
from . import _inputs
from ._base import LinearEstimator, Solution
from ._inputs import Array, Data, Input, doubles
from ._parameters import NONE, RULES, SHARE, WHOLE, either, one_of

# Programs filter warnings by their first words, so each name keeps those that it has in scikit-learn.
_SHORTFALLS = {
    "lbfgs": "lbfgs failed to converge. Increase max_iter.",
    "liblinear": "Liblinear failed to converge, increase the number of iterations.",
    "newton-cg": "newton-cg failed to converge. Increase the number of iterations.",
    "newton-cholesky": "Newton solver did not converge after {} iterations.",
    **dict.fromkeys(["sag", "saga"], "The max_iter was reached which means the coef_ did not converge."),
}
SOLVERS = one_of(*_SHORTFALLS)
RATIO_OF_PENALTY = {"l1": 1.0, "l2": 0.0}


class Path(NamedTuple):
    """For each C, a row for each class, or one row for two classes."""

    coefficients: Array
    intercepts: Array
    steps: Array


class LogisticModel(ClassifierMixin, LinearEstimator):
    classes_: Array
    class_weight: Input
    intercept_scaling: float
    max_iter: int
    solver: str
    tol: float

    def decision_function(self, X: Input) -> Array:
        """The log-odds of the second of two classes, or a score for each of many."""
        scores = self._linear_predictor(X)
        return scores.ravel() if scores.ndim == 2 and scores.shape[1] == 1 else scores

    def predict(self, X: Input) -> Array:
        """The likeliest class of each row."""
        codes = likeliest(self.decision_function(X))
        return self.classes_[codes]

    def predict_proba(self, X: Input) -> Array:
        """The probability of each class, in the order of `classes_`."""
        scores = self.decision_function(X)
        return expit(np.column_stack([-scores, scores])) if scores.ndim == 1 else softmax(scores, axis=1)

    def predict_log_proba(self, X: Input) -> Array:
        """The logarithms of predict_proba, which stay finite where that would be 0."""
        scores = self.decision_function(X)
        return (
            log_expit(np.column_stack([-scores, scores])) if scores.ndim == 1 else log_softmax(scores, axis=1)
        )

    def sparsify(self) -> Self:
        """Stores `coef_` as a sparse matrix."""
        check_is_fitted(self)
        self.coef_ = csr_array(self.coef_)
        return self

    def densify(self) -> Self:
        """Stores `coef_` as an array again."""
        check_is_fitted(self)
        self.coef_ = self.coef_.toarray() if issparse(self.coef_) else self.coef_
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.solver != "liblinear"
        return tags

    @property
    def _penalises_intercept(self) -> bool:
        """liblinear's objective does, by making the intercept a column like the others."""
        return self.solver == "liblinear" and self.fit_intercept

    def _read(self, X: Input, y: Input, sample_weight: Input) -> Data:
        """The response is each row's place in `classes_`. The weights do not have the classes' yet."""
        self._check_parameters()
        x, classes, codes = _inputs.labelled_examples(self, X, y)
        if len(classes) < 2:
            raise ValueError(
                f"a classifier needs at least 2 classes, and y has only one class: {classes[0]!r}"
            )
        if len(classes) > 2 and self.solver == "liblinear":
            raise ValueError(
                "The 'liblinear' solver does not support multiclass classification: its objective has two "
                "classes. Name another solver, or use OneVsRestClassifier."
            )
        self.classes_ = classes
        return Data(
            x, codes, _inputs.weights(sample_weight, len(codes)), not self.fit_intercept, self._threads()
        )

    def _weigh_classes(self, data: Data) -> Data:
        if self.class_weight is None:
            return data
        codes = data.y.astype(np.intp)
        if isinstance(self.class_weight, dict):
            factors = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        else:
            totals = np.bincount(codes, data.weights)
            factors = totals.mean() / np.where(totals > 0, totals, np.inf)
        return data._replace(weights=factors[codes] * (1 if data.weights is None else data.weights))

    @property
    def _outputs(self) -> int:
        return 1 if len(self.classes_) == 2 else len(self.classes_)

    def _stand_still(self, count: int, features: int, start: dict[str, Array]) -> Path:
        warnings.warn(_SHORTFALLS[self.solver].format(0), ConvergenceWarning, stacklevel=4)
        coefficients = np.zeros((count, self._outputs, features)) + start.get("start", 0)
        intercepts = np.zeros((count, self._outputs)) + start.get("start_intercepts", 0)
        return Path(coefficients, intercepts, np.zeros(count, np.int32))

    def _follow(self, data: Data, Cs: Input, l1_ratio: float, start: dict[str, Array]) -> Path:
        """Fits at each C in turn."""
        if self.max_iter == 0:
            return self._stand_still(len(Cs), data.x.shape[1], start)
        if self._penalises_intercept:
            data = data._replace(x=_inputs.with_constant(data.x, self.intercept_scaling), no_intercept=True)
            start = {}
        solution = Solution(
            *_core.linear_glm(
                data,
                family="binomial" if len(self.classes_) == 2 else "multinomial",
                classes=len(self.classes_),
                alphas=1 / doubles(Cs),
                l1_ratios=doubles(l1_ratio),
                sums_errors=True,
                most_steps=self.max_iter,
                tolerance=self.tol,
                **start,
            )
        )
        solution.warn_if_short(0, _SHORTFALLS[self.solver].format(self.max_iter))
        coefficients = np.frombuffer(solution.coefficients).reshape(len(Cs), -1, data.x.shape[1])
        intercepts = np.frombuffer(solution.intercepts).reshape(len(Cs), -1)
        if self._penalises_intercept:
            coefficients, intercepts = coefficients[..., :-1], coefficients[..., -1] * self.intercept_scaling
        return Path(
            coefficients, intercepts, solution.step_counts().reshape(len(Cs), -1)[:, 0].astype(np.int32)
        )


def likeliest(scores: Array) -> Array:
    return (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)


class LogisticRegression(LogisticModel):
    """Minimises C times the summed log-loss, plus l1_ratio |coef|_1 + (1 - l1_ratio) |coef|^2 / 2.

    That is sklearn.linear_model.LogisticRegression's objective. Many classes are a multinomial.
    """

    _rules = RULES | {
        "penalty": one_of("l1", "l2", "elasticnet", None, "deprecated"),
        "l1_ratio": either(NONE, SHARE),
        "max_iter": WHOLE,
        "solver": SOLVERS,
    }

    def __init__(
        self,
        penalty: str | None = "deprecated",
        *,
        C: float = 1.0,
        l1_ratio: float | None = 0.0,
        dual: bool = False,
        tol: float = 1e-4,
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: dict[Any, float] | str | None = None,
        random_state: int | np.random.RandomState | None = None,
        solver: str = "lbfgs",
        max_iter: int = 100,
        verbose: int = 0,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.C = C
        self.l1_ratio = l1_ratio
        self.dual = dual
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.random_state = random_state
        self.solver = solver
        self.max_iter = max_iter
        self.verbose = verbose
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def fit(self, X: Input, y: Input, sample_weight: Input = None) -> Self:
        """Fits these rows. X is never changed."""
        data = self._weigh_classes(self._read(X, y, sample_weight))
        start = self._start(self._outputs, data.x.shape[1])
        C, l1_ratio = self._penalty()
        path = self._follow(data, [C], l1_ratio, start)
        dtype = np.float64 if self.solver == "liblinear" else data.x.dtype
        self.coef_, self.intercept_ = path.coefficients[0].astype(dtype), path.intercepts[0].astype(dtype)
        self.n_iter_ = path.steps
        return self

    def _penalty(self) -> tuple[float, float]:
        """C and the l1 ratio. The older parameter `penalty` overrules them, and a warning says so."""
        if self.penalty == "elasticnet" and self.l1_ratio is None:
            raise ValueError("l1_ratio must be specified when penalty is elasticnet")
        given, overruled = self.l1_ratio or 0.0, None
        ratio = RATIO_OF_PENALTY.get(self.penalty or "l2", given)
        if self.penalty is None and self.C not in (1, np.inf):
            overruled = "Setting penalty=None will ignore the C that was given"
        elif given not in (0, ratio):
            overruled = f"Inconsistent values: penalty={self.penalty} with l1_ratio={given}; the former holds"
        if overruled:
            warnings.warn(overruled, stacklevel=3)
        return self.C if self.penalty else np.inf, ratio
