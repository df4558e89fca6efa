"""What a model does once it is fitted."""

import copy
import gc
import html
import json
import pickle
import weakref

import numpy as np
import pytest

import fitline

FORMULA = "price ~ area + town"


@pytest.fixture
def model(homes):
    return fitline.fit(FORMULA, homes)


def test_fields_are_attributes_and_coefficients_are_arrays(model):
    fields = model.to_dict()
    assert {name: getattr(model, name) for name in fields} == fields
    assert set(fields) <= set(dir(model))
    rows = np.column_stack([model.coef, model.std_errors, model.t_values, model.p_values, model.conf_int])
    assert [[term, *row] for term, row in zip(model.terms, rows, strict=True)] == [
        list(row.values()) for row in model.coefficients
    ]
    assert not hasattr(model, "anova")


def test_changing_what_a_model_gave_does_not_change_the_model(model):
    before = model.to_dict(), model.coef.tolist()
    model.to_dict()["coefficients"].clear()
    model.coef[:] = 0
    assert (model.to_dict(), model.coef.tolist()) == before


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
def test_predictions_are_those_of_the_command(command, model, homes, scratch, interval):
    model.save("model.json")
    rows = command.json("predict", "model.json", homes, "--interval", interval, "--level=0.8")["predictions"]
    predicted = fitline.load("model.json").predict(homes, interval=interval, level=0.8)
    assert predicted.tolist() == [[row["fit"], row["lower"], row["upper"]] for row in rows]
    np.testing.assert_allclose(model.predict(), predicted[:, 0])


def test_one_row_is_keywords_or_a_mapping_and_a_single_value_stands_for_all(model):
    intercept, slope, _, seoul = model.coef
    expected = [intercept + seoul + slope * area for area in (85, 90)]
    assert model.predict(area=85, town="Seoul") == pytest.approx(expected[:1])
    assert model.predict({"area": np.float32(85), "town": "Seoul"}) == pytest.approx(expected[:1])
    assert model.predict({"town": "Seoul", "area": [85, 90]}) == pytest.approx(expected)
    assert np.isnan(model.predict(area=None, town="Seoul")).tolist() == [True]
    assert np.isnan(model.predict(area=85, town=None)).tolist() == [True]
    assert model.predict({"area": [], "town": []}, interval="confidence").shape == (0, 3)


def test_a_prediction_that_cannot_be_made_says_why(model):
    with pytest.raises(ValueError, match="Paris"):
        model.predict(area=85, town="Paris")
    with pytest.raises(ValueError, match="level= needs interval="):
        model.predict(area=85, town="Seoul", level=0.9)
    x = np.random.default_rng(0).normal(size=(9, 3))
    with pytest.raises(ValueError, match="has 3 columns, but the model has 2"):
        fitline.fit(x[:, :2], x[:, 2]).predict(x)


def test_a_row_that_breaks_a_dependency_warns():
    with pytest.warns(fitline.FitlineWarning):
        model = fitline.fit("y ~ a + b", {"a": [1, 2, 3, 4], "b": [2, 4, 6, 8], "y": [1, 3, 2, 5]})
    with pytest.warns(fitline.FitlineWarning, match="no prediction for 1 of the rows"):
        assert np.isnan(model.predict({"a": [1, 1], "b": [2, 3]})).tolist() == [False, True]


def test_several_responses_add_an_axis(homes):
    both, second = fitline.fit("cbind(log(price), price) ~ area", homes), fitline.fit("price ~ area", homes)
    np.testing.assert_allclose(both.coef[1], second.coef)
    np.testing.assert_allclose(
        both.predict(interval="confidence")[:, 1], second.predict(interval="confidence")
    )
    np.testing.assert_allclose(both.predict(area=[1, 2])[:, 1], second.predict(area=[1, 2]))
    np.testing.assert_allclose(both.residuals()[1], second.residuals())


def test_a_score_is_that_of_the_command(command, model, homes, scratch):
    model.save("model.json")
    assert model.score(homes).to_dict() == command.json("score", "model.json", homes)
    assert model.score().summary() == command.text("score", "model.json", homes)
    assert model.score().r_squared == pytest.approx(model.r_squared)


def test_residuals_are_those_of_the_command_with_rows_from_zero(command, scratch):
    (scratch / "rows.csv").write_text(
        command.text("simulate", "x = normal(0, 1)", "y = normal(x, 1)", "--rows=70000")
    )
    command.text("fit", "rows.csv", "--where=x > 0", "--residuals=expected.csv")
    model = fitline.fit("rows.csv", where="x > 0")
    model.save_residuals("found.csv")
    assert (scratch / "found.csv").read_text() == (scratch / "expected.csv").read_text()
    expected = np.loadtxt("expected.csv", delimiter=",", skiprows=1) - [1, 0, 0, 0, 0, 0]
    np.testing.assert_array_equal(model.influence().tolist(), expected)
    np.testing.assert_array_equal(model.residuals(), expected[:, 2])


@pytest.mark.parametrize("copies", [0.5, 2])
def test_residuals_of_other_rows_are_refused(copies):
    rows = {"x": np.arange(8.0), "y": np.arange(8.0) ** 2}
    with pytest.raises(ValueError, match="fitted to"):
        fitline.fit(rows).residuals({name: np.resize(v, int(8 * copies)) for name, v in rows.items()})


@pytest.mark.parametrize(
    "options",
    [
        {"se": "hc3", "anova": True, "diagnostics": True, "test": "area = 4"},
        {"penalty": "lasso"},
        {"loss": "huber"},
    ],
)
def test_a_pickled_model_is_the_same_model(homes, options):
    model = fitline.fit(FORMULA, homes, **options)
    twin = pickle.loads(pickle.dumps(copy.deepcopy(model)))
    assert (twin.to_dict(), twin.summary()) == (model.to_dict(), model.summary())
    np.testing.assert_array_equal(twin.conf_int, model.conf_int)
    np.testing.assert_array_equal(twin.predict(homes), model.predict(homes))
    with pytest.raises(TypeError, match="needs data"):
        twin.predict()


def test_pickled_groups_are_the_same_groups(homes):
    groups = fitline.fit("price ~ area", homes, by="town")
    twin = pickle.loads(pickle.dumps(groups))
    assert (twin.to_dict(), twin.summary()) == (groups.to_dict(), groups.summary())
    np.testing.assert_equal(twin.table(), groups.table())
    np.testing.assert_array_equal(twin["Seoul"].coef, groups["Seoul"].coef)


def test_a_copy_of_a_model_lets_go_of_the_data():
    x = np.arange(5.0)
    watched, model = weakref.ref(x), copy.copy(fitline.fit(x, x**2))
    del x
    gc.collect()
    assert watched() is None and model.n == 5


def test_no_output_overwrites_an_input(homes, scratch):
    (scratch / "rows.html").write_bytes(homes.read_bytes())
    model = fitline.fit(FORMULA, "rows.html")
    trace = lambda path: fitline.descend(FORMULA, "rows.html", trace=path)  # noqa: E731
    for write in (model.save, model.save_residuals, model.plot, model.report, trace):
        with pytest.raises(ValueError, match="is an input"):
            write(scratch / "rows.html")
    assert (scratch / "rows.html").read_bytes() == homes.read_bytes()


def test_a_notebook_shows_text_as_text():
    level = '"></iframe></pre><script>alert(1)</script>'
    model = fitline.fit(
        "y ~ x + g", {"x": [1, 2, 4, 3, 7], "g": ["!", level] * 2 + ["!"], "y": [1, 3, 2, 5, 4]}
    )
    assert level in html.unescape(model._repr_html_())
    assert level not in model._repr_html_() and model.plot()._repr_html_().count("<") == 2


def test_a_figure_and_a_report_are_those_of_the_command(command, model, homes, scratch):
    picture = ["--plot=expected.svg", "--plot-title=Homes", "--plot-range=auto", "--plot-range=0:2000"]
    command.text("fit", FORMULA, homes, *picture, "--plot-width=640", "--report=expected.html")
    options = {"title": "Homes", "ranges": [None, (0, 2000)]}
    figure = model.plot(**options)
    figure.save("found.svg", width=640)
    model.report("found.html", data=homes, **options)
    assert (
        (scratch / "found.svg").read_bytes()
        == (scratch / "expected.svg").read_bytes()
        == figure.to_bytes("svg", width=640)
    )
    assert (scratch / "found.html").read_bytes() == (scratch / "expected.html").read_bytes()
    assert "Homes" in json.dumps(figure.to_dict())


def test_moments_of_pieces_give_the_fit_of_the_whole(command, homes, scratch):
    rows = np.genfromtxt(homes, delimiter=",", names=True, dtype=None, encoding="utf-8")
    seoul, rest = (fitline.Moments(FORMULA, weights="area", where="age > 1") for _ in range(2))
    seoul.add(rows[rows["town"] == "Seoul"]).save("seoul.json")
    rest.add(rows[rows["town"] == "Busan"]).add(rows[rows["town"] == "Daegu"]).save("rest.json")
    merged = pickle.loads(pickle.dumps(seoul)).merge(fitline.Moments.load("rest.json")).solve(anova=True)
    assert merged.to_dict() == command.json("merge", "seoul.json", "rest.json", "--anova")
    np.testing.assert_allclose(
        merged.conf_int, fitline.fit(FORMULA, homes, weights="area", where="age > 1").conf_int
    )


def test_moments_are_unchanged_by_what_they_refuse(homes):
    moments = fitline.Moments(FORMULA).add(homes)
    before = moments.solve().to_dict()
    with pytest.raises(ValueError, match="inf"):
        moments.add({"price": [1, np.inf], "area": [1, 2], "town": ["Paris", "Rome"]})
    with pytest.raises(ValueError):
        moments.merge(fitline.Moments("price ~ age").add(homes))
    assert moments.solve().to_dict() == before


def test_empty_moments_survive_pickling(homes):
    twin = pickle.loads(pickle.dumps(fitline.Moments(FORMULA, where="age > 1")))
    assert twin.add(homes).solve().n == fitline.fit(FORMULA, homes, where="age > 1").n
