import os

import pytest

from browser import chromium, find, texts
from fakes import MARKUP, PLAN, RAISES, UNREADABLE, write_document, write_page
from ocrd_histclf.pipeline.failures import Incomplete
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.registry import Choice
from ocrd_histclf.report.index import index_html

ODD_NAME = "<b>a & 'b' #1?%20"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def report(browser, tmp_path, fake_plugin):
    counts = {ODD_NAME: [2, 4], "band 2": [3], "band 10": [1], "damaged": [4], "foreign": [5]}
    documents = [write_document(tmp_path / name, pages) for name, pages in counts.items()]
    write_page(tmp_path / ODD_NAME / "3.tif", 2, stamp=True)
    write_page(tmp_path / "damaged/2.png", accident=RAISES)
    write_page(tmp_path / "foreign/2.png", 2, accident=UNREADABLE)
    plan = {**PLAN, "recognize": Choice("fake", parameters={"word": MARKUP})}
    with pytest.raises(Incomplete):
        run([*documents, tmp_path / "absent"], tmp_path / "out", plan)
    browser.get((tmp_path / "out/index.html").as_uri())
    yield browser
    assert browser.title == "out"
    assert not browser.get_log("browser")


def names(browser):
    return texts(browser, ".name")


def test_documents_are_sorted_and_filtered(report):
    assert names(report) == [ODD_NAME, "band 2", "band 10", "damaged", "foreign"]
    find(report, "th [name=year]").click()
    assert names(report) == ["band 10", "band 2", "damaged", "foreign", ODD_NAME]
    find(report, "th [name=_confidence]").click()
    find(report, "th [name=_confidence]").click()
    assert names(report)[-1] == "band 10"
    find(report, "[name=least]").send_keys("85")
    assert names(report) == [ODD_NAME, "foreign", "damaged"]
    find(report, "[name=to]").send_keys("1655")
    assert names(report) == ["foreign", "damaged"]
    find(report, "select[name=font] [value=antiqua]").click()
    assert names(report) == ["foreign"]


def test_the_review_list_has_what_was_withheld_failed_or_unreadable(report):
    find(report, "#to-review").click()
    assert "absent" in find(report, ".notice").text
    assert names(report) == ["band 10", "damaged", "foreign"]
    assert texts(report, "tbody .badge") == ["font withheld", "1 page failed", "1 page unreadable"]
    assert "the method tripped" in find(report, ".cause").text


def test_a_page_shows_its_lines_text_corrections_and_stamps_with_markup_as_text(report):
    find(report, ".name").click()
    find(report, ".tile:last-child").click()
    assert "Town library" in find(report, ".stamp-card").text
    assert texts(report, ".reading li span")[1] == f"{MARKUP} l2"
    assert [text.strip() for text in texts(report, "del, ins")] == [f"{MARKUP} l1", "the 6"]
    assert len(texts(report, "polygon.line")) == 2
    load = "const i = new Image(); i.src = arguments[0]; return i.decode().then(() => i.naturalWidth)"
    assert report.execute_script(load, find(report, ".picture image").get_dom_attribute("href")) == 200


def test_any_name_of_a_document_or_a_task_is_shown(browser, tmp_path):
    row = {"document": os.fsdecode(b"B\xfccher"), "pages": 1, "cover": "vellum", "cover_confidence": 0.9}
    (tmp_path / row["document"] / "report").mkdir(parents=True)
    (tmp_path / row["document"] / "report/document.js").write_text('deliver({"pages": []})')
    (tmp_path / "index.html").write_bytes(index_html("odd", [{"row": row, "cover": None, "causes": []}], []))
    browser.get((tmp_path / "index.html").as_uri())
    assert "vellum" in find(browser, "td:nth-child(2)").text
    find(browser, ".name").click()
    assert find(browser, ".title + p").text == "0 pages"


def test_of_thousands_of_documents_only_the_first_are_drawn_and_all_are_searched(browser, tmp_path):
    entries = [{"row": {"document": f"volume {n}", "pages": 1}, "cover": None, "causes": []} for n in range(5000)]
    (tmp_path / "index.html").write_bytes(index_html("many", entries, []))
    browser.get((tmp_path / "index.html").as_uri())
    assert len(names(browser)) == 100
    browser.execute_script("scrollTo(0, 1e6)")
    assert "volume 199" in find(browser, "tbody tr:nth-child(200)").text
    find(browser, "[name=search]").send_keys("VOLUME 4999")
    assert names(browser) == ["volume 4999"]
