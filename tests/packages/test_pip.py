"""The wheel, which was built from the sdist, and pip's own build from a repository."""

import re
import zipfile

import pytest

SCRIPT = """
import sys
import fitline
assert fitline.fit("y ~ x", sys.argv[1:]).to_dict()["n"] == 18
model = fitline.fit("y ~ x", "line.csv")
model.plot("python.html")
print(model.to_dict()["coefficients"][1]["estimate"])
"""


def install(user, what):
    user.run("python3", "-m", "venv", "environment")
    user.run("environment/bin/pip", "install", "--no-compile", what)
    return user.folder / "environment"


def check_installation(user, environment):
    slope = user.run(environment / "bin/python", "-c", SCRIPT, *user.other_formats)
    assert float(slope) == pytest.approx(1.5)
    assert "plotly.js v" in (user.folder / "python.html").read_text()
    user.check_command(environment / "bin/fitline")
    assert (environment / "bin/fitline").read_bytes().startswith(b"\x7fELF")
    installed = set(
        re.findall(r"^([\w-]+)==", user.run(environment / "bin/pip", "list", "--format=freeze"), re.MULTILINE)
    )
    assert installed - {"pip", "setuptools"} == {"fitline", "numpy"}


def test_the_wheel_works_on_its_own_libraries_and_uninstalls_whole(user):
    environment = install(user, user.package("*-cp311-abi3-manylinux*.whl"))
    check_installation(user, environment)
    for binary in (environment / "bin/fitline", next(environment.rglob("_core.abi3.so"))):
        found = re.findall(r"lib(?:isal|jansson|utf8proc|zstd)\S* => (\S+)", user.run("ldd", binary))
        assert len(found) == 4 and all(path.startswith(str(environment)) for path in found)
    user.run(environment / "bin/pip", "uninstall", "--yes", "fitline")
    assert [path for path in environment.glob("**/*fitline*") if path.is_file()] == []


def test_the_wheel_has_the_licence_of_all_that_it_bundles(user):
    names = zipfile.ZipFile(user.package("*.whl")).namelist()
    bundled = re.findall(r"fitline\.libs/lib(\w+?)\d*-", " ".join(names))
    bundled += ["expat1", "minizip", "readstat", "png", "gif"]
    notices = [f"licenses/{name}.txt" for name in [*bundled, "liblz4-1", "zlib1g", "libgomp1"]] + [
        "carquet/LICENSE",
        "licenses/LICENSE",
        "plotly.min.js.LICENSE.txt",
    ]
    assert bundled and [notice for notice in notices if not any(n.endswith(notice) for n in names)] == []


@pytest.fixture
def repository(user):
    """The checkout as it stands, with what is not yet committed."""
    user.run("git", "init", "--quiet", "--bare", "fitline.git")
    git = ["git", f"--git-dir={user.folder}/fitline.git", f"--work-tree={user.root}", "-C", user.root]
    user.run(*git, "add", "--all")
    user.run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "--message=test")
    return f"git+file://{user.folder}/fitline.git"


def test_pip_builds_from_a_repository(user, repository):
    check_installation(user, install(user, repository))


@pytest.mark.parametrize(
    "lack", [{"PKG_CONFIG_LIBDIR": "/nonexistent", "PKG_CONFIG_PATH": ""}, {"CXX": "/nonexistent/c++"}]
)
def test_a_build_that_lacks_something_gives_the_line_that_installs_it(user, lack):
    done = user.attempt("cmake", "-S", user.root, "-B", "out", "-DFITLINE_PYTHON=ON", **lack)
    assert done.returncode != 0
    assert re.search(r"sudo apt-get install .*g\+\+ .*libisal-dev .*python3-dev\n", done.stderr)
