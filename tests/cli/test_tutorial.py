"""Runs the commands of docs/tutorial.md, and checks that they print what it shows."""

import re
import shlex
import subprocess

from pytest import approx

NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")


def words_and_numbers(text):
    return NUMBER.sub("#", text).split(), [float(number) for number in NUMBER.findall(text)]


def test_every_command_prints_what_the_tutorial_shows(fitline):
    (fitline.folder / "examples").symlink_to(fitline.root / "examples")
    page = (fitline.root / "docs/tutorial.md").read_text()
    sessions = re.findall(r"```console\n\$ fitline (.*?)\n(.*?)```", page, re.DOTALL)
    assert len(sessions) == page.count("$ fitline") > 10
    for line, shown in sessions:
        command, _, cut = line.replace(".png", ".json").partition(" | ")
        lines = fitline.run(*shlex.split(command)).stdout.splitlines()
        if cut:
            tool, _, count = cut.split()
            lines = lines[: int(count)] if tool == "head" else lines[-int(count) :]
        words, numbers = words_and_numbers(shown)
        # What is left at a minimum is rounding, which differs between processors.
        assert words_and_numbers("\n".join(lines)) == (words, approx(numbers, rel=1e-5, abs=1e-9)), command
    assert re.findall(r"--plot (\S+\.png)", page) == re.findall(r"\(images/(\S+)\)", page)


def test_the_example_in_c_reaches_the_minimum_both_ways(fitline):
    printed = subprocess.check_output([fitline.program.parent / "example_own_function"], text=True)
    assert "Adam end at (1.00, 1.00)" in printed
    assert "L-BFGS ends at (1.000000, 1.000000)" in printed
