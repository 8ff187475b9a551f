"""Writes regions, lines, stamps, the orientation and derived images into a PAGE tree."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from pathlib import Path

from ocrd_histclf.domain import Group, Line, Page, Points, Region, Stamp
from ocrd_histclf.formats.page.order import extend_order, prune_references
from ocrd_histclf.formats.page.read import is_stamp
from ocrd_histclf.formats.page.schema import CELL_ATTRIBUTES, PC, REGIONS
from ocrd_histclf.formats.page.text import add_parts, text_of
from ocrd_histclf.formats.page.tree import (
    add_segment,
    free_ids,
    get_labels,
    insert,
    put_labels,
    put_outline,
    put_style,
    tag_attribute,
    write_outline,
)
from ocrd_histclf.formats.vocabulary import DIRECTIONS, ELEMENTS, TYPES, kind_and_type
from ocrd_histclf.formats.xml import Element, Ids, add, number, remove, write_points

TURNED = frozenset(("deskewed", "rotated-90", "rotated-180", "rotated-270"))


def features_of(image: Element) -> list[str]:
    return [feature.strip() for feature in image.get("comments", "").split(",") if feature.strip()]


def put_image(page: Element, path: Path | str, features: Iterable[str]) -> None:
    """Add a derived image as the newest."""
    remove(image for image in page.findall(PC + "AlternativeImage") if image.get("filename") == str(path))
    insert(page, "AlternativeImage", filename=path, comments=",".join(features))


def put_orientation(page: Element, angle: float) -> list[str]:
    """Images that were turned or cut at another angle no longer fit: they are taken off it, and returned."""
    stale = []
    if angle != (number(page.get("orientation")) or 0):
        images = page.iter(PC + "AlternativeImage")
        stale = [image for image in images if image.getparent() is not page or TURNED.intersection(features_of(image))]
    remove(stale)
    page.set("orientation", f"{angle + 0.0:g}")
    return [image.get("filename") for image in stale]


def clear(page: Element, level: str) -> None:
    """Remove all `lines`, or all `regions` but the stamps."""
    if level == "regions":
        remove(region for region in page.iterchildren(*REGIONS) if not is_stamp(region))
    for region in page.iter(PC + "TextRegion"):
        if region.find(PC + "TextLine") is not None:
            remove(region.iterchildren(PC + "TextLine", PC + "TextEquiv"))
    prune_references(page)


def add_regions(page: Element, regions: Sequence[Region], order: Group | None = None) -> tuple[Region, ...]:
    """Add regions with all that is in them, at the end of the reading order. Returns them with their new ids."""
    ids = free_ids(page)
    added = tuple(_add_region(page, region, ids) for region in regions)
    pairs = (pair for old, new in zip(regions, added, strict=True) for pair in zip(old.walk(), new.walk(), strict=True))
    extend_order(page, order.renamed({old.id: new.id for old, new in pairs}) if order else Group.of(added))
    return added


def add_lines(page: Element, regions: Sequence[Region]) -> None:
    """Add lines to the file's regions of the same ids."""
    ids, elements = free_ids(page), {element.get("id"): element for element in page.iter(*REGIONS)}
    for region in regions:
        if region.lines:
            holder = _text_region(elements[region.id], ids)
            for line in region.lines:
                _add_line(holder, line, ids)


def put_border(page: Element, outline: Points) -> None:
    """Write a border that the layout stage has found, unless the file has one."""
    if page.find(PC + "Border") is None:
        put_outline(insert(page, "Border"), outline)
        put_labels(page, "layout", {"border": write_outline(outline)})


def has_our_border(page: Element) -> bool:
    """Whether the border is the one that `put_border` wrote."""
    coords = page.find(f"{PC}Border/{PC}Coords")
    return coords is not None and coords.get("points") == get_labels(page, "layout").get("border")


def put_layout(tree: Element, page: Page) -> None:
    """Move the file's lines, with all that is in them, into the page's regions. Regions that both have stay whole."""
    elements = {element.get("id"): element for element in tree.iter(*REGIONS, PC + "TextLine")}
    kept = {region.id for region in page.walk()}
    staying = [own for own in tree.iter(*REGIONS) if own.get("id") in kept or is_stamp(own)]
    unplaced = elements.keys() - {line.id for line in page.lines}  # such as those without an outline
    staying += [line.getparent() for line in tree.iter(PC + "TextLine") if line.get("id") in unplaced]
    dissolved = set(tree.iter(*REGIONS)).difference(staying)
    for element in staying:
        if element.getparent() in dissolved:
            tree.append(element)
    for region in page.regions:
        if region.id in elements:
            continue
        added = _add_region(tree, _without_lines(region), Ids(()))
        holders = tree.xpath("*[@id=$name]/descendant-or-self::*[@id]", name=added.id)
        for inner, holder in zip(region.walk(), holders, strict=True):
            for line in inner.lines:
                elements[line.id].attrib.pop("index", None)
                holder.append(elements[line.id])
            if text := "\n".join(filter(None, (text_of(elements[line.id]) for line in inner.lines))):
                add(insert(holder, "TextEquiv"), "Unicode", text)
    remove([*dissolved, *tree.findall(PC + "ReadingOrder")])
    prune_references(tree)
    extend_order(tree, page.given_order or Group.of(page.regions))
    if page.border is not None:
        put_border(tree, page.border)


def _without_lines(region: Region) -> Region:
    return replace(region, lines=(), regions=tuple(map(_without_lines, region.regions)))


def is_our_stamp(region: Element) -> bool:
    return bool(get_labels(region, "stamp"))


def put_stamps(page: Element, stamps: Sequence[Stamp]) -> None:
    """Replace the stamps that we found earlier. Those that others marked stay."""
    remove(filter(is_our_stamp, page.iter(PC + "GraphicRegion")))
    prune_references(page)
    ids = free_ids(page)
    for stamp in stamps:
        element = add_segment(page, "GraphicRegion", ids(stamp.id), stamp.outline, stamp.confidence)
        element.set("type", "stamp")
        put_labels(element, "stamp", {"shape": stamp.shape or "other", "colour": stamp.colour, "name": stamp.name})


def _add_region(parent: Element, region: Region, ids: Ids) -> Region:
    """A type that the schema does not have for the kind goes into `custom`."""
    kind, subtype = kind_and_type(region)
    is_allowed = not subtype or kind == "custom" or subtype in TYPES.get(kind, ())
    written = subtype if is_allowed else "other" if kind in TYPES else ""
    names = {"type": written or None, "custom": tag_attribute(region.tag if is_allowed else subtype)}
    element = add_segment(parent, ELEMENTS[kind], ids(region.id), region.outline, region.confidence, **names)
    if region.cell:
        place = dict(zip(CELL_ATTRIBUTES, astuple(region.cell), strict=False))
        add(insert(element, "Roles"), "TableCellRole", **place, header="true" if region.cell.header else None)
    if kind == "table" and (cells := [inner.cell for inner in region.regions if inner.cell]):
        element.set("rows", str(max(cell.row + cell.row_span for cell in cells)))
        element.set("columns", str(max(cell.column + cell.column_span for cell in cells)))
    holder = _text_region(element, ids) if region.lines or region.text else element
    if region.direction in DIRECTIONS and holder.tag == PC + "TextRegion":
        holder.set("readingDirection", region.direction)
    if region.text:
        add(insert(holder, "TextEquiv"), "Unicode", region.text)
    lines = tuple(_add_line(holder, line, ids) for line in region.lines)
    nested = tuple(_add_region(element, inner, ids) for inner in region.regions)
    return replace(region, id=element.get("id"), lines=lines, regions=nested)


def _text_region(region: Element, ids: Ids) -> Element:
    """Only a TextRegion can hold text, so any other gets one of its own size."""
    if region.tag == PC + "TextRegion":
        return region
    inner = insert(region, "TextRegion", id=ids(f"{region.get('id')}_text"))
    add(inner, "Coords", points=region.find(PC + "Coords").get("points"))
    return inner


def _add_line(region: Element, line: Line, ids: Ids) -> Line:
    traits = {
        "readingDirection": line.direction if line.direction in DIRECTIONS else None,
        "custom": tag_attribute(line.tag),
    }
    element = add_segment(region, "TextLine", ids(line.id), line.outline, line.confidence, **traits)
    if line.baseline is not None:
        add(element, "Baseline", points=write_points(line.baseline))
    add_parts(element, "Word", line.words, ids, glyphs=True)
    if line.emphasis:
        put_style(element, line.emphasis)
    return line if line.id == element.get("id") else replace(line, id=element.get("id"))
