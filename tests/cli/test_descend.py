"""fitline cost and fitline descend, on files."""

import pytest
from pytest import approx

# The least squares line is 1 + 1.7 x, with residuals 0, 0.3, -0.4, -0.1, 0.2.
LINE = "x,y,z\n0,1,2\n1,3,1\n2,4,0\n3,6,-1\n4,8,-2\n"
TOWNS = "town,area,price\na,50,110\nb,60,150\nc,,1\na,80,168\nb,90,215\nc,70,120\nc,100,185\na,65,141\n"


@pytest.fixture
def line(fitline):
    return ["y ~ x", fitline.write("line.csv", LINE)]


@pytest.mark.parametrize(
    ("cost", "value", "gradient"),
    [("sse", 3, [6, 18]), ("mse", 0.6, [1.2, 3.6]), ("half-mse", 0.3, [0.6, 1.8]), ("mae", 0.6, [0.6, 1.8])],
)
def test_each_cost_and_its_gradient(fitline, line, cost, value, gradient):
    result = fitline.json("cost", *line, "--cost", cost, "--at", "0,0", "--at", "x=2,intercept=1")
    assert result["points"][1]["value"] == approx(value, rel=1e-14)
    assert result["points"][1]["gradient"] == approx(gradient, rel=1e-14)
    assert result["best_index"] == 1


def test_explain_shows_the_rows_and_the_quadratic(fitline, line):
    text = fitline.run("cost", *line, "--cost", "sse", "--at", "1,2", "--explain").stdout
    assert "SSE = 126 - 44 b0 - 122 b1 + 5 b0^2 + 20 b0 b1 + 30 b1^2" in text
    assert ["5", "8", "9", "1", "1", "2", "2", "8"] in [row.split() for row in text.splitlines()]


def test_the_result_is_set_beside_the_exact_solution(fitline, line):
    result = fitline.json("descend", *line, "--rate", 0.1, "--steps", 1)
    assert result["point"] == approx([0.88, 2.44])
    assert result["exact"]["point"] == approx([1, 1.7])
    assert result["exact"]["value"] == approx(0.06)
    assert result["exact"]["distance"] == approx((0.12**2 + 0.74**2) ** 0.5)
    assert result["stable_rate"] == approx(2 / (7 + 41**0.5))  # the Hessian is [[2, 4], [4, 12]]


@pytest.mark.parametrize(
    "formula",
    [
        "price ~ area + town",
        "price ~ 0 + town:area",
        "log(price) ~ poly(area, 2)",
        "price ~ town + offset(2*area)",
        "price ~ area + area^2",
        "price ~ 1",
    ],
)
def test_rows_and_moments_both_follow_the_formula(fitline, formula):
    file = fitline.write("towns.csv", TOWNS)
    model = fitline.json("fit", formula, file)
    result = fitline.json("descend", formula, file)
    assert result["names"] == [c["term"] for c in model["coefficients"]]
    assert result["point"] == approx([c["estimate"] for c in model["coefficients"]], rel=1e-6)
    assert (result["n"], result["n_dropped"]) == (model["n"], model["n_dropped"])
    steps = ["descend", formula, file, "--rate", 1e-9, "--steps", 3]
    assert fitline.json(*steps, "--batch", 100)["point"] == approx(fitline.json(*steps)["point"], rel=1e-10)


@pytest.mark.parametrize("how", [[], ["--rate", 0.1], ["--batch", 2], ["--cost", "mae"]])
def test_several_responses_descend_together(fitline, line, how):
    result = fitline.json("descend", "cbind(y, z) ~ x", line[1], *how)
    assert result["names"] == ["y:(Intercept)", "y:x", "z:(Intercept)", "z:x"]
    assert result["point"][2:] == approx([2, -1], rel=1e-6)
    assert result["value"] == approx(0.1 if "mae" in how else 0.03)


@pytest.mark.parametrize("how", [[], ["--rate", 0.01], ["--cost", "mae"]])
def test_dependent_columns_still_converge(fitline, line, how):
    result = fitline.json("descend", "y ~ x + z", line[1], *how)
    assert result["status"] == "converged"
    assert result["value"] == approx(0.2 if "mae" in how else 0.06)


def test_a_safe_rate_on_unscaled_columns_is_slow_and_has_not_converged(fitline):
    file = fitline.write("years.csv", "year,y\n2001,3\n2002,5\n2003,6\n2004,9\n")
    result = fitline.json("descend", file, "--rate", 1e-7, status=3)
    assert (result["status"], result["behaviour"]) == ("stopped", "slow")
    assert fitline.json("descend", file)["point"] == approx([-3799, 1.9], rel=1e-6)


def test_batches_are_shuffled_by_the_seed_or_taken_in_order(fitline, line):
    def point(*more):
        return fitline.json("descend", *line, "--method", "sgd", "--rate", 0.01, "--steps", 2, *more)["point"]

    assert point("--seed", 1) == point("--seed", 1) != point("--seed", 2)
    assert point("--in-order", "--seed", 1) == point("--in-order", "--seed", 2)


def test_batches_at_a_fixed_rate_are_not_called_converged(fitline, line):
    arguments = ["descend", *line, "--method", "sgd", "--rate"]
    assert fitline.json(*arguments, 0.02, status=3)["status"] == "oscillating"
    assert fitline.json(*arguments, 0.02, "--in-order", status=3)["status"] == "oscillating"
    assert fitline.json(*arguments, 2, "--steps", 5, status=3)["status"] == "diverged"


def test_rows_can_come_from_a_pipe_and_be_filtered(fitline):
    result = fitline.json("descend", "y ~ x", "-", "--where", "x >= 2", "--cost", "mae", stdin=LINE)
    assert (result["n"], result["point"]) == (3, approx([0, 2], abs=1e-6))


def test_a_wild_response_does_not_loosen_the_least_absolute_line(fitline):
    rows = "".join(f"{x},{1e9 if x == 4 else 1 + 2 * x}\n" for x in range(9))
    assert fitline.json("descend", "-", "--cost", "mae", stdin="x,y\n" + rows)["point"] == approx(
        [1, 2], rel=1e-5
    )


def test_a_cost_has_no_maximum(fitline, line):
    assert fitline.json("descend", *line, "--maximize", status=3)["status"] == "diverged"


def test_wrong_calls_are_refused(fitline, line):
    assert "--at" in fitline.error("cost", *line, status=2)
    assert "needs 2: (Intercept), x" in fitline.error("cost", *line, "--at", 1, status=2)
    assert "--batch" in fitline.error("descend", *line, "--method", "lbfgs", "--batch", 2, status=2)
    assert "overwritten" in fitline.error("descend", *line, "--trace", line[1], status=2)


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_extreme_units_give_the_right_line_or_say_why_not(fitline, unit):
    rows = "".join(f"{x * unit},{y * unit}\n" for x, y in [(0, 1), (1, 3), (2, 9), (3, 7), (4, 9)])
    file = fitline.write("extreme.csv", "x,y\n" + rows)
    assert fitline.json("descend", file, "--cost", "mae")["point"] == approx([unit, 2], rel=1e-6, abs=0)
    if unit > 1:
        assert "rescale" in fitline.error("descend", file)
    else:
        assert fitline.json("descend", file)["point"] == approx([1.8 * unit, 2], rel=1e-6, abs=0)
