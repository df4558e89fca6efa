"""Fixed effects and instruments: workers in firms for ten years."""

import json
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import samples
from files import PROGRAM
from harness import THREADS, Lines, Result, best_of, check_agreement, rscript

import fitline

ROWS, YEARS, WORKERS_PER_FIRM = 2_000_000, 10, 23
ABSORBED = "y ~ x1 + x2 + x3 | worker + firm + year"


def jobs(graph: str, rows: int = ROWS) -> pl.DataFrame:
    random = np.random.default_rng(rows)
    workers = rows // YEARS
    firms = workers // WORKERS_PER_FIRM
    worker, year = np.divmod(np.arange(rows), YEARS)
    firm = random.integers(firms, size=rows)
    if graph == "ring":
        firm = np.arange(rows) % firms
    if graph == "movers":
        moves = random.integers(-10, 11, (workers, YEARS)) * (random.random((workers, YEARS)) < 0.05)
        firm = (random.integers(firms, size=(workers, 1)) + moves.cumsum(axis=1)).ravel() % firms
    if graph == "unequal":
        firm = (firms * random.random(rows) ** 6).astype(int)
    effects = random.standard_normal(workers)[worker] + random.standard_normal(firms)[firm] + year / YEARS
    x1, x2, x3, z, shock = random.standard_normal((5, rows))
    columns = {
        "worker": worker,
        "firm": firm,
        "year": year,
        "x1": x1 + effects / 2,
        "x2": x2,
        "x3": x3,
        "z": z,
    }
    count = random.poisson(np.exp(1 + (x1 - x2 + effects) / 4))
    table = pl.DataFrame(columns | {"d": z + shock, "y": x1 - x2 + z + effects + 2 * shock, "count": count})
    if graph == "shuffled":
        return table.sample(fraction=1, shuffle=True, seed=0)
    if graph == "text":
        return table.with_columns(
            pl.format("w{}", "worker").alias("worker"), pl.format("f{}", "firm").alias("firm")
        )
    return table


def jobs_file(graph: str, rows: int) -> Path:
    return samples.cached(
        f"jobs-{graph}-{rows}.csv", lambda path: jobs(graph, rows).write_csv(path, float_precision=4)
    )


def trade_file(countries: int = 150, years: int = 20) -> Path:
    """Flows between each two countries, whose sizes span many powers of ten. Small flows are often zero."""

    def write(path: Path) -> None:
        random = np.random.default_rng(1)
        cells = np.indices((countries, countries, years)).reshape(3, -1)
        origin, target, year = cells[:, cells[0] != cells[1]]
        size, shocks = random.normal(0, 1.8, countries), random.normal(0, 0.2, (2, countries, years))
        distance = random.normal(8, 1, (countries, countries))[origin, target]
        pact = 1 * (year >= random.integers(3 * years, size=(countries, countries))[origin, target])
        effects = size[origin] + size[target] + shocks[0, origin, year] + shocks[1, target, year]
        mean = np.exp(12 + effects - distance + 0.3 * pact)
        flow = mean * random.gamma(2, 0.5, len(mean)) * (random.random(len(mean)) < mean / (mean + 5))
        table = pl.DataFrame({"origin": origin, "target": target, "year": year, "pact": pact, "flow": flow})
        table.write_csv(path, float_precision=4)

    return samples.cached(f"trade-{countries}-{years}.csv", write)


def errors(*arguments: str | Path) -> list[float]:
    output = subprocess.check_output([PROGRAM, "fit", *arguments, "--json"])
    return [coefficient["std_error"] for coefficient in json.loads(output)["coefficients"]]


def file_line(graph: str, formula: str, options: str, target: float, rows: int = ROWS) -> Result:
    return fixest_line(jobs_file(graph, rows), formula, options, target)


def gravity_line() -> Result:
    formula = "flow ~ pact | origin^year + target^year + origin^target"
    return fixest_line(trade_file(), formula, "--family poisson --cluster origin^target", 2)


def fixest_line(path: Path, formula: str, options: str, target: float) -> Result:
    call = "fepois" if "poisson" in options else "feols"
    vcov = "~" + options.split("--cluster ")[1].split()[0] if "--cluster" in options else '"hetero"'
    peer = rscript(f"""
        library(data.table); library(fixest); setDTthreads({THREADS}); setFixest_nthreads({THREADS})
        fit <- function() se({call}({formula}, fread("{path}"), vcov = {vcov}, notes = FALSE))
        times <- replicate(2, system.time(errors <<- fit())[["elapsed"]])
        cat(min(times), format(errors, digits = 15))""")
    seconds, *theirs = map(float, peer.split())
    ours = partial(errors, formula, path, *options.split())
    check_agreement(np.divide(ours(), theirs), 1.0, 1e-4)
    return Result(best_of(ours, 3), "fread + fixest", seconds, target)


def thin_line(graph: str) -> Result:
    import pyfixest  # it takes seconds to import

    table = jobs(graph).to_pandas()
    ours = partial(fitline.fit, ABSORBED, table, cluster="firm")
    theirs = partial(pyfixest.feols, ABSORBED, table, vcov={"CRV1": "firm"}, demeaner=pyfixest.LsmrDemeaner())
    check_agreement(ours().coef, theirs().coef(), 1e-6)
    return Result(best_of(ours, 3), "pyfixest within", best_of(theirs, 1), 8)


CLUSTERED = "--cluster firm"
LINES: Lines = {
    **{
        f"panel, three factors, {graph}": partial(file_line, graph, ABSORBED, CLUSTERED, 5)
        for graph in ("random", "shuffled", "text", "unequal")
    },
    "panel, three factors, 20M rows": partial(file_line, "random", ABSORBED, CLUSTERED, 5, 10 * ROWS),
    "panel, thin ring, from a frame": partial(thin_line, "ring"),
    "panel, few movers, from a frame": partial(thin_line, "movers"),
    "panel, Poisson": partial(
        file_line, "random", ABSORBED.replace("y ~", "count ~"), CLUSTERED + " --family poisson", 5
    ),
    "panel, gravity": gravity_line,
    "panel, one instrument, HC1": partial(file_line, "random", "y ~ x1 + x2 | d ~ z", "--se hc1", 15),
    "panel, one instrument, two factors": partial(
        file_line, "random", "y ~ x1 + x2 | worker + year | d ~ z", CLUSTERED, 8
    ),
}
