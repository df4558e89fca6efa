"""A file that a person reads without doubt gives the fit of its plain twin."""

import datetime
import gzip
import random

import pytest
from pytest import approx
from reference import column

VALUES = [-1200.5, -35, 0, 480.25, 1999.75, 15400.25, 1250000, 7.5, 12]
DAYS = [19666, 19692, 19731, 19756, 19782, 19783, 19900, 20000, 20088]


def table(cells, delimiter=","):
    return f"x{delimiter}y\n" + "".join(f'"{cell}"{delimiter}{i * i % 7}\n' for i, cell in enumerate(cells))


def fit(fitline, content, *options, formula="y ~ x"):
    return fitline.json("fit", formula, fitline.write("t.csv", content), *options)


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


def date_of(days):
    return datetime.date(1970, 1, 1) + datetime.timedelta(days)


AMOUNTS = {
    "grouped": lambda v: f"{v:,}",
    "european": lambda v: european(f"{v:,.2f}") + "\u00a0€",
    "spaced": lambda v: f"{v:,}".replace(",", "\u202f"),
    "dollars": lambda v: f"{'-' * (v < 0)}${abs(v):,.2f}",
    "ledger": lambda v: f" $({-v:,.2f})" if v < 0 else f" ${v:,.2f} " if v else " $-   ",
    "code": lambda v: f"{v} CHF",
    "unit": lambda v: f"{v}kg",
    "percent": lambda v: f"{v * 100:.0f}%",
    "full width": lambda v: "".join(chr(ord(c) + 0xFEE0) for c in str(v)),
}


@pytest.mark.parametrize("form", AMOUNTS)
def test_amounts_give_the_fit_of_plain_numbers(fitline, form):
    values = VALUES * 20
    assert fit(fitline, table(map(AMOUNTS[form], values))) == fit(fitline, table(values))


@pytest.mark.parametrize(
    "form", ["%Y/%m/%d", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%Y년 %m월 %d일"]
)
def test_dates_give_the_fit_of_their_days(fitline, form):
    days = DAYS * 20
    assert column(fit(fitline, table(date_of(d).strftime(form) for d in days))) == column(
        fit(fitline, table(days))
    )


def test_the_order_of_dates_can_be_given(fitline):
    cells = ["03/01/04", "05/02/06", "07/12/08"]
    for order, form in [("dmy", "%d/%m/%y"), ("mdy", "%m/%d/%y"), ("ymd", "%y/%m/%d")]:
        plain = table(datetime.datetime.strptime(cell, form).date() for cell in cells)
        assert fit(fitline, table(cells), "--date-order", order) == fit(fitline, plain)


def test_a_short_year_that_is_said_to_come_first_may_have_a_day_of_one_digit(fitline):
    plain = table(["2024-03-09", "2024-11-02", "2031-01-25"])
    assert fit(fitline, table(["24-3-9", "24-11-2", "31-1-25"]), "--date-order", "ymd") == fit(fitline, plain)


LATE = {  # the cells before the one that decides, that cell, and the same written plainly
    "date order": (["03/01/2024", "04/02/2024"], "01/13/2024", ["2024-03-01", "2024-04-02"], "2024-01-13"),
    "thousands": (["1,250", "900"], "1,250,000", ["1250", "900"], "1250000"),
    "decimal comma": (["1,250", "900"], "3,5", ["1.25", "900"], "3.5"),
    "thousands points": (["1.250", "900"], "1.250.000", ["1250", "900"], "1250000"),
    "first fraction": (["7", "900"], "3,5", ["7", "900"], "3.5"),
    "unit": (["1 kg", "2 kg"], "2.5 kg", ["1", "2"], "2.5"),
}


@pytest.mark.parametrize("case", LATE)
@pytest.mark.parametrize("delimiter", ["\t", ";"])
def test_the_deciding_cell_may_stand_last_on_any_threads(fitline, case, delimiter):
    cells, last, plain, plain_last = LATE[case]
    want = column(fit(fitline, table([*plain * 40_000, plain_last])))
    content = table([*cells * 40_000, last], delimiter)
    got = fit(fitline, content, "--threads", 1)
    assert column(got) == approx(want, rel=1e-9, abs=1e-15)
    assert fitline.json("fit", "y ~ x", "-", "--threads", 3, stdin=gzip.compress(content.encode(), 1)) == got


def test_a_doubt_far_down_is_settled_by_an_unused_column_further_down(fitline):
    rows = [f"{i % 900},{i % 7},1" for i in range(80_000)]
    want = fit(fitline, "\n".join(["x,y,z", *rows, "1250,3,1", *rows, "5,5,0.5"]))
    assert column(fit(fitline, "\n".join(["x,y,z", *rows, '"1,250",3,1', *rows, "5,5,0.5"]))) == approx(
        column(want)
    )


def test_columns_that_disagree_on_the_decimal_mark_do_not_settle_another(fitline):
    rows = "x;y;price;share\n" + "535;19,5;$3.70;1.5%\n1.922;21,25;$4.10;7.8%\n2.938;9,5;$5.00;2.5%\n" * 2
    assert "--decimal" in fitline.error("fit", "y ~ x", fitline.write("mixed.csv", rows))
    assert fit(fitline, rows, "--decimal", ",") == fit(fitline, rows.replace(".", ""))


def test_a_file_takes_the_order_of_dates_from_the_others(fitline):
    early, late = table(["03/01/2024", "04/02/2024"]), table(["13/01/2024", "05/02/2024"])
    files = [fitline.write("early.csv", early), fitline.write("late.csv", late)]
    assert fitline.json("fit", *files) == fitline.json("fit", *files, "--date-order", "dmy")


def predict(fitline, *arguments):
    return [row["fit"] for row in fitline.json("predict", "model.json", *arguments)["predictions"]]


def test_a_model_predicts_from_any_spelling_but_no_other_currency(fitline):
    fit(fitline, table(map(AMOUNTS["dollars"], VALUES)), "--save", "model.json")
    assert predict(fitline, "x=$1,250") == predict(fitline, "x=1250")
    assert "fitted to values in $" in fitline.error("predict", "model.json", "x=€5")
    fit(fitline, table(map(date_of, DAYS)), "--save", "model.json")
    assert predict(fitline, "x=03/01/2024", "--date-order", "dmy") == predict(fitline, "x=3 Jan 2024")
    new = fitline.write("new.csv", table(["03/01/2024"] * 1000 + ["13/01/2024"]))
    assert predict(fitline, new)[:1] == predict(fitline, "x=2024-01-03")


def test_a_number_that_is_missing_is_so_however_it_is_written(fitline):
    cells = ["1", "-999.0", "2", "-9.99e2", "4.5", "(999)"] * 20
    assert fit(fitline, table(cells), "--na", "-999")["n_dropped"] == 60


ROWS = "1,3.2\n2,4.9\n3.5,8.1\n4,8.7\n6,13.4\n"
SPACED = ROWS.replace(",", " ")
LAYOUTS = {
    "title as wide": "Spring test, second batch\nx,y\n" + ROWS,
    "title like data": "Sales report,2024\nx,y\n" + ROWS,
    "prose": "Two words\nMeasured over 2 days, by hand.\n\nx  y\n" + SPACED,
    "long prose": "Some words, about these data.\nAnd more of them follow here\n" * 150 + "\nx y\n" + SPACED,
    "quote in a comment": '# he said, "stop\nx,y\n1,3.2\n# a 5" rod\n' + ROWS[6:],
    "marked header": "Certified values\nB0  1.5  0.2\n\nData:  x  y\n" + SPACED,
    "commented header": "# made by hand\n# x y\n" + SPACED + "# end\n",
    "long comments": "# a remark, of no use\n" * 3000 + "#x,y\n" + ROWS,
    "comments within": "x,y\n1,3.2\n# paused\n#9,9\n# one, two\n" + ROWS[6:],
    "units": "x,y\nkg,m/s\n" + ROWS,
    "bracketed units": "A title\nx,y\n(furlongs),\n" + ROWS,
    "row names": "x,y\n" + "".join(f"r{i},{row}\n" for i, row in enumerate(ROWS.split())),
    "escaped quotes": "x,y,note\n" + ROWS.replace("\n", ',"a \\"b\\", 5\\""\n'),
    "backslashes": "x,y,note\n" + ROWS.replace("\n", ',"runs\\"\n'),
    "json": "x,y,note\n" + ROWS.replace("\n", ',"{""a"": ""\\""b\\"", c""}"\n'),
    "hashes": "id,x,y\n" + "".join(f"#{i},{row}\n" for i, row in enumerate(ROWS.split())),
}


@pytest.mark.parametrize("form", LAYOUTS)
def test_the_table_is_found(fitline, form):
    got = fit(fitline, LAYOUTS[form])
    assert got["coefficients"] == fit(fitline, "x,y\n" + ROWS)["coefficients"]
    assert any("unit" in warning for warning in got["warnings"]) == ("units" in form)


def test_a_comment_with_too_few_names_is_no_header(fitline):
    content = "# time level\n" + SPACED.replace("\n", " 1\n")
    assert fit(fitline, content, formula="c2 ~ c1")["n"] == 5


def test_names_that_are_also_units_stay_names_under_a_title(fitline):
    assert fit(fitline, "Visits, by day\nday,count\n" + ROWS, formula="count ~ day")["warnings"] == []


def test_one_column_of_spaced_values_is_not_split(fitline):
    assert column(fit(fitline, "w\n1.5 kg\n2 kg\n4 kg\n", formula="w ~ 1")) == [2.5]


def test_an_escaped_quote_is_part_of_its_level(fitline):
    assert (
        column(fit(fitline, table(['5\\" pipe', "rod"] * 3), formula="y ~ 0 + x"), "term")[0] == 'x[5" pipe]'
    )


def towns(spell):
    source = random.Random(1)
    names = ["Seoul", "New York", "Busan"]
    rows = ((source.choice(names), source.random(), source.random(), i % 2, i % 9) for i in range(200))
    return "g,x,y,k,f\n" + "".join(f"{spell(g, x)},{x},{y},{k},{f}\n" for g, x, y, k, f in rows)


def carelessly(name, chance):
    return name.lower() if chance < 0.15 else name.upper() + "." if chance < 0.3 else name


@pytest.mark.parametrize(
    "arguments",
    [
        ["y ~ g * x"],
        ["y ~ g + x", "--se", "hc3"],
        ['y ~ relevel(g, ref="Seoul")'],
        ["y ~ g + x", "--loss", "huber"],
        ["y ~ g + x", "--penalty", "ridge"],
        ["y ~ g + x | f"],
        ["y ~ g + x", "--by", "k"],
    ],
)
def test_spellings_of_a_level_are_one_level(fitline, arguments):
    done = fitline.run("fit", arguments[0], fitline.write("t.csv", towns(carelessly)), *arguments[1:])
    want = fitline.run("fit", arguments[0], fitline.write("t.csv", towns(lambda g, _: g)), *arguments[1:])
    assert done.stdout == want.stdout != "" and 'read as "Seoul"' in done.stderr


def test_spellings_in_different_shards_are_merged(fitline):
    for name, spell in [("a", lambda g, _: g), ("b", lambda g, _: g), ("c", lambda g, _: g.lower())]:
        fit(fitline, towns(spell), "--save-moments", name, formula="y ~ g")
    assert column(fitline.json("merge", "a", "b", "c"), "term") == ["(Intercept)", "g[New York]", "g[Seoul]"]


def test_a_model_predicts_from_any_spelling_of_a_level(fitline):
    fit(fitline, towns(carelessly), "--save", "model.json", formula="y ~ g")
    assert predict(fitline, "g=NEW YORK") == predict(fitline, "g=New York") != predict(fitline, "g=seoul")
    assert "not seen" in fitline.error("predict", "model.json", "g=SeOuL")


@pytest.mark.parametrize(
    ("levels", "formula"),
    [
        (["AA", "Aa", "aa"], "y ~ x"),
        (["AABB", "AaBb", "aabb"], "y ~ x"),
        (["Oak", "oak", "Ash"], "y ~ factor(x)"),
    ],
)
def test_spellings_whose_case_may_matter_stay_apart(fitline, levels, formula):
    result = fit(fitline, table(levels * 3), formula=formula)
    assert result["rank"] == 3 and "fitted apart" in result["warnings"][0]


@pytest.mark.parametrize(
    "arguments",
    [
        ["fit", "y ~ x"],
        ["fit", "y ~ g + scale(x)", "--se", "hc3"],
        ["fit", "y ~ x", "--family", "poisson"],
        ["fit", "y ~ x | f", "--cluster", "f"],
        ["fit", "y ~ x", "--by", "k"],
        ["curve", "y ~ a + b * x"],
        ["descend", "y ~ x", "--cost", "mae", "--steps", 5],
    ],
)
@pytest.mark.parametrize("condition", ['g != "Seoul"', 'g %in% c("Busan", "New York")'])
def test_a_condition_is_met_by_each_spelling_of_a_level(fitline, arguments, condition):
    done, want = (
        fitline.run(*arguments, fitline.write("t.csv", towns(spell)), "--where", condition)
        for spell in (carelessly, lambda g, _: g)
    )
    assert done.stdout == want.stdout != ""


@pytest.mark.parametrize(
    ("levels", "condition", "kept", "warning"),
    [
        (["Oak", "oak", "ＯＡＫ.", "Oaks"], 'x == "OAK"', [0, 1, 2], 'read as "OAK"'),
        (["Oak", "oak", "OAK", "Ash"], 'x != "Oak" & x != "oak"', [3], 'read as "Oak"'),
        (["no", "No", "yes"], 'x == "no"', [0, 1], 'read as "no"'),
        (["Oak", "oak", "Ash"], 'factor(x) == "oak"', [1], ""),
        (["AA", "Aa", "aa"], 'x == "aa"', [2], 'tells "AA" from "aa"'),
        (["AABB", "AaBb", "aabb"], 'x == "aabb"', [2], 'tells "AABB" from "aabb"'),
        (["AABB", "AaBb", "aabb"], 'x == "AaBb"', [1], ""),
    ],
)
@pytest.mark.parametrize("command", [["fit", "y ~ 1", "--se", "hc1"], ["curve", "y ~ a"]])
def test_a_condition_keeps_apart_the_spellings_that_a_factor_would(
    fitline, command, levels, condition, kept, warning
):
    rows = "x,y\n" + "".join(
        f"{level},{2**i + noise}\n" for i, level in enumerate(levels) for noise in (-1, 1)
    )
    result = fitline.json(*command, "-", "--where", condition, stdin=rows)
    assert column(result) == approx([sum(2**i for i in kept) / len(kept)])
    assert [warning in text for text in result["warnings"]] == ([True] if warning else [])
