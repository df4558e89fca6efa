"""Timing, checking and printing, for every line of the benchmark."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
HOME = BUILD / "bench"
THREADS = len(os.sched_getaffinity(0))

Array: TypeAlias = NDArray[np.float64]


class MissingPeer(Exception):
    """A line cannot run here."""


@dataclass
class Result:
    """Seconds for fitline and for its peer, and the ratio that is wanted."""

    ours: float
    peer_name: str
    peer: float
    target: float
    note: str = ""


Lines = dict[str, Callable[[], Result]]


def best_of(run: Callable[[], object], runs: int = 5) -> float:
    # A peer's idle threads spin for a while, and would take cores from what comes next.
    time.sleep(0.25)
    best = float("inf")
    for _ in range(runs):
        start = time.perf_counter()
        run()
        best = min(best, time.perf_counter() - start)
    return best


def check_agreement(ours: ArrayLike, theirs: ArrayLike, tolerance: float = 1e-8) -> None:
    np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), rtol=tolerance, atol=tolerance)


def bare_gram(x: Array, y: Array) -> Array:
    """Normal equations, with no copy of x, no checks and no statistics. The intercept comes first."""
    sums, mean = np.ones(len(y), x.dtype) @ x, y.mean()
    slopes = np.linalg.solve(x.T @ x - np.outer(sums, sums) / len(y), x.T @ y - sums * mean)
    return np.concatenate([[mean - sums @ slopes / len(y)], slopes])


def linear_data(rows: int, predictors: int, noise: float = 1) -> tuple[Array, Array]:
    random = np.random.default_rng([rows, predictors])
    x = random.standard_normal((rows, predictors))
    return x, 1 + x @ random.standard_normal(predictors) + noise * random.standard_normal(rows)


def rscript(code: str) -> str:
    program = HOME / "r/bin/Rscript"
    if not program.exists():
        raise MissingPeer("R comes from conda-forge; install micromamba and run this again")
    return subprocess.run([program, "-e", code], check=True, capture_output=True, text=True).stdout


def report(name: str, line: Callable[[], Result]) -> Result | None:
    try:
        result = line()
    except MissingPeer as reason:
        print(f"{name:56}skipped: {reason}", flush=True)
        return None
    ratio = result.peer / result.ours
    verdict = "met" if ratio >= result.target else "MISSED"
    print(
        f"{name:56}{1e3 * result.ours:9.4g}  {result.peer_name:24}{1e3 * result.peer:9.4g}"
        f"{ratio:9.2f}{result.target:8.3g}  {verdict}  {result.note}".rstrip(),
        flush=True,
    )
    return result
