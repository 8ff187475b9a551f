"""PAGE: any schema version in, that of 2019 out."""

from pathlib import Path

from lxml import etree

from ocrd_histclf.domain import Page
from ocrd_histclf.formats.page.schema import NAMESPACE, PC
from ocrd_histclf.formats.xml import add, serialise, write_points


def page_xml(page: Page, image_path: Path | str) -> bytes:
    """A new PAGE file with all that `page` holds. `image_path` is written as given."""
    root = etree.Element(PC + "PcGts", nsmap={None: NAMESPACE})
    top = add(root, "Page", imageFilename=image_path, imageWidth=page.width, imageHeight=page.height)
    for region in page.regions:
        parent = add(top, "TextRegion" if region.lines or region.kind == "text" else "ImageRegion", id=region.id)
        add(parent, "Coords", points=write_points(region.outline))
        for line in region.lines:
            element = add(parent, "TextLine", id=line.id)
            add(element, "Coords", points=write_points(line.outline))
            if line.baseline is not None:
                add(element, "Baseline", points=write_points(line.baseline))
            if line.reading:
                add(add(element, "TextEquiv"), "Unicode", line.reading.text)
    for stamp in page.stamps:
        add(add(top, "GraphicRegion", id=stamp.id, type="stamp"), "Coords", points=write_points(stamp.outline))
    return serialise(root)
