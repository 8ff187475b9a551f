import numpy as np
import pytest

from fakes import histclf
from ocrd_histclf.domain import Scan
from ocrd_histclf.formats.layout import read_layout

BOX = 'HPOS="10" VPOS="20" WIDTH="50" HEIGHT="10"'


@pytest.fixture
def alto(tmp_path):
    def write(body, head="", unit="pixel"):
        (tmp_path / "a.xml").write_text(
            f'<alto xmlns="http://www.loc.gov/standards/alto/ns-v2#"><Description><MeasurementUnit>{unit}'
            f"</MeasurementUnit></Description>{head}<Layout>"
            f'<Page WIDTH="100" HEIGHT="100">{body}</Page></Layout></alto>',
            encoding="utf-8",
        )
        return tmp_path / "a.xml"

    return write


def line(text, more=""):
    return f'<TextLine ID="line_{text}" {BOX} BASELINE="28"><String CONTENT="{text}"/>{more}</TextLine>'


def block(name, attributes="", lines=None):
    return f'<TextBlock ID="{name}" {attributes}>{lines or line(name)}</TextBlock>'


def order(*names):
    references = "".join(f'<ElementRef REF="{name}"/>' for name in names)
    return f"<ReadingOrder><OrderedGroup>{references}</OrderedGroup></ReadingOrder>"


def test_other_units_need_an_image_only_to_become_pixels(alto, tmp_path):
    path = alto(block("Haus"), unit="mm10")
    assert read_layout(path, Scan(np.zeros((200, 200), np.uint8))).lines[0].baseline.tolist() == [[20, 56], [120, 56]]
    assert histclf("export", path, "-o", tmp_path / "out").exit_code == 0
    exported = read_layout(tmp_path / "out" / "a.xml")
    assert (exported.unit, exported.lines[0].baseline.tolist()) == ("mm10", [[10, 28], [60, 28]])
    assert (tmp_path / "out" / "a.txt").read_text() == "Haus\n"


@pytest.mark.parametrize(
    ("word", "sign", "text"), [("a", "⸗", "a⸗"), ("a", "173", "a-"), ("a", "", "a-"), ("a-", "-", "a-")]
)
def test_a_hyphen_is_read_once(alto, word, sign, text):
    assert read_layout(alto(block("b", lines=line(word, f'<HYP CONTENT="{sign}"/>')))).text == text


@pytest.mark.parametrize(
    ("body", "head"),
    [
        (block("c") + block("b") + block("a"), order("a", "b", "a")),
        (block("c") + block("x", lines=line("b") + line("a")), order("line_a", "line_b", "line_c")),
        (block("c") + f'<ComposedBlock ID="x">{block("a")}{block("b")}</ComposedBlock>', order("x", "c")),
        (block("c") + block("b", 'IDNEXT="c"') + block("a", 'IDNEXT="b"'), ""),
        (block("a", 'IDNEXT="b"') + block("c", 'IDNEXT="a"') + block("b", 'IDNEXT="c"'), ""),
        (f"<TopMargin>{block('a')}</TopMargin><BottomMargin>{block('c')}</BottomMargin>{block('b')}", ""),
    ],
)
def test_each_way_of_giving_the_reading_order_is_followed(alto, body, head):
    assert read_layout(alto(body, head)).text.split() == list("abc")
