"""The sentences beside a statistic are true of the fit that was made."""

import html
import math
import re

import pytest


def noise(i):
    return math.sin(i * i)


def write_table(fitline, count=240, **columns):
    rows = [",".join(str(value(i)) for value in columns.values()) for i in range(count)]
    return fitline.write("d.csv", "\n".join([",".join(columns), *rows, ""]))


@pytest.fixture
def data(fitline):
    """Errors that drift along the file and grow with x."""
    return write_table(
        fitline,
        x=lambda i: i % 12,
        day=lambda i: f"{2000 + i // 12}-{i % 12 + 1:02}-01",
        g=lambda i: f"g{i // 20}",
        w=lambda i: 1 + i % 3,
        y=lambda i: (1 + i % 12) * (math.sin(i / 3) + noise(i) / 4),
    )


def page(fitline, *arguments):
    fitline.run("fit", *arguments, "--report", "r.html")
    body = (fitline.folder / "r.html").read_text().split("<main>")[-1]
    return html.unescape(re.sub(r"<script.*?</script>", "", body, flags=re.DOTALL))


def test_the_report_has_a_line_for_each_row_of_its_tables(fitline, data):
    text = page(fitline, "y ~ x + w", data, "--anova", "--test", "x = 1", "--covariance", "--se", "hc1")
    assert "\\n" not in text
    assert "<h2>Test</h2>" in text and "<th>x = 1</th>" in text
    assert re.search(r"Sum of squares.*<th>x</th>\s<td>1</td>.*<th>w</th>\s<td>1</td>", text, re.DOTALL)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["y ~ x"], "something that the model lacks"),
        (["y ~ x + day"], "use --se newey-west"),
        (["y ~ x + day | g"], "--cluster"),
        (["y ~ x + day", "--cluster", "g"], "within a cluster"),
        (["y ~ x + day", "--se", "newey-west"], "as far as their lags reach"),
    ],
)
def test_newey_west_is_advised_only_for_a_dated_series_that_lacks_it(fitline, data, arguments, advice):
    text = fitline.run("fit", arguments[0], data, *arguments[1:], "--diagnostics").stdout
    assert "similar errors" in text and advice in text
    assert ("newey-west" in text) == ("newey-west" in advice)


@pytest.mark.parametrize("options", [[], ["--se", "hc3"], ["--cluster", "g"]])
def test_robust_errors_are_advised_only_to_a_fit_that_lacks_them(fitline, data, options):
    text = fitline.run("fit", "y ~ x", data, "--diagnostics", *options).stdout
    assert "variance seems to change" in text
    assert ("--se hc3" in text) == (not options)


@pytest.mark.parametrize(
    ("formula", "name", "meaning"),
    [
        ("y ~ u", "Largest VIF", "With one term"),
        ("y ~ u + g", "Largest VIF", "No VIF is above 10"),
        ("y ~ u + I(2 * u) + g", "Largest VIF", "were dropped"),
        ("y ~ u + v", "Largest VIF", "nearly determine this one"),
        ("y ~ g + h", "Largest VIF", "modest on average"),
        ("y ~ g + h + u + v", "High VIF", "nearly determine this one"),
    ],
)
def test_the_sentence_on_collinearity_agrees_with_the_factors(fitline, formula, name, meaning):
    data = write_table(
        fitline,
        g=lambda i: f"g{i % 6}",
        h=lambda i: f"h{(i + (i % 7 == 0)) % 6}",
        u=noise,
        v=lambda i: noise(i) + noise(i + 500) / 5,
        y=lambda i: noise(i + 1000),
    )
    assert re.search(f"{name} .*\n.*{meaning}", fitline.run("fit", formula, data, "--diagnostics").stdout)


@pytest.mark.parametrize(
    ("arguments", "true", "false"),
    [
        (["y ~ x"], "typical distance", "at weight 1"),
        (["y ~ x", "--weights", "w"], "at weight 1", "typical distance"),
        (["y ~ 0 + x"], "variation about zero", "but the intercept"),
        (["y ~ x + offset(w)"], "less the offset", "about zero"),
        (["y ~ x | g"], "every difference between absorbed effects", "but the intercept"),
        (["y ~ x | g", "--cluster", "g"], "tests use 11", "between absorbed effects"),
        (["y ~ x | g"], "+ an effect for each g", "about zero"),
        (["y ~ 1"], "has no value for this fit", "tests that"),
    ],
)
def test_the_report_explains_the_statistics_of_the_model_fitted(fitline, data, arguments, true, false):
    text = page(fitline, arguments[0], data, *arguments[1:])
    assert true in text and false not in text
