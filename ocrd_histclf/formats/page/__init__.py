"""PAGE: any schema version in, that of 2019 out. New files and patches are made by the same few functions."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ocrd_histclf.domain import Page
from ocrd_histclf.formats.page.classification import (
    put_classification,
    put_evidence,
    put_fonts,
    read_classification,
    read_evidence,
)
from ocrd_histclf.formats.page.conform import conform
from ocrd_histclf.formats.page.provenance import put_provenance
from ocrd_histclf.formats.page.read import is_stamp
from ocrd_histclf.formats.page.regions import (
    add_regions,
    is_our_stamp,
    put_border,
    put_image,
    put_layout,
    put_orientation,
    put_stamps,
)
from ocrd_histclf.formats.page.schema import PC, REGIONS
from ocrd_histclf.formats.page.text import put_language, put_readings
from ocrd_histclf.formats.page.tree import insert, new_tree, put_outline
from ocrd_histclf.formats.page.upgrade import read_tree
from ocrd_histclf.formats.xml import Element, legal, read_points, remove, serialise, write_points


def open_page(path: Path) -> tuple[Element, list[str]]:
    """A file's Page element, ready to be patched, and the warnings about what had to be left out."""
    tree = read_tree(path)
    return tree, conform(tree)


def page_xml(
    page: Page,
    image_path: Path | str,
    *,
    into: Path | None = None,
    regrouped: bool = False,
    level: str = "word",
    binarized: Path | str | None = None,
    file_id: str | None = None,
    created: datetime | None = None,
) -> bytes:
    """A PAGE file with all that `page` holds. Paths and outlines are written as given: see `clip_page`.

    With `into`, the PAGE file that the page's lines were read from is patched instead, and keeps its own layout
    unless the lines were `regrouped`.
    """
    if into:
        tree = open_page(into)[0]
        _put_scan(tree, image_path, (page.width, page.height), page.scale)
        if regrouped:
            put_layout(tree, page)
    else:
        tree = new_tree(image_path, page.width, page.height, created)
        if page.border is not None and "layout" in page.provenance:
            put_border(tree, page.border)
        elif page.border is not None:
            put_outline(insert(tree, "Border"), page.border)
        page = replace(page, regions=add_regions(tree, page.regions, page.given_order), order=None)
    if page.orientation is not None:
        put_orientation(tree, page.orientation)
    if binarized:
        put_image(tree, binarized, ["binarized"])
    _put_results(tree, page, level)
    if not into and (fonts := {line.id: line.fonts for line in page.lines if line.fonts}):
        for element in tree.iter(PC + "TextLine"):
            if element.get("id") in fonts:
                put_fonts(element, fonts[element.get("id")])
    if file_id:
        tree.getparent().set("pcGtsId", file_id)
    return serialise(tree)


def _put_scan(tree: Element, path: Path | str, size: tuple[int, int], scale: tuple[float, float]) -> None:
    """Make the file describe this copy of the scan, as `read_layout` does with what it reads."""
    if scale != (1, 1):
        remove(tree.iter(PC + "AlternativeImage"))
        for element in tree.iterfind(".//*[@points]"):
            element.set("points", write_points(read_points(element.get("points")) * scale))
    tree.attrib.update({"imageFilename": legal(str(path)), "imageWidth": str(size[0]), "imageHeight": str(size[1])})


def _put_results(tree: Element, page: Page, level: str) -> None:
    marked = {region.get("id") for region in tree.iter(*REGIONS) if is_stamp(region) and not is_our_stamp(region)}
    put_stamps(tree, [stamp for stamp in page.stamps if stamp.id not in marked])
    put_readings(tree, page, level)
    put_language(tree, page.language)
    put_provenance(tree, page.provenance)
    if page.evidence and page.evidence != read_evidence(tree):
        put_evidence(tree, page.evidence)
    if page.classification and page.classification != read_classification(tree):
        put_classification(tree, page, page.classification)
