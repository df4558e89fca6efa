"""The tree is as its docs say."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_each_folder_uses_only_those_above_it_in_the_architecture():
    order = re.findall(r"^\| `src/(\w+)`", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert sorted(order) == sorted(folder.name for folder in (ROOT / "src").iterdir())
    for place, folder in enumerate(order):
        for source in (ROOT / "src" / folder).rglob("*.[ch]*"):
            used = re.findall(r'#include "(\w+)/', source.read_text())
            assert set(used) <= set(order[: place + 1]), source


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_link_in_the_docs_leads_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, name, anchor)
