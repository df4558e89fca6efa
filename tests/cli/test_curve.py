"""Curves: which names are parameters, starts found from the data, and parts that are infinite."""

import json
import math
from datetime import date, timedelta

import pytest
from curve_families import FAMILIES, make_case
from pytest import approx


def write(fitline, header, rows):
    return fitline.write("d.csv", "\n".join([header, *(",".join(map(repr, row)) for row in rows)]) + "\n")


def estimates(fit):
    return {c["term"]: c["estimate"] for c in fit["coefficients"]}


def spelled(point):
    return ",".join(f"{name}={value!r}" for name, value in point.items())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", FAMILIES)
def test_no_start_does_as_well_as_a_start_at_the_truth(fitline, family, seed):
    formula, truth, rows = make_case(family, seed)
    name = write(fitline, "x,y", rows)
    best = fitline.json("curve", formula, name, "--start", spelled(truth))
    assert fitline.json("curve", formula, name)["sse"] <= best["sse"] * (1 + 1e-6)


def test_starts_on_long_data_are_the_same_on_any_number_of_threads(fitline):
    formula, truth, rows = make_case("gaussian", 0, rows=70000)
    name = write(fitline, "x,y", rows)
    one, three = (fitline.json("curve", formula, name, "--threads", count) for count in "13")
    assert one == three
    assert estimates(one) == approx(truth, rel=0.01)


@pytest.mark.parametrize("family", ["gaussian", "hill", "lorentzian"])
def test_a_sign_that_is_free_is_positive(fitline, family):
    for seed in range(3):
        formula, _, rows = make_case(family, seed)
        found = estimates(fitline.json("curve", formula, write(fitline, "x,y", rows)))
        assert found.get("w", found.get("h")) > 0


@pytest.mark.parametrize("seed", [0, 3, 5])
def test_a_wave_has_its_lowest_frequency_a_positive_amplitude_and_a_phase_within_a_turn(fitline, seed):
    formula, truth, rows = make_case("damped-sine", seed)
    assert estimates(fitline.json("curve", formula, write(fitline, "x,y", rows))) == approx(truth, rel=0.2)


def test_a_logistic_is_fitted_on_dates(fitline):
    days = range(0, 300, 10)
    rows = (f"{date(2021, 1, 1) + timedelta(d)},{80 / (1 + math.exp((120 - d) / 25))}" for d in days)
    name = fitline.write("d.csv", "\n".join(["day,y", *rows]) + "\n")
    fit = fitline.json("curve", "y ~ top/(1 + exp((mid - day)/w))", name)
    assert estimates(fit) == approx(
        {"top": 80, "mid": (date(2021, 1, 1) - date(1970, 1, 1)).days + 120, "w": 25}
    )


WASHOUT = [(t, 7 * math.exp(-t / 2) + 2, 1 + t % 2) for t in range(10)]


@pytest.mark.parametrize(
    "call",
    [
        ["C ~ a*exp(-k*T) + c"],
        ["abs(C) ~ a*exp(-k*t) + c"],
        ["C ~ a*exp(-k*T) + c", "--start", "5,1,1"],
        ["C ~ a*exp(-k*T) + c", "--start", "a=5,k=1,c=1"],
    ],
)
def test_a_parameter_is_not_the_response_in_another_case(fitline, call):
    name = write(fitline, "T,C,W", WASHOUT)
    fit = fitline.json("curve", call[0], name, *call[1:], "--save", "m.json")
    assert estimates(fit) == approx({"a": 7, "k": 0.5, "c": 2})
    assert fitline.json("predict", "m.json", "T=2")["predictions"][0]["fit"] == approx(7 / math.e + 2)


def test_a_parameter_is_not_a_predictor_or_the_weights_in_another_case(fitline):
    name = write(fitline, "T,C,W", WASHOUT)
    fit = fitline.json("curve", "C ~ a*exp(-T/t) + w", name, "--weights", "W")
    assert estimates(fit) == approx({"a": 7, "t": 2, "w": 2})


def test_the_only_predictor_keeps_its_column_when_the_condition_names_it(fitline):
    fit = fitline.json("curve", "C ~ a*exp(-k*t) + b", write(fitline, "T,C,W", WASHOUT), "--where", "T > 0")
    assert estimates(fit) == approx({"a": 7, "k": 0.5, "b": 2})


def test_a_start_that_omits_a_parameter_does_not_make_it_the_response(fitline):
    name = write(fitline, "T,C,W", WASHOUT)
    done = fitline.run("curve", "C ~ a*exp(-k*T) + c", name, "--start", "a=5,k=1", status=2)
    assert "'c' is neither" in done.stderr


@pytest.mark.parametrize("start", [[], ["--start", "top=80,half=1,h=1"]])
@pytest.mark.parametrize(
    "curve",
    [
        "top/(1 + (half/x)^h)",
        "top/(1 + (x/half)^-h)",
        "top*x^h/(half^h + x^h)",
        "top/(1 + (half*(1/x))^h)",
        "top/(1 + exp(h*(log(half) - log(x))))",
        "top/(1 + 10^(h*(log10(half) - log10(x))))",
    ],
)
def test_a_zero_dose_is_fitted_and_predicted(fitline, curve, start):
    name = write(
        fitline, "x,y", [(x, 90 * x**0.7 / (2**0.7 + x**0.7)) for x in [0, 0, 0.1, 0.5, 1, 3, 9, 30]]
    )
    fit = fitline.json("curve", f"y ~ {curve}", name, *start, "--save", "m.json")
    assert (fit["n"], estimates(fit)) == (8, approx({"top": 90, "half": 2, "h": 0.7}))
    predictions = fitline.json("predict", "m.json", name)["predictions"]
    assert [p["fit"] for p in predictions[:2]] == [0, 0]


def test_a_power_of_zero_is_fitted(fitline):
    name = write(fitline, "x,y", [(x, 3 * x**0.5) for x in range(6)])
    assert estimates(fitline.json("curve", "y ~ a*x^b", name, "--start", "a=1,b=0.1")) == approx(
        {"a": 3, "b": 0.5}
    )


def test_a_part_that_is_not_a_number_is_refused_by_its_line(fitline):
    name = write(fitline, "x,y", [(1, 1), (-1, 2), (2, 3), (3, 5)])
    assert (
        "d.csv:3: log(x) has no finite value"
        in fitline.run("curve", "y ~ a + b*log(x)", name, status=1).stderr
    )


@pytest.mark.parametrize("start", [[], ["--start", "a=1"]])
def test_a_fit_that_is_worse_than_the_mean_is_not_called_good(fitline, start):
    name = write(fitline, "x,y", [(1, 10), (2, 9), (3, 8), (4, 7)])
    done = fitline.run("curve", "y ~ a*x", name, *start, "--json", status=3)
    assert "worse than the mean" in done.stderr
    fit = json.loads(done.stdout)
    assert (fit["converged"], estimates(fit)) == (False, approx({"a": 80 / 30}))


def test_a_flat_curve_ties_with_the_mean(fitline):
    name = write(fitline, "x,y", [(1, 0.1), (2, 0.7), (3, 0.3)])
    assert estimates(fitline.json("curve", "y ~ a", name)) == approx({"a": 1.1 / 3})
