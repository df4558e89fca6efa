"""Users' data as the extension takes it.

Plain numbers skip scikit-learn's validation, which takes longer than a fit: the library finds NaN and
infinity as it reads. Everything else, and every fault, goes through it and gets its messages.
"""

from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, hstack, issparse
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, validate_data

Array: TypeAlias = NDArray[Any]
Input: TypeAlias = Any  # whatever scikit-learn takes for an array

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
CHECKS = {"accept_sparse": ("csr", "csc"), "dtype": FLOATS}
# With fewer rows, copying a frame is quicker than asking it for each column.
_FEWEST_BORROWED_ROWS = 2**15
_MOST_COUNTED_CLASSES = 20  # scikit-learn may warn that more look like a regression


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


class Sparse(NamedTuple):
    """The arrays of a CSR or CSC matrix, where they lie. The offsets and the indices have one type."""

    values: Array
    indices: Array
    offsets: Array
    shape: tuple[int, int]
    is_by_columns: bool

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype


Matrix: TypeAlias = Array | Columns | Sparse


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


def as_matrix(x: Input) -> Matrix:
    """From an array, or a CSR or CSC matrix."""
    if not issparse(x):
        return as_floats(x)
    integers = np.int32 if x.indices.dtype == x.indptr.dtype == np.int32 else np.int64
    indices, offsets = (np.require(array, integers, ["C", "A"]) for array in (x.indices, x.indptr))
    return Sparse(np.ascontiguousarray(as_floats(x.data)), indices, offsets, x.shape, x.format == "csc")


def _as_table(x: Matrix) -> Input:
    """The reverse, which copies only a frame's columns."""
    if isinstance(x, Sparse):
        return (csc_array if x.is_by_columns else csr_array)((x.values, x.indices, x.offsets), x.shape)
    return np.array(x.owners).T if isinstance(x, Columns) else x


def take_rows(x: Matrix, rows: Input) -> Input:
    """As an array, or a sparse matrix."""
    return np.array([column[rows] for column in x.owners]).T if isinstance(x, Columns) else _as_table(x)[rows]


def with_constant(x: Matrix, value: float) -> Matrix:
    """A copy with one more column."""
    table, column = _as_table(x), np.full((x.shape[0], 1), value, x.dtype)
    return as_matrix(
        hstack([table, type(table)(column)], table.format) if issparse(table) else np.hstack([table, column])
    )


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
    if issparse(X):
        is_plain = X.format in ("csr", "csc") and X.ndim == 2 and X.dtype.kind in "fiub" and min(X.shape) > 0
        return as_matrix(X) if is_plain else None, None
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
    return as_floats(x.toarray() if issparse(x) else np.asarray(x))


def features(estimator: BaseEstimator, X: Input) -> Matrix:
    """Rows to predict."""
    x, names = _plain_features(X)
    if x is not None and _is_as_fitted(estimator, x, names):
        return x
    return as_matrix(validate_data(estimator, X, reset=False, **CHECKS))


def _record_features(estimator: BaseEstimator, x: Matrix, names: list[str] | None) -> None:
    vars(estimator).pop("feature_names_in_", None)
    estimator.n_features_in_ = x.shape[1]
    if names:
        estimator.feature_names_in_ = np.array(names, object)


def examples(
    estimator: BaseEstimator, X: Input, y: Input, *, many: bool, reset: bool
) -> tuple[Matrix, Array]:
    """Rows to fit, with several targets only if `many`. `reset` records their features."""
    x, names = _plain_features(X)
    targets = _plain_targets(y, many)
    if x is not None and targets is not None and x.shape[0] == len(targets):
        if reset:
            _record_features(estimator, x, names)
        if reset or _is_as_fitted(estimator, x, names):
            return x, targets
    x, y = validate_data(estimator, X, y, reset=reset, multi_output=many, y_numeric=True, **CHECKS)
    return as_matrix(x), dense(y)


def _count_classes(labels: Array) -> tuple[Array, Array] | None:
    """The classes and each row's place among them, if they are small whole numbers, which need no sorting."""
    if labels.dtype.kind not in "fiub" or not 0 <= labels.min() <= labels.max() < _MOST_COUNTED_CLASSES:
        return None
    whole = labels.astype(np.intp, copy=False)
    if labels.dtype.kind == "f" and (whole != labels).any():
        return None
    is_present = np.bincount(whole) > 0
    codes = whole.astype(np.float64) if is_present.all() else (is_present.cumsum() - 1.0)[whole]
    return np.flatnonzero(is_present).astype(labels.dtype), codes


def labelled_examples(estimator: BaseEstimator, X: Input, y: Input) -> tuple[Matrix, Array, Array]:
    """Rows to classify, their classes in order, and each row's place among those."""
    x, names = _plain_features(X)
    labels = y.to_numpy() if _is_frame(y) and hasattr(y, "to_numpy") else y
    if x is not None and type(labels) is np.ndarray and labels.shape == x.shape[:1]:
        _record_features(estimator, x, names)
        if counted := _count_classes(labels):
            return x, *counted
    x, labels = validate_data(estimator, X, y, **CHECKS)
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    return as_matrix(x), classes, codes.astype(np.float64)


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
