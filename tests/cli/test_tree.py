"""The tree is as its docs say."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SRC = ROOT / "src"
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def includes(source):
    return re.findall(r'#include "(\w+/[\w/.]+)"', source.read_text())


def test_each_folder_uses_only_those_above_it_in_the_architecture():
    order = re.findall(r"^\| `src/([\w/]+)`", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert all((SRC / name).is_dir() for name in order)

    def place(path):
        """A subfolder with no row of its own counts as the folder that holds it."""
        listed = [str(folder) for folder in Path(path).parents if str(folder) in order]
        assert listed, f"no row of the architecture covers {path}"
        return order.index(listed[0])

    for source in SRC.rglob("*.[ch]*"):
        own = place(source.relative_to(SRC))
        assert [header for header in includes(source) if place(header) > own] == [], source


def test_the_optimizer_knows_nothing_of_data_or_models():
    used = {header.split("/")[0] for source in SRC.glob("optimize/**/*.[ch]") for header in includes(source)}
    assert "optimize" in used and used <= {"base", "platform", "kernels", "linalg", "expr", "optimize"}


def test_only_the_platform_folder_includes_system_headers():
    standard = (
        "assert ctype errno fenv float inttypes limits locale math stdalign stdarg stdatomic stdbool stddef"
    )
    standard += " complex stdint stdio stdlib string time"
    libraries = (
        "cctz iconv jansson utf8proc zstd zstd_errors isa-l Random123 emmintrin immintrin cpuid arm_neon"
    )
    libraries += " expat minizip readstat"
    libraries += " gif_lib png"
    for source in (ROOT / "src").rglob("*.[ch]*"):
        if source.suffix in (".c", ".h", ".cpp") and source.parent.name != "platform":
            used = re.findall(r"#\s*include <([\w-]+)[\w/]*\.h>", source.read_text())
            assert set(used) <= {*standard.split(), *libraries.split()}, source


def test_no_two_headers_share_a_guard():
    owners = {}
    for folder in ("src", "include", "cli", "python", "tests", "bench"):
        for header in (ROOT / folder).rglob("*.h"):
            guard = re.search(r"^#ifndef (\w+)\n#define \1$", header.read_text(), re.MULTILINE)
            assert guard and owners.setdefault(guard[1], header) == header, header


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_link_in_the_docs_leads_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, name, anchor)
