"""Sums that might not fit in memory are counted before any is taken."""

import os
import random
import resource

import pytest

pytestmark = pytest.mark.skipif(bool(os.environ.get("FITLINE_SANITIZE")), reason="sanitizers need the memory")


def capped(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))


def crossed(fitline, levels):
    """Every pair of a and b occurs once, and j * k has a coefficient for each of their levels."""
    noise = random.Random(1)
    rows = (
        f"a{a},b{b},j{a // 10},k{b % 10},{noise.randrange(99)}\n"
        for a in range(levels)
        for b in range(levels)
    )
    return fitline.write("d.csv", "a,b,j,k,y\n" + "".join(rows))


def test_too_many_pairs_of_clusters_are_refused_by_their_number(fitline):
    call = ["fit", "y ~ j * k", crossed(fitline, 500), "--cluster=a", "--cluster=b", "--threads=2"]
    message = fitline.error(*call, preexec_fn=capped(600))
    assert "500 coefficients for 1000 clusters and 250000 pairs of them needs 958 MB" in message


def test_clusters_that_had_to_be_counted_give_the_same_errors(fitline):
    call = ["fit", "y ~ j * k", crossed(fitline, 190), "--cluster=a", "--cluster=b", "--threads=1", "--json"]
    assert fitline.run(*call, preexec_fn=capped(400)).stdout == fitline.run(*call).stdout


@pytest.mark.parametrize("folds", ["--folds=1000", "--fold-column=fold"])
def test_too_many_folds_are_refused_by_their_number(fitline, folds):
    header = ",".join(["fold", *(f"x{j}" for j in range(600)), "y"])
    rows = (f"{row}," + "1," * 600 + "2" for row in range(1000))
    call = [
        "fit",
        "y ~ 0 + . - fold",  # with an intercept, the rows would be held in place of the folds' moments
        fitline.write("d.csv", "\n".join([header, *rows])),
        "--penalty=lasso",
        folds,
    ]
    message = fitline.error(*call, "--threads=2", preexec_fn=capped(600))
    assert "cross-validation of 601 columns in " in message
    assert "use fewer folds" in message
