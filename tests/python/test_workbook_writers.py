"""Workbooks from the usual writers give the fit of the values that were written."""

import datetime

import openpyxl
import pandas as pd
import pytest
from test_parquet import Y, estimates, expected

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_frame_comes_back_as_it_was_written(engine):
    times = [datetime.datetime(2020 + i % 3, 1 + i, 9, i, 30) for i in range(6)]
    frame = pd.DataFrame({"t": times, "g": ['5" & <b>', "é"] * 3, "ok": [True] * 2 + [False] * 4, "y": Y})
    frame.to_excel("t.xlsx", engine=engine, sheet_name="Data", startrow=2, startcol=1, index=False)
    assert estimates("y ~ .", "t.xlsx", sheet="data") == expected("y ~ .", frame)


def test_a_formula_that_was_never_computed_is_an_error():
    book = openpyxl.Workbook()
    for row in (["x", "twice", "y"], [1, 2, 2], [2, "=2*A3", 5], [3, 6, 5]):
        book.active.append(row)
    book.save("t.xlsx")
    assert estimates("y ~ x", "t.xlsx")["x"] == pytest.approx(1.5)
    with pytest.raises(
        ValueError, match=r"t\.xlsx\[Sheet\]!B3: column 'twice' holds a formula with no stored"
    ):
        estimates("y ~ twice", "t.xlsx")
