"""Runs the built command in a scratch folder."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FITLINE_BUILD", ROOT / "build"))


class Command:
    program = BUILD / "fitline"
    root = ROOT

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run(self, *arguments, stdin=b"", status=0, **options):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            timeout=120,
            **options,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def error(self, *arguments, status=1, **options):
        done = self.run(*arguments, status=status, **options)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture
def fitline(tmp_path):
    return Command(tmp_path)
