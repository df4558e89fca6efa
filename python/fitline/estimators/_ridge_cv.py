"""A ridge, with alpha chosen by cross-validation."""

import warnings
from typing import Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import check_scoring, get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping

from .. import _core
from ._base import LinearModel, Solution, unpacked
from ._inputs import Array, Data, Input, Sparse, doubles
from ._parameters import LIST, RULES, SIZE, check_alphas, either
from ._squares import Ridge


class _Given(RegressorMixin, BaseEstimator):
    """Hands a scorer predictions that have been made already."""

    def predict(self, predictions: Array) -> Array:
        return predictions


class RidgeCV(LinearModel):
    """Ridge at the alpha that scores best, as sklearn.linear_model.RidgeCV.

    With no `cv`, each row is predicted by the exact fit to all the others, at about the cost of one fit.
    """

    _rules = RULES | {"alphas": either(SIZE, LIST)}
    _has_many_targets = True

    def __init__(
        self,
        alphas: Input = (0.1, 1.0, 10.0),
        *,
        fit_intercept: bool = True,
        scoring: Input = None,
        cv: Input = None,
        gcv_mode: str | None = None,
        store_cv_results: bool = False,
        alpha_per_target: bool = False,
    ) -> None:
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.scoring = scoring
        self.cv = cv
        self.gcv_mode = gcv_mode
        self.store_cv_results = store_cv_results
        self.alpha_per_target = alpha_per_target

    def fit(self, X: Input, y: Input, sample_weight: Input = None, **params: Input) -> Self:
        """Chooses alpha and fits all the rows at it. Routed `params` go to `cv` and `scoring`."""
        data = self._read(X, y, sample_weight)
        check_alphas(self.alphas, may_be_zero=self.cv is not None)
        if self.gcv_mode == "svd" and isinstance(data.x, Sparse):
            message = "The 'svd' mode is not supported for sparse X, and scikit-learn 1.11 will refuse it"
            warnings.warn(f"{message}. Leave gcv_mode out: the fit is the same.", FutureWarning, stacklevel=2)
        routed = self._route("fit", sample_weight, params)
        weighted = {} if sample_weight is None else {"sample_weight": data.weights}
        if self.cv is None:
            self._leave_one_out(data, routed.scorer.score if routed else weighted)
        else:
            self._search(X, y, weighted | params)
        return self

    def get_metadata_routing(self) -> MetadataRouter:
        return (
            MetadataRouter(owner=type(self).__name__)
            .add_self_request(self)
            .add(scorer=self._scorer(), method_mapping=MethodMapping().add(caller="fit", callee="score"))
            .add(splitter=self.cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))
        )

    def _scorer(self) -> Input:
        if self.scoring is None and get_config()["enable_metadata_routing"]:
            return get_scorer("r2").set_score_request(sample_weight=True)
        return check_scoring(self, self.scoring)

    def _search(self, X: Input, y: Input, params: dict[str, Input]) -> None:
        for name in ("store_cv_results", "alpha_per_target"):
            if getattr(self, name):
                raise ValueError(f"cv!=None and {name}=True are incompatible")
        ridge = Ridge(fit_intercept=self.fit_intercept)
        if get_config()["enable_metadata_routing"]:
            ridge.set_fit_request(sample_weight=True)
        grid = {"alpha": doubles(self.alphas)}
        search = GridSearchCV(ridge, grid, cv=self.cv, scoring=self._scorer(), error_score="raise")
        best = search.fit(X, y, **params).best_estimator_
        self.alpha_, self.best_score_ = best.alpha, search.best_score_
        self.coef_, self.intercept_ = best.coef_, best.intercept_

    def _leave_one_out(self, data: Data, score_params: dict[str, Input]) -> None:
        alphas, targets, dtype = doubles(self.alphas), data.y[0].size, data.x.dtype
        keeps_residuals = self.store_cv_results or self.scoring is not None
        solution = Solution(*_core.linear_leave_one_out(data, alphas=alphas, keeps_residuals=keeps_residuals))
        is_separate = self.alpha_per_target and targets > 1
        rows = len(data.y) if keeps_residuals else 0
        residuals = np.frombuffer(solution.residuals).reshape(len(alphas), targets, rows).T
        if self.scoring is None:
            errors = np.frombuffer(solution.errors).reshape(len(alphas), targets)
            scores = -errors if is_separate else -errors.mean(axis=1)
        else:
            predictions = data.y.reshape(-1, targets, 1) - residuals
            scores = self._score_each(predictions, data.y, is_separate, score_params)
        best = np.nan_to_num(scores, nan=-np.inf).argmax(axis=0)
        chosen = best, np.arange(targets)
        self.alpha_, self.best_score_ = alphas[best], scores[chosen if is_separate else best]
        coefficients = unpacked(solution.coefficients, dtype).reshape(len(alphas), targets, -1)
        intercepts = unpacked(solution.intercepts, dtype).reshape(len(alphas), targets)
        self._set_coefficients(coefficients[chosen], intercepts[chosen], data)
        if self.store_cv_results:
            weights = 1 if data.weights is None else data.weights[:, None, None]
            results = weights * residuals**2 if self.scoring is None else predictions
            self.cv_results_ = results.reshape(*data.y.shape, len(alphas)).astype(dtype)

    def _score_each(self, predictions: Array, y: Array, is_separate: bool, params: dict[str, Input]) -> Array:
        """For each alpha, and for each target if they are separate."""
        scorer, given = self._scorer(), _Given()
        if is_separate:
            return np.array(
                [[scorer(given, *pair, **params) for pair in zip(p, y.T, strict=True)] for p in predictions.T]
            )
        return np.array([scorer(given, p.T.reshape(y.shape), y, **params) for p in predictions.T])
