from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
from lxml import etree
from ocrd_validators import PageValidator

from fakes import histclf
from ocrd_histclf.api import InputError
from ocrd_histclf.domain import (
    City,
    Classification,
    Evidence,
    Glyph,
    Imprint,
    Line,
    Page,
    Reading,
    Region,
    Stamp,
    Verdict,
    Word,
)
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.formats.alto.write import alto_xml
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page import open_page, page_xml
from ocrd_histclf.formats.page.classification import put_classification
from ocrd_histclf.formats.page.conform import schema
from ocrd_histclf.formats.page.lattices import put_lattices, with_lattices
from ocrd_histclf.formats.page.read import read_page
from ocrd_histclf.formats.page.schema import LANGUAGES, SCRIPTS
from ocrd_histclf.formats.page.text import put_corrections, put_readings
from ocrd_histclf.formats.text import plain_text
from ocrd_histclf.formats.xml import Ids, serialise
from proofs import lattice_of
from schemas import valid

BOX = '<Coords points="0,0 90,0 90,90 0,90"/>'


def reading(text):
    words, left = [], 10
    for word in text.split():
        glyphs = tuple(Glyph(c, rectangle(left + 5 * n, 10, left + 5 * n + 5, 30), 0.5) for n, c in enumerate(word))
        words.append(Word(word, rectangle(left, 10, left + 5 * len(word), 30), 0.75, glyphs))
        left += 5 * len(word) + 5
    return Reading(text, 0.875, tuple(words))


LINE = Line("l1", rectangle(10, 10, 190, 30), np.array([[10, 28], [190, 28]]), 0.5)
EVIDENCE = Evidence({"font": {"fraktur": 1 / 3, "my_font": 2 / 3}}, 0.1, {"l1": {"greek": 0.9}}, {"a": ["<\n\x01ü"]})
FULL = Page(
    "p",
    200,
    100,
    -1.25,
    (
        Region("picture", rectangle(0, 50, 50, 90), "image"),
        Region(
            "r1",
            rectangle(5, 5, 195, 40),
            lines=(replace(LINE, reading=reading("the <b> &"), original=reading("tbe <b> &")),),
        ),
        Region("table", rectangle(5, 5, 195, 40), "table", (replace(LINE, id="l2", reading=Reading("cell")),)),
    ),
    (Stamp("s1", np.array([[100, 50], [150, 50], [120, 90]]), 0.75, "triangle", "red", "Town"),),
    "fro",
    evidence=EVIDENCE,
)
PRINT = Classification(
    {"medium": Verdict("printed", 1, {}), "font": Verdict("fraktur", 0.9, {"fraktur": 0.9, "a_b": 0.1})}
)


@pytest.fixture
def checked(tmp_path):
    """Saves PAGE, insists that it is valid by the schema and by OCR-D's strict rules, and gives its path."""

    def check(content):
        path = tmp_path / "out.xml"
        path.write_bytes(content if isinstance(content, bytes) else serialise(content))
        schema().assertValid(etree.parse(path))
        assert PageValidator.validate(filename=str(path)).errors == []
        return path

    return check


@pytest.fixture
def foreign(tmp_path):
    def write(body, version="2019-07-15", metadata=""):
        path = tmp_path / "in.xml"
        path.write_text(
            f'<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/{version}"><Metadata><Creator/>'
            f"<Created>2020-01-01T00:00:00</Created><LastChange>2020-01-01T00:00:00</LastChange>{metadata}</Metadata>"
            f'<Page imageFilename="a.png" imageWidth="200" imageHeight="100">{body}</Page></PcGts>',
            encoding="utf-8",
        )
        return path

    return write


def text(content, attributes=""):
    return f"<TextEquiv {attributes}><Unicode>{content}</Unicode></TextEquiv>"


def region(name, tag="TextRegion", attributes="", more=""):
    return f'<{tag} id="{name}" {attributes}>{BOX}<TextLine id="{name}l">{BOX}{text(name)}</TextLine>{more}</{tag}>'


def values(tree, path):
    return tree.xpath(path, namespaces={"p": tree.nsmap[None]})


def test_all_that_a_page_holds_comes_back(checked):
    page = read_layout(checked(page_xml(replace(FULL, classification=PRINT), "a b.png", level="glyph")))
    line, stamp = page.lines[0], page.stamps[0]
    assert (page.orientation, page.language, page.evidence, page.text) == (-1.25, "fro", EVIDENCE, FULL.text)
    assert [r.kind for r in page.walk()] == ["image", "text", "table", "text"]
    assert (line.original.text, line.reading.confidence, line.confidence) == ("tbe <b> &", 0.875, 0.5)
    assert [len(word.glyphs) for word in line.reading.words] == [0, 3, 1]
    assert line.baseline.tolist() == LINE.baseline.tolist()
    assert (stamp.shape, stamp.colour, stamp.name, stamp.confidence) == ("triangle", "red", "Town", 0.75)
    assert [line.fonts for line in page.lines] == [{"greek": 0.9}, {"fraktur": 0.9, "a-b": 0.1}]


def test_alto_keeps_text_order_fonts_and_stamps(tmp_path):
    (tmp_path / "a.xml").write_bytes(content := alto_xml(replace(FULL, classification=PRINT)))
    page, root = read_layout(tmp_path / "a.xml"), valid(content)
    assert plain_text(page) == plain_text(FULL) == "the <b> &\n\ncell\n"
    assert [(r.id, r.kind) for r in page.regions] == [(r.id, r.kind) for r in FULL.regions]
    assert (len(page.stamps), page.orientation) == (1, -1.25)
    fonts = {style.get("ID"): style.get("FONTFAMILY") for style in root.iter("{*}TextStyle")}
    assert [fonts[name] for name in values(root, "//p:TextLine/@STYLEREFS")] == ["greek", "fraktur"]
    assert values(root, "//p:ALTERNATIVE/text()") == ["tbe"]


def test_the_fonts_and_styles_of_other_tools_reach_alto_and_survive_it(foreign, tmp_path):
    styles = ("", '<TextStyle fontFamily="antiqua" italic="true" bold="false"/>')
    words = "".join(f'<Word id="w{n}">{BOX}{text(n)}{style}</Word>' for n, style in enumerate(styles))
    lines = f'<TextLine id="l">{BOX}{words}</TextLine><TextLine id="m">{BOX}{text("a b")}</TextLine>'
    path = foreign(f'<TextRegion id="r">{BOX}{lines}<TextStyle fontFamily="fraktur:93" bold="1"/></TextRegion>')
    for folder in (tmp_path / "once", tmp_path / "twice"):
        assert histclf("export", path, "-o", folder).exit_code == 0
        root = etree.parse(path := folder / "in.xml").getroot()
        fonts = {style.get("ID"): style.get("FONTFAMILY") for style in root.iter("{*}TextStyle")}
        assert [(fonts[string.get("STYLEREFS")], string.get("STYLE")) for string in root.iter("{*}String")] == [
            ("fraktur", "bold"),
            ("antiqua", "italics"),
            ("fraktur", "bold"),
        ]


@pytest.mark.parametrize(
    ("version", "body"),
    [
        ("2024-07-15", f'<FormRegion id="f">{BOX}{region("a")}</FormRegion>{region("b")}'),
        ("2013-07-15", region("a", "TableRegion") + f'<TextLine id="l">{BOX}{text("b")}</TextLine>'),
        (
            "2009-03-16",
            '<ReadingOrder><RegionRef regionRef="a"/><OrderedGroup id="b"><RegionRefIndexed index="0" regionRef="b"/>'
            f"</OrderedGroup></ReadingOrder>{region('b')}{region('a')}",
        ),
    ],
)
def test_text_in_a_place_that_the_schema_of_2019_lacks_is_kept(foreign, checked, version, body):
    path = foreign(body, version)
    path.write_text(path.read_text().replace('imageWidth="200"', 'imageWidth="200.0"'))
    assert read_layout(path).text == read_layout(checked(open_page(path)[0])).text == "a\nb"


@pytest.mark.parametrize("coords", ["", '<Coords points="10,{0} 90,{0} 90,{0} 10,{0}"/>'])
def test_a_line_with_only_a_baseline_gets_the_height_of_the_spacing(foreign, checked, coords):
    line = '<TextLine id="l{0}">' + coords + '<Baseline points="10,{0} 90,{0}"/></TextLine>'
    lines = "".join(map(line.format, (30, 55)))
    path = foreign(f'<TextRegion id="r">{lines}</TextRegion>')
    for page in (read_layout(path), read_layout(checked(open_page(path)[0]))):
        assert [bounds(line.outline) for line in page.lines] == [(10, 12, 90, 37), (10, 37, 90, 62)]


def test_every_language_and_writing_system_is_one_of_the_schema(foreign):
    tree = open_page(foreign(""))[0]
    for language, script in zip(LANGUAGES.values(), cycle(SCRIPTS.values())):
        tree.attrib.update({"primaryLanguage": language, "primaryScript": script})
        schema().assertValid(tree.getparent())


def test_the_reading_order_is_followed_and_omits_nothing(foreign):
    order = (
        '<ReadingOrder><OrderedGroup id="o"><RegionRefIndexed index="10" regionRef="a"/>'
        '<UnorderedGroupIndexed id="u" index="2"><RegionRef regionRef="d"/><RegionRef regionRef="gone"/>'
        '<RegionRef regionRef="c"/></UnorderedGroupIndexed></OrderedGroup></ReadingOrder>'
    )
    assert read_layout(foreign(order + "".join(map(region, "abcd")))).text.split() == list("dcab")


def test_text_is_found_at_whatever_level_it_lies(foreign, checked):
    words = "".join(f'<Word id="w{n}">{BOX}{text(word)}</Word>' for n, word in enumerate(("in", "words")))
    several = text("worse", 'index="2"') + text("best", 'index="1"')
    body = f'<TextRegion id="a">{BOX}<TextLine id="l">{BOX}{words}</TextLine><TextLine id="m">{BOX}{several}</TextLine>'
    page = read_layout(foreign(f'{body}</TextRegion><TextRegion id="b">{BOX}{text("only&#10;here")}</TextRegion>'))
    assert plain_text(page) == "in words\nbest\n\nonly\nhere\n"
    assert plain_text(read_layout(checked(page_xml(page, "a.png")))) == plain_text(page)
    assert b'CONTENT="here"' in alto_xml(page)


def test_transkribus_tables_become_valid_and_are_read_by_rows(foreign, checked):
    cells = (("a", 0, 0), ("c", 1, 0), ("b", 0, 1))
    table = "".join(
        region(n, "TableCell", f'row="{r}" col="{c}" topBorderVisible="1"', "<CornerPts>0 1 2 3</CornerPts>")
        for n, r, c in cells
    )
    body = f'<ReadingOrder><OrderedGroup id="o"/></ReadingOrder><TableRegion id="1 t">{BOX}{table}</TableRegion>'
    tree, warnings = open_page(foreign(body, "2013-07-15", '<TranskribusMetadata docId="7"/>'))
    assert read_layout(checked(tree)).text.split() == list("abc")
    assert values(tree, "//p:UserAttribute/@value") == ["7"]
    assert "topBorderVisible" in warnings[0]


def test_the_schema_of_2010_and_sloppy_coordinates_become_valid(foreign, checked):
    points = "".join(f'<Point x="{x}" y="{y}"/>' for x, y in ((-3, 0), (90.4, 0), (90, 90), (0, 90)))
    line = f'<TextLine id="r"><Coords>{points}</Coords><Baseline points=""/>'
    line += "<TextEquiv><PlainText>old</PlainText></TextEquiv></TextLine>"
    body = f'<TextRegion id="r" primaryScript="Latin" fontSize="9">{line}</TextRegion>'
    tree, warnings = open_page(foreign(body, "2010-03-19"))
    assert (read_layout(checked(tree)).text, warnings) == ("old", [])
    assert values(tree, "//@primaryScript | //p:TextStyle/@fontSize") == ["Latn - Latin", "9"]


@pytest.mark.parametrize("direction", ["left-to-right", "right-to-left"])
@pytest.mark.parametrize("mended", ["a the cd e", "a tbecd e", "a t be cd e", "tbe"])
def test_a_correction_keeps_the_original_and_the_other_words(foreign, checked, direction, mended):
    words = [f'<Word id="w{w}">{BOX}{text(w)}<TextStyle bold="true"/></Word>' for w in ("a", "tbe", "cd", "e")]
    words = "".join(words[:: 1 if direction == "left-to-right" else -1])
    line = f'<TextLine id="l" readingDirection="{direction}">{BOX}{words}{text("a tbe cd e")}</TextLine>'
    tree = open_page(foreign(f'<TextRegion id="r">{BOX}{line}{text("a tbe cd e")}</TextRegion>'))[0]
    for step in ("a tbe cd x", mended):
        page = read_page(tree, "p")
        put_corrections(
            tree, page.with_lines({"l": replace(page.lines[0], original=page.lines[0].reading, reading=Reading(step))})
        )
    [line] = read_layout(checked(tree)).lines
    assert ([word.text for word in line.reading.words], line.original.text) == (mended.split(), "a tbe cd e")
    assert values(tree, "//p:Word[@id='wa']/p:TextStyle/@bold") == ["true"] * mended.startswith("a")


def test_region_text_follows_joins_and_the_order_of_lines(foreign, checked):
    join = '<Relations><Relation id="j" type="join"><SourceRegionRef regionRef="c"/><TargetRegionRef regionRef="b"/>'
    lines = "".join(f'<TextLine id="{name}">{BOX}</TextLine>' for name in "abc")
    body = f'{join}</Relation></Relations><TextRegion id="r" textLineOrder="bottom-to-top">{BOX}{lines}</TextRegion>'
    tree = open_page(foreign(body))[0]
    page = read_page(tree, "p")
    put_readings(tree, page.with_lines({line.id: replace(line, reading=Reading(line.id)) for line in page.lines}))
    checked(tree)
    assert values(tree, "//p:TextRegion/p:TextEquiv/p:Unicode/text()") == ["cb\na"]


def test_a_new_classification_replaces_ours_and_keeps_a_cataloguers(foreign, checked):
    own = region("a", attributes='production="typewritten"').replace(
        "</TextLine>", '<TextStyle fontFamily="Bodoni"/></TextLine>'
    )
    scored = region("b").replace("</TextLine>", '<TextStyle bold="true" fontFamily="antiqua:93, italic:7"/></TextLine>')
    tree = open_page(foreign(own + scored))[0]
    assert read_page(tree, "p").lines[1].fonts == {"antiqua": 0.93, "italic": 0.07}
    put_classification(tree, read_page(tree, "p"), PRINT)
    assert values(tree, "//p:TextLine//@fontFamily") == ["Bodoni", "fraktur:0.90, a-b:0.10"]
    assert values(tree, "//p:TextRegion/@production") == ["typewritten", "printed"]
    assert set(values(tree, "//@primaryScript")) == {"Latf - Latin (Fraktur variant)"}
    put_classification(tree, read_page(tree, "p"), Classification())
    checked(tree)
    assert values(tree, "//@fontFamily | //@production | //@primaryScript | //@bold | //p:Label") == [
        "typewritten",
        "Bodoni",
        "true",
    ]


def test_alternatives_come_back_unless_the_text_was_edited(foreign, checked):
    tree, lattice = open_page(foreign(region("a")))[0], lattice_of("[a|o:0.3]")
    page = read_page(tree, "p")
    put_lattices(tree, page.with_lines({"al": replace(page.lines[0], reading=Reading("a", lattice=lattice))}))
    tree = open_page(checked(tree))[0]
    found = with_lattices(tree, page).lines[0].reading.lattice
    assert (found.alphabet, found.symbols.tolist()) == (lattice.alphabet, lattice.symbols.tolist())
    assert np.allclose(found.probabilities, lattice.probabilities, atol=1e-4)
    edited = page.with_lines({"al": replace(page.lines[0], reading=Reading("e"))})
    assert with_lattices(tree, edited).lines[0].reading.lattice is None


def test_export_writes_alto_and_text_and_goes_on_after_a_bad_file(tmp_path, foreign):
    good, bad, twin = foreign(region("b") + region("a")), tmp_path / "bad.xml", tmp_path / "other" / "IN.xml"
    bad.write_text("<html/>")
    twin.parent.mkdir()
    twin.write_bytes(page_xml(replace(FULL, classification=PRINT), "full.png"))
    assert histclf("export", bad, good, twin.parent, "-o", tmp_path / "out").exit_code == 1
    texts = sorted(path.read_text(encoding="utf-8") for path in (tmp_path / "out").glob("*.txt"))
    assert texts == ["b\n\na\n", plain_text(FULL)]
    [second] = (tmp_path / "out").glob("IN?*.xml")
    assert values(etree.parse(second).getroot(), "//p:fileName/text() | //@FONTFAMILY") == [
        "full.png",
        "greek",
        "fraktur",
    ]
    assert "would overwrite" in histclf("export", good, "-o", tmp_path).output


def test_an_outside_entity_is_not_read(tmp_path, foreign):
    (tmp_path / "secret").write_text("secret")
    path = foreign(region("a").replace(">a<", ">&x;<"))
    path.write_text(f'<!DOCTYPE PcGts [<!ENTITY x SYSTEM "{tmp_path / "secret"}">]>' + path.read_text())
    with pytest.raises(InputError, match="not well-formed"):
        read_layout(path)


def test_any_name_gives_a_valid_and_unique_id():
    ids = Ids()
    found = [ids(name, "p_") for name in ("a b", "a+b", "a_b_2", "1", "Büch", "книга", "本", "")]
    assert found == ["a_b", "a_b_2", "a_b_2_2", "p_1", "Buch", "_", "__2", "p_"]


def test_shortlists_and_imprints_are_read_back(checked):
    imprint = Imprint("3", "A <title>", None, "Lipsiae, 1640", City("Leipzig", 2879139), None, 1640)
    font = Verdict(None, 0.6, {"fraktur": 0.6, "schwabacher": 0.4}, shortlist=("fraktur", "schwabacher"))
    for stored in (Classification({"font": font}, imprint=imprint), Classification(no_vote="insert")):
        page = Page("p", 200, 100, classification=stored)
        assert read_layout(checked(page_xml(page, "a.png"))).classification == stored
