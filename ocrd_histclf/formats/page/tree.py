"""Small edits and look-ups in a PAGE tree."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from lxml import etree

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Points
from ocrd_histclf.formats.page.schema import CHILD_RANKS, NAMESPACE, PC
from ocrd_histclf.formats.vocabulary import EMPHASIS, unquoted
from ocrd_histclf.formats.xml import Element, Ids, add, legal, read_points, remove, score, write_points

TAG = re.compile(r"(?:structure\s*\{[^}]*?\btype|\bsubtype):\s*([^;}]*)")
"""A type in `custom`, as Transkribus and eScriptorium or as OCR-D write it."""


def new_tree(image_path: Path | str, width: int, height: int, created: datetime | None = None) -> Element:
    """The Page element of a new file."""
    root = etree.Element(PC + "PcGts", nsmap={None: NAMESPACE})
    complete_metadata(root, created)
    return add(root, "Page", imageFilename=image_path, imageWidth=width, imageHeight=height)


def complete_metadata(root: Element, created: datetime | None = None) -> None:
    if root.find(PC + "Metadata") is None:
        root.insert(0, add(root, "Metadata"))
    metadata, time = root.find(PC + "Metadata"), (created or datetime.now(UTC)).isoformat(timespec="seconds")
    for name, text in (("Creator", SOFTWARE), ("Created", time), ("LastChange", time)):
        element = child(metadata, name)
        element.text = element.text or text


def insert(parent: Element, name: str, /, **attributes: object) -> Element:
    """A new child, after those of its name and where the schema wants it."""
    element, ranks = add(parent, name, **attributes), CHILD_RANKS[parent.tag]
    while (before := element.getprevious()) is not None and ranks.get(before.tag, len(ranks)) > ranks[PC + name]:
        before.addprevious(element)
    return element


def first(parent: Element, name: str) -> Element | None:
    """As `find`, at a third of its cost."""
    return next(parent.iterchildren(PC + name), None)


def child(parent: Element, name: str) -> Element:
    """The child of that name, made if there is none."""
    found = first(parent, name)
    return insert(parent, name) if found is None else found


def add_segment(
    parent: Element, name: str, name_id: str, outline: Points, confidence: float | None = None, **attributes: object
) -> Element:
    element = insert(parent, name, id=name_id, **attributes)
    add(element, "Coords", points=write_outline(outline), conf=score(confidence))
    return element


def put_outline(segment: Element, outline: Points) -> None:
    child(segment, "Coords").set("points", write_outline(outline))


def write_outline(outline: Points) -> str:
    """OCR-D's validator wants four points, so a triangle repeats its first."""
    return write_points(outline if len(outline) > 3 else np.resize(outline, (4, 2)))


def add_step(
    page: Element, step: str, executable: str, parameters: Mapping[str, object], versions: Mapping[str, str]
) -> None:
    """Record a processing step as OCR-D does."""
    item = insert(
        page.getparent().find(PC + "Metadata"), "MetadataItem", type="processingStep", name=step, value=executable
    )
    for topic, values in (("parameters", parameters), ("version", versions)):
        labels = add(item, "Labels", externalModel="ocrd-tool", externalId=topic)
        for name, value in values.items():
            add(labels, "Label", value=json.dumps(value) if isinstance(value, dict) else value, type=name)


def points_of(element: Element, name: str = "Coords") -> Points:
    found = first(element, name)
    return read_points(None if found is None else found.get("points"))


def read_tag(segment: Element) -> str:
    found = TAG.search(segment.get("custom", ""))
    return found[1].strip() if found else ""


def tag_attribute(tag: str) -> str | None:
    """The value of `custom` that `read_tag` reads."""
    return f"structure {{type:{re.sub('[;{}]', '_', tag)};}}" if tag else None


def put_style(segment: Element, emphasis: Collection[str], font: str = "") -> None:
    style = {flag: "true" for flag, name in EMPHASIS.items() if name in emphasis}
    if style or font:
        child(segment, "TextStyle").attrib.update(style | ({"fontFamily": legal(unquoted(font))} if font else {}))


def free_ids(element: Element) -> Ids:
    """A source of ids that nothing in the element's file has."""
    return Ids(element.xpath("//@id | /*/@pcGtsId", smart_strings=False))


def _own_labels(element: Element, topic: str) -> list[Element]:
    found = element.iterchildren(PC + "Labels")
    return [labels for labels in found if (labels.get("externalModel"), labels.get("externalId")) == (SOFTWARE, topic)]


def get_labels(element: Element, topic: str) -> dict[str, str]:
    """What we noted on the element under that topic."""
    return {label.get("type"): label.get("value") for labels in _own_labels(element, topic) for label in labels}


def put_labels(element: Element, topic: str, values: Mapping[str, object], comments: str | None = None) -> None:
    """Replace our labels on a topic. Values that are None or empty are left out."""
    remove(_own_labels(element, topic))
    if given := {name: value for name, value in values.items() if value not in (None, "")}:
        labels = insert(element, "Labels", externalModel=SOFTWARE, externalId=topic, comments=comments)
        for name, value in given.items():
            add(labels, "Label", type=name, value=value)


def set_own(element: Element, attribute: str, value: str | None, earlier: Iterable[str | None] = ()) -> None:
    """Set or clear an attribute, unless it has a value that is none of our `earlier` ones."""
    if element.get(attribute) in (None, *earlier):
        element.attrib.pop(attribute, None)
        if value:
            element.set(attribute, value)
