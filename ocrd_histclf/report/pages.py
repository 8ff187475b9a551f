"""The report's files inside a workspace. Data are scripts, as a browser lets a local page load no other files."""

import json
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from ocrd_histclf.domain import Line, Page, Record, Scan
from ocrd_histclf.formats.xml import whole_points
from ocrd_histclf.imaging.overlay import reduced
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.runtime.files import write_atomically

THUMBNAIL, PREVIEW = 240, 1800
DOCUMENT_SCRIPT = "report/document.js"


def _line_json(line: Line) -> dict[str, Any]:
    reading = line.reading
    return {
        "id": line.id,
        "outline": whole_points(line.outline).tolist(),
        "baseline": None if line.baseline is None else whole_points(line.baseline).tolist(),
        "text": reading and reading.text,
        "confidence": round(float(reading.confidence), 3) if reading and reading.confidence is not None else None,
        "original": line.original and line.original.text,
    }


def page_json(page: Page) -> dict[str, Any]:
    """A page in plain JSON types, for the report and for the server's answers."""
    regions = [
        {
            "id": r.id,
            "kind": r.kind,
            "outline": whole_points(r.outline).tolist(),
            "lines": list(map(_line_json, r.lines)),
        }
        for r in page.regions
    ]
    stamps = [
        {
            **vars(stamp),
            "outline": whole_points(stamp.outline).tolist(),
            "confidence": round(float(stamp.confidence), 3),
        }
        for stamp in page.stamps
    ]
    plain = ("id", "width", "height", "orientation", "language", "unreadable", "warnings", "text")
    return {**{name: getattr(page, name) for name in plain}, "regions": regions, "stamps": stamps}


def page_summary(page: Page) -> dict[str, Any]:
    confidences = [
        line.reading.confidence for line in page.lines if line.reading and line.reading.confidence is not None
    ]
    return {
        "lines": len(page.lines),
        "letters": len(page.text),
        "corrections": sum(line.original is not None for line in page.lines),
        "confidence": round(fmean(confidences), 3) if confidences else None,
        "stamps": [stamp.name for stamp in page.stamps],
        "language": page.language,
        "unreadable": bool(page.unreadable),
    }


def write_pictures(folder: Path, key: str, scan: Scan, image: str) -> dict[str, str]:
    """A thumbnail and, unless a browser can show the workspace's `image`, a preview. Returns the names of both."""
    names = {"thumbnail": f"report/thumbnails/{key}.jpg", "picture": image}
    write_atomically(folder / names["thumbnail"], encode(reduced(scan, THUMBNAIL)[0], ".jpg", quality=75))
    if not image.endswith((".jpg", ".jpeg", ".png")):
        names["picture"] = f"report/previews/{key}.jpg"
        write_atomically(folder / names["picture"], encode(reduced(scan, PREVIEW)[0], ".jpg", quality=80))
    return names


def _json(content: object) -> str:
    return json.dumps(content, separators=(",", ":"))


def write_page_script(folder: Path, page: Page) -> str:
    name = f"report/pages/{page.id}.js"
    write_atomically(folder / name, f"deliver({_json(page_json(page))});\n")
    return name


def write_document_script(folder: Path, record: Record, pages: Iterable[Mapping[str, Any]]) -> None:
    """The pages are written as they come, as there may be thousands."""
    head = f"deliver({{...{_json({**record.as_json(), 'path': record.path})},pages:["
    write_atomically(folder / DOCUMENT_SCRIPT, chain([head], (f"{_json(page)}," for page in pages), ["]});\n"]))
