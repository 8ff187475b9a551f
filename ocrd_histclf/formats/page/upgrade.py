"""Brings PAGE of any schema version, and Transkribus's tables, to the structure of 2019."""

import re
from pathlib import Path

import cv2
import numpy as np
from lxml import etree

from ocrd_histclf.api import InputError
from ocrd_histclf.api.errors import about
from ocrd_histclf.domain import Points
from ocrd_histclf.domain.geometry import THINNEST_LINE, thickness
from ocrd_histclf.formats.page.schema import NAMESPACE, PC, REGIONS, SEGMENTS
from ocrd_histclf.formats.page.tree import child, free_ids, points_of, put_outline
from ocrd_histclf.formats.xml import Element, add, local_name, number, parse, remove

CELL = {"row": "rowIndex", "col": "columnIndex", "rowSpan": "rowSpan", "colSpan": "colSpan"}
RENAMED = {PC + "FrameRegion": (PC + "GraphicRegion", "frame"), PC + "FormRegion": (PC + "CustomRegion", "form")}
"""The regions of 2010 and of 2024 that the schema of 2019 lacks."""
NCNAME = re.compile(r"[^\W\d][\w.-]*")
ABOVE = 0.72
"""The share of a line's height that lies above its baseline."""
LINES_A_PAGE = 30
"""What is assumed where a line stands alone."""


def read_tree(path: Path) -> Element:
    """The upgraded Page element of a file."""
    root = parse(path)
    with about(path):
        return upgrade(root)


def upgrade(root: Element) -> Element:
    """The Page element, with a valid and unique id on each region and line."""
    if local_name(root) != "PcGts" or root.find("{*}Page") is None:
        raise InputError(f"it is not PAGE: its root element is {local_name(root)}, and must be a PcGts with a Page")
    page = _in_namespace(root).find(PC + "Page")
    for coords in {point.getparent() for point in page.iter(PC + "Point")}:
        points = coords.findall(PC + "Point")
        coords.set("points", " ".join(f"{point.get('x')},{point.get('y')}" for point in points))
        remove(points)
    for region in list(page.iter(*RENAMED)):
        region.tag, region.attrib["type"] = RENAMED[region.tag]
    for cell in list(page.iter(PC + "TableCell")):
        _cell_to_region(cell)
    for parent in dict.fromkeys(line.getparent() for line in page.iter(PC + "TextLine")):
        if parent.tag != PC + "TextRegion":
            add(parent, "TextRegion").extend(parent.findall(PC + "TextLine"))
    _outline_bare_lines(page)
    mend_ids(page, *REGIONS, PC + "TextLine")
    return page


def mend_ids(page: Element, *tags: str) -> None:
    """Replace ids that are missing, invalid or repeated. References go to the first segment that had the id."""
    seen: dict[str, str] = {}
    ids = None
    for element in sorted(page.iter(*tags), key=lambda element: element.tag not in SEGMENTS):
        name = element.get("id", "")
        if name in seen or not NCNAME.fullmatch(name):
            ids = ids or free_ids(page)
            element.set("id", ids(name or local_name(element)))
        seen.setdefault(name, element.get("id"))
    for reference in page.iterfind(".//*[@regionRef]") if ids else ():
        reference.set("regionRef", seen.get(reference.get("regionRef"), reference.get("regionRef")))


def _in_namespace(root: Element) -> Element:
    old = etree.QName(root).namespace
    if old == NAMESPACE:
        return root
    if old is None:
        root.set("xmlns", NAMESPACE)
    return parse(etree.tostring(root).replace((old or NAMESPACE).encode(), NAMESPACE.encode()))


def _cell_to_region(cell: Element) -> None:
    cell.tag = PC + "TextRegion"
    remove(cell.findall(PC + "CornerPts"))
    role = {new: cell.attrib.pop(old, None) for old, new in CELL.items()}
    if role["rowIndex"] and role["columnIndex"]:
        add(child(cell, "Roles"), "TableCellRole", **role)


def _outline_bare_lines(page: Element) -> None:
    """eScriptorium's lines have only a baseline until their masks are computed. Others repeat it as the outline."""
    sizes = {line: thickness(points_of(line)) for line in page.iter(PC + "TextLine")}
    flat = (line for line, size in sizes.items() if size < THINNEST_LINE and not _spans_area(line))
    bare = {line: baseline for line in flat if len(baseline := points_of(line, "Baseline")) > 1}
    if not bare:
        return
    heights = [size for size in sizes.values() if size >= THINNEST_LINE]
    heights = heights or _distances(list(bare.values())) or [(number(page.get("imageHeight")) or 0) / LINES_A_PAGE]
    for line, baseline in bare.items():
        across, down = baseline[-1] - baseline[0]
        up = np.median(heights) * np.array([down, -across]) / max(np.hypot(across, down), 1)
        put_outline(line, np.concatenate([baseline + ABOVE * up, baseline[::-1] - (1 - ABOVE) * up]))


def _spans_area(line: Element) -> bool:
    """An outline that crosses itself has a small signed area, but a hull thicker than its baseline's."""
    outline, baseline = (
        thickness(cv2.convexHull(np.float32(points))[:, 0]) if len(points) > 2 else 0.0
        for points in (points_of(line), points_of(line, "Baseline"))
    )
    return outline >= baseline + THINNEST_LINE


def _distances(baselines: list[Points]) -> list[float]:
    """From the start of each baseline to the nearest other start."""
    starts = np.array([baseline[0] for baseline in baselines])
    apart = np.linalg.norm(starts[:, None] - starts, axis=2)
    return [float(row[row > 0].min()) for row in apart if row.any()]
