from lxml import etree
from ocrd_models import OcrdMets
from ocrd_validators import XsdMetsValidator

from ocrd_histclf.domain import Classification, DateEstimate, Part, Record, Verdict
from ocrd_histclf.formats.mets.attach import attach_mods
from ocrd_histclf.formats.mets.read import NAMESPACES, PAGE_TYPE, MetsFile, MetsPage, read_pages
from ocrd_histclf.formats.mets.write import mets_xml
from ocrd_histclf.formats.mods import mods_xml

EARLY = Classification(
    {"script": Verdict("caroline", 0.9, {}), "place": Verdict(None, 0.4, {"france": 0.4})}, DateEstimate(900, 850, 950)
)
LATE = Classification({"font": Verdict("fraktur", 0.9, {}), "place": Verdict("italy", 0.9, {})})
RECORD = Record("book", EARLY, {"a": EARLY, "b": LATE}, (Part("b", "b", LATE),), "lat", ("<Town>\x01",))
PAGES = [MetsPage(f"phys_000{n}", f"{n}r", {"OCR": MetsFile(f"OCR/{n}.xml", PAGE_TYPE)}) for n in (1, 2)]


def values(content, path):
    return etree.fromstring(content).xpath(path, namespaces=NAMESPACES)


def test_only_labels_that_pass_go_into_mods():
    mods = mods_xml(RECORD, "model-1", expected=3)
    assert b"france" not in mods
    assert values(mods, "mods:originInfo/mods:dateCreated[@qualifier='inferred']/text()") == ["0850", "0950"]
    assert values(mods, "mods:language/*/text()") == ["lat", "Latn"]
    assert values(mods, "mods:note/text()") == ["caroline", "<Town>\ufffd"]
    assert values(mods, "mods:relatedItem//*[not(*)]/text()")[:6] == ["b", "b", "italy", "und", "Latf", "fraktur"]
    assert values(mods, "//@pagesCovered | //@pagesExpected | //mods:identifier") == ["2", "3"]
    assert "model-1" in values(mods, "string(//mods:recordOrigin)")


def test_a_new_mets_is_valid_and_identified():
    mets = mets_xml("1 + ü", PAGES, ("CLASS", "CLASS/mods.xml", mods_xml(RECORD)))
    assert XsdMetsValidator.validate(mets).errors == []
    assert OcrdMets(content=mets).unique_identifier.startswith("urn:uuid:")
    assert read_pages(etree.fromstring(mets)) == PAGES
    assert values(mets, "//mets:div[@TYPE='physSequence']/mets:fptr/@FILEID") == ["FULLDOWNLOAD_MODS_CLASS"]


def test_the_estimate_for_a_volume_is_not_attached_to_its_series():
    root = etree.fromstring(
        f'<mets xmlns="{NAMESPACES["mets"]}"><structMap TYPE="LOGICAL">'
        '<div ID="series"><mptr/><div ID="volume" DMDID="catalogue"><div/></div></div></structMap></mets>'
    )
    attach_mods(root, etree.fromstring(mods_xml(RECORD)))
    assert root.xpath("//@DMDID") == ["catalogue DMD_HISTCLF"]


def test_a_new_mets_keeps_the_catalogue_and_the_contents_of_its_source(corpus):
    mets = mets_xml("book", PAGES, ("CLASS", "CLASS/mods.xml", mods_xml(RECORD)), corpus / "workspace" / "mets.xml")
    assert XsdMetsValidator.validate(mets).errors == []
    assert values(mets, "//mods:dateIssued/text()") == ["1837"]
    assert values(mets, "//mets:div[@TYPE='Monograph']/@DMDID") == ["dmdSec_0001 DMD_HISTCLF"]
    assert values(mets, "//mets:smLink/@xlink:to") == ["phys_0001", "phys_0002"]
