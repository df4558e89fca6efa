"""fit() and curve() give what the command gives, and refuse what it refuses."""

import errno
import re
import warnings

import numpy as np
import pytest

import fitline

PLAIN = "price ~ area + age + town"


def flags(options):
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is False:
            yield "--no-" + name
        elif value is True:
            yield flag
        else:
            yield from (f"{flag}={item}" for item in (value if isinstance(value, list) else [value]))


@pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (PLAIN, {}),
        (PLAIN, {"weights": "area", "where": "age > 3", "level": 0.9, "threads": 1}),
        (PLAIN, {"se": "hc3", "covariance": True, "test": "area = 4, age = 0"}),
        (PLAIN, {"se": "newey-west", "lags": 0}),
        (PLAIN, {"anova": True, "diagnostics": True}),
        ("price ~ area", {"cluster": "town", "se": "hc0"}),
        ("price ~ area", {"cluster": ["town", "age"]}),
        ("price ~ area | town", {}),
        ("cbind(price, age) ~ poly(area, 2)", {}),
        ("price ~ area", {"by": "town", "se": "hc1"}),
        (PLAIN, {"loss": "squared"}),
        (PLAIN, {"loss": "absolute"}),
        (PLAIN, {"loss": "huber", "weights": "area", "level": 0.8}),
        (PLAIN, {"loss": "quantile", "tau": [0.25, 0.75], "where": "age > 1"}),
        (PLAIN, {"penalty": "ridge", "lambda_": 0.5, "standardize": False}),
        (PLAIN, {"penalty": "lasso", "lambda_": 0, "weights": "area"}),
        (PLAIN, {"penalty": "lasso", "folds": 4, "seed": 7, "one_se": True}),
        ("price ~ area + age", {"penalty": "lasso", "lambda_": "cv", "fold_column": "town"}),
        (PLAIN, {"penalty": "elastic-net", "l1_ratio": 0.3, "lambda_": 2, "path": True}),
        (PLAIN, {"penalty": "elastic-net", "l1_ratio": 0, "lambda_": 2}),
    ],
)
def test_a_fit_has_the_json_and_the_text_of_the_command(command, homes, formula, options):
    result = fitline.fit(formula, homes, **options)
    assert result.to_dict() == command.json("fit", formula, homes, *flags(options))
    text = command.text("fit", formula, homes, *flags(options))
    assert result.summary() == re.sub(r"--se ([\w-]+)", r'se="\1"', text)


def test_with_no_formula_the_last_column_is_fitted(command, homes):
    assert (
        fitline.fit(homes).to_dict() == fitline.fit(None, str(homes)).to_dict() == command.json("fit", homes)
    )


def test_the_options_for_files_are_those_of_the_command(command, scratch):
    rows = "".join(f"{x}.000,5|{'?' if x == 4 else x * x}|caf\xe9{x % 2}\n" for x in range(1, 9))
    (scratch / "odd.txt").write_bytes(("a title\n" + rows).encode("latin-1"))
    options = {"delimiter": "|", "decimal": ",", "thousands": ".", "header": False, "skip": 1, "na": "?"}
    options["encoding"] = "latin1"
    model = fitline.fit("c2 ~ c1 + c3", "odd.txt", **options)
    assert (model.n, model.n_dropped) == (7, 1)
    assert model.to_dict() == command.json("fit", "c2 ~ c1 + c3", "odd.txt", *flags(options))


def test_a_curve_is_that_of_the_command(command, homes):
    formula = "price ~ a * area^b"
    model = fitline.curve(formula, homes, start={"b": 1, "a": 4}, weights="area", level=0.9)
    assert model.terms == ["b", "a"]
    assert model.to_dict() == command.json(
        "curve", formula, homes, "--start=b=1,a=4", "--weights=area", "--level=0.9"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tau": 0.5}, 'tau= needs loss="quantile"'),
        ({"lambda_": 0}, "lambda_= needs penalty="),
        ({"standardize": False}, "standardize=False needs penalty="),
        ({"penalty": "lasso", "loss": "huber"}, 'penalty= needs loss="squared"'),
        ({"penalty": "lasso", "se": "hc1"}, "a lasso has no standard errors"),
        ({"penalty": "lasso", "level": 0.9}, "level= does not combine with penalty=: shrunken"),
        ({"penalty": "lasso", "l1_ratio": 0.5}, 'l1_ratio= needs penalty="elastic-net"'),
        ({"penalty": "lasso", "lambda_": 1, "folds": 3}, 'folds= needs lambda_="cv"'),
        ({"penalty": "lasso", "folds": 0}, "folds= must be 2 or more"),
        ({"penalty": "lasso", "lambda_": "big"}, "lambda_= takes a number or cv"),
        ({"penalty": "l1"}, "penalty= takes ridge|lasso|elastic-net"),
        ({"loss": "quantile", "tau": []}, "tau= needs a value"),
        ({"lags": 0}, 'lags= needs se="newey-west"'),
        ({"cluster": "town", "se": "hc3"}, 'cluster= does not combine with se="hc3"'),
        ({"cluster": ["town", "age", "area"]}, "cluster= takes at most 2 values"),
        ({"level": 0}, "level= must lie between 0 and 1"),
        ({"threads": 0}, "threads= must be 1 or more"),
        ({"delimiter": "::"}, "delimiter= takes one character"),
    ],
)
def test_an_option_that_does_not_apply_is_refused_by_name(homes, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        fitline.fit(PLAIN, homes, **options)


@pytest.mark.parametrize(
    "options", [{"alpha": 1}, {"where": 3}, {"threads": 1.5}, {"header": 0}, {"weights": [1]}]
)
def test_a_keyword_of_the_wrong_name_or_type_is_a_type_error(homes, options):
    with pytest.raises(TypeError, match=next(iter(options))):
        fitline.fit(PLAIN, homes, **options)


def test_options_for_files_are_refused_for_other_data():
    with pytest.raises(ValueError, match="header= applies only to files"):
        fitline.fit("y ~ x", {"x": [1, 2, 3], "y": [1, 2, 4]}, header=False)


def test_failures_are_ordinary_exceptions(homes, scratch):
    with pytest.raises(FileNotFoundError, match="absent.csv") as caught:
        fitline.fit("y ~ x", [homes, "absent.csv"])
    assert caught.value.errno == errno.ENOENT
    with pytest.raises(FileNotFoundError):
        fitline.fit(homes).save("absent/model.json")
    with pytest.raises(IsADirectoryError):
        fitline.load(scratch)
    with pytest.raises(ValueError, match="'size'.*area"):
        fitline.fit("price ~ size", homes)
    with pytest.raises(TypeError, match="needs data"):
        fitline.fit("y ~ x")
    with pytest.raises(TypeError, match="data is a path.*not int"):
        fitline.fit("y ~ x", 3)


def test_a_warning_is_raised_at_the_line_of_the_call():
    with pytest.warns(fitline.FitlineWarning, match="twice") as caught:
        model = fitline.fit("y ~ x + twice", {"x": [1, 2, 3, 4], "twice": [2, 4, 6, 8], "y": [1, 3, 2, 5]})
    assert [warning.filename for warning in caught] == [__file__]
    assert np.isnan(model.coef[2])


def test_a_solver_that_falls_short_warns_and_still_gives_its_model():
    with pytest.warns(fitline.FitlineWarning, match="stopped short"):
        assert not fitline.curve("y ~ exp(a)", {"y": [-1, -2, -4]}).converged


def test_a_sound_fit_gives_no_warning(homes):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert fitline.fit(PLAIN, homes).warnings == []


def test_groups_are_a_mapping_of_separate_fits(homes):
    groups = fitline.fit("price ~ area", homes, by="town")
    assert list(groups) == ["Busan", "Daegu", "Seoul"]
    assert len(groups) == 3 and "Paris" not in groups
    for town, group in groups.items():
        alone = fitline.fit("price ~ area", homes, where=f'town == "{town}"')
        assert (group.terms, group.n) == (alone.terms, alone.n)
        np.testing.assert_allclose(group.conf_int, alone.conf_int, rtol=1e-10)


@pytest.mark.filterwarnings("ignore::fitline.FitlineWarning")
@pytest.mark.parametrize("formula", ["price ~ area + town", "cbind(price, area) ~ 1"])
def test_the_table_of_groups_is_the_csv_of_the_command(command, homes, formula):
    groups = fitline.fit(formula, homes, by="age")
    header, *rows = (
        line.split(",") for line in command.text("fit", formula, homes, "--by=age", "--csv").split()
    )
    table = groups.table()
    assert list(table) == header
    for column, cells in zip(table.values(), zip(*rows, strict=True), strict=True):
        expected = cells if column.dtype == object else [float(cell or "nan") for cell in cells]
        np.testing.assert_array_equal(column, expected)
    assert groups[8] is groups["8"]
    assert all(group.coef.shape[-1] == len(group.terms) for group in groups.values())
