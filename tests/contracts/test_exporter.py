import json
import re
from dataclasses import replace

import pytest
from lxml import etree
from PIL import Image

from ocrd_histclf.api import FolderExporter, PageExporter
from ocrd_histclf.domain import Cell, Document, Line, Page, PageSource, Reading, Region
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.pipeline.exporters import exported_files, main_file

STAGE = "export"
MARKUP = '</a><script>"&amp;ſ漢'


@pytest.fixture
def exported(method, tmp_path):
    def export(page, name="book"):
        Image.new("L", (page.width, page.height), 255).save(tmp_path / "p.png")
        return _exported(method, replace(page, image="p.png"), name, PageSource(page.id, tmp_path / "p.png"))

    return export


def _exported(method, page, name, image):
    """The file for a page, or the main file for a document of that page. XML and JSON must be well-formed."""
    document = Document(name, {page.id: page}, images={page.id: image})
    if isinstance(method, PageExporter):
        content = method.export_page(page)
    else:
        pieces = dict(exported_files(method, document))[main_file(method, name, "")]
        content = pieces if isinstance(pieces, bytes) else b"".join(pieces)
    assert isinstance(content, bytes)
    if method.media_type.endswith("xml"):
        assert not etree.fromstring(content).xpath("//*[local-name() = 'script']")
    if method.media_type.endswith("json"):
        json.loads(content)
    return content


def page_of(*readings):
    page = Page.of_lines("p", 99, 99, [Line(f"l{n}", rectangle(5, 5, 90, 20)) for n in range(len(readings))])
    return page.with_lines({old.id: replace(old, reading=new) for old, new in zip(page.lines, readings, strict=True)})


def test_it_names_its_files(method):
    ending = f".{method.main_file}" if isinstance(method, FolderExporter) else method.suffix
    assert re.fullmatch(r"[.-][\w.-]+", ending) and re.match(r"\w+/[\w.+-]+", method.media_type)


def test_the_file_follows_from_its_input_alone(exported, recognized):
    first = exported(recognized)
    other = page_of(Reading("other"))
    cell = replace(other.regions[0], id="cell", cell=Cell(0, 0))
    table = Region("table", cell.outline, "table", regions=(cell,))
    assert exported(replace(other, regions=(table,)), "other") != first
    assert without_times(exported(recognized)) == without_times(first)


def without_times(content):
    return re.sub(rb"\d{4}-\d\d-\d\dT[\d:.]+", b"", content)


@pytest.mark.parametrize("readings", [[], [None], [Reading("")], [Reading(MARKUP, 0.5)]])
def test_any_page_gives_a_well_formed_file(method, exported, readings):
    assert b"<script>" not in exported(page_of(*readings)) or "html" not in method.media_type
