"""Writes a cataloguer's decisions into a PAGE tree, in front of the machine's results."""

from collections.abc import Mapping

from ocrd_histclf.domain import Page
from ocrd_histclf.domain.classification import CHECKED
from ocrd_histclf.formats.page.schema import PC
from ocrd_histclf.formats.page.text import put_checked_text
from ocrd_histclf.formats.page.tree import get_labels, put_labels
from ocrd_histclf.formats.xml import Element

MARK = b'externalId="checked"'
"""Only a file that holds decisions contains this."""


def put_checked(tree: Element, page: Page | None, document: Mapping[str, object]) -> None:
    """Write the page's checked lines and stamps. `document` has the decisions on its document, with their times."""
    put_labels(tree, "checked", document, f"Of the whole document, {CHECKED}")
    if page is None:
        return
    put_checked_text(tree, [line for line in page.lines if line.checked])
    times = {item.id: item.checked for item in (*page.lines, *page.stamps) if item.checked}  # type: ignore[attr-defined]
    names = {stamp.id: stamp.name for stamp in page.stamps}
    for element in tree.iter(PC + "TextLine", PC + "GraphicRegion"):
        if time := times.get(element.get("id")):
            if element.get("id") in names:
                put_labels(element, "stamp", get_labels(element, "stamp") | {"name": names[element.get("id")]})
            put_labels(element, "checked", {"time": time}, CHECKED.capitalize())
