"""Links between the pages and the code lead somewhere, and the README leads to every page."""

import re
from pathlib import Path

import pytest
from program import ROOT

FOLDERS = "docs", "examples", "share", "packaging", "configs", "jobs", "bench"
PAGES = sorted([*ROOT.glob("*.md"), *(p for f in FOLDERS for p in (ROOT / f).rglob("*.md"))])


def prose(path):
    return re.sub(r"(?ms)^```.*?^```|^    [^\n]*", "", path.read_text(encoding="utf-8"))


def links(text):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", text))


def anchors(path):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(path))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(folder, link):
    name, _, anchor = link.partition("#")
    return (folder / name).exists() and (not anchor or anchor in anchors(folder / name))


def broken_links(page):
    return [
        link
        for link in links(prose(page))
        if "://" not in link
        and not leads_somewhere(page.parent, page.name + link if link.startswith("#") else link)
    ]


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `x` key\n[a](#the-x-key) [b](a.md#y) [`c`](b.md) `[d](e)`\n")
    assert broken_links(page) == ["a.md#y", "b.md"]


@pytest.mark.parametrize("page", [str(page.relative_to(ROOT)) for page in PAGES])
def test_every_link_and_anchor_resolves(page):
    assert broken_links(ROOT / page) == []


def test_the_readmes_table_lists_every_page():
    rows = [line for line in prose(ROOT / "README.md").splitlines() if line.startswith("| [")]
    listed = {Path(link) for link in links("\n".join(rows))}
    assert {page.relative_to(ROOT) for page in (ROOT / "docs").glob("*.md")} - listed == set()


def test_every_source_file_that_a_page_names_exists():
    pattern = r"`((?:src|tests|bench|scripts|configs|jobs)/[a-z0-9_./-]*)`"
    named = {(page.name, name) for page in PAGES for name in re.findall(pattern, prose(page))}
    assert len(named) > 20
    assert {(page, name) for page, name in named if not (ROOT / name).exists()} == set()


def test_every_page_that_the_code_names_exists():
    folders = "analysis/spanmix_analysis", "bench", "cmake", "include", "jobs", "packaging"
    files = [ROOT / "CMakeLists.txt", ROOT / "pyproject.toml"]
    for folder in (*folders, "python", "scripts", "src", "tests"):
        files += [p for p in (ROOT / folder).rglob("*") if p.is_file() and p.suffix != ".pyc"]
    named = {
        (path, name.decode())
        for path in files
        for name in re.findall(rb"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_bytes())
    }
    assert len(named) > 20
    assert {(path, name) for path, name in named if not leads_somewhere(ROOT, name)} == set()
