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


def exact_fit(design, y, weights=None):
    """Returns the estimates, their standard errors and sigma."""
    x = [[Fraction(value) for value in row] for row in design]
    rows = list(zip(x, map(Fraction, y), map(Fraction, weights or [1] * len(y)), strict=True))
    columns = range(len(x[0]))
    gram = [[sum(w * r[i] * r[j] for r, _, w in rows) for j in columns] for i in columns]
    sides = [[sum(w * r[i] * v for r, v, w in rows), *(int(i == j) for j in columns)] for i in columns]
    solved = solve(gram, sides)
    sse = sum(w * (v - sum(r[i] * solved[i][0] for i in columns)) ** 2 for r, v, w in rows)
    variance = sse / (len(y) - len(columns))
    errors = [math.sqrt(variance * solved[i][1 + i]) for i in columns]
    return [float(row[0]) for row in solved], errors, math.sqrt(variance)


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
