"""Least squares in exact fractions, as an independent source of right answers."""

import math
from fractions import Fraction

from pytest import approx


def solve(matrix, right_sides):
    rows = [[*row, *right] for row, right in zip(matrix, right_sides, strict=True)]
    for i, pivot in enumerate(rows):
        pivot[:] = [value / pivot[i] for value in pivot]
        for row in rows:
            if row is not pivot:
                row[:] = [a - row[i] * b for a, b in zip(row, pivot, strict=True)]
    return [row[len(rows) :] for row in rows]


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def exact_solution(design, y, weights=None):
    """Returns the estimates, the inverse of X'WX and the residuals, as fractions."""
    x = [[Fraction(value) for value in row] for row in design]
    rows = list(zip(x, map(Fraction, y), map(Fraction, weights or [1] * len(y)), strict=True))
    columns = range(len(x[0]))
    gram = [[sum(w * r[i] * r[j] for r, _, w in rows) for j in columns] for i in columns]
    sides = [[sum(w * r[i] * v for r, v, w in rows), *(int(i == j) for j in columns)] for i in columns]
    solved = solve(gram, sides)
    estimates = [row[0] for row in solved]
    return estimates, [row[1:] for row in solved], [v - dot(r, estimates) for r, v, _ in rows]


def exact_fit(design, y, weights=None):
    """Returns the estimates, their standard errors and sigma."""
    estimates, inverse, residuals = exact_solution(design, y, weights)
    sse = dot(map(Fraction, weights or [1] * len(y)), [residual**2 for residual in residuals])
    variance = sse / (len(y) - len(estimates))
    errors = [math.sqrt(variance * row[i]) for i, row in enumerate(inverse)]
    return list(map(float, estimates)), errors, math.sqrt(variance)


def exact_robust_errors(design, y, weights):
    """HC0: the norm of the rows' influences on each estimate."""
    _, inverse, residuals = exact_solution(design, y, weights)
    rows = list(zip(design, weights, residuals, strict=True))
    return [math.hypot(*(float(dot(line, x)) * w * float(e) for x, w, e in rows)) for line in inverse]


def column(result, key="estimate"):
    return [coefficient[key] for coefficient in result["coefficients"]]


def assert_exact(result, design, y, weights=None, tolerance=1e-13):
    estimates, errors, sigma = exact_fit(design, y, weights)
    assert column(result) == approx(estimates, rel=tolerance, abs=0)
    assert column(result, "std_error") == approx(errors, rel=tolerance, abs=0)
    assert result["sigma"] == approx(sigma, rel=tolerance, abs=0)


def as_csv(columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)
