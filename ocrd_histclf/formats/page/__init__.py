"""PAGE: any schema version in, that of 2019 out. New files and patches are made by the same few functions."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Classification, Page
from ocrd_histclf.formats.page.classification import put_classification, put_evidence, put_fonts
from ocrd_histclf.formats.page.conform import conform
from ocrd_histclf.formats.page.read import is_stamp
from ocrd_histclf.formats.page.regions import add_regions, is_our_stamp, put_image, put_orientation, put_stamps
from ocrd_histclf.formats.page.schema import PC, REGIONS
from ocrd_histclf.formats.page.text import put_language, put_readings
from ocrd_histclf.formats.page.tree import add_step, new_tree
from ocrd_histclf.formats.page.upgrade import read_tree
from ocrd_histclf.formats.xml import VERSION, Element, legal, read_points, remove, serialise, write_points


def open_page(path: Path) -> tuple[Element, list[str]]:
    """A file's Page element, ready to be patched, and the warnings about what had to be left out."""
    tree = read_tree(path)
    return tree, conform(tree)


def page_xml(
    page: Page,
    image_path: Path | str,
    *,
    into: Path | None = None,
    level: str = "word",
    binarized: Path | str | None = None,
    file_id: str | None = None,
    created: datetime | None = None,
) -> bytes:
    """A PAGE file with all that `page` holds. Paths and outlines are written as given: `settle` the page first.

    With `into`, the PAGE file that the page's lines were read from is patched instead, and keeps its own layout.
    """
    if into:
        tree, page = open_page(into)[0], replace(page, evidence=None)
        _put_scan(tree, image_path, (page.width, page.height), page.scale)
        add_step(tree, "recognition/text-recognition", "histclf", {}, {SOFTWARE: VERSION})
    else:
        tree = new_tree(image_path, page.width, page.height, created)
        page = replace(page, regions=add_regions(tree, page.regions))
        for element, line in zip(tree.iter(PC + "TextLine"), page.lines, strict=True):
            if line.fonts:
                put_fonts(element, line.fonts)
    if page.orientation is not None:
        put_orientation(tree, page.orientation)
    if binarized:
        put_image(tree, binarized, ["binarized"])
    _put_results(tree, page, level, page.classification)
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


def _put_results(tree: Element, page: Page, level: str, classification: Classification | None) -> None:
    marked = {region.get("id") for region in tree.iter(*REGIONS) if is_stamp(region) and not is_our_stamp(region)}
    put_stamps(tree, [stamp for stamp in page.stamps if stamp.id not in marked])
    put_readings(tree, page, level)
    put_language(tree, page.language)
    if page.evidence:
        put_evidence(tree, page.evidence)
    if classification:
        put_classification(tree, page, classification)
