"""The command as a process: its arguments, its terminal, its limits, and what the build exports."""

import os
import pty
import re
import resource
import select
import signal
import subprocess
import unicodedata

import pytest

TABLE = "x,y\n1,2\n2,5\n3,5\n"
unsanitized = pytest.mark.skipif(bool(os.environ.get("FITLINE_SANITIZE")), reason="sanitizers change this")


def test_help_and_version(fitline):
    assert re.fullmatch(r"fitline \d+\.\d+\.\d+ \(\w+\)\n", fitline.run("--version").stdout)
    for command in re.findall(r"^  fitline (\w+) ", fitline.run("--help").stdout, re.MULTILINE):
        assert "Examples:\n  fitline " in fitline.run(command, "--help").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "fits",
        "fit",
        "fit y~x",
        "fit - --wrong",
        "fit - --threads 0",
        "fit - --level 95",
        "fit - --weights",
    ]
    + ["fit - --encoding klingon", "fit - --decimal x", "fit - --where x", "predict m", "predict m f x=1"],
)
def test_a_wrong_call_exits_with_2(fitline, arguments):
    assert fitline.error(*arguments.split(), stdin=TABLE, status=2)


def test_a_missing_file_a_folder_and_a_full_disk_exit_with_1(fitline):
    assert "cannot open none.csv" in fitline.error("fit", "none.csv")
    assert "is a directory" in fitline.error("fit", ".")
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [fitline.program, "fit", "-"], input=TABLE.encode(), stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, b"No space left" in done.stderr) == (1, True)


def test_columns_line_up_for_korean_and_control_characters_stay_text(fitline):
    table = '기온,지역,매출\n1,"\x1b[31m\n",2\n2,서울,5\n3,부산,5\n4,서울,9\n5,부산,8\n'
    text = fitline.run("fit", "-", stdin=table).stdout
    rows = text.split("\n\n")[1].splitlines()
    widths = {sum(1 + (unicodedata.east_asian_width(c) == "W") for c in row) for row in rows}
    assert (len(rows), len(widths)) == (5, 1)
    assert "\\x1b[31m" in fitline.run("fit", "매출 ~ 0 + 지역", "-", stdin=table).stdout


def test_a_terminal_shows_progress_and_ctrl_c_wipes_it_and_stops(fitline):
    terminal, its_end = pty.openpty()
    with subprocess.Popen(
        [fitline.program, "fit", "-"], stdin=subprocess.PIPE, stderr=its_end, bufsize=0
    ) as process:
        process.stdin.write(b"x,y\n")
        while not select.select([terminal], [], [], 0.05)[0]:
            process.stdin.write(b"1,2\n2,5\n" * 100_000)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    # One read of a terminal may stop short of what has been written, so a mark tells the end.
    os.write(its_end, b"$")
    shown = b""
    while not shown.endswith(b"$"):
        shown += os.read(terminal, 4096)
    assert shown.startswith(b"\rreading") and shown.endswith(b"\r\x1b[K$")


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))


def numbered(count, pattern="x{}", joint=","):
    return joint.join(pattern.format(i) for i in range(count))


def ones(columns):
    return numbered(columns) + ",y\n" + ("1," * columns + "1\n") * 2


PAST_LIMITS = {
    "columns": ("y ~ x1", lambda: ones(100_001), "limit of 100000"),
    "fields": ("y ~ x", lambda: TABLE + "," * 10_000_000 + "1\n", "limit of 100000"),
    "row length": ("y ~ x", lambda: TABLE + "1," + "2" * 20_000_000, "limit of 16 MB"),
    "level length": ("y ~ x", lambda: "x,y\n" + "a" * 5000 + ",1\n", "4096 bytes"),
    "levels": ("y ~ x", lambda: "x,y\n" + numbered(500_000, "id{},1", "\n"), "limit of 10000"),
    "terms": ("y ~ .^6", lambda: ones(60), "limit of 30000"),
    "interaction": ("y ~ " + numbered(11, joint=":"), lambda: ones(11), "limit of 10"),
    "coefficients": (
        "y ~ a * b",
        lambda: "a,b,y\n" + numbered(200, "a{0},b{0},1\n", "") * 2,
        "limit of 30000",
    ),
    "nesting": ("y ~ " + "(" * 50_000 + "x", lambda: TABLE, "limit of 100"),
    "memory for columns": ("y ~ .", lambda: ones(20_000), "MB of memory"),
    "memory for levels": (
        "y ~ x + x:z",
        lambda: "x,z,y\n" + numbered(9000, "id{},1,1\n", "") * 2,
        "MB of memory",
    ),
}


@unsanitized
@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory(fitline, limit):
    formula, content, message = PAST_LIMITS[limit]
    arguments = [fitline.program, "fit", formula, fitline.write("t.csv", content()), "--threads", "2"]
    done = subprocess.run(
        arguments, cwd=fitline.folder, capture_output=True, text=True, preexec_fn=cap_memory
    )
    assert done.returncode in (1, 2) and message in done.stderr


@unsanitized
@pytest.mark.parametrize("library", [["--dynamic", "libfitline.so"], ["libfitline.a"]])
def test_the_libraries_export_the_public_names_and_no_others(fitline, library):
    listing = subprocess.check_output(
        ["nm", "--defined-only", "--extern-only", *library], cwd=fitline.program.parent, text=True
    )
    headers = "".join(path.read_text() for path in (fitline.root / "include").rglob("*.h"))
    declared = set(re.findall(r"^FITLINE_API [^(;]*\b(fitline_\w+)\(", headers, re.MULTILINE))
    assert set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE)) == declared


def test_the_example_program_gets_the_same_fit_at_once_and_in_blocks(fitline):
    lines = subprocess.check_output([fitline.program.parent / "example_fit_arrays"], text=True).splitlines()
    table = "a,b,y\n1,0,3.1\n2,1,3.9\n3,0,7.2\n4,2,6.8\n5,1,10.1\n6,3,9.9\n"
    want = [f"{c['estimate']:.4f}" for c in fitline.json("fit", "-", stdin=table)["coefficients"]]
    assert [line.split()[1] for line in lines if line.startswith(" ")] == want * 2


def test_the_reference_is_what_the_option_tables_print(fitline):
    printed = (fitline.program.parent / "manual/markdown").read_text()
    assert (fitline.root / "docs/command.md").read_text() == printed, "run `make reference`"
