"""Finds our results in a workspace, and writes them into its METS file."""

from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Classification, Record
from ocrd_histclf.formats.mets.attach import RESULT_PREFIX, attach_mods
from ocrd_histclf.formats.mets.read import MODS, PAGE_TYPE, list_files, open_mets, read_pages
from ocrd_histclf.formats.mods import EXTENSION, Finding, findings, mods_xml, put_findings
from ocrd_histclf.formats.page.read import read_finding
from ocrd_histclf.formats.page.upgrade import read_tree
from ocrd_histclf.formats.xml import Element, parse
from ocrd_histclf.runtime.files import write_atomically


def attach_results(path: Path, group: str | None = None) -> str:
    """Attach the newest classification, or that of `group`, and return the name of its group.

    The language and the stamps come from the newest PAGE files, since they may have been found after it.
    """
    if sockets := [entry for entry in path.parent.iterdir() if entry.is_socket()]:
        raise InputError(f"stop the METS Server first, or it will undo this; if none runs, delete {sockets[0]}")
    root = open_mets(path, keep_spaces=True)
    files = [entry for entry in list_files(root) if group in (None, entry[1])]
    results = [entry for entry in files if entry[0].startswith(RESULT_PREFIX) and not entry[2].is_remote]
    records = [(name, source, parse(file.path(path.parent))) for name, source, file in results]
    records = [record for record in records if record[2].find(f"{MODS}extension/{{{EXTENSION}}}*") is not None]
    newest = next((source for _, source, file in reversed(files) if file.mimetype == PAGE_TYPE), None)
    language, stamps = findings(_findings(root, newest, path.parent))
    if not (records or language or stamps):
        raise InputError(f"{path} has no results{f' in {group}' if group else ''}: run ocrd-histclf-classify first")
    file_id, source, mods = records[-1] if records else (None, newest, parse(mods_xml(Record("", Classification()))))
    put_findings(mods, language, stamps)
    section = attach_mods(root, mods, file_id)
    etree.indent(section, level=1)
    section.tail = root.text
    mode = path.stat().st_mode
    write_atomically(path.resolve(), etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True) + b"\n")
    path.chmod(mode)
    return str(source)


def _findings(root: Element, group: str | None, folder: Path) -> Iterator[Finding]:
    for page in read_pages(root):
        if (file := page.files.get(group or "")) and file.mimetype == PAGE_TYPE and not file.is_remote:
            yield read_finding(read_tree(file.path(folder)))
