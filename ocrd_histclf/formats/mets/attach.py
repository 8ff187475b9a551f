"""Attaches our MODS record to a METS file, beside the catalogue's and without touching that."""

from ocrd_histclf.formats.mets.read import METS, physical_root
from ocrd_histclf.formats.xml import Element, add, remove

SECTION_ID = "DMD_HISTCLF"
RESULT_PREFIX = "FULLDOWNLOAD_MODS_"
"""OCR-D demands FULLDOWNLOAD in the id of a file that belongs to no page."""


def add_section(root: Element, section_id: str, mods: Element, **attributes: str) -> Element:
    """Add a descriptive section after those that are there."""
    earlier = list(root.iterchildren(METS + "metsHdr", METS + "dmdSec"))
    section = add(root, "dmdSec", ID=section_id, **attributes)
    add(add(section, "mdWrap", MDTYPE="MODS"), "xmlData").append(mods)
    root.insert(root.index(earlier[-1]) + 1 if earlier else 0, section)
    return section


def attach_mods(root: Element, mods: Element, file_id: str | None = None) -> Element:
    """Replace our section, link it to the work, and point from the volume to the record's file, if it has one."""
    remove(root.findall(f"{METS}dmdSec[@ID='{SECTION_ID}']"))
    section = add_section(root, SECTION_ID, mods, STATUS="machine estimate")
    # Divisions with an mptr, such as a volume's series, are described by other METS files.
    divs = root.iterfind(f"{METS}structMap[@TYPE='LOGICAL']//{METS}div")
    work = next((div for div in divs if div.find(METS + "mptr") is None), None)
    if work is not None and SECTION_ID not in (linked := work.get("DMDID", "").split()):
        work.set("DMDID", " ".join([*linked, SECTION_ID]))
    volume = physical_root(root)
    if file_id and volume is not None and file_id not in volume.xpath("*/@FILEID"):
        earlier = list(volume.iterchildren(METS + "mptr", METS + "fptr"))
        pointer = add(volume, "fptr", FILEID=file_id)
        volume.insert(volume.index(earlier[-1]) + 1 if earlier else 0, pointer)
        pointer.tail = volume.text
    return section
