"""Finds our results in a workspace, and writes them into its METS file."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

from lxml import etree

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Classification, Record
from ocrd_histclf.formats.mets.attach import (
    RESULT_PREFIX,
    SECTION_ID,
    STATUS,
    add_section,
    attach_mods,
    digest,
    own_sections,
    stated_digest,
    with_section,
)
from ocrd_histclf.formats.mets.read import METS, MODS, PAGE_TYPE, list_files, open_mets, read_pages
from ocrd_histclf.formats.mods import ESTIMATES, Finding, findings, mods_xml, put_findings
from ocrd_histclf.formats.page.schema import PC
from ocrd_histclf.formats.page.text import text_of
from ocrd_histclf.formats.page.tree import get_labels
from ocrd_histclf.formats.page.upgrade import read_tree
from ocrd_histclf.formats.xml import VERSION, Element, parse, tidy
from ocrd_histclf.runtime.files import write_atomically

UNCHECKED_RELEASES = ("0.1.0", "0.2.0")


def attach_results(path: Path, group: str | None = None, overwrite: bool = False) -> str:
    """Attach the newest classification, or that of `group`, and return the name of its group.

    The language and the stamps come from the newest PAGE files, since they may have been found after it.
    """
    if sockets := [entry for entry in path.parent.iterdir() if entry.is_socket()]:
        raise InputError(f"stop the METS Server first, or it will undo this; if none runs, delete {sockets[0]}")
    before = path.read_bytes() if path.is_file() else None
    root = open_mets(path, keep_spaces=True)
    records, groups = _records(root, path.parent, group), _page_groups(root, group)
    language, stamps = findings(_findings(root, groups[0], path.parent) if groups else ())
    if not (records or language or stamps):
        raise InputError(f"{path} has no results{f' in {group}' if group else ''}: run ocrd-histclf-classify first")
    if not overwrite:
        _refuse_edits(root, path)
    file_id, source, mods = records[-1] if records else (None, groups[0], _empty_record())
    put_findings(mods, language, stamps)
    old = digest(root), list(map(stated_digest, own_sections(root)))
    section = attach_mods(root, mods, file_id)
    if old != (digest(root), [stated_digest(section)]):
        content = with_section(root, section)
        if path.read_bytes() != before:
            raise InputError(f"{path} was changed while its results were read, and is left as it is: try again")
        mode = path.stat().st_mode
        write_atomically(path.resolve(), content)
        path.chmod(mode)
    return source


def _records(root: Element, folder: Path, group: str | None = None) -> list[tuple[str, str, Element]]:
    """Our MODS files with their ids and groups, the newest last."""
    files = (entry for entry in list_files(root) if group in (None, entry[1]) and not entry[2].is_remote)
    found = ((name, use, parse(file.path(folder))) for name, use, file in files if name.startswith(RESULT_PREFIX))
    return [record for record in found if record[2].find(f"{MODS}extension/{ESTIMATES}") is not None]


def _page_groups(root: Element, group: str | None = None) -> list[str]:
    """The groups that have PAGE files, the newest first."""
    groups = [use for _, use, file in list_files(root) if file.mimetype == PAGE_TYPE and group in (None, use)]
    return list(dict.fromkeys(reversed(groups)))


def _empty_record(version: str = VERSION) -> Element:
    return parse(mods_xml(Record("", Classification())).replace(VERSION.encode(), version.encode()))


def _refuse_edits(root: Element, path: Path) -> None:
    for section in own_sections(root):
        stated = stated_digest(section)
        if digest(section) not in ([stated] if stated else _unchecked_digests(root, path.parent)):
            cause = "was edited" if stated else "differs from the workspace's results, so it may have been edited"
            raise InputError(f"{path} is left as it is: its section {SECTION_ID} {cause}. --overwrite replaces it")


def _unchecked_digests(root: Element, folder: Path) -> Iterator[str]:
    """Releases without a checksum attached one of the records as it is, with the findings of one of the groups."""
    records = [mods for _, _, mods in _records(root, folder)] + list(map(_empty_record, UNCHECKED_RELEASES))
    for group in (None, *_page_groups(root)):
        language, stamps = findings(_findings(root, group, folder))
        for mods in map(deepcopy, records):
            put_findings(mods, language, stamps)
            yield digest(add_section(etree.Element(METS + "mets"), SECTION_ID, mods, STATUS=STATUS))


def read_finding(page: Element) -> Finding:
    """Only a language and names of stamps that we found count."""
    texts = filter(None, (tidy(text_of(line)) for line in page.iter(PC + "TextLine")))
    names = [get_labels(region, "stamp").get("name") for region in page.iter(PC + "GraphicRegion")]
    is_insert = get_labels(page, "classification").get("no-vote") == "insert"
    return Finding(get_labels(page, "language").get("iso639-2b"), len("\n".join(texts)), names, is_insert)


def _findings(root: Element, group: str | None, folder: Path) -> Iterator[Finding]:
    for page in read_pages(root):
        if (file := page.files.get(group or "")) and file.mimetype == PAGE_TYPE and not file.is_remote:
            yield read_finding(read_tree(file.path(folder)))
