"""One table of awkward columns gives the same models from every container."""

import datetime as dt
import zoneinfo
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fitline

ROWS = 90
RANDOM = np.random.default_rng(3)
X, Y = RANDOM.normal(size=(2, ROWS))
WEIGHTS = RANDOM.uniform(1, 2, ROWS)
PICKS = [None if row % 10 == 1 else int(pick) for row, pick in enumerate(RANDOM.integers(0, 3, ROWS))]
NEW_YORK = zoneinfo.ZoneInfo("America/New_York")
# Each is in the next day in UTC, and the clocks change between the first and the second.
EVENINGS = [dt.datetime(2024, *day, 23, 30, tzinfo=NEW_YORK) for day in ((2, 29), (3, 31), (11, 30))]
LONG = [2**60 + step for step in range(3)]

# By name: the type, three values, the term that uses them, and the names of their levels.
AWKWARD = {
    "long": (pa.int64(), LONG, "factor(long)", LONG),
    "unsigned": (
        pa.uint64(),
        [2**63 + i for i in range(3)],
        "factor(unsigned)",
        [2**63 + i for i in range(3)],
    ),
    "scaled": (pa.decimal128(38, 9), list(map(Decimal, LONG)), "factor(scaled)", LONG),
    "whole": (
        pa.decimal128(38, 18),
        list(map(Decimal, [7, 123456789, 987654321987])),
        "factor(whole)",
        [7, 123456789, 987654321987],
    ),
    "dose": (pa.float32(), list(np.float32([0.1, 0.2, 0.7])), "factor(dose)", [0.1, 0.2, 0.7]),
    "word": (pa.string(), ["a", "b", "서울"], "word", ["a", "b", "서울"]),
    "flag": (pa.bool_(), [False, True, True], "flag", ["FALSE", "TRUE", "TRUE"]),
    "evening": (pa.timestamp("us", NEW_YORK.key), EVENINGS, "factor(month(evening))", [2, 3, 11]),
    "instant": (
        pa.timestamp("ns"),
        [pd.Timestamp(tick) for tick in (0, 10**18 + 1, 10**18 + 2)],
        "factor(instant)",
        ["1970-01-01", "2001-09-09 01:46:40.000000001", "2001-09-09 01:46:40.000000002"],
    ),
}


def spread(values):
    return [None if pick is None else values[pick] for pick in PICKS]


LISTS = {"y": Y, "x": X, "w": WEIGHTS} | {name: spread(column[1]) for name, column in AWKWARD.items()}
TABLE = pa.table(
    {name: pa.array(LISTS[name], AWKWARD[name][0] if name in AWKWARD else None) for name in LISTS}
)
NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype(), pa.bool_(): pd.BooleanDtype()}


def in_chunks(encode=False):
    """No two columns are cut at the same row."""
    columns = {}
    for cut, (name, whole) in enumerate(zip(TABLE.column_names, TABLE.columns, strict=True), 1):
        parts = [whole.chunk(0)[:cut], whole.chunk(0)[:0], whole.chunk(0)[cut:]]
        columns[name] = pa.chunked_array(
            [p.dictionary_encode() if encode and name in AWKWARD else p for p in parts]
        )
    return columns


def nullable():
    return TABLE.to_pandas(types_mapper=NULLABLE.get)


def in_new_york(table):
    """DuckDB keeps instants, and shows them in the zone of the connection."""
    connection = duckdb.connect()
    connection.execute(f"set timezone = '{NEW_YORK.key}'")
    return connection.from_arrow(table)


IN_MEMORY = {
    "lists": lambda: LISTS,
    "records": lambda: [dict(zip(LISTS, row, strict=True)) for row in zip(*LISTS.values(), strict=True)],
    "NumPy objects": lambda: {name: np.array(values, object) for name, values in LISTS.items()},
    "pandas": nullable,
    "pandas of objects": lambda: pd.DataFrame(LISTS, dtype=object),
    "pandas on Arrow": lambda: TABLE.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas of categories": lambda: nullable().astype(dict.fromkeys(AWKWARD, "category")),
    "series of pandas": lambda: dict(nullable().items()),
    "pair of pandas": lambda: (nullable().drop(columns="y"), nullable()["y"]),
    "Polars": lambda: pl.from_arrow(TABLE),
    "series of Polars": lambda: pl.from_arrow(TABLE).to_dict(),
    "pair of Polars": lambda: (pl.from_arrow(TABLE).drop("y"), pl.DataFrame({"z": Y})),
    "Arrow": lambda: pa.table(in_chunks()),
    "Arrow batch": lambda: TABLE.to_batches()[0],
    "Arrow arrays": lambda: {name: TABLE[name].chunk(0) for name in LISTS},
    "Arrow dictionaries": lambda: in_chunks(encode=True) | {"y": Y},
    "pair of Arrow": lambda: (TABLE.drop_columns("y"), TABLE["y"]),
}
STREAMED = {
    "LazyFrame": lambda: pl.from_arrow(TABLE).lazy(),
    "Dataset": lambda: pyarrow.dataset.dataset(TABLE),
    "DuckDB": lambda: in_new_york(TABLE),
}
CONTAINERS = IN_MEMORY | STREAMED
ROUTES = [(name, "w") for name in CONTAINERS] + [(name, WEIGHTS) for name in IN_MEMORY]


@pytest.mark.parametrize(("container", "weights"), ROUTES, ids=lambda v: v if isinstance(v, str) else "array")
def test_each_level_has_its_name_and_its_weighted_mean(container, weights):
    data = CONTAINERS[container]()
    for _, _, term, levels in AWKWARD.values():
        model = fitline.fit(f"y ~ 0 + {term}", data, weights=weights)
        names = np.array([str(level) for level in spread(levels)])
        distinct = list(dict.fromkeys(map(str, levels)))
        assert model.terms == [f"{term}[{level}]" for level in distinct]
        means = [np.average(Y[names == level], weights=WEIGHTS[names == level]) for level in distinct]
        assert_allclose(model.coef, means, rtol=1e-12)
        assert model.n_dropped == PICKS.count(None)


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_model_of_one_container_predicts_on_another(container):
    data = CONTAINERS[container]()
    for _, _, term, _ in AWKWARD.values():
        for fitted, other in ((data, LISTS), (LISTS, data)):
            model = fitline.fit(f"y ~ x + {term}", fitted)
            assert_array_equal(model.predict(other), model.predict())


@pytest.mark.parametrize("container", CONTAINERS)
def test_clusters_conditions_and_responses_read_the_same_values(container):
    data, plain = CONTAINERS[container](), {"x": X, "y": Y, "pick": PICKS, "flag": spread([0, 1, 1])}
    want = fitline.fit("y ~ x", plain, cluster="pick").std_errors
    for name in ("long", "unsigned", "scaled", "instant"):
        assert_allclose(fitline.fit("y ~ x", data, cluster=name).std_errors, want, rtol=1e-12)
    assert fitline.fit("y ~ x", data, where="dose <= 0.2").n == PICKS.count(0) + PICKS.count(1)
    assert_allclose(fitline.fit("flag ~ x", data).coef, fitline.fit("flag ~ x", plain).coef, rtol=1e-12)


def level_names(column, term="factor(g)"):
    model = fitline.fit(f"y ~ 0 + {term}", {"g": column, "y": np.sin(np.arange(len(column)))})
    return [name.removeprefix(term)[1:-1] for name in model.terms]


@pytest.mark.parametrize("sign", [1, -1])
def test_identifiers_of_any_width_keep_their_digits(sign):
    for first in (2**53, 2**64, 10**70):
        codes = [sign * (first + step) for step in (0, 1)]
        forms = [codes * 2 + [None], codes * 2 + [np.nan], pa.array(codes * 2, pa.decimal256(76, 3))]
        if first < 2**63:
            forms.append(np.ma.array(codes * 2 + [0], mask=[0, 0, 0, 0, 1]))
        if first < 2**127:
            forms.append(pl.Series(codes * 2, dtype=pl.Int128))
        for column in forms:
            assert sorted(level_names(column)) == sorted(map(str, codes))
    halves = [f"{sign * 2**60}{fraction}" for fraction in ("", ".5")]
    assert level_names(pa.array(list(map(Decimal, halves * 2)), pa.decimal128(30, 4))) == halves


@pytest.mark.filterwarnings("ignore:.*(BDay|PeriodDtype)")
@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "B", "D", "h", "min", "s"]
)
def test_periods_have_the_names_that_pandas_gives_them(frequency):
    periods = pd.period_range("1969-12-24", periods=11, freq=frequency)
    series = pd.Series(periods.repeat(2))
    for column in (series, list(series), pa.array(series)):
        assert level_names(column, "g") == list(map(str, periods))
    stream = pa.table({"g": pa.array(series), "y": Y[:22]}).to_reader()
    assert fitline.fit("y ~ 0 + g", stream).terms == [f"g[{period}]" for period in periods]


def test_periods_are_never_numbers():
    months, instants = (pa.array(pd.Series(pd.period_range("2020", periods=4, freq=f))) for f in ("M", "ms"))
    with pytest.raises(ValueError, match="holds text"):
        fitline.fit("y ~ log(g)", {"g": months, "y": Y[:4]})
    with pytest.raises(ValueError, match="pandas.period"):
        fitline.fit("y ~ g", {"g": instants, "y": Y[:4]})


def test_bool8_is_true_for_any_byte_but_zero():
    column = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, 1, -3, None, 0], pa.int8()))
    assert level_names(column, "g") == ["FALSE", "TRUE"]


def test_an_instant_has_one_name_whatever_else_its_piece_holds():
    moments = fitline.Moments("y ~ 0 + t")
    for other in ("2024-05-02 00:00", "2024-05-02 06:00"):
        times = pd.Categorical(pd.to_datetime(["2024-05-01 00:00", other] * 2))
        moments.add({"t": times, "y": Y[:4]})
    assert moments.solve().terms == ["t[2024-05-01]", "t[2024-05-02]", "t[2024-05-02 06:00:00]"]


@pytest.mark.parametrize("formula", ["y ~ x + factor(g)", "y ~ x | g"])
def test_a_categorical_of_integers_and_the_integers_share_levels(formula):
    plain = pd.DataFrame({"g": np.arange(ROWS) % 12, "x": X, "y": Y})
    coded = plain.astype({"g": "category"})
    want = fitline.fit(formula, plain).predict()
    for fitted, other in ((plain, coded), (coded, plain)):
        assert_allclose(fitline.fit(formula, fitted).predict(other), want, rtol=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_narrow_float_equals_the_decimal_that_numpy_prints(dtype):
    limit = np.log(np.finfo(dtype).max)
    values = np.unique(np.exp(np.random.default_rng(0).uniform(-limit * 0.85, limit, 300)).astype(dtype))
    rows = {"g": np.repeat(values, 2), "y": np.sin(np.arange(2 * len(values)))}
    assert [float(name) for name in fitline.fit("y ~ 1", rows, by="g")] == [float(str(v)) for v in values]
    for place in range(0, len(values), 15):
        assert fitline.fit("y ~ 1", rows, where=f"g <= {values[place]!s}").n == 2 * place + 2


def test_a_condition_on_a_float32_changes_no_value_of_the_fit():
    dose = np.float32([0.1, 0.2, 0.3])[np.arange(ROWS) % 3]
    rows, kept = {"dose": dose, "y": Y, "half": np.arange(ROWS) % 2}, np.arange(ROWS) % 3 < 2
    want = fitline.fit("y ~ dose", {"dose": dose[kept].astype(float), "y": Y[kept]})
    assert_allclose(fitline.fit("y ~ dose", rows, where="dose <= 0.2").coef, want.coef, rtol=1e-12)
    assert fitline.fit("y ~ I(dose > 0.2)", rows).coef[0] == pytest.approx(Y[kept].mean())
    groups = fitline.fit("y ~ I(dose > 0.2)", rows, by="half", se="hc1")
    assert groups[0].coef[0] == pytest.approx(Y[::2][kept[::2]].mean())


ZONES = [NEW_YORK, zoneinfo.ZoneInfo("Australia/Lord_Howe"), dt.timezone(dt.timedelta(hours=-9.5)), dt.UTC]


@pytest.mark.parametrize("zone", ZONES, ids=str)
def test_parts_of_a_date_go_by_the_zone_of_the_column(zone):
    times = pd.Series(pd.date_range("2023-12-30", periods=2000, freq="330min", tz=zone))
    expected = (times.dt.day_of_week + 1) % 7 + 1 + 10 * times.dt.month + 1000 * (times.dt.year - 2023)
    rows = {"t": times, "y": expected + np.sin(np.arange(len(times)))}
    model = fitline.fit("y ~ offset(wday(t) + 10 * month(t) + 1000 * (year(t) - 2023))", rows)
    for column in (
        times,
        list(times),
        times.astype("category"),
        pa.array(times),
        pa.array(times.dt.as_unit("s")),
    ):
        assert_allclose(model.predict({"t": column}), expected + model.coef[0])


def test_each_time_of_a_list_goes_by_its_own_offset():
    texts = ["2024-01-31T23:00-05:00", "2024-02-01T01:00+09:00", "2024-03-01T00:00+05:45"]
    assert level_names([*map(dt.datetime.fromisoformat, texts * 2), None], "factor(month(g))") == [
        "1",
        "2",
        "3",
    ]


@pytest.mark.parametrize("zone", ["Mars/Olympus", "../zoneinfo/UTC", "+9"])
def test_an_unknown_zone_matters_only_to_parts_of_a_date(zone):
    rows = {"t": pa.array(np.arange(ROWS), pa.timestamp("s", zone)), "y": Y}
    assert fitline.fit("y ~ t", rows).n == ROWS
    with pytest.raises(ValueError, match="column 't' is in the time zone"):
        fitline.fit("y ~ month(t)", rows)


def test_a_series_as_x_keeps_its_kind():
    words = pd.Series(spread([3, 5, 8]), dtype="Int64").astype("category")
    assert fitline.fit(words, Y).terms == ["(Intercept)", "x1[5]", "x1[8]"]
    for truths in (pd.Series(X > 0), pl.Series(X > 0), pa.array(X > 0)):
        assert fitline.fit(truths, Y).terms == ["(Intercept)", "x1"]


def test_pandas_objects_with_different_indexes_are_refused():
    frame = pd.DataFrame({"x": X, "y": Y, "w": WEIGHTS})
    turned = frame[::-1]
    for call in (
        lambda: fitline.fit(frame[["x"]], turned["y"]),
        lambda: fitline.fit(frame["x"], turned[["y", "w"]]),
        lambda: fitline.fit("y ~ x", {"x": frame["x"], "y": turned["y"]}),
        lambda: fitline.fit("y ~ x", frame, weights=turned["w"]),
        lambda: fitline.descend(frame[["x"]], turned["y"]),
        lambda: fitline.Stepper([0, 0], rate=0.1).epoch(frame[["x"]], turned["y"]),
    ):
        with pytest.raises(ValueError, match="different indexes"):
            call()
    assert_allclose(fitline.fit(turned[["x"]], turned["y"].copy()).coef, np.polyfit(X, Y, 1)[::-1])
