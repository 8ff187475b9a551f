"""Adds to a catalogue's MODS record what the DFG Viewer's profile demands of it. All that the record says stays."""

import re

from ocrd_histclf.formats.mets.attach import UNKNOWN_SCRIPT
from ocrd_histclf.formats.mets.description import OF_THE_SCAN
from ocrd_histclf.formats.mets.read import MODS, NAMESPACES
from ocrd_histclf.formats.xml import Element, add, tidy

ATTRIBUTES = (
    ("mods:identifier", "type", "local"),
    ("mods:name", "type", "personal"),
    ("mods:originInfo/mods:place/mods:placeTerm", "type", "text"),
    (
        "mods:language/*[@authority] | mods:name/mods:role/*[@authority='marcrelator'][string-length()=3]",
        "type",
        "code",
    ),
    ("mods:language/* | mods:name/mods:role/*", "type", "text"),
    ("mods:part/mods:detail", "type", "volume"),
)
"""Elements, and the value that they get for an attribute that they lack."""


def conform(mods: Element) -> None:
    def each(path: str) -> list[Element]:
        return mods.xpath(path, namespaces=NAMESPACES)

    for path, name, value in ATTRIBUTES:
        for element in each(f"({path})[not(@{name})]"):
            element.set(name, value)
    for language in each("mods:language[not(mods:scriptTerm)]"):
        add(language, "scriptTerm", UNKNOWN_SCRIPT, type="code", authority="iso15924")
    for location in each("mods:location[not(mods:url | mods:physicalLocation)]"):
        location.insert(0, add(location, "physicalLocation"))
    for part in each("mods:part[not(@order)]"):
        part.set("order", next(iter(re.findall(r"[0-9]+", "".join(part.itertext()))), "0"))
    for date in each("mods:originInfo/*[@keyDate][not(@encoding) or @encoding='w3cdtf' or @encoding='marc']"):
        if re.fullmatch(r"\d{4}(-\d\d){0,2}", tidy(date.text)):
            date.set("encoding", "iso8601")
    for name in each("mods:name"):
        _conform_name(name)
    for origin in each("mods:originInfo[not(@eventType)]"):
        _name_event(origin)


def _name_event(origin: Element) -> None:
    """Each event may occur only once."""
    has = {kind: origin.find(MODS + kind) is not None for kind in ("dateIssued", "dateCreated")}
    if origin.xpath(f"self::*[{OF_THE_SCAN}]", namespaces=NAMESPACES) and not any(has.values()):
        event = "digitization"
    else:
        event = "production" if has["dateCreated"] and not has["dateIssued"] else "publication"
    if (same := origin.getparent().find(f"{MODS}originInfo[@eventType='{event}']")) is None:
        origin.set("eventType", event)
    elif not origin.attrib:
        same.extend(origin)
        origin.getparent().remove(origin)


def _conform_name(name: Element) -> None:
    shown = name.findtext(MODS + "displayForm")
    if name.find(MODS + "namePart") is None and shown:
        name.insert(0, add(name, "namePart", shown))
    whole = name.xpath("mods:namePart[not(@type)]", namespaces=NAMESPACES)
    is_divided = name.xpath("mods:namePart[@type='family' or @type='given']", namespaces=NAMESPACES)
    if name.get("type") == "personal" and len(whole) == 1 and not is_divided:
        if shown is None:
            add(name, "displayForm", whole[0].text)
        whole[0].text, _, given = tidy(whole[0].text).partition(", ")
        whole[0].set("type", "family")
        if given:
            whole[0].addnext(add(name, "namePart", given, type="given"))
    for role in name.findall(MODS + "role") or [add(name, "role")]:
        if role.find(MODS + "roleTerm[@type='code']") is None:
            add(role, "roleTerm", "oth", type="code", authority="marcrelator")
