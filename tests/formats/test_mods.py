import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import etree
from ocrd_models import OcrdMets
from ocrd_validators import XsdMetsValidator

from fakes import histclf
from ocrd_histclf.domain import City, Classification, DateEstimate, Imprint, Part, Record, Verdict
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.mets.attach import attach_mods
from ocrd_histclf.formats.mets.description import describe, read_record
from ocrd_histclf.formats.mets.read import NAMESPACES, PAGE_TYPE, MetsFile, MetsPage, read_pages
from ocrd_histclf.formats.mets.write import mets_xml
from ocrd_histclf.formats.mods import mods_xml
from schemas import valid

EARLY = Classification(
    {"script": Verdict("caroline", 0.9, {}), "place": Verdict(None, 0.4, {"france": 0.4})}, DateEstimate(900, 850, 950)
)
LATE = Classification({"font": Verdict("fraktur", 0.9, {}), "place": Verdict("italy", 0.9, {})})
RECORD = Record("book", EARLY, {"a": EARLY, "b": LATE}, (Part("b", "b", LATE),), "lat", ("<Town>\x01",))
IMPRINT = Imprint("3", "Postilla", "Johann Muster", "Lipsiae, M.DC.XL", City("Leipzig", 2879139), "Gross", 1640)
PAIR = {"fraktur": 0.6, "schwabacher": 0.37}
PRINT = Classification(
    {
        "medium": Verdict("printed", 0.99, {"printed": 0.99}, shortlist=("printed",)),
        "font": Verdict(None, 0.6, PAIR, shortlist=tuple(PAIR)),
        "place": Verdict("german-lands", 0.98, {"german-lands": 0.98}, shortlist=("german-lands",)),
    },
    DateEstimate(1640, 1640, 1640),
    imprint=IMPRINT,
)
FACSIMILE = replace(PRINT, date=DateEstimate(1900, 1880, 1920))
PAGES = [MetsPage(f"phys_000{n}", f"{n}r", {"OCR": MetsFile(f"OCR/{n}.xml", PAGE_TYPE)}) for n in (1, 2)]


def values(content, path):
    return etree.fromstring(content).xpath(path, namespaces=NAMESPACES)


def test_only_labels_that_pass_go_into_mods():
    mods = mods_xml(RECORD, "model-1", expected=3)
    assert b"france" not in mods
    assert values(mods, "mods:originInfo/mods:dateCreated[@qualifier='inferred']/text()") == ["0850", "0950"]
    assert values(mods, "mods:language/*/text()") == ["lat", "Latn"]
    assert values(mods, "mods:note/text()") == ["Caroline minuscule", "<Town>\ufffd"]
    assert values(mods, "mods:relatedItem//*[not(*)]/text()")[:6] == ["b", "b", "Italy", "und", "Latf", "Fraktur"]
    assert values(mods, "//@pagesCovered | //@pagesExpected | //mods:identifier") == ["2", "3"]
    assert "model-1" in values(mods, "string(//mods:recordOrigin)")


def test_a_print_is_described_by_its_imprint():
    valid(mods := mods_xml(Record("book", PRINT)))
    said = "mods:titleInfo[not(@supplied)]/* | mods:name/mods:namePart | mods:originInfo[@eventType='publication']//*"
    texts = [element.text for element in values(mods, said) if not len(element)]
    assert texts == ["Postilla", "Muster", "Johann", "Leipzig", "German lands", "Gross", "1640"]
    assert values(mods, "//mods:placeTerm/@valueURI") == ["https://sws.geonames.org/2879139/"]
    assert values(mods, "mods:note[@type='font']/text()") == ["Fraktur or Schwabacher"]


@pytest.mark.parametrize(
    ("classification", "dates"),
    [
        (PRINT, ["dateIssued 1640 yes"]),
        (FACSIMILE, ["dateIssued 1640 questionable", "dateIssued 1880 yes inferred", "dateIssued 1920 inferred"]),
        (EARLY, ["dateCreated 0850 yes inferred", "dateCreated 0950 inferred"]),
    ],
)
def test_a_stated_date_is_apart_from_an_inferred_one_and_one_is_the_key(classification, dates):
    found = valid(mods_xml(Record("book", classification))).xpath("//*[@encoding='iso8601']")
    marks = ((etree.QName(date).localname, date.text, date.get("keyDate"), date.get("qualifier")) for date in found)
    assert [" ".join(filter(None, entry)) for entry in marks] == dates


@pytest.mark.parametrize(("classification", "date"), [(PRINT, "1640"), (FACSIMILE, "1880-1920")])
def test_a_record_is_read_back_from_its_mets_and_describes_the_document(classification, date):
    root = valid(mets_xml("book", PAGES, ("CLASS", "CLASS/mods.xml", mods_xml(Record("book", classification)))))
    record = read_record(root, "book")
    assert record.classification == classification
    found = describe(root, record, "book")
    assert (found.marked("title"), found.place, found.date) == ("Postilla (read by machine)", "Leipzig", date)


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
    assert values(mets, "//mets:div[@TYPE='Monograph']/@DMDID") == ["dmdSec_0001"]
    assert values(mets, "//mets:smLink/@xlink:to") == ["phys_0001", "phys_0002"]


def profile_errors(root):
    """Where a METS file breaks those rules of the DFG Viewer's profile that concern a second MODS record."""
    rules = (
        "count(//mods:mods/mods:recordInfo) = 1 and //mods:mods/mods:recordInfo/mods:recordIdentifier",
        "count(//mods:mods/mods:titleInfo[not(@type)]) = 1",
        "//mets:dmdSec/@ID = //mets:structMap[@TYPE='LOGICAL']/mets:div/@DMDID",
        "not(//mods:mods/mods:originInfo[not(@eventType)])",
        "not(//mods:mods/mods:language[not(mods:languageTerm and mods:scriptTerm)])",
        "not(//mods:mods/mods:relatedItem[@type='constituent'])",
    )
    return [rule for rule in rules if not root.xpath(rule, namespaces=NAMESPACES)]


@pytest.fixture(params=["0.1.0", "0.2.0"])
def stored(request, tmp_path):
    """The METS of a workspace as that release left it after `histclf mods`."""
    return shutil.copytree(Path(__file__).with_name("stored") / request.param, tmp_path / "book") / "mets.xml"


@pytest.mark.parametrize("record", [RECORD, Record("a", PRINT), Record("a", Classification(), language="lat")])
def test_a_new_mets_meets_the_profile_with_and_without_a_catalogue(stored, record):
    valid(mods := mods_xml(record))
    for source in (None, stored):
        root = valid(mets_xml("book", PAGES, ("CLASS", "CLASS/mods.xml", mods), source))
        assert profile_errors(root) == []
        said = {text.strip() for text in root.find("*[@ID='DMD_HISTCLF']").itertext()}
        assert said >= {text.strip() for text in etree.fromstring(mods).itertext()} - {record.document}


def test_the_identifier_comes_from_the_seed_and_not_from_the_name():
    books = (("scans", "one"), ("moved", "one"), ("scans", "two"))
    first, moved, other = (values(mets_xml(name, PAGES, seed=seed), "//mods:identifier/text()") for name, seed in books)
    assert first == moved != other


def test_derived_images_are_in_the_group_of_their_page_file():
    pages = [replace(page, derived={"OCR": [MetsFile(f"OCR/{page.id}.png", "image/png")]}) for page in PAGES]
    root = valid(mets := mets_xml("book", pages))
    assert [file.pageId for file in OcrdMets(content=mets).find_files(fileGrp="OCR", mimetype="image/png")] == [
        page.id for page in PAGES
    ]
    assert read_pages(root) == PAGES


def test_the_record_of_an_earlier_release_is_taken_over(stored):
    catalogue = etree.tostring(etree.parse(stored).find("*[@ID='CATALOGUE']"))
    assert len(profile_errors(valid(stored.read_bytes()))) == 4
    assert histclf("mods", stored).exit_code == 0
    root = valid(once := stored.read_bytes())
    assert (profile_errors(root), root.xpath("//@DMDID")) == ([], ["CATALOGUE", "DMD_HISTCLF"])
    assert etree.tostring(root.find("*[@ID='CATALOGUE']")) == catalogue
    assert values(once, "//mods:dateCreated/text() | //mods:languageTerm/text()") == ["1650", "1605", "1680", "lat"]
    assert (histclf("mods", stored).exit_code, stored.read_bytes()) == (0, once)


def test_a_newer_result_replaces_a_record_that_was_only_indented_anew(stored):
    assert histclf("mods", stored).exit_code == 0
    etree.indent(tree := etree.parse(stored), "\t")
    stored.write_bytes(etree.tostring(tree).replace(b"mods:", b"m:").replace(b"xmlns:mods", b"xmlns:m"))
    stored.with_name("mods.xml").write_bytes(mods_xml(RECORD))
    assert histclf("mods", stored).exit_code == 0
    assert values(stored.read_bytes(), "//mods:dateCreated/text()") == ["1650", "0850", "0950"]


@pytest.mark.parametrize("is_taken_over", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [(">1605<", ">1610<"), (">lat<", ">ger<"), ('"machine estimate"', '"checked"'), (">1605<", "><!-- ? -->1605<")],
)
def test_an_edited_record_is_replaced_only_on_request(stored, caplog, is_taken_over, old, new):
    assert not is_taken_over or histclf("mods", stored).exit_code == 0
    stored.write_text(edited := stored.read_text().replace(old, new))
    assert (histclf("mods", stored).exit_code, stored.read_text()) == (1, edited)
    assert "DMD_HISTCLF" in caplog.text and "--overwrite" in caplog.text
    assert histclf("mods", stored, "--overwrite").exit_code == 0
    assert new not in stored.read_text()


def test_the_estimates_in_the_page_files_of_earlier_releases_are_read(stored):
    page = read_layout(stored.with_name("page.xml"))
    medium, place = Verdict("printed", 0.99, {"printed": 0.99, "handwritten": 0.01}), {"italy": 0.6, "france": 0.4}
    labels = {"medium": medium, "place": Verdict(None, 0.6, place)}
    assert page.classification == Classification(labels, DateEstimate(1640, 1605, 1680))
    assert (page.evidence.scores, page.language, page.image) == ({"medium": {"printed": 0.99}}, "lat", "1.png")
