"""Users' data as the extension takes it.

Plain numbers skip scikit-learn's validation, which takes longer than a fit: the library finds NaN and
infinity as it reads. Everything else, and every fault, goes through it and gets its messages.
"""

from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

Array: TypeAlias = NDArray[Any]
Input: TypeAlias = Any  # whatever scikit-learn takes for an array

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
CHECKS = {"accept_sparse": "csr", "dtype": FLOATS}
_MOST_SPARSE_CELLS = 2**28
_SPARSE_BLOCK_CELLS = 2**24
# With fewer rows, copying a frame is quicker than asking it for each column.
_FEWEST_BORROWED_ROWS = 2**15


class Columns(NamedTuple):
    """A frame's columns, where they lie. All have the type and the stride of the first."""

    first: Array
    addresses: Array
    owners: list[Array]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.first), len(self.owners)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.first.dtype


Matrix: TypeAlias = Array | Columns


class Data(NamedTuple):
    x: Matrix
    y: Array
    weights: Array | None
    no_intercept: bool
    threads: int


def doubles(values: object) -> Array:
    return np.array(values, np.float64, order="C", ndmin=1)


def as_floats(array: Array) -> Array:
    return array if array.dtype in FLOATS and array.flags.aligned else array.astype(np.float64)


def _plain(array: object) -> Array | None:
    if type(array) is np.ndarray and array.dtype.kind in "fiub" and array.size:
        return as_floats(array)
    return None


def _is_frame(table: object) -> bool:
    return type(table).__module__.partition(".")[0] in ("pandas", "polars")


def _borrow_columns(frame: Input, names: list[str]) -> Columns | None:
    arrays = [_plain(frame[name].to_numpy()) for name in names]
    owners = [array for array in arrays if array is not None and array.flags.contiguous]
    if len(owners) < len(names):
        return None
    dtype = np.result_type(*{array.dtype for array in owners})
    owners = [array.astype(dtype, copy=False) for array in owners]
    return Columns(owners[0], np.array([array.ctypes.data for array in owners], np.uintp), owners)


def _plain_features(X: Input) -> tuple[Matrix | None, list[str] | None]:
    if type(X) is np.ndarray:
        return _plain(X) if X.ndim == 2 else None, None
    if not _is_frame(X) or len(getattr(X, "shape", ())) != 2:
        return None, None
    names = X.columns if isinstance(X.columns, list) else X.columns.tolist()
    if set(map(type, names)) != {str} or len(set(names)) < len(names):
        return None, None
    columns = _borrow_columns(X, names) if len(X) >= _FEWEST_BORROWED_ROWS else None
    return columns or _plain(X.to_numpy()), names


def _plain_targets(y: Input, many: bool) -> Array | None:
    array = _plain(y.to_numpy() if _is_frame(y) and hasattr(y, "to_numpy") else y)
    return array if array is not None and 1 <= array.ndim <= 1 + many else None


def _is_as_fitted(estimator: BaseEstimator, x: Matrix, names: list[str] | None) -> bool:
    known = vars(estimator)
    fitted = known["feature_names_in_"].tolist() if "feature_names_in_" in known else None
    return names == fitted and x.shape[1] == known.get("n_features_in_")


def dense(x: Input) -> Array:
    if not issparse(x):
        return as_floats(x)
    if x.shape[0] * x.shape[1] > _MOST_SPARSE_CELLS:
        raise ValueError(f"a sparse matrix of shape {x.shape} is too large to make dense")
    return x.toarray()


def blocks(x: Input) -> list[slice]:
    """The rows of a sparse matrix, as many at a time as may be made dense."""
    rows = _SPARSE_BLOCK_CELLS // x.shape[1] + 1
    return [slice(first, first + rows) for first in range(0, x.shape[0], rows)]


def features(estimator: BaseEstimator, X: Input) -> Input:
    """Rows to predict: a Matrix, or a sparse one."""
    x, names = _plain_features(X)
    if x is not None and _is_as_fitted(estimator, x, names):
        return x
    x = validate_data(estimator, X, reset=False, **CHECKS)
    return x if issparse(x) else as_floats(x)


def examples(estimator: BaseEstimator, X: Input, y: Input, *, many: bool, reset: bool) -> tuple[Input, Array]:
    """Rows to fit, with several targets only if `many`. `reset` records their features."""
    x, names = _plain_features(X)
    targets = _plain_targets(y, many)
    if x is not None and targets is not None and x.shape[0] == len(targets):
        if reset:
            vars(estimator).pop("feature_names_in_", None)
            estimator.n_features_in_ = x.shape[1]
            if names:
                estimator.feature_names_in_ = np.array(names, object)
        if reset or _is_as_fitted(estimator, x, names):
            return x, targets
    x, y = validate_data(estimator, X, y, reset=reset, multi_output=many, y_numeric=True, **CHECKS)
    return x if issparse(x) else as_floats(x), dense(y)


def weights(given: Input, rows: int) -> Array | None:
    if given is None:
        return None
    if isinstance(given, Real):
        return np.full(rows, given, np.float64)
    array = _plain(given)
    if array is None:
        array = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if array.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {array.shape}, and there are {rows} rows")
    return np.ascontiguousarray(array, np.float64)
