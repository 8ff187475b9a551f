"""Looks into the output folder of a run."""

import csv
import re
from contextlib import chdir


def contents(folder):
    """Every file but the run's own notes, without the times of creation."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".histclf" not in path.parts)
    return {path.relative_to(folder): re.sub(rb"\d{4}-\d\d-\d\dT[\d:.+Z]+", b"", path.read_bytes()) for path in files}


def versions(folder, pattern="*/OCR-D-OCR/*.xml"):
    return {path: (path.stat().st_mtime_ns, path.stat().st_ino) for path in folder.glob(pattern)}


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def texts(workspace):
    return [path.read_text() for path in sorted(workspace.glob("OCR-D-OCR-TXT/*"))]


def assert_valid(workspace):
    from ocrd import Resolver
    from ocrd_validators import WorkspaceValidator

    with chdir(workspace):
        strict = {"page_strictness": "strict", "page_coordinate_consistency": "both"}
        report = WorkspaceValidator.validate(Resolver(), str(workspace / "mets.xml"), **strict)
    assert report.is_valid, report.to_xml()
