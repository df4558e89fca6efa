"""Parts of a date go by the offset that a time states, and the time itself is the instant."""

from datetime import datetime

import pytest
from pytest import approx

TIMES = [
    f"{day}T{clock}"
    for day in ("2023-12-31", "2024-01-01", "2024-02-29", "2024-03-01", "2025-06-30")
    for clock in ("00:00:00+09:00", "23:30:00-08:00", "12:00:00+00:00", "05:00:00+05:30")
]


def write(fitline, spelling="{}"):
    lines = ["g,t,days,y,the_year,the_month,the_wday"]
    for i, text in enumerate(TIMES):
        t = datetime.fromisoformat(text)
        y = "" if i == 3 else i * i % 11
        parts = f"{t.year},{t.month},{t.isoweekday() % 7 + 1}"
        lines.append(f"{i % 3 % 2},{spelling.format(text)},{t.timestamp() / 86400!r},{y},{parts}")
    return fitline.write("times.csv", "\n".join(lines) + "\n")


def estimates(fit):
    return [term["estimate"] for term in fit["coefficients"]]


@pytest.mark.parametrize("spelling", ["{}", '" {}"'])
@pytest.mark.parametrize("part", ["year", "month", "wday"])
def test_a_part_is_local_beside_the_instant(fitline, part, spelling):
    file = write(fitline, spelling)
    want = fitline.json("fit", f"y ~ days + the_{part}", file)
    assert estimates(fitline.json("fit", f"y ~ t + {part}(t)", file)) == approx(estimates(want), rel=1e-9)


def test_a_condition_goes_by_local_time(fitline):
    assert fitline.json("fit", "days ~ 1", write(fitline), "--where", "month(t) == 1")["n"] == 4


def test_groups_that_are_read_again_keep_local_times(fitline):
    options = [write(fitline), "--by", "g", "--se", "hc1"]
    got, want = (
        fitline.json("fit", formula, *options)["groups"] for formula in ("y ~ month(t)", "y ~ the_month")
    )
    assert [estimates(group) for group in got] == [estimates(group) for group in want]
