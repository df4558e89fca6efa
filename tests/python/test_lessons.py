"""The notebook of lessons, and the parts of the package that it teaches with."""

import ast
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import fitline

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
LINE = {"x": [1.0, 2, 3, 4, 5], "y": [1.0, 3, 2, 5, 4]}


def test_the_notebook_runs_and_shows_what_its_text_says(monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    made, figures = {}, 0
    with pytest.warns(fitline.FitlineWarning, match="rate is too large") as warned:
        for cell in json.loads(Path("lessons.ipynb").read_text())["cells"]:
            if cell["cell_type"] == "code":
                *statements, last = ast.parse("".join(cell["source"])).body
                exec(compile(ast.Module(statements, []), cell["id"], "exec"), made)
                shown = eval(compile(ast.Expression(last.value), cell["id"], "eval"), made)
                figures += isinstance(shown, fitline.Figure) and len(shown.to_dict()["panels"]) > 0
    assert (figures, len(warned)) == (14, 1)
    assert [run.behaviour for run in made["others"]] == ["slow", "overshooting", "diverging"]
    best = made["exact"].coef
    assert made["scaled"].point == approx(best, rel=1e-3) and made["rolling"].point == approx(best, rel=0.02)
    assert made["plain"].point[0] < best[0] / 2 and made["settled"].value < made["batches"].value
    overfitted, ridge = made["overfitted"].validation, made["ridge"].validation
    assert overfitted["value"] > 1.5 * max(overfitted["best_value"], ridge["value"])
    assert made["classifier"].score().accuracy > 0.8


def test_a_descent_is_a_model_of_its_last_point(tmp_path):
    descent = fitline.descend("y ~ x", LINE, rate=0.1, steps=1)
    fitted = 0.6 + 2.12 * np.array(LINE["x"])
    misses = LINE["y"] - fitted
    assert descent.predict(LINE) == approx(fitted) and descent.residuals() == approx(misses)
    assert descent.score().rmse == approx(np.sqrt(np.mean(misses**2)))
    assert (descent.model.sse, descent.model.r_squared) == approx([misses @ misses, 1 - misses @ misses / 10])
    descent.save(tmp_path / "m.json")
    for model in (fitline.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(descent.model))):
        assert model.predict(x=2) == approx([4.84])
    with pytest.raises(ValueError, match="cost of a formula"):
        fitline.minimize("x^2").predict(x=1)


def test_residuals_of_data_that_changed_since_the_descent_are_refused():
    rows = {name: np.array(values) for name, values in LINE.items()}
    descent = fitline.descend("y ~ x", rows, rate=0.01, steps=3)
    rows["y"][0] = 9
    with pytest.raises(ValueError, match="changed"):
        descent.residuals()


def test_weights_and_validation_rows_may_be_arrays():
    x, y, weights = np.array([[1.0], [2], [4]]), np.array([1.0, 3, 2]), np.array([2, 1, 3])
    new = np.array([[0.0], [3]]), np.array([1.0, 1])
    weighted = fitline.descend(x, y, weights=weights, rate=0.01, steps=4)
    repeated = fitline.descend(x.repeat(weights, 0), y.repeat(weights), rate=0.01, steps=4, validate=new)
    assert weighted.again(steps=4).point == approx(repeated.point) and "validation" not in weighted.path
    errors = repeated.path["point"] @ [[1, 1], [0, 3]] - 1
    assert repeated.path["validation"] == approx((errors**2).mean(1))
    validated = fitline.descend(x, y, weights=weights, rate=0.01, steps=4, validate=new)
    assert validated.validation == approx(repeated.validation)


def test_a_function_may_take_its_variables_one_by_one():
    def bowl(x, y, depth=3):
        return (x - 1) ** 2 + (y + 2) ** 2 - depth

    found = fitline.minimize(bowl)
    assert (found.names, found.point, found.value) == (["x", "y"], approx([1, -2]), approx(-3))
    slopes = fitline.minimize(bowl, at={"y": 0, "x": 4}, gradient=lambda x, y: (2 * x - 2, 2 * y + 4))
    assert slopes.gradients.tolist() == [[6, 4]]
    (_, contours) = fitline.minimize(bowl, search=False).plot().to_dict()["panels"]
    assert [layer["mark"] for layer in contours["layers"] if layer["name"] == "minimum"] == ["points"]


def test_figures_take_labels_scales_and_panels():
    (panel,) = fitline.plot("y ~ x", LINE, labels=[None, "up"], equal=True, where="x < 5").to_dict()["panels"]
    assert (panel["y"]["title"], panel["equal_scales"], len(panel["layers"][0]["x"])) == ("up", True, 4)
    (panel,) = fitline.fit("y ~ x", LINE).plot(bands=False, log="y").to_dict()["panels"]
    assert panel["y"]["scale"] == "log" and "band" not in [layer["mark"] for layer in panel["layers"]]
    drawn = fitline.cost("y ~ x", LINE, search=False).plot(panels=[3, "data"], hide_best=True).to_dict()
    assert [panel["title"] for panel in drawn["panels"]] == ["Contours of MSE", "Data"]
    assert "best fit" not in str(drawn)
