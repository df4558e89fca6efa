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


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_link_in_the_docs_leads_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, name, anchor)
