"""Brings PAGE of any schema version, and Transkribus's dialect, to the form of 2019."""

from lxml import etree

from ocrd_histclf.api import InputError
from ocrd_histclf.formats.page.schema import NAMESPACE, PC
from ocrd_histclf.formats.xml import Element, Ids, local_name, parse


def upgrade(root: Element) -> Element:
    if local_name(root) != "PcGts" or root.find("{*}Page") is None:
        raise InputError(f"it is neither PAGE nor ALTO: its root element is {local_name(root)}")
    old = etree.QName(root).namespace
    if old != NAMESPACE:
        root = parse(etree.tostring(root).replace(old.encode(), NAMESPACE.encode()))
    for cell in root.iter(PC + "TableCell"):
        cell.tag = PC + "TextRegion"
    ids = Ids()
    for line in root.iter(PC + "TextLine"):
        line.set("id", ids(line.get("id") or "line"))
    return root
