"""cost(), descend(), minimize(), Stepper and simulate()."""

import pickle
import re

import numpy as np
import pytest
from test_fit import flags

import fitline

FORMULA = "score ~ hours"
ROSENBROCK = "(1-x)^2 + 100*(y-x^2)^2"


@pytest.fixture
def study(root):
    return root / "examples/study.csv"


def bowl(point):
    return (point[0] - 1) ** 2 + 3 * (point[1] + 2) ** 2


def slopes_of_bowl(point):
    return [2 * (point[0] - 1), 6 * (point[1] + 2)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rate": 0.01, "momentum": 0.9, "nesterov": True, "steps": 20, "start": "1,2", "cost": "half-mse"},
        {"method": "adam", "rate": 0.1, "batch": 3, "steps": 4, "seed": 5, "where": "hours > 1"},
        {"method": "sgd", "rate": 0.001, "in_order": True, "steps": 0},
        {"method": "axes", "probe": 0.5, "steps": 9, "cost": "mae"},
        {"gradient": "central", "h": 0.1, "rate": 0.01, "tolerance": 1e-3},
    ],
)
def test_a_descent_is_that_of_the_command(command, study, options):
    run = fitline.descend(FORMULA, study, **options)
    assert run.to_dict() == command.json("descend", FORMULA, study, *flags(options))
    assert run.summary() == command.text("descend", FORMULA, study, *flags(options))
    assert [run.point.tolist(), run.gradient.tolist()] == [
        run.to_dict()[key] for key in ("point", "gradient")
    ]


def test_an_expression_is_searched_as_by_the_command(command):
    options = {"starts": 5, "spread": 2, "seed": 3, "maximize": True}
    run = fitline.minimize("sin(x) - y^2", {"y": -1e-7, "x": 0.1}, **options)
    assert run.to_dict() == command.json("minimize", "sin(x) - y^2", "--start=0.1,-1e-7", *flags(options))
    at = fitline.minimize(ROSENBROCK, at=[2, 1], explain=True)
    assert at.to_dict() == command.json("minimize", ROSENBROCK, "--at=2,1", "--explain")
    assert fitline.minimize("(x-1)^2", grid=(0, 2, 0.5)).to_dict() == command.json(
        "minimize", "(x-1)^2", "--grid=0:2:0.5"
    )


def test_costs_are_those_of_the_command(command, study):
    points = fitline.cost(FORMULA, study, at=[(40, 5), {"hours": 6, "(Intercept)": 35}, "0,pi"], cost="sse")
    assert points.to_dict() == command.json(
        "cost", FORMULA, study, "--at=40,5", "--at=35,6", "--at=0,pi", "--cost=sse"
    )
    assert (points.values.shape, points.gradients.shape) == ((3,), (3, 2))
    grid = fitline.cost(FORMULA, study, grid=[(30, 50, 1), "0:10:0.5"], maximize=True)
    assert grid.to_dict() == command.json(
        "cost", FORMULA, study, "--grid=30:50:1", "--grid=0:10:0.5", "--maximize"
    )


def test_a_descent_on_arrays_reaches_their_fit():
    x = np.random.default_rng(0).normal(size=(200, 4))
    np.testing.assert_allclose(
        fitline.descend(x[:, 1:], x[:, 0]).point, fitline.fit(x[:, 1:], x[:, 0]).coef, atol=1e-7
    )


def test_the_log_the_trace_and_the_path_hold_the_steps(command, scratch, capsys):
    run = fitline.minimize("x^2", 8, rate=0.25, steps=3, log_every=2, trace="trace.csv")
    expected = command.text("minimize", "x^2", "--start=8", "--rate=0.25", "--steps=3", "--log-every=2")
    assert capsys.readouterr().out == expected.split("\n\n")[0] + "\n"
    steps = [[0, 64, 8, 16], [1, 16, 4, 8], [2, 4, 2, 4], [3, 1, 1, 2]]
    assert np.column_stack(list(run.path.values())).tolist() == steps
    assert np.loadtxt("trace.csv", delimiter=",", skiprows=1).tolist() == steps
    assert run.again(keep_path=False).path["step"].tolist() == [0, 3]


def test_a_descent_that_falls_short_warns_in_the_terms_of_python():
    with pytest.warns(fitline.FitlineWarning, match="without rate="):
        assert fitline.minimize("x^2", 1, rate=2).status == "diverged"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": [1, 2], "grid": (0, 1, 1)}, "at= does not combine with grid="),
        ({"at": [1, 2], "steps": 0}, "steps= does not combine with at="),
        ({"explain": True}, "explain= needs at="),
        ({"spread": 1}, "spread= needs starts="),
        ({"rate": 0}, "rate= must be above 0"),
        ({"start": [1, 2, 3]}, "has 3 coordinates, but needs 2"),
        ({"start": [1, np.nan]}, "not a finite number"),
        ({"probe": 0.1}, 'probe= goes with method="neighbours"'),
        ({"method": "sgd"}, "batch= take rows of data"),
        ({"gradient": slopes_of_bowl}, "an expression has its own gradient"),
    ],
)
def test_options_that_contradict_are_refused(options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        fitline.minimize(ROSENBROCK, **options)


@pytest.mark.parametrize(
    ("function", "gradient"),
    [(bowl, None), (bowl, "central"), (bowl, slopes_of_bowl), (lambda p: (bowl(p), slopes_of_bowl(p)), True)],
)
def test_a_python_function_is_minimized_with_or_without_a_gradient(function, gradient):
    run = fitline.minimize(function, {"a": 5, "b": 5}, gradient=gradient)
    assert (run.names, run.status) == (["a", "b"], "converged")
    np.testing.assert_allclose(run.point, [1, -2], atol=1e-6)


def test_a_python_function_takes_points_grids_starts_and_figures():
    assert fitline.minimize(bowl, at=[0, 0], gradient=slopes_of_bowl).gradients.tolist() == [[-2, 12]]
    assert fitline.minimize(bowl, grid=[(-5, 5, 0.05)] * 2).best["point"] == [1, -2]
    run = fitline.minimize(bowl, [0, 0], starts=8)
    assert len(run.minima) == 1 and run.plot().to_dict()["panels"]


def test_a_python_function_may_call_the_library():
    inner = lambda p: fitline.minimize(f"(x - 1)^2 + ({p[0]} - 3)^2", keep_path=False).value  # noqa: E731
    assert fitline.minimize(inner, 0).point == pytest.approx([3], abs=1e-5)


@pytest.mark.parametrize("failing_call", [1, 2, 7])
@pytest.mark.parametrize(
    "options",
    [
        {"start": [9, 9], "starts": 10**6},
        {"start": [9, 9], "rate": 1e-9, "steps": 10**15},
        {"start": [9, 9], "method": "lbfgs"},
        {"start": [9, 9], "method": "coordinate"},
        {"start": [9, 9], "method": "neighbours", "probe": 1e-9},
        {"grid": [(0, 1, 1e-4)] * 2},
    ],
)
def test_the_exception_of_a_function_ends_the_search_and_reaches_the_caller(options, failing_call):
    calls = []

    def failing(point):
        calls.append(point)
        return bowl(point) + 0 / (len(calls) - failing_call)

    with pytest.raises(ZeroDivisionError):
        fitline.minimize(failing, **options)
    assert len(calls) == failing_call


def test_a_function_that_returns_the_wrong_thing_is_an_error():
    with pytest.raises(ValueError, match="the gradient needs 2 values"):
        fitline.minimize(bowl, [0, 0], gradient=lambda point: [1, 2, 3])
    with pytest.raises(TypeError):
        fitline.minimize(lambda point: None, [0])
    with pytest.raises(TypeError, match="needs start="):
        fitline.minimize(bowl)


def test_figures_of_searches_are_those_of_the_command(command, study, scratch):
    run = fitline.descend(FORMULA, study, rate=0.01, steps=30)
    figures = {
        ("descend", "--rate=0.01", "--steps=30", "--compare=adam:0.5"): run.plot(
            compare=[run.again(method="adam", rate=0.5)]
        ),
        ("cost", "--at=40,5"): fitline.cost(FORMULA, study, at=[40, 5]).plot(),
        ("cost", "--grid=30:50:5", "--grid=0:9:1"): fitline.cost(
            FORMULA, study, grid=[(30, 50, 5), (0, 9, 1)]
        ).plot(),
    }
    for (verb, *arguments), figure in figures.items():
        command.text(verb, FORMULA, study, *arguments, "--plot=expected.html")
        assert figure.to_bytes("html") == (scratch / "expected.html").read_bytes()


def test_a_pickled_search_keeps_its_figures_but_not_its_function():
    run = fitline.minimize(lambda point: bowl(point), [0, 0])
    twin = pickle.loads(pickle.dumps(run))
    assert (twin.to_dict(), twin.summary(), twin.point.tolist()) == (
        run.to_dict(),
        run.summary(),
        run.point.tolist(),
    )
    with pytest.raises(ValueError, match="lost its function"):
        twin.plot()


@pytest.mark.parametrize("layout", [np.array, np.asfortranarray, np.float32, np.int8, np.ndarray.tolist])
def test_an_epoch_takes_the_steps_of_a_descent(layout):
    whole = np.random.default_rng(0).integers(-4, 5, (100, 4)).astype(float)
    x, y = whole[:, 1:], whole[:, 0]
    stepper = fitline.Stepper(np.zeros(4), rate=0.01, momentum=0.5)
    for _ in range(2):
        stepper.epoch(layout(x), layout(y), batch=8, in_order=True)
    expected = fitline.descend(x, y, rate=0.01, momentum=0.5, batch=8, in_order=True, steps=2).point
    np.testing.assert_allclose(stepper.point, expected, rtol=1e-10)


@pytest.mark.parametrize("instructions", ["portable", None])
@pytest.mark.parametrize("seed", range(12))
def test_batches_take_the_same_steps_in_any_layout_on_any_threads(seed, instructions, monkeypatch):
    if instructions:
        monkeypatch.setenv("FITLINE_INSTRUCTIONS", instructions)
    random = np.random.default_rng(seed)
    rows, width = int(random.choice([5, 32, 30_011])), int(random.choice([1, 2, 6, 7, 8, 20]))
    x, y = (random.normal(size=shape).astype("f4").astype(float) for shape in ((rows, width), rows))

    def epoch(x, threads):
        stepper = fitline.Stepper(np.zeros(width + 1), rate=1e-3)
        stepper.epoch(x, y.astype(x.dtype), batch=7, in_order=seed % 2 == 0, threads=threads)
        return stepper.point

    for layout in (np.asfortranarray(x), x.astype("f4"), x.astype("f4", "F")):
        np.testing.assert_array_equal(epoch(layout, 3), epoch(layout, 1))
        np.testing.assert_allclose(epoch(layout, 3), epoch(x, 1), rtol=0, atol=1e-14)


def test_batches_read_arrays_of_mixed_types_and_backward_strides():
    whole = np.random.default_rng(0).integers(-4, 5, (40, 4)).astype(float)
    x, y, options = whole[:, 1:], whole[:, 0], {"rate": 1e-3, "batch": 7, "steps": 2}
    for layout in (x.astype("f4", "F"), x[::-1].astype("f4")[::-1], x.astype("i2")):
        np.testing.assert_allclose(
            fitline.descend(layout, y, **options).point, fitline.descend(x, y, **options).point
        )


def test_a_stepper_follows_given_gradients_and_refuses_what_does_not_fit():
    stepper = fitline.Stepper([1, 1], rate=0.5)
    stepper.step([2, -4])
    stepper.set_rate(0.25)
    stepper.step([4, 4])
    for wrong in ([1], [1, np.inf]):
        with pytest.raises(ValueError):
            stepper.step(wrong)
    with pytest.raises(ValueError, match="shape"):
        stepper.epoch(np.ones((3, 2)), np.ones(3))
    assert stepper.point.tolist() == [-1, 2]


@pytest.mark.parametrize("options", [{}, {"rows": 20_000, "seed": 4, "digits": 3}, {"rows": 0}])
def test_simulated_columns_are_the_rows_of_the_command(command, options):
    definitions = ['g = choice("a", "b,c")', "x = normal(0, 1)", 'y = row + x * (g == "a")']
    columns, expected = (
        fitline.simulate(*definitions, **options),
        command.json("simulate", *definitions, *flags(options)),
    )
    assert list(columns) == expected["columns"]
    assert list(map(list, zip(*columns.values(), strict=True))) == expected["rows"]


def test_the_figure_of_a_simulation_is_that_of_the_command(command, scratch):
    definitions = ["x = uniform(0, 1)", "y = normal(x, 1)"]
    command.text("simulate", *definitions, "--seed=2", "--plot=expected.html")
    fitline.simulate(definitions, seed=2).plot("found.html")
    assert (scratch / "found.html").read_bytes() == (scratch / "expected.html").read_bytes()
