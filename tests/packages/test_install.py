"""make install, make uninstall and the Debian package."""

import re
from pathlib import Path

import pytest

PROGRAM = Path(__file__).with_name("consumer")


def libraries(prefix):
    return next(prefix.rglob("libfitline.a")).parent


def test_the_installed_command_fits_and_draws(user, prefix):
    user.check_command(prefix / "bin/fitline")


def test_a_program_builds_by_pkg_config_and_finds_plotly_through_the_library(user, prefix):
    flags = user.run(
        "pkg-config", "--cflags", "--libs", "fitline", PKG_CONFIG_PATH=libraries(prefix) / "pkgconfig"
    )
    user.run(
        "cc", "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", PROGRAM / "slope.c", *flags.split()
    )
    assert user.run("./a.out", "line.csv", "page.html", LD_LIBRARY_PATH=libraries(prefix)) == "1.5\n"
    assert "plotly.js v" in (user.folder / "page.html").read_text()


def test_a_program_links_statically_by_pkg_config(user, prefix):
    flags = user.run(
        "pkg-config",
        "--static",
        "--cflags",
        "--libs",
        "fitline",
        PKG_CONFIG_PATH=libraries(prefix) / "pkgconfig",
    )
    user.run("cc", PROGRAM / "slope.c", *flags.replace("-lfitline", "-l:libfitline.a").split())
    assert user.run("./a.out", "line.csv") == "1.5\n"


def test_a_program_builds_by_find_package_against_either_library(user, prefix):
    user.run("cmake", "-S", PROGRAM, "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    user.run("cmake", "--build", "out")
    for name in ("shared", "static"):
        assert user.run(f"out/{name}", "line.csv") == "1.5\n"
        assert ("libfitline" in user.run("ldd", f"out/{name}")) == (name == "shared")


def test_uninstalling_takes_away_all_that_was_installed_and_nothing_else(user):
    home = user.folder / "a prefix"
    other = home / "bin/other"
    other.parent.mkdir(parents=True)
    other.touch()
    user.make("install", f"DESTDIR={user.folder}", "PREFIX=/a prefix")
    assert (home / "bin/fitline").exists()
    user.make("uninstall", f"DESTDIR={user.folder}", "PREFIX=/a prefix")
    assert [path for path in home.rglob("*") if not path.is_dir() or "fitline" in path.name] == [other]


def test_the_man_page_sets_cleanly_and_has_every_option_and_example(user, prefix):
    done = user.attempt("groff", "-man", "-ww", "-Tutf8", "-P-cbou", prefix / "share/man/man1/fitline.1")
    assert done.stderr == ""
    program = prefix / "bin/fitline"
    for command in re.findall(r"^  fitline (\w+) ", user.run(program, "--help"), re.MULTILINE):
        parts = re.findall(r"^  (--\S+|fitline .*)", user.run(program, command, "--help"), re.MULTILINE)
        assert parts and [part for part in parts if part not in done.stdout] == []


@pytest.fixture
def deb(user):
    return user.package("*.deb")


def test_the_debian_package_holds_a_working_installation(user, deb):
    user.run("dpkg-deb", "--extract", deb, "root")
    user.check_command("root/usr/bin/fitline")
    documents = ("doc/fitline/copyright", "doc/fitline/changelog.gz")
    for name in ("man/man1/fitline.1.gz", "zsh/vendor-completions/_fitline", *documents):
        assert (user.folder / "root/usr/share" / name).exists()


def test_the_debian_package_depends_on_its_libraries_but_not_on_their_headers(user, deb):
    depends = user.run("dpkg-deb", "--field", deb, "Depends")
    for library in ("libc6", "libisal", "libjansson", "libstdc++", "libutf8proc", "libzstd"):
        assert library in depends
    assert "-dev" not in depends
