"""Without Linux's extras the command gives the same bytes. test_output_files.py has its saving."""

import gzip

import pytest
from conftest import BUILD

ROWS = "x,g,y\n" + "".join(f"{i % 101},{'abc'[i % 3]},{i * i % 89}\n" for i in range(150_000))


@pytest.mark.parametrize("options", [["--se=hc3", "--threads=3"], ["--by=g"], ["--plot=-"]])
def test_threads_pipes_and_child_processes_need_only_posix(fitline, options):
    piped = gzip.compress(ROWS.encode(), 1)
    want = fitline.run("fit", "y ~ x", "-", *options, stdin=piped).stdout
    fitline.program = BUILD / "tests/fitline_posix_only"
    assert fitline.run("fit", "y ~ x", "-", *options, stdin=piped).stdout == want
