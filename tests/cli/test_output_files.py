"""A saved file stays the file that it was: its links, owner, mode and place in a stream."""

import json
import os
import shlex
import stat
import subprocess

import pytest
from conftest import BUILD

ROWS = "x,y\n1,2\n2,5\n3,5\n4,9\n"


@pytest.fixture(params=["fitline", "tests/fitline_posix_only"])
def fitline(request, fitline):
    fitline.program = BUILD / request.param
    fitline.write("t.csv", ROWS)
    return fitline


def is_model(path):
    return json.loads(path.read_text())["format"] == "fitline model"


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "/dev/fd/7", "link"])
@pytest.mark.parametrize("redirection", [">", ">>"])
def test_a_descriptor_is_written_where_it_stands(fitline, name, redirection):
    (fitline.folder / "link").symlink_to("/dev/stdout")
    fitline.write("log", "earlier\n")
    table = fitline.run("fit", "t.csv", "--residuals", "r.csv").stdout
    residuals = (fitline.folder / "r.csv").read_text()
    line = f"(echo before; {shlex.quote(str(fitline.program))} fit t.csv --residuals {name} 7>&1; echo after)"
    subprocess.run(f"{line} {redirection} log", shell=True, cwd=fitline.folder, check=True)
    start = "earlier\nbefore\n" if redirection == ">>" else "before\n"
    got = (fitline.folder / "log").read_text()
    assert got in (f"{start}{residuals}{table}after\n", f"{start}{table}{residuals}after\n")


def test_a_chain_of_links_is_followed_to_a_file_that_does_not_exist_yet(fitline):
    (fitline.folder / "runs").mkdir()
    (fitline.folder / "latest").symlink_to("runs/last")
    (fitline.folder / "runs/last").symlink_to("7")
    for _ in ("new", "replaced"):
        fitline.run("fit", "t.csv", "--save", "latest")
        assert (fitline.folder / "latest").is_symlink() and (fitline.folder / "runs/last").is_symlink()
        assert is_model(fitline.folder / "runs/7")


@pytest.mark.parametrize("target, reason", [("link", "symbolic links"), ("absent/m.json", "No such file")])
def test_a_link_that_leads_nowhere_is_an_error_and_stays(fitline, target, reason):
    (fitline.folder / "link").symlink_to(target)
    assert reason in fitline.error("fit", "t.csv", "--save", "link")
    assert os.readlink(fitline.folder / "link") == target


def test_owner_and_mode_are_kept_and_a_new_file_follows_the_umask(fitline):
    saved = fitline.folder / "m.json"
    fitline.run("fit", "t.csv", "--save", saved, umask=0o027)
    assert stat.S_IMODE(saved.stat().st_mode) == 0o640
    owner = (12345, 54321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(saved, *owner)
    mode = 0o2674 if os.geteuid() == 0 else 0o674  # anyone else's write clears the set-group-ID bit
    saved.chmod(mode)
    fitline.run("fit", "t.csv", "--save", saved, umask=0o077)
    now = saved.stat()
    assert (now.st_uid, now.st_gid, stat.S_IMODE(now.st_mode)) == (*owner, mode)


def test_another_name_of_the_file_sees_the_new_content(fitline):
    fitline.write("m.json", "old and long " * 1000)
    os.link(fitline.folder / "m.json", fitline.folder / "other.json")
    fitline.run("fit", "t.csv", "--save", "m.json")
    assert is_model(fitline.folder / "other.json")
    assert sorted(os.listdir(fitline.folder)) == ["m.json", "other.json", "t.csv"]


@pytest.mark.parametrize("spell", [lambda number: number, lambda number: f"{number}.0"])
def test_a_model_opens_however_its_whole_numbers_are_spelled(fitline, spell):
    """As jq writes 1.4e19 in full, and as other tools write 4 as 4.0."""
    fitline.run("fit", "-", "--save", "m.json", stdin="x,y\n1,2e19\n2,7e19\n3,5e19\n4,1.4e20\n")
    want = fitline.json("predict", "m.json", "x=5", "--interval=prediction")

    def respell(text):
        return f"<{spell(int(float(text)))}>" if float(text).is_integer() else float(text)

    model = json.loads((fitline.folder / "m.json").read_text(), parse_int=respell, parse_float=respell)
    fitline.write("m.json", json.dumps(model).replace('"<', "").replace('>"', ""))
    assert fitline.json("predict", "m.json", "x=5", "--interval=prediction") == want


@pytest.mark.parametrize(
    "command, option", [("fit", "--save"), ("fit", "--fixed-effects"), ("descend", "--trace")]
)
def test_a_dash_is_not_taken_for_the_name_of_a_file(fitline, command, option):
    fitline.write("d.csv", "x,y\n1,2\n2,3\n3,5\n")
    assert f"{option} needs a file" in fitline.error(command, "y ~ x", "d.csv", option, "-", status=2)
