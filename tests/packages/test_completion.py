"""Each shell is given a line and a tab, with the installed completion."""

import os
import pty
import select
import subprocess

import pytest

SET_UP = {
    "bash": (["--norc"], "source {share}/bash-completion/completions/fitline"),
    "zsh": (["-f"], "fpath+={share}/zsh/site-functions; autoload compinit; compinit -u -D"),
    "fish": (["--no-config"], "source {share}/fish/vendor_completions.d/fitline.fish"),
}
# Each line as it is typed, and the word that the tab must leave.
LINES = {
    "fitline sim": "simulate",
    "fitline fit --weig": "--weights",
    "fitline fit --se new": "newey-west",
    "fitline fit --se=new": "--se=newey-west",
    "fitline fit --se lin": "lin",
    "fitline fit --save li": "line.csv",
    "fitline fit --json li": "line.csv",
    "fitline descend --cost ha": "half-mse",
    "fitline merge --weig": "--weig",
}


@pytest.mark.parametrize("shell", SET_UP)
def test_a_tab_completes_commands_options_choices_and_files(user, prefix, shell):
    stand_in = user.folder / "bin/fitline"
    stand_in.parent.mkdir()
    stand_in.write_text('#!/bin/sh\nfor last; do :; done\necho "${last%=}" >>words\n')
    stand_in.chmod(0o755)
    options, set_up = SET_UP[shell]
    typed = [set_up.format(share=prefix / "share"), *(line + "\t" for line in LINES), "exit"]
    variables = {"PATH": f"{stand_in.parent}:{os.environ['PATH']}", "HOME": str(user.folder), "TERM": "vt100"}
    terminal, its_end = pty.openpty()
    with subprocess.Popen(
        ["setsid", "--ctty", "--wait", shell, *options],
        cwd=user.folder,
        env=variables,
        stdin=its_end,
        stdout=its_end,
        stderr=its_end,
    ) as process:
        os.write(terminal, "".join(line + "\n" for line in typed).encode())
        while process.poll() is None:
            if select.select([terminal], [], [], 0.05)[0]:
                os.read(terminal, 65536)
    assert (user.folder / "words").read_text().split() == list(LINES.values())
