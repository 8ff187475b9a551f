"""The README's first commands, and the links of the README, the changelog and the manual."""

import re
import shlex
from pathlib import Path

import pytest

from fakes import histclf

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").glob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL], ids=lambda page: page.name)
def test_every_relative_link_leads_to_its_file_and_heading(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_links_to_every_page_of_the_manual():
    linked = {path for path, _ in links(ROOT / "README.md")}
    assert [page.name for page in MANUAL if page.resolve() not in linked] == []


def test_the_readmes_first_commands_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    commands = re.findall(r"^histclf ((?:run|search|export) .*)", (ROOT / "README.md").read_text("utf-8"), re.M)
    _, found, _ = (histclf(*shlex.split(command, comments=True)).stdout for command in commands)
    assert "Library" in found and {"page.pdf", "page.tei.xml", "manifest.json"} <= {
        p.name for p in tmp_path.glob("site/*")
    }
