import pytest
from PIL import Image

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.catalogue import catalogue_labels
from ocrd_histclf.datasets.labels import read_collection
from ocrd_histclf.formats.mets.attach import SECTION_ID

METS = """<mets xmlns="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink">
<dmdSec ID="{id}"><mdWrap MDTYPE="MODS"><xmlData><mods xmlns="http://www.loc.gov/mods/v3">{mods}</mods></xmlData></mdWrap>
</dmdSec><fileSec><fileGrp USE="MAX"><file ID="F" MIMETYPE="image/png"><FLocat LOCTYPE="OTHER" xlink:href="MAX/1.png"/>
</file></fileGrp></fileSec><structMap TYPE="PHYSICAL"><div><div TYPE="page" ID="P"><fptr FILEID="F"/></div></div>
</structMap></mets>"""
MANUSCRIPT = '<typeOfResource manuscript="yes">text</typeOfResource>'
SCAN = """<originInfo eventType="digitization"><place><placeTerm>Berlin</placeTerm></place>
<dateIssued>2011</dateIssued></originInfo>"""


def volume(folder, mods, section="D", name="mets.xml"):
    (folder / "MAX").mkdir(parents=True, exist_ok=True)
    Image.new("L", (8, 8)).save(folder / "MAX" / "1.png")
    (folder / name).write_text(METS.format(id=section, mods=mods), encoding="utf-8")
    return folder / name


def origin(date, place=""):
    return f"<originInfo><place><placeTerm>{place}</placeTerm></place><dateIssued>{date}</dateIssued></originInfo>"


@pytest.mark.parametrize(
    ("written", "years"),
    [
        ("1640", (1640, 1640)),
        ("[ca. 1640]", (1630, 1650)),
        ("16XX", (1600, 1699)),
        ("15. Jh.", (1401, 1500)),
        ("1784-05-12", (1784, 1784)),
        ("Anno 1612.", (1612, 1612)),
        ("[nach 1640]", None),
        ("s.a.", None),
    ],
)
def test_dates_as_catalogues_write_them(tmp_path, written, years):
    assert catalogue_labels(volume(tmp_path, SCAN + origin(written)))[1] == years


@pytest.mark.parametrize(
    ("place", "region"), [("Lipsiae", "german-lands"), ("[Venezia]", "italy"), ("France", "france"), ("[S.l.]", None)]
)
def test_a_place_gives_its_region_and_that_of_the_scan_none(tmp_path, place, region):
    labels, _ = catalogue_labels(volume(tmp_path, SCAN + origin(1600, place)))
    assert labels == ({"place": (region,)} if region else {})


@pytest.mark.parametrize(
    ("mods", "expected"),
    [
        ('<note type="script">Karolingische Minuskel</note>', {"medium": ("handwritten",), "script": ("caroline",)}),
        (
            "<physicalDescription><note>Pergament; humanistische Kursive und Textualis</note></physicalDescription>",
            {"medium": ("handwritten",), "script": ("humanistic-cursive", "textualis")},
        ),
        (
            MANUSCRIPT + '<note type="script">Rotunda</note>',
            {"medium": ("handwritten",), "script": ("southern-textualis",)},
        ),
        (origin(1490) + '<note type="script">Rotunda</note>', {"medium": ("printed",), "font": ("rotunda",)}),
        (
            origin(1780) + "<language><scriptTerm>Latf</scriptTerm></language>",
            {"medium": ("printed",), "font": ("fraktur",)},
        ),
        (origin(1480) + "<language><scriptTerm>Latf</scriptTerm></language>", {}),
        ('<note type="script">Secretary hand</note>', {"script": ("secretary-hand",)}),
        ("<note>Given by Caroline Herschel</note>", {}),
    ],
)
def test_scripts_and_fonts(tmp_path, mods, expected):
    assert catalogue_labels(volume(tmp_path, mods))[0] == expected


def test_volumes_are_found_in_a_folder_or_named_and_our_own_estimates_are_no_labels(tmp_path, caplog):
    first = volume(tmp_path / "a", origin(1600, "Paris"))
    second = volume(tmp_path / "b", origin(1700), name="PPN123.xml")
    estimated = volume(tmp_path / "c", origin(1800), SECTION_ID)
    volume(tmp_path / "d", "").write_text("<mets")
    for paths in ([tmp_path], [first, second], [first.parent, second.parent]):
        found = read_collection(paths)
        assert [(item.date, len(item.document.pages)) for item in found] == [((1600, 1600), 1), ((1700, 1700), 1)]
    assert str(estimated) in caplog.text and str(tmp_path / "d") in caplog.text
    with pytest.raises(InputError, match="found no labels"):
        read_collection([estimated])
