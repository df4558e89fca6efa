"""fitline minimize: where it ends, and whether it tells the truth about that."""

import csv
import math

import pytest
from pytest import approx

BOWL = "(x-2)^2/4"
ROSENBROCK = "(1-x)^2 + 100*(y-x^2)^2"
HIMMELBLAU = "(x^2+y-11)^2 + (x+y^2-7)^2"


@pytest.mark.parametrize(
    ("rate", "status", "behaviour", "exit_status"),
    [
        (0.1, "converged", "slow", 0),
        (1, "converged", "converging", 0),
        (3, "converged", "overshooting", 0),
        (3.999, "converged", "overshooting", 0),
        (4, "oscillating", "oscillating", 3),
        (4.01, "diverged", "diverging", 3),
        (1e-20, "stopped", "slow", 3),
    ],
)
def test_each_rate_gets_its_true_name(fitline, rate, status, behaviour, exit_status):
    result = fitline.json("minimize", BOWL, "--start", 2.23, "--rate", rate, status=exit_status)
    assert (result["status"], result["behaviour"]) == (status, behaviour)
    assert result["stable_rate"] == approx(4)


@pytest.mark.parametrize(
    ("expression", "rate", "steps", "status", "behaviour"),
    [
        (BOWL, 1, 500, "stopped", "converging"),
        (BOWL, 4, 10, "stopped", "oscillating"),
        (BOWL, 5, 1, "stopped", "diverging"),
        (BOWL, 5, 10, "diverged", "diverging"),
        ("x^4", 1e6, 3, "diverged", "diverging"),
        ("sqrt(1 + x^2)", 3, 50, "stopped", "oscillating"),  # the swing grows at first, but levels off
    ],
)
def test_a_fixed_count_of_steps_is_stopped_unless_it_runs_away(
    fitline, expression, rate, steps, status, behaviour
):
    result = fitline.json(
        "minimize",
        expression,
        "--start",
        0.01,
        "--rate",
        rate,
        "--steps",
        steps,
        status=3 * (status == "diverged"),
    )
    assert (result["status"], result["behaviour"], result["steps"]) == (status, behaviour, steps)


@pytest.mark.parametrize(
    ("expression", "start", "point"),
    [
        (ROSENBROCK, "-1.2,1", [1, 1]),
        ("(1e12*x - 1)^2", "0", [1e-12]),
        ("1e20*(x-1)^2 + 1e-20*(y-1e9)^2", "0,0", [1, 1e9]),
        ("1e-30*((x-1)^2 + 3*(y-2)^2)", "0,0", [1, 2]),
        ("(x-1e6)^2 + (y-2e-6)^2 + (x*y-2)^2", "1,1", [1e6, 2e-6]),
        ("(x-3)^4 + 1000", "0", [3]),
        ("x*log(x)", "3", [1 / math.e]),
        ("-exp(-(x-5)^2)", "0", [5]),
        ("sqrt(abs(x^2 - 2))", "1", [2**0.5]),
        ("abs(x-1.3) + abs(y+2.7)", "0,0", [1.3, -2.7]),
        ("abs(x-1) + 100*abs(y-x^2)", "-1,2", [1, 1]),
        ("max(abs(x-1), abs(y-2), abs(x+y+z))", "0,0,0", [1, 2, -3]),
        ("sin(x) + cos(y)", "0,1", [-math.pi / 2, math.pi]),
    ],
)
def test_it_reaches_the_nearest_minimum_with_no_rate(fitline, expression, start, point):
    result = fitline.json("minimize", expression, "--start", start)
    assert result["status"] == "converged"
    assert result["point"] == approx(point, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "how", [[], ["--rate", 0.1], ["--method", "lbfgs"], ["--method", "axes", "--probe", 0.001]]
)
@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("x^4 - x^2", -1 / 4),
        ("x*y + x^4 + y^4", -1 / 8),
        ("x*y*z + x^4 + y^4 + z^4", -1 / 256),
        ("x^3 + x^4", -27 / 256),
    ],
)
def test_it_moves_off_a_maximum_or_a_saddle(fitline, expression, value, how):
    result = fitline.json("minimize", expression, *how)
    assert result["status"] == "converged"
    assert result["value"] == approx(value, rel=1e-4)


@pytest.mark.parametrize(
    "expression",
    [
        "x",
        "x^3",
        "x*y",
        "exp(x)",
        "atan(x)",
        "tanh(x)",
        "log(x+1)",
        "-exp(-(x-50)^2)",
        "-1/(x-1)^2",
        "log(abs(x^2-x-1))",
    ],
)
def test_what_has_no_minimum_in_reach_never_converges(fitline, expression):
    assert fitline.json("minimize", expression, status=3)["status"] in ("stopped", "diverged")


def test_maximize_turns_the_search_round(fitline):
    result = fitline.json("minimize", "5 - (x-2)^2", "--maximize", "--rate", 0.25, "--steps", 1)
    assert (result["point"], result["value"], result["gradient"]) == ([1], 4, [2])
    assert fitline.json("minimize", "sin(x)", "--maximize")["point"] == approx([math.pi / 2])
    assert fitline.json("minimize", "sin(x)", "--maximize", "--grid", "0:3:0.1")["best"]["point"] == [1.6]


@pytest.mark.parametrize(("method", "probes"), [("neighbours", 27), ("axes", 7)])
def test_probing_counts_its_evaluations(fitline, method, probes):
    result = fitline.json("minimize", "(x-0.3)^2 + (y+0.2)^2 + z^2", "--method", method, "--probe", 0.1)
    assert result["point"] == approx([0.3, -0.2, 0])
    assert (result["steps"], result["evaluations"], result["status"]) == (3, 4 * probes, "converged")


def test_probing_that_is_stuck_in_a_valley_has_not_converged(fitline):
    result = fitline.json("minimize", ROSENBROCK, "--start=-1.2,1", "--method", "neighbours", "--probe", 0.1)
    assert (result["status"], result["value"]) == ("stopped", 4)


def test_axes_that_overshoot_together_oscillate(fitline):
    arguments = ["(x+y)^2", "--start", "0.1,0", "--method", "axes", "--probe", 0.1]
    assert fitline.json("minimize", *arguments, status=3)["status"] == "oscillating"


def test_forward_differences_settle_half_a_step_short(fitline):
    result = fitline.json("minimize", BOWL, "--rate", 1, "--gradient", "forward", "--h", 0.1)
    assert result["point"] == approx([1.95])
    assert "within 0.1" in result["verdict"]
    assert fitline.json("minimize", BOWL, "--gradient", "forward")["point"] == approx([2])


def test_lbfgs_at_a_given_rate_shortens_its_first_step_and_then_uses_the_curvature(fitline):
    points = [
        fitline.json("minimize", "(x-10)^2", "--method", "lbfgs", "--rate", 1, "--steps", steps)["point"]
        for steps in (1, 2)
    ]
    assert points == [[1], [10]]


def test_starts_list_each_minimum_once_on_any_thread_count(fitline):
    one, four = (fitline.json("minimize", HIMMELBLAU, "--starts", 40, "--threads", n) for n in (1, 4))
    assert one == four
    assert sorted(round(minimum["point"][0], 3) for minimum in one["minima"]) == [-3.779, -2.805, 3, 3.584]
    assert sum(minimum["starts"] for minimum in one["minima"]) == 41


def test_starts_give_the_best_minimum_and_skip_what_is_outside_the_domain(fitline):
    result = fitline.json("minimize", "(x^2-1)^2 + x/4", "--start", 1, "--starts", 10)
    assert result["point"][0] < 0
    assert result["minima"][0]["value"] < result["minima"][1]["value"]
    assert fitline.json("minimize", "x - log(x)", "--starts", 5)["point"] == approx([1])


def test_starts_with_fixed_steps_list_the_minima_that_were_reached(fitline):
    arguments = ["minimize", "x^4 - x^2", "--starts", 10, "--spread", 1, "--rate", 0.1, "--steps"]
    assert len(fitline.json(*arguments, 500)["minima"]) == 2
    assert fitline.json(*arguments, 2)["minima"] == []


def test_momentum_with_no_friction_never_settles(fitline):
    arguments = ["minimize", BOWL, "--rate", 0.1, "--momentum"]
    assert fitline.json(*arguments, 1, status=3)["status"] == "oscillating"
    assert fitline.json(*arguments, 1.1, status=3)["status"] == "diverged"


def test_a_step_outside_the_domain_is_named(fitline):
    done = fitline.run("minimize", "x^2 - log(x)", "--start", 5, "--rate", 1, status=3)
    assert "Step 1 left the domain, at x = -4.8: log(-4.8)" in done.stderr
    assert "x = 0" in fitline.error("minimize", "x - log(x)")
    assert "sqrt(-1)" in fitline.error("minimize", "sqrt(x)", "--at", -1)


def test_the_trace_and_the_log_show_the_steps(fitline):
    arguments = ["minimize", "x^2", "--start", 8, "--rate", 0.25, "--steps", 3, "--log-every", 2]
    done = fitline.run(*arguments, "--trace", "steps.csv")
    assert [line.split()[1] for line in done.stdout.splitlines() if line.startswith("step ")] == [
        "0",
        "2",
        "3",
    ]
    assert list(csv.reader((fitline.folder / "steps.csv").read_text().splitlines())) == [
        ["step", "value", "x", "gradient[x]"],
        ["0", "64", "8", "16"],
        ["1", "16", "4", "8"],
        ["2", "4", "2", "4"],
        ["3", "1", "1", "2"],
    ]
    assert fitline.json(*arguments)["point"] == [1]


def test_a_trace_keeps_names_as_text_and_reports_a_failed_write(fitline):
    fitline.run("minimize", "(`=a` - 1)^2", "--trace", "steps.csv")
    assert (fitline.folder / "steps.csv").read_text().startswith("step,value,'=a,")
    assert "cannot write" in fitline.error("minimize", BOWL, "--trace", "missing/steps.csv")


def test_a_grid_has_round_points_and_both_ends(fitline):
    result = fitline.json("minimize", "-x - y", "--grid", "0:0.3:0.1", "--grid", "1:1:1")
    assert [entry["point"][0] for entry in result["improvements"]] == [0, 0.1, 0.2, 0.3]
    assert (result["evaluations"], result["best_is_on_edge"]) == (4, True)
    assert fitline.json("minimize", "sin(x)", "--grid", "0:2*pi:pi/6")["evaluations"] == 13
    assert fitline.json("minimize", "log(x)", "--grid", "-2:2:1")["outside_domain"] == 3


def test_a_large_grid_is_the_same_on_any_thread_count_and_bounds_its_list(fitline):
    one, four = (
        fitline.json("minimize", "-x - y/1000", "--grid", "1:700:1", "--grid", "1:301:1", "--threads", n)
        for n in (1, 4)
    )
    assert one == four
    assert one["best"] == one["improvements"][-1]
    assert one["best"]["point"] == [700, 301]
    assert len(one["improvements"]) + one["improvements_left_out"] == 700 * 301


def test_explain_shows_each_node_and_each_link(fitline):
    lines = [
        " ".join(line.split())
        for line in fitline.run("minimize", "(3*x - y)^2", "--at", "y=1,x=2", "--explain").stdout.splitlines()
    ]
    assert "n2 = n1 - y 5" in lines
    assert "df/dx += df/dn1 * dn1/dx 10 3 30" in lines
    assert "df/dy += df/dn2 * dn2/dy 10 -1 -10" in lines


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["(x-2)^"], "missing"),
        (["3"], "no variables"),
        (["y ~ x"], "descend"),
        (["x*y", "--start", "1"], "needs 2: x, y"),
        (["x*y", "--at", "1,2,3"], "3 coordinates"),
        (["x*y", "--start", "x=1,z=2"], "'z'"),
        (["x*y", "--start", "x=1,x=2"], "twice"),
        (["x*y", "--start", "x=1,2"], "every value or none"),
        (["x*y", "--start", "1,nan"], "not a finite number"),
        (["x*y", "--grid", "0:1:0.1"], "needs 2"),
        (["x", "--grid", "0:1"], "LOW:HIGH:STEP"),
        (["x", "--grid", "1:0:0.1"], "up to HIGH"),
        (["x*y", "--grid", "0:1e9:1", "--grid", "0:1e9:1"], "too many"),
        (["x", "--rate", 0], "above 0"),
        (["x", "--method", "axes"], "--probe"),
        (["x", "--method", "sgd"], "descend"),
        (["x", "--explain"], "--at"),
        (["x", "--at", 1, "--steps", 3], "a descent has a start"),
        (["+".join(f"x{i}" for i in range(30)), "--method", "neighbours", "--probe", 1], "3^30"),
    ],
)
def test_a_wrong_call_is_refused_with_the_reason(fitline, arguments, reason):
    assert reason in fitline.error("minimize", *arguments, status=2)


def test_a_saddle_has_no_stable_rate(fitline):
    result = fitline.json("minimize", "x*y", "--rate", 0.1, "--start", "1,2", "--steps", 3)
    assert result["stable_rate"] is None


def test_a_search_with_no_rate_stays_among_the_nearby_minima(fitline):
    minima = fitline.json("minimize", "cos(x) + cos(y)", "--starts", 200, "--seed", 1)["minima"]
    assert max(abs(value) for minimum in minima for value in minimum["point"]) < 10
