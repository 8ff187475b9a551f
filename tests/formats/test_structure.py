"""Types, tables, the reading order and provenance, on their way through PAGE and ALTO."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from ocrd_validators import PageValidator

from ocrd_histclf.domain import Cell, Group, Line, Page, Points, Provenance, Reading, Region, Word
from ocrd_histclf.domain.geometry import bounds, moved, rectangle
from ocrd_histclf.formats.alto.write import alto_xml
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.formats.text import plain_text
from ocrd_histclf.formats.vocabulary import ELEMENTS, TYPES
from ocrd_histclf.geometry.polygons import clip_page
from schemas import valid

BOX = rectangle(10, 10, 90, 90)
SIZE = 'HPOS="10" VPOS="10" WIDTH="80" HEIGHT="80"'
WRITERS = {"page": lambda page: page_xml(page, "a.png"), "alto": alto_xml}
ROUTES = pytest.mark.parametrize("route", ["page", "alto", "page alto page", "alto page alto"])


def text(name, **traits):
    return Region(name, BOX, lines=(Line(f"{name}_line", BOX, reading=Reading(name)),), **traits)


def page_of(*regions, **traits):
    return Page("p", 100, 100, regions=regions, **traits)


TABLE = Region(
    "table",
    BOX,
    "table",
    regions=(text("top", cell=Cell(0, 0, 1, 2, True)), text("left", cell=Cell(1, 0)), text("right", cell=Cell(1, 1))),
)


@pytest.fixture
def through(tmp_path):
    def convert(page, route):
        path = tmp_path / "p.xml"
        for form in route.split():
            valid(content := WRITERS[form](page))
            path.write_bytes(content)
            assert form == "alto" or PageValidator.validate(filename=str(path)).errors == []
            page = read_layout(path)
        return page

    return convert


@pytest.fixture
def alto(tmp_path):
    def read(body, head=""):
        layout = f'<Layout><Page WIDTH="100" HEIGHT="100" PHYSICAL_IMG_NR="7"><PrintSpace>{body}</PrintSpace></Page>'
        (tmp_path / "in.xml").write_text(f"<alto>{head}{layout}</Layout></alto>", encoding="utf-8")
        return read_layout(tmp_path / "in.xml")

    return read


@ROUTES
def test_every_kind_and_type_of_page_survives(through, route):
    pairs = [(kind, name) for kind in ELEMENTS for name in ("", *TYPES.get(kind, ()), "my-own") if name != "stamp"]
    pairs.remove(("other", "my-own"))
    page = page_of(*(Region(f"r{n}", BOX, kind, type=name) for n, (kind, name) in enumerate(pairs)))
    assert sorted((region.kind, region.type) for region in through(page, route).regions) == sorted(pairs)


@ROUTES
def test_a_table_keeps_its_cells_and_a_page_its_border_and_provenance(through, route):
    made = {"segment": Provenance("parsenet", "0123"), "recognize": Provenance("mine")}
    page = page_of(text("head", type="heading"), TABLE, border=rectangle(5, 5, 95, 95), provenance=made)
    back = through(page, route)
    assert [(r.id, r.type, r.cell) for r in back.walk()] == [(r.id, r.type, r.cell) for r in page.walk()]
    assert (back.regions[1].kind, len(back.regions), back.order) == ("table", 2, None)
    assert plain_text(back).split() == ["head", "top", "left", "right"]
    assert (bounds(back.border), back.provenance) == ((5, 5, 95, 95), made)


@ROUTES
def test_groups_and_regions_outside_the_order_survive(through, route):
    order = Group(("b1", Group(("c", "a1"), ordered=False, caption="Notices"), "b2"))
    columns = Region("a", BOX, regions=(text("a1"),)), Region("b", BOX, regions=(text("b2"), text("b1")))
    back = through(page_of(text("outside"), *columns, text("c")).in_order(order), route)
    assert (back.text.split(), back.order) == (["b1", "c", "a1", "b2", "outside"], order)


def test_a_stage_that_orders_the_regions_anew_overrides_the_files_order(through):
    page = page_of(text("a"), text("b"), text("c")).in_order(Group(("b", "a")))
    assert through(replace(page, regions=page.regions[::-1]), "alto").text.split() == ["c", "a", "b"]


@ROUTES
def test_right_to_left_words_keep_their_order(through, route):
    words = Word("אב", rectangle(50, 10, 90, 90)), Word("גד", rectangle(10, 10, 50, 90))
    line = Line("l", BOX, reading=Reading("אב גד", words=words), direction="right-to-left")
    [region] = through(page_of(Region("r", BOX, lines=(line,), direction="right-to-left")), route).regions
    assert (region.direction, region.lines[0].direction) == ("right-to-left",) * 2
    assert [word.text for word in region.lines[0].reading.words] == ["אב", "גד"]


@pytest.mark.parametrize("route", WRITERS)
def test_whatever_a_plugin_returns_is_written(through, route):
    odd = Region("", BOX, "heading"), Region("", BOX, "<wax>"), replace(TABLE, id="", lines=text("own").lines)
    back = through(page_of(*odd), route)
    assert [(r.kind, r.type) for r in back.regions] == [("text", "heading"), ("custom", "<wax>"), ("table", "")]
    assert back.text.split() == ["own", "top", "left", "right"]


def test_segmontos_zones_become_types_and_keep_their_names(alto, through):
    zones = {"MainZone:column#1": "paragraph", "MarginTextZone": "marginalia", "NumberingZone:page": "page-number"}
    zones |= {"QuireMarksZone:catchwords": "catch-word", "DropCapitalZone": "drop-capital", "Commentary": ""}
    tags = "".join(f'<OtherTag ID="t{n}" LABEL="{zone}"/>' for n, zone in enumerate([*zones, "HeadingLine"]))
    line = f'<TextLine {SIZE} TAGREFS="t{len(zones)}"><String CONTENT="a"/></TextLine>'
    blocks = "".join(f'<TextBlock {SIZE} TAGREFS="t{n}">{line}</TextBlock>' for n in range(len(zones)))
    back = through(alto(blocks, f"<Tags>{tags}</Tags>"), "page alto page")
    assert [region.type for region in back.regions] == list(zones.values())
    assert valid(alto_xml(back)).xpath("//*[local-name()='OtherTag'][@LABEL!='HeadingLine']/@LABEL") == list(zones)
    assert {line.tag for line in back.lines} == {"HeadingLine"}


@pytest.mark.parametrize(("box", "route"), [(SIZE, ""), (SIZE, "page"), ("", "alto")])
def test_a_broken_word_keeps_its_hyphen_and_its_whole_form(alto, through, box, route):
    first = f'<String {box} CONTENT="Bü" SUBS_TYPE="HypPart1" SUBS_CONTENT="Bücher"/><HYP CONTENT="⸗"/>'
    second = f'<String {box} CONTENT="cher" SUBS_TYPE="HypPart2" SUBS_CONTENT="Bücher"/>'
    lines = "".join(f"<TextLine {SIZE}>{strings}</TextLine>" for strings in (first, second))
    page = through(alto(f"<TextBlock {SIZE}>{lines}</TextBlock>"), route)
    assert page.text == "Bü⸗\ncher"
    written = valid(alto_xml(page)).xpath("//@CONTENT | //@SUBS_TYPE | //@SUBS_CONTENT")
    assert written == ["Bü", "HypPart1", "Bücher", "⸗", "cher", "HypPart2", "Bücher"]


def test_the_number_of_the_image_is_kept(alto):
    assert valid(alto_xml(alto(""))).xpath("//@PHYSICAL_IMG_NR") == ["7"]


@pytest.mark.parametrize("family", ["&quot;Caslon's Old Face&quot;", "'Caslon's Old Face'", "“Caslon's Old Face”"])
def test_a_fonts_name_has_no_quotation_marks(alto, tmp_path, family):
    line = f'<TextLine {SIZE} STYLEREFS="s"><String CONTENT="a"/></TextLine>'
    from_alto = alto(f"<TextBlock>{line}</TextBlock>", f'<Styles><TextStyle ID="s" FONTFAMILY="{family}"/></Styles>')
    style = f'<TextStyle fontFamily="{family}, serif"/></TextLine>'.encode()
    (tmp_path / "p.xml").write_bytes(page_xml(page_of(text("a")), "a.png").replace(b"</TextLine>", style))
    for page in (from_alto, read_layout(tmp_path / "p.xml")):
        assert valid(alto_xml(page)).xpath("//@FONTFAMILY") == ["Caslon's Old Face"]


def test_changes_reach_the_lines_of_nested_regions():
    page = page_of(text("a"), text("b"), TABLE)
    assert page.unread().text == ""
    fewer = page.without_lines({"a_line", "b_line", "left_line"}, keep={"b"})
    assert ([r.id for r in fewer.walk()], fewer.text) == (["b", "table", "top", "left", "right"], "top\nright")
    assert {bounds(line.outline) for line in clip_page(replace(page, width=71)).lines} == {(10, 10, 70, 90)}


def test_every_field_of_points_is_moved_whatever_its_name():
    @dataclass(frozen=True, eq=False)
    class Glossed(Region):
        anchor: Points | None = None
        features: np.ndarray | None = None

    page = moved(page_of(TABLE, Glossed("g", BOX, anchor=BOX, features=BOX), border=BOX), np.diag([2, 2, 1]))
    assert {bounds(points) for points in (page.border, page.lines[2].outline, page.regions[1].anchor)} == {
        (20, 20, 180, 180)
    }
    assert page.regions[1].features is BOX
