import json
import re
from dataclasses import replace

import pytest
from lxml import etree

from ocrd_histclf.api import PageExporter
from ocrd_histclf.domain import Document, Line, Page, Reading
from ocrd_histclf.domain.geometry import rectangle

STAGE = "export"
MARKUP = '</a><script>"&amp;ſ漢'


def exported(method, page):
    """The file for a page, or for a document of that page. XML and JSON must be well-formed."""
    page = replace(page, image="p.png")
    if isinstance(method, PageExporter):
        content = method.export_page(page)
    else:
        content = b"".join(method.export_document(Document("book", {page.id: page})))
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
    assert re.fullmatch(r"[.-][\w.-]+", method.suffix) and re.match(r"\w+/[\w.+-]+", method.media_type)


def test_the_file_follows_from_the_page_alone(method, recognized):
    first = exported(method, recognized)
    assert exported(method, page_of(Reading("other"))) != first
    assert without_times(exported(method, recognized)) == without_times(first)


def without_times(content):
    return re.sub(rb"\d{4}-\d\d-\d\dT[\d:.]+", b"", content)


@pytest.mark.parametrize("readings", [[], [None], [Reading("")], [Reading(MARKUP, 0.5)]])
def test_any_page_gives_a_well_formed_file(method, readings):
    assert b"<script>" not in exported(method, page_of(*readings)) or "html" not in method.media_type
