"""Logistic regression, with C and the l1 ratio chosen by cross-validation."""

import inspect
from typing import Any, Self

import numpy as np
from scipy.special import log_expit, log_softmax
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import UNUSED, MetadataRouter, MethodMapping

from . import _inputs
from ._base import linear_predictor
from ._inputs import Array, Data, Input, doubles
from ._logistic import RATIO_OF_PENALTY, SOLVERS, LogisticModel, LogisticRegression, Path, likeliest
from ._parameters import FLAG, LIST, RULES, WHOLE, either, one_of

# scikit-learn's stand-in for a default that is about to change. Here it means the present default.
_DEFAULT = "warn"
_USUAL_FOLDS = 5  # or fewer, if no class has so many rows
_USUAL_LOG_CS = -4, 4


def _is_default(value: object) -> bool:
    return value is None or (isinstance(value, str) and value == _DEFAULT)


def _is_right(predictors: Array, codes: Array) -> Array:
    return likeliest(predictors[:, 0] if predictors.shape[1] == 1 else predictors) == codes


def _log_likelihood(predictors: Array, codes: Array) -> Array:
    """No less than the logarithm of the least probability that scikit-learn's log_loss allows."""
    if predictors.shape[1] == 1:
        own = log_expit(predictors[:, 0] * (2 * codes - 1))
    else:
        own = log_softmax(predictors, axis=1)[np.arange(len(codes)), codes]
    return np.maximum(own, np.log(np.finfo(own.dtype).eps))


# The usual scorers, row by row. scikit-learn's own take longer to check their input than a small fit takes.
_ROW_SCORES = {"accuracy": _is_right, "neg_log_loss": _log_likelihood}


class LogisticRegressionCV(LogisticModel):
    """LogisticRegression at the C and l1 ratio that score best, as sklearn.linear_model.LogisticRegressionCV.

    `n_jobs` limits the threads; None uses every core.
    """

    # Their types depend on `use_legacy_attributes`.
    C_: Any
    l1_ratio_: Any
    coefs_paths_: Any
    scores_: Any

    __metadata_request__score = {"sample_weight": UNUSED}  # noqa: RUF012
    _rules = RULES | {
        "l1_ratios": either(one_of(None, _DEFAULT), LIST),
        "max_iter": WHOLE,
        "penalty": one_of("l1", "l2", "elasticnet", "deprecated"),
        "solver": SOLVERS,
        "use_legacy_attributes": either(FLAG, one_of(_DEFAULT)),
    }

    def __init__(
        self,
        *,
        Cs: Input = 10,
        l1_ratios: Input = _DEFAULT,
        fit_intercept: bool = True,
        cv: Input = None,
        dual: bool = False,
        penalty: str = "deprecated",
        scoring: Input = _DEFAULT,
        solver: str = "lbfgs",
        tol: float = 1e-4,
        max_iter: int = 100,
        class_weight: dict[Any, float] | str | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        refit: bool = True,
        intercept_scaling: float = 1.0,
        random_state: int | np.random.RandomState | None = None,
        use_legacy_attributes: bool | str = _DEFAULT,
    ) -> None:
        self.Cs = Cs
        self.l1_ratios = l1_ratios
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.dual = dual
        self.penalty = penalty
        self.scoring = scoring
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.refit = refit
        self.intercept_scaling = intercept_scaling
        self.random_state = random_state
        self.use_legacy_attributes = use_legacy_attributes

    def fit(self, X: Input, y: Input, sample_weight: Input = None, **params: Input) -> Self:
        """Chooses C and fits all the rows at it. With metadata routing, `params` go to `cv` and `scoring`."""
        data = self._read(X, y, sample_weight)
        routed = self._route("fit", sample_weight, params)
        weighted = {} if data.weights is None else {"sample_weight": data.weights}
        labels = self.classes_[data.y.astype(np.intp)]
        cv = (
            int(np.bincount(data.y.astype(np.intp)).max().clip(2, _USUAL_FOLDS))
            if self.cv is None
            else self.cv
        )
        splits = check_cv(cv, labels, classifier=True).split(
            X, labels, **routed.splitter.split if routed else {}
        )
        self.Cs_ = doubles(self.Cs) if np.ndim(self.Cs) else np.logspace(*_USUAL_LOG_CS, self.Cs)
        if not (self.Cs_ > 0).all():
            raise ValueError(f"each of Cs must be above 0; got {self.Cs!r}")
        ratios, trained = self._ratios(), self._weigh_classes(data)
        paths, scores = [], []
        for train, test in splits:
            counts = np.bincount(np.arange(len(labels))[train], minlength=len(labels)).astype(float)
            fold = trained._replace(weights=counts if trained.weights is None else counts * trained.weights)
            paths.append([self._follow(fold, self.Cs_, ratio, {}) for ratio in ratios])
            scores.append(
                self._score_paths(paths[-1], data, test, routed.scorer.score if routed else weighted)
            )
        stacked = Path(
            *(np.array([[path[i] for path in own] for own in paths]) for i in range(len(Path._fields)))
        )
        self._choose(trained, ratios, stacked, np.array(scores))
        self._describe(ratios, stacked, np.array(scores))
        return self

    def score(self, X: Input, y: Input, sample_weight: Input = None, **params: Input) -> float:
        """By `scoring`, which is accuracy unless it was given."""
        routed = self._route("score", sample_weight, params)
        weighted = {} if sample_weight is None else {"sample_weight": sample_weight}
        return self._scorer()(self, X, y, **routed.scorer.score if routed else weighted)

    def get_metadata_routing(self) -> MetadataRouter:
        scored = MethodMapping().add(caller="score", callee="score").add(caller="fit", callee="score")
        return (
            MetadataRouter(owner=type(self).__name__)
            .add_self_request(self)
            .add(splitter=self.cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))
            .add(scorer=self._scorer(), method_mapping=scored)
        )

    def _scorer(self) -> Input:
        return get_scorer("accuracy" if _is_default(self.scoring) else self.scoring)

    def _fold_scorer(self) -> Input:
        """The scorer, told of every class if it can be, as a fold may lack one."""
        scorer = self._scorer()
        metric = getattr(scorer, "_score_func", None)
        known = inspect.signature(metric).parameters if metric else {}
        if "labels" not in known:
            return scorer
        options = {"labels": self.classes_}
        if len(self.classes_) == 2 and "pos_label" in known:
            options["pos_label"] = self.classes_[1]
        return make_scorer(
            metric,
            greater_is_better=scorer._sign > 0,
            response_method=scorer._response_method,
            **options | scorer._kwargs,
        )

    def _ratios(self) -> Array:
        if self.penalty in RATIO_OF_PENALTY:
            return doubles(RATIO_OF_PENALTY[self.penalty])
        if self.penalty == "elasticnet" and _is_default(self.l1_ratios):
            raise ValueError(
                "l1_ratios must be an array-like of numbers between 0 and 1 under the elastic net"
            )
        return doubles(0 if _is_default(self.l1_ratios) else self.l1_ratios)

    def _score_paths(self, paths: list[Path], data: Data, test: Input, params: dict[str, Input]) -> Array:
        """For each l1 ratio and each C."""
        x, codes = _inputs.take_rows(data.x, test), data.y[test].astype(np.intp)
        fits = [fit for path in paths for fit in zip(path.coefficients, path.intercepts, strict=True)]
        name = "accuracy" if _is_default(self.scoring) else self.scoring
        if isinstance(name, str) and name in _ROW_SCORES:
            weights = params.get("sample_weight", data.weights if _is_default(self.scoring) else None)
            weights = None if weights is None else np.asarray(weights)[test]
            predictors = (linear_predictor(_inputs.as_matrix(x), *fit, data.threads) for fit in fits)
            scores = [np.average(_ROW_SCORES[name](p, codes), weights=weights) for p in predictors]
            return np.reshape(scores, (len(paths), -1))
        tested = {
            name: _safe_indexing(v, test) if np.shape(v)[:1] == data.y.shape else v
            for name, v in params.items()
        }
        scorer, model, scores = self._fold_scorer(), LogisticRegression(n_jobs=self.n_jobs), []
        model.classes_, model.n_features_in_ = self.classes_, self.n_features_in_
        for C, fit in zip(np.tile(self.Cs_, len(paths)), fits, strict=True):
            model.C, (model.coef_, model.intercept_) = C, fit
            scores.append(scorer(model, x, self.classes_[codes], **tested))
        return np.reshape(scores, (len(paths), -1))

    def _choose(self, data: Data, ratios: Array, paths: Path, scores: Array) -> None:
        """The arrays go by fold, l1 ratio and C. Of equal scores the earliest C wins."""
        by_c = scores.swapaxes(1, 2).reshape(len(scores), -1)
        c, ratio = np.divmod(by_c.sum(axis=0).argmax() if self.refit else by_c.argmax(axis=1), len(ratios))
        chosen = np.arange(len(scores)), ratio, c
        self.coef_, self.intercept_ = (
            paths.coefficients[chosen].mean(axis=0),
            paths.intercepts[chosen].mean(axis=0),
        )
        self.C_, self.l1_ratio_ = float(self.Cs_[c].mean()), float(ratios[ratio].mean())
        if self.refit:
            start = {"start": self.coef_, "start_intercepts": self.intercept_}
            path = self._follow(data, [self.C_], self.l1_ratio_, start)
            self.coef_, self.intercept_ = path.coefficients[0], path.intercepts[0]

    def _describe(self, ratios: Array, paths: Path, scores: Array) -> None:
        """Sets the attributes, in scikit-learn's new layout or its former one."""
        terms = paths.coefficients
        if self.fit_intercept:
            terms = np.concatenate([terms, paths.intercepts[..., None]], axis=-1)
        has_ratios = not _is_default(self.l1_ratios)
        self.l1_ratios_ = np.asarray(self.l1_ratios if has_ratios else [None])
        if not self.use_legacy_attributes:
            self.coefs_paths_, self.scores_, self.n_iter_ = terms, scores, paths.steps
            return

        def by_c(array: Array) -> Array:
            return array.swapaxes(1, 2) if has_ratios else array[:, 0]

        classes = self.classes_[-terms.shape[3] :]
        self.coefs_paths_ = {label: by_c(terms[:, :, :, k]) for k, label in enumerate(classes)}
        self.scores_ = {label: by_c(scores) for label in classes}
        self.n_iter_ = by_c(paths.steps)[None]
        self.C_ = np.full(len(classes), self.C_)
        self.l1_ratio_ = np.full(len(classes), self.l1_ratio_ if has_ratios or not self.refit else None)
