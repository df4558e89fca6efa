"""A first row of numbers that may be names."""

import pytest

BODY = [
    (0.41, 0.83, 0.2),
    (0.1, 0.19, 0.7),
    (0.5, 1.04, 0.3),
    (0.9, 1.77, 0.1),
    (0.2, 0.45, 0.9),
    (0.6, 1.16, 0.8),
]


def fit(fitline, first, labels="", *options):
    rows = [",".join(map(str, [*labels[i : i + 1], *row])) for i, row in enumerate(BODY)]
    return fitline.json("fit", fitline.write("rows.csv", "\n".join([first, *rows]) + "\n"), *options)


@pytest.mark.parametrize(("first", "labels"), [("kind,420,560,610", "ababab"), ("420,560,610", "")])
def test_names_unlike_all_below_are_the_header(fitline, first, labels):
    found = fit(fitline, first, labels)
    assert (found["n"], found["formula"][:5], found["warnings"]) == (6, "`610`", [])


@pytest.mark.parametrize(
    ("first", "labels"), [("kind,0.1,1,10", "ababab"), ("560,420,610", ""), ("1,2,4", "")]
)
def test_a_row_in_doubt_is_data_with_a_warning_that_an_option_ends(fitline, first, labels):
    found = fit(fitline, first, labels)
    assert found["n"] == 7 and "--header" in found["warnings"][0]
    assert fit(fitline, first, labels, "--no-header")["warnings"] == []


@pytest.mark.parametrize(("first", "labels"), [("0,0,0", ""), ("0.3,0.7,0.5", ""), ("a,1,2,3", "ababab")])
def test_an_ordinary_row_is_data(fitline, first, labels):
    found = fit(fitline, first, labels)
    assert (found["n"], found["warnings"]) == (7, [])
