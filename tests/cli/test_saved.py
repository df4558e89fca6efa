"""Saved models and moments: predict and merge."""

import csv
import io
import json
import math

import pytest
from pytest import approx
from reference import column

LINE = "x,g,y\n0,a,1\n1,a,3.5\n2,a,5\n0,b,11\n1,b,12.5\n2,b,15\n"  # 7/6 + 2x + 29/3 for b


@pytest.fixture
def model(fitline):
    fitline.run("fit", "-", "--save", "model.json", stdin=LINE)
    return "model.json"


def fits(result):
    return [prediction["fit"] for prediction in result["predictions"]]


def test_values_on_the_command_line_are_one_row(fitline, model):
    header, row = fitline.run("predict", model, "g=b", "X=0.5", "--interval", "confidence").stdout.split()
    fit, lower, upper = map(float, row.split(","))
    t_for_3_df = 3.182446305283708
    assert (header, fit) == ("fit,lower,upper", approx(71 / 6, rel=1e-15))
    assert [upper - fit, fit - lower] == approx([t_for_3_df * math.sqrt(1 / 9 * (1 / 3 + 1 / 16))] * 2)


def test_each_row_keeps_its_place(fitline, model):
    rows = "g,x\n\na,1\n\n,2\nb,\nb,0\n\n\n"
    assert fits(fitline.json("predict", model, "-", stdin=rows)) == approx([19 / 6, None, None, None, 65 / 6])
    lines = list(csv.reader(io.StringIO(fitline.run("predict", model, "-", stdin=rows).stdout)))
    assert [bool(cell) for (cell,) in lines[1:]] == [True, False, False, False, True]
    assert fitline.json("predict", model, "-", stdin="g,x\n") == {"predictions": []}


def test_a_long_file_comes_out_in_order_on_any_number_of_threads(fitline, model):
    rows = "x,g\n" + "".join(f"{i},a\n" if i % 1000 != 999 else "\n" for i in range(300_001))
    output = fitline.run("predict", model, fitline.write("new.csv", rows), "--threads", 7).stdout
    got = [float(line) if line != '""' else None for line in output.split()[1:]]
    assert [value and round(value - 7 / 6) for value in got] == [
        2 * i if i % 1000 != 999 else None for i in range(300_001)
    ]
    assert fitline.run("predict", model, "-", "--threads", 1, stdin=rows).stdout == output


def test_kept_columns_are_clean_csv_that_a_spreadsheet_will_not_run(fitline, model):
    rows = 'x;g;note\n-0,5;a;"say ""hi"",\nthen go"\n1,25;b;=1+1\n'
    lines = list(csv.reader(io.StringIO(fitline.run("predict", model, "-", "--keep", stdin=rows).stdout)))
    assert [line[:3] for line in lines] == [
        ["x", "g", "note"],
        ["-0.5", "a", 'say "hi",\nthen go'],
        ["1.25", "b", "'=1+1"],
    ]
    assert float(lines[1][3]) == approx(1 / 6)
    fitline.run("fit", "-", "--save", "line.json", stdin="x,y\n0,1\n1,3\n2,5\n")
    kept = fitline.run("predict", "line.json", "-", "--keep", stdin="id,x\n007,-1.50\n\n-A1,2e0\n").stdout
    assert kept == "id,x,fit\n007,-1.50,-2\n,,\n'-A1,2e0,5\n"


def test_an_unseen_level_is_an_error_with_its_line(fitline, model):
    assert ':3: g is "B", a level' in fitline.error("predict", model, "-", stdin="x,g\n1,a\n2,B\n")


def test_a_row_that_breaks_a_dependency_gets_no_prediction(fitline):
    table = "a,b,sum,y\n0.1,0.2,0.3,1\n0.4,0.3,0.7,2\n0.2,0.9,1.1,4\n0.7,0.1,0.8,3\n"
    fitline.run("fit", "-", "--save", "m.json", stdin=table)
    done = fitline.run("predict", "m.json", "-", "--json", stdin="a,b,sum\n10.1,5.3,15.4\n0.1,0.2,0.3001\n")
    assert [value is None for value in fits(json.loads(done.stdout))] == [False, True]
    assert "cannot estimate" in done.stderr


def test_a_weighted_prediction_interval_needs_the_weight_and_narrows_with_it(fitline):
    fitline.run("fit", "y ~ 1", "-", "--weights", "w", "--save", "m.json", stdin="w,y\n1,0\n1,2\n2,1\n")
    options = ["--interval", "prediction", "--level", 0.5]
    assert "needs each row's weight" in fitline.error("predict", "m.json", "x=1", *options)
    (row,) = fitline.json("predict", "m.json", "w=4", *options)["predictions"]
    assert row["upper"] == approx(1 + math.sqrt(2 / 3) * math.sqrt(1 / 4 + 1 / 4))


def test_several_responses_are_predicted_side_by_side(fitline):
    fitline.run("fit", "cbind(y, `z z`) ~ x", "-", "--save", "m.json", stdin="x,y,z z\n0,1,0\n1,2,3\n2,3,6\n")
    assert fitline.run("predict", "m.json", "x=4").stdout == "y_fit,`z z`_fit\n5,12\n"
    assert fitline.json("predict", "m.json", "x=4")["predictions"] == [
        {"y": {"fit": 5}, "`z z`": {"fit": 12}}
    ]


def test_shards_with_different_levels_and_column_orders_merge(fitline):
    shards = ["x,g,y\n0,b,11\n1,b,12.5\n2,b,15\n", "g,x,y\na,0,1\na,1,3.5\na,2,5\n", "x,g,y\n3,,1\n"]
    for i, shard in enumerate(shards):
        fitline.run("fit", "-", "--save-moments", i, stdin=shard, status=int(i == 2))
    fitline.run("merge", 0, 2, "--save-moments", "both")
    merged = fitline.json("merge", "both", 1)
    assert (merged["n"], merged["n_dropped"]) == (6, 1)
    assert column(merged) == approx([7 / 6, 2, 29 / 3], rel=1e-15)


def test_moments_of_different_models_are_refused(fitline):
    fitline.run("fit", "-", "--save-moments", "text", stdin=LINE)
    fitline.run("fit", "-", "--save-moments", "numbers", stdin=LINE.replace("a", "1").replace("b", "2"))
    assert "factor(g)" in fitline.error("merge", "text", "numbers")


def test_files_of_format_1_open_whole(fitline):
    saved = fitline.root / "tests/saved"
    formula = "y ~ poly(x, 2) + g + I(2 * x) + offset(z)"
    fresh = fitline.json("fit", formula, saved / "table.csv", "--weights", "w", "--save", "fresh.json")
    merged = fitline.json("merge", saved / "moments-1.json")
    for key in ("estimate", "std_error"):
        assert column(merged, key) == approx(column(fresh, key), rel=1e-13)
    assert merged["aic"] == approx(fresh["aic"], rel=1e-13)
    old, new = (
        fitline.json("predict", path, saved / "table.csv", "--interval", "prediction")["predictions"]
        for path in (saved / "model-1.json", "fresh.json")
    )
    assert old == [approx(row, rel=1e-13) for row in new]


def test_a_damaged_newer_or_wrong_file_is_refused_but_a_reformatted_one_is_not(fitline, model):
    text = (fitline.folder / model).read_text()
    fitline.run("fit", "-", "--save-moments", "moments.json", stdin=LINE)
    for content, message in [
        (text[:-40], "damaged"),
        (text.replace('"n": 6', '"n": 7'), "checksum"),
        (text.replace('"version": 2', '"version": 3'), "newer fitline"),
        ("{}", "not a fitline model"),
        ((fitline.folder / "moments.json").read_text(), "'fitline merge'"),
    ]:
        assert message in fitline.error("predict", fitline.write("bad.json", content), "x=1", "g=a")
    fitline.write("tidy.json", json.dumps(json.loads(text), sort_keys=True))
    assert fits(fitline.json("predict", "tidy.json", "x=1", "g=a")) == [approx(19 / 6)]


def test_a_failed_save_is_reported_and_no_input_is_overwritten(fitline):
    data = fitline.write("data.csv", LINE)
    assert "No space left" in fitline.error("fit", data, "--save", "/dev/full")
    assert "No such file" in fitline.error("fit", data, "--save", "missing/model.json")
    assert "would be overwritten" in fitline.error("fit", data, "--save", "./data.csv", status=2)
    assert [(path.name, path.read_text()) for path in fitline.folder.iterdir()] == [("data.csv", LINE)]


OTHER_MODELS = {
    "clustered": ["fit", "y ~ x + z", "--cluster", "k"],
    "absorbed": ["fit", "y ~ x + z | g"],
    "lasso": ["fit", "y ~ x + z + g", "--penalty", "lasso", "--lambda", 0.2],
    "quantiles": ["fit", "y ~ x + z", "--loss", "quantile", "--tau", "0.35,0.65"],
    "curve": ["curve", "y ~ a * x^b", "--start", "a=1,b=1"],
}


@pytest.mark.parametrize("kind", OTHER_MODELS)
def test_every_kind_of_model_in_format_1_predicts_as_a_fresh_one(fitline, kind):
    table = fitline.root / "tests/saved/table.csv"
    fitline.run(*OTHER_MODELS[kind], table, "--save", "fresh.json")
    options = ["--interval", "confidence"] if kind in ("clustered", "absorbed") else []
    old, new = (
        fitline.run("predict", path, "x=7", "z=2", "g=b", *options).stdout.split()[1].split(",")
        for path in (table.with_name(f"{kind}-1.json"), "fresh.json")
    )
    assert list(map(float, old)) == approx(list(map(float, new)), rel=1e-7)


def test_values_on_the_command_line_refuse_the_options_of_files(fitline):
    fitline.run("fit", "y ~ x", fitline.write("d.csv", "x,y\n1,2\n2,3\n3,5\n"), "--save", "m.json")
    assert "are for files" in fitline.error("predict", "m.json", "x=1", "--skip", 1, status=2)
