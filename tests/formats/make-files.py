"""Writes the files here, for tests and fuzzers that cannot make their own. In each, y = 1 + 1.5 x."""

import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import xlsxwriter

here = Path(__file__).parent
days = [datetime.date(2024, 3, day) for day in (1, 2, 4, 8, 16, 31)]
columns = {"x": [1.0, 2, 3, 1, 2, 3], "y": [2.0, 5, 5, 2, 5, 5], "day": days, "town": list("aabbcc")}
dose = pa.DictionaryArray.from_arrays([1, 0, 0, 1, 0, None], ["low", "high"], ordered=True)

part = here / "parts" / "year=2024"
part.mkdir(parents=True, exist_ok=True)
pq.write_table(
    pa.table(columns | {"dose": dose}), part / "line.parquet", row_group_size=4, write_statistics=False
)

frame = pa.table(columns | {"dose": dose.indices}).to_pandas()
pyreadstat.write_dta(frame, str(here / "line.dta"), variable_value_labels={"dose": {0: "low", 1: "high"}})
pyreadstat.write_sav(frame, str(here / "line.sav"), variable_value_labels={"dose": {0: "low", 1: "high"}})

with xlsxwriter.Workbook(here / "line.xlsx", {"default_date_format": "d mmm yyyy"}) as book:
    book.add_worksheet("Notes").write("A1", "The table is on the next sheet")
    sheet = book.add_worksheet("Line")
    sheet.merge_range("B1:E1", "A title")
    for index, (name, cells) in enumerate((columns | {"dose": dose.to_pylist()}).items()):
        sheet.write_column(2, index + 1, [name, *cells])
