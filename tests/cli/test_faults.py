"""The command on a system that fails it. tests/faults does the same to the library, call by call."""

import os
import resource
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

PRINTING = [
    "--help",
    "fit t.csv",
    "fit t.csv --json",
    "fit y~x t.csv --by g --csv",
    "predict model.json t.csv",
    "score model.json t.csv",
    "merge moments.json",
    "cost y~x t.csv --at 1,2",
    "descend y~x t.csv --rate 0.001 --steps 5000 --log-every 1",
    "minimize x^2 --grid 0:1:0.5",
    "curve y~a*x t.csv",
    "simulate x=row --rows 100000",
]
SAVING = [
    "fit t.csv --save out.json",
    "fit t.csv --save-moments out.json",
    "fit t.csv --residuals out.csv",
    "fit t.csv --report out.html",
    "fit y~x t.csv --plot out.svg",
    "minimize x^2 --start 1 --rate 0.01 --steps 500 --trace out.csv",
]
ENDLESS = "minimize x^2 --start 1 --rate 1 --steps 1e12 --log-every 100 --trace out.csv"


@pytest.fixture(autouse=True)
def files(fitline):
    fitline.write("t.csv", "x,g,y\n" + "".join(f"{i % 7},{'ab'[i % 2]},{i % 5}\n" for i in range(200)))
    fitline.run("fit", "t.csv", "--save", "model.json", "--save-moments", "moments.json")


def start(fitline, line, **options):
    return subprocess.Popen(
        [fitline.program, *shlex.split(line)],
        cwd=fitline.folder,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def limit(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


@pytest.mark.parametrize("line", PRINTING)
def test_output_to_a_full_disk_is_one_error(fitline, line):
    with open("/dev/full", "w") as full, start(fitline, line, stdout=full) as process:
        assert process.stderr.read() == "fitline: error: cannot write the output: No space left on device\n"
    assert process.returncode == 1


@pytest.mark.parametrize("line", PRINTING)
@pytest.mark.parametrize("ignores_signal", [False, True])
def test_a_closed_pipe_ends_the_command_quietly_or_with_one_error(fitline, line, ignores_signal):
    reading, writing = os.pipe()
    os.close(reading)
    with start(fitline, line, stdout=writing, restore_signals=not ignores_signal) as process:
        os.close(writing)
        said = process.stderr.read()
    failure = (1, "fitline: error: cannot write the output: Broken pipe\n")
    assert (process.returncode, said) == (failure if ignores_signal else (-signal.SIGPIPE, ""))


@pytest.mark.parametrize("line", SAVING)
def test_a_file_that_outgrows_its_limit_is_an_error_and_the_old_one_stays(fitline, line):
    arguments = line.split()
    fitline.run(*arguments)
    size = (fitline.folder / arguments[-1]).stat().st_size
    fitline.write(arguments[-1], "old")
    before = contents(fitline.folder)
    done = fitline.run(*arguments, status=1, preexec_fn=limit(resource.RLIMIT_FSIZE, size - 1))
    assert "File too large" in done.stderr and contents(fitline.folder) == before


def has_unnamed_files(folder):
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        return False
    return True


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_during_a_save_leaves_the_old_file_and_nothing_else(fitline, number):
    fitline.write("out.csv", "old")
    before = contents(fitline.folder)
    with start(fitline, ENDLESS, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(number)
    assert process.returncode == -number
    assert (fitline.folder / "out.csv").read_text() == "old"
    assert contents(fitline.folder) == before or not has_unnamed_files(fitline.folder)


@pytest.fixture
def as_a_user(fitline):
    """Permissions do not bind root, who therefore runs a copy of the program as nobody."""
    with tempfile.TemporaryDirectory() as folder:
        fitline.folder = Path(shutil.copytree(fitline.folder, folder, dirs_exist_ok=True))
        fitline.folder.chmod(0o777)
        fitline.program = shutil.copy(fitline.program, folder)
        yield {"user": 65534} if os.getuid() == 0 else {}


def test_a_file_that_may_not_be_read_or_written_is_named(fitline, as_a_user):
    for name in ("model.json", "moments.json"):
        (fitline.folder / name).chmod(0)
    (fitline.folder / "shut").mkdir(0o555)
    for line, message in {
        "fit t.csv model.json": "cannot open model.json",
        "predict model.json t.csv": "cannot open model.json",
        "merge moments.json": "cannot open moments.json",
        "fit t.csv --save model.json": "cannot write model.json",
        "fit t.csv --save shut/model.json": "cannot write shut/model.json",
    }.items():
        assert f"{message}: Permission denied" in fitline.error(*line.split(), **as_a_user)


def test_a_pipe_needs_no_temporary_folder_unless_it_is_read_twice(fitline):
    rows = "x,y\n" + "1,2\n2,5\n3,5\n" * 300_000
    options = {"stdin": rows, "env": os.environ | {"TMPDIR": "absent"}}
    assert fitline.json("fit", "-", **options)["n"] == 900_000
    assert "TMPDIR" in fitline.error("fit", "-", "--se", "hc1", **options)


@pytest.mark.skipif(bool(os.environ.get("FITLINE_SANITIZE")), reason="sanitizers need vast address space")
@pytest.mark.parametrize(
    "line",
    ["fit y~x+factor(k) long.csv --se hc1", "fit y~x long.csv --loss absolute", "predict wide.json x=1 k=1"],
)
def test_any_cap_on_memory_gives_the_usual_result_or_says_so(fitline, line):
    fitline.write("long.csv", "x,k,y\n" + "".join(f"{i % 97},{i % 300},{i % 89}\n" for i in range(150_000)))
    fitline.run("fit", "y ~ x + factor(k)", "long.csv", "--save", "wide.json")
    usual = fitline.run(*line.split()).stdout
    statuses = set()
    for size in range(4 << 20, 400 << 20, 400 << 10):
        cap = limit(resource.RLIMIT_AS, size)
        with start(fitline, line + " --threads 2", stdout=subprocess.PIPE, preexec_fn=cap) as process:
            printed, said = process.communicate()
        if process.returncode == 127:  # too little to load the program
            continue
        assert (
            printed == usual if process.returncode == 0 else process.returncode == 1 and "memory" in said
        ), (size, said)
        statuses.add(process.returncode)
        if process.returncode == 0:
            break
    assert statuses == {0, 1}
