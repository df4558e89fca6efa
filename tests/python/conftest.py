"""The example data, a scratch folder, and the command, whose answers are the ones to expect."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FITLINE_BUILD", ROOT / "build")).resolve()


class Command:
    def text(self, *arguments):
        done = subprocess.run([BUILD / "fitline", *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode in (0, 3), done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))


@pytest.fixture
def command():
    return Command()


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def homes():
    return ROOT / "examples/homes.csv"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
