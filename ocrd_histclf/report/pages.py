"""The report's files inside a workspace. Data are scripts, as a browser lets a local page load no other files."""

import json
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import Any

from ocrd_histclf.domain import Line, Page, Record, Scan
from ocrd_histclf.formats.xml import whole_points
from ocrd_histclf.imaging.overlay import reduced
from ocrd_histclf.imaging.write import encode, for_browser

THUMBNAIL, PREVIEW = 240, 1800
DOCUMENT_SCRIPT, THUMBNAILS = "report/document.js", "report/thumbnails"


def _line_json(line: Line) -> dict[str, Any]:
    reading = line.reading
    return {
        "id": line.id,
        "outline": whole_points(line.outline).tolist(),
        "baseline": None if line.baseline is None else whole_points(line.baseline).tolist(),
        "text": reading and reading.text,
        "confidence": round(float(reading.confidence), 3) if reading and reading.confidence is not None else None,
        "original": line.original and line.original.text,
        **({"checked": line.checked} if line.checked else {}),
        "checked": line.checked or None,
    }


def page_json(page: Page) -> dict[str, Any]:
    """A page in plain JSON types, for the report and for the server's answers."""
    regions = [
        {
            "id": r.id,
            "kind": r.kind,
            "type": r.type,
            "outline": whole_points(r.outline).tolist(),
            "lines": list(map(_line_json, r.lines)),
        }
        for r in page.walk()
    ]
    stamps = [
        {
            **vars(stamp),
            "outline": whole_points(stamp.outline).tolist(),
            "confidence": round(float(stamp.confidence), 3),
        }
        for stamp in page.stamps
    ]
    plain = ("id", "number", "width", "height", "orientation", "language", "unreadable", "warnings", "text")
    return {
        **{name: getattr(page, name) for name in (*plain, "expected_accuracy", "unreliable")},
        "regions": regions,
        "stamps": stamps,
    }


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
        "is_insert": page.is_insert,
        "unreadable": bool(page.unreadable),
        "expected_accuracy": page.expected_accuracy,
        "unreliable": page.unreliable,
    }


def pictures(key: str, scan: Scan, image: str) -> Iterator[tuple[str, str, bytes]]:
    """The role, name and content of a thumbnail and, unless a browser can show the workspace's `image`, a copy."""
    yield "thumbnail", f"{THUMBNAILS}/{key}.jpg", encode(reduced(scan, THUMBNAIL)[0], ".jpg", quality=75)
    if not image.endswith((".jpg", ".jpeg", ".png")):
        suffix, content = for_browser(scan, quality=80)
        yield "picture", f"report/previews/{key}{suffix}", content


def _json(content: object) -> str:
    return json.dumps(content, separators=(",", ":"))


def page_script(page: Page) -> tuple[str, bytes]:
    """The name and the content of a page's data."""
    return f"report/pages/{page.id}.js", f"deliver({_json(page_json(page))});\n".encode()


def document_script(record: Record, pages: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """In pieces, as there may be thousands of pages."""
    yield f"deliver({{...{_json({**record.as_json(), 'path': record.path})},pages:["
    yield from (f"{_json(page)}," for page in pages)
    yield "]});\n"
