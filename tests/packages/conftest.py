"""Uses the packages as a user would: outside the checkout, with nothing of it in the environment."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FITLINE_BUILD", ROOT / "build"))
LEAKS = ("FITLINE_", "PYTHONPATH", "LD_LIBRARY_PATH", "MAKE", "DESTDIR")


class User:
    root = ROOT
    build = BUILD
    other_formats = tuple(ROOT / "tests/formats" / name for name in ("parts", "line.xlsx", "line.sav"))

    def __init__(self, folder):
        self.folder = folder
        (folder / "line.csv").write_text("x,y\n1,2\n2,5\n3,5\n")  # y = 1 + 1.5 x

    def attempt(self, *arguments, **variables):
        clean = {name: value for name, value in os.environ.items() if not name.startswith(LEAKS)}
        return subprocess.run(
            [str(argument) for argument in arguments],
            cwd=self.folder,
            env=clean | {name: str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
            timeout=900,
        )

    def run(self, *arguments, **variables):
        done = self.attempt(*arguments, **variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def make(self, *arguments):
        self.run("make", "-C", ROOT, f"BUILD={BUILD}", *arguments)

    def package(self, pattern):
        (path,) = (BUILD / "dist").glob(pattern)
        return path

    def check_command(self, program):
        fit = json.loads(self.run(program, "fit", "line.csv", "--json", "--plot", "command.html"))
        assert [row["estimate"] for row in fit["coefficients"]] == pytest.approx([1, 1.5])
        assert "plotly.js v" in (self.folder / "command.html").read_text()
        fit = json.loads(self.run(program, "fit", "y ~ x", *self.other_formats, "--json"))
        assert fit["n"] == 18 and fit["coefficients"][1]["estimate"] == pytest.approx(1.5)


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation, staged and then moved, so that nothing in it can lean on where it was put."""
    folder = tmp_path_factory.mktemp("installed")
    User(folder).make("install", f"DESTDIR={folder}/stage", "PREFIX=/opt/first")
    return (folder / "stage/opt/first").rename(folder / "moved")
