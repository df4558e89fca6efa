"""Just enough of the C interface to time it."""

import ctypes
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np
from harness import BUILD, Array
from numpy.typing import NDArray

C = ctypes.CDLL(str(BUILD / "libfitline.so"))


class Matrix(ctypes.Structure):
    _fields_ = (
        ("x", c_void_p),
        ("y", c_void_p),
        ("rows", c_int64),
        ("columns", c_size_t),
        ("type", c_int),
        ("column_major", c_bool),
    )


class Coefficient(ctypes.Structure):
    _fields_ = (("term", c_char_p), ("figures", c_double * 6))


class Summary(ctypes.Structure):
    _fields_ = (
        ("response", c_char_p),
        ("counts", c_int64 * 4),
        ("coefficient_count", c_size_t),
        ("coefficients", POINTER(Coefficient)),
    )


C.fitline_model_summary.restype = POINTER(Summary)


def call(function: Any, *arguments: object) -> None:  # noqa: ANN401
    error = ctypes.create_string_buffer(1024)
    if function(*arguments, error):
        raise RuntimeError(error.value.decode())


def data_from(x: NDArray[Any], y: NDArray[Any]) -> c_void_p:
    """A table that borrows the arrays; the caller destroys it."""
    rows, columns = x.shape
    matrix = Matrix(x.ctypes.data, y.ctypes.data, rows, columns, x.dtype == np.float32, np.isfortran(x))
    data = c_void_p()
    call(C.fitline_data_from_matrix, byref(matrix), byref(data))
    return data


def fit(x: NDArray[Any], y: NDArray[Any]) -> Array:
    data, model = data_from(x, y), c_void_p()
    call(C.fitline_fit, None, data, None, byref(model))
    summary = C.fitline_model_summary(model, c_size_t(0)).contents
    estimates = np.array([c.figures[0] for c in summary.coefficients[: summary.coefficient_count]])
    C.fitline_model_destroy(model)
    C.fitline_data_destroy(data)
    return estimates
