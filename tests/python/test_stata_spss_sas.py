"""Files that pandas and pyreadstat write give the fit of the values that were written."""

import datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from test_parquet import Y, estimates, expected

import fitline

pytestmark = pytest.mark.usefixtures("scratch")

WRITERS = {
    "Stata 10": lambda frame: frame.to_stata("t", write_index=False, version=114),
    "Stata 14": lambda frame: frame.to_stata("t", write_index=False, version=118, convert_strl=["g"]),
    "SPSS": lambda frame: pyreadstat.write_sav(frame, "t", row_compress=True),
    "SPSS, zlib": lambda frame: pyreadstat.write_sav(frame, "t", compress=True),
    "SPSS portable": lambda frame: pyreadstat.write_por(frame.rename(columns=str.upper), "t"),
    "SAS transport": lambda frame: pyreadstat.write_xport(frame, "t"),
}


def sample(rows):
    random = np.random.default_rng(2)
    x = np.where(random.random(rows) < 0.1, np.nan, random.integers(99, size=rows) / 4)
    times = pd.Timestamp("1955-01-01") + pd.to_timedelta(random.integers(10**6, size=rows), "h")
    return pd.DataFrame(
        {"x": x, "g": random.choice(["oak", "elm"], rows), "t": times, "y": random.normal(size=rows)}
    )


@pytest.mark.parametrize("writer", WRITERS)
def test_numbers_text_and_times_are_read_and_a_cut_is_refused(writer, scratch):
    frame = sample(40)
    WRITERS[writer](frame)
    fit = list(estimates("y ~ x + g + t", "t").values())
    assert fit == pytest.approx(list(estimates("y ~ x + g + t", frame).values()), rel=1e-9)
    (scratch / "t").write_bytes((scratch / "t").read_bytes()[:-333])
    with pytest.raises(ValueError, match="cut short"):
        estimates("y ~ x + g + t", "t")


def test_threads_change_no_bit():
    frame = sample(140_000)  # more than one window
    WRITERS["Stata 10"](frame)
    one, three = (estimates("y ~ .", "t", threads=threads) for threads in (1, 3))
    assert one == three == expected("y ~ .", frame)


@pytest.mark.parametrize("unit", ["td", "tw", "tm", "tq", "th"])
def test_a_stata_period_is_its_first_day(unit):
    days = [datetime.datetime(year, 1, 1) for year in (1959, 1960, 1975, 2000, 2024)]
    days.append(datetime.datetime(2021, 1, 15) if unit == "tw" else datetime.datetime(2021, 7, 1))
    frame = pd.DataFrame({"t": days, "y": Y})
    frame.to_stata("t", convert_dates={"t": unit})
    assert estimates("y ~ t", "t") == expected("y ~ t", frame)


def labelled(codes, labels, **options):
    frame = pd.DataFrame({"g": codes, "y": np.arange(len(codes)) % 7})
    pyreadstat.write_sav(frame, "t", variable_value_labels={"g": labels}, **options)
    return frame


def test_labels_are_levels_in_the_order_of_their_codes(command):
    labelled([3, 1, 2, 9, 1, 3], {3: "high", 1: "low", 2: "mid", 9: "refused"}, missing_ranges={"g": [9]})
    assert estimates("y ~ g", "t") == pytest.approx(
        {"n": 5, "(Intercept)": 2.5, "g[mid]": -0.5, "g[high]": 0}
    )
    fitline.fit("y ~ 1", "t").save("m.json")
    kept = command.text("predict", "m.json", "t", "--keep").splitlines()
    assert [line.split(",")[0] for line in kept] == ["g", "high", "low", "mid", "", "low", "high"]


def test_one_late_value_without_a_label_makes_the_column_numbers():
    frame = labelled([1, 2] * 500 + [7], {1: "never", 2: "seldom"})
    assert estimates("y ~ g", "t") == expected("y ~ g", frame)
    assert estimates("y ~ factor(g)", "t") == expected("y ~ factor(g)", frame)


def test_codes_stand_where_a_number_is_needed():
    frame = labelled([1, 2, 5] * 2, {1: "poor", 2: "fair", 5: "good"})
    for formula in ("g ~ y", "y ~ I(g + 0)"):
        with pytest.warns(fitline.FitlineWarning, match="'g' has value labels"):
            assert estimates(formula, "t") == expected(formula, frame)


def test_codes_that_share_a_label_stay_apart():
    labelled([1, 2, 3] * 2, {1: "Adams", 2: "Union", 3: "Union"})
    assert list(estimates("y ~ g", "t"))[2:] == ["g[Union (2)]", "g[Union (3)]"]


def test_strings_have_labels_and_missing_codes_too():
    labelled(list("mfxmfm"), {"f": "woman", "m": "man"}, missing_ranges={"g": ["x"]})
    assert estimates("y ~ g", "t") == pytest.approx({"n": 5, "(Intercept)": 2.5, "g[man]": 1 / 6})


def test_the_encoding_of_an_old_stata_file_can_be_named(scratch):
    WRITERS["Stata 10"](pd.DataFrame({"g": ["aaaa", "bbbb"] * 3, "y": Y}))
    (scratch / "t").write_bytes((scratch / "t").read_bytes().replace(b"bbbb", "서울".encode("cp949")))
    assert "g[서울]" in estimates("y ~ g", "t", encoding="cp949")
