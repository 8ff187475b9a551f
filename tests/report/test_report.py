import json
import os

import pytest

from browser import NARROW, WIDE, assert_accessible, becomes, click, find, focused, press, shows, texts, visit
from fakes import LINE_PLAN, MARKUP, RAISES, UNREADABLE, write_document, write_page
from ocrd_histclf.domain import Classification, DateEstimate, Part, Verdict
from ocrd_histclf.pipeline.failures import Incomplete
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.registry import Choice
from ocrd_histclf.report.index import index_html

ODD_NAME = "<b>a & 'b' #1?%20"


@pytest.fixture
def report(browser, tmp_path, fake_plugin):
    counts = {ODD_NAME: [2, 4], "band 2": [3], "band 10": [1], "damaged": [4], "foreign": [5]}
    documents = [write_document(tmp_path / name, pages) for name, pages in counts.items()]
    write_page(tmp_path / ODD_NAME / "3.tif", 2, stamp=True)
    write_page(tmp_path / "damaged/2.png", accident=RAISES)
    write_page(tmp_path / "foreign/2.png", 2, accident=UNREADABLE)
    plan = {**LINE_PLAN, "recognize": Choice("fake", parameters={"word": MARKUP})}
    with pytest.raises(Incomplete):
        run([*documents, tmp_path / "absent"], tmp_path / "out", plan, jobs=1)
    visit(browser, (tmp_path / "out/index.html").as_uri())
    yield browser
    assert browser.title.endswith(" – out")


def open_rows(browser, folder, rows, address="", parts=None):
    notes = [{"row": {"pages": 1, **row}, "cover": None, "causes": []} for row in rows]
    notes[-1]["parts"] = parts or ()
    (folder / "index.html").write_bytes(index_html("out", notes, []))
    visit(browser, (folder / "index.html").as_uri() + address)


def lists(browser, *names):
    shows(browser, ".name", list(names))


def test_documents_are_sorted_by_keyboard_and_filtered(report):
    lists(report, ODD_NAME, "band 2", "band 10", "damaged", "foreign")
    find(report, "th [name=year]").click()
    lists(report, "band 10", "band 2", "damaged", "foreign", ODD_NAME)
    press(report, "TAB", "ENTER", "ENTER")
    assert texts(report, ".name")[-1] == "band 10" and focused(report) == "confidence"
    find(report, "[name=least]").send_keys("85")
    lists(report, ODD_NAME, "foreign", "damaged")
    click(report, "Font")
    find(report, "[value=antiqua]").click()
    lists(report, "foreign")
    assert_accessible(report)

    find(report, "#to-review").click()
    lists(report, "damaged", "band 10", "foreign")
    assert texts(report, "#to-review .badge") == ["4"] and "absent" in find(report, ".notice").text
    assert texts(report, "tbody .badge") == ["1 page failed", "font withheld", "1 page unreadable"]
    assert "the method tripped" in find(report, ".cause").text and report.title == "To review – out"
    find(report, "#to-documents").click()
    lists(report, "foreign")
    find(report, "[name=name]").send_keys("tbe")
    assert "histclf review" in find(report, ".hint").text
    click(report, "Clear the filters")
    assert len(texts(report, ".name")) == 5


def test_blackletter_prints_before_1700_are_one_list_with_an_address(browser, tmp_path):
    def row(name, font, year, **more):
        years = {"year": year, "not_before": year - 70, "not_after": year + 20}
        return {"document": name, "font": font, "font_confidence": 0.9, **years, **more}

    def part(first, font, year):
        labels = Classification({"font": Verdict(font, 0.9, {font: 0.9})}, DateEstimate(year, year - 9, year + 9))
        return Part(first, "9", labels)

    rows = [row("bible", "schwabacher", 1540), row("late", "fraktur", 1751), row("roman", "antiqua", 1600)]
    rows += [row("unsure", None, 1580, font_shortlist="Fraktur or Schwabacher"), row("volume", None, 1850, parts="two")]
    open_rows(browser, tmp_path, rows, parts=[part("1", "antiqua", 1850), part("7", "textura", 1490)])
    click(browser, "Font")
    find(browser, "[value=Blackletter]").click()
    find(browser, "[name=to]").send_keys("1700")
    lists(browser, "bible", "unsure", "volume")
    visit(browser, browser.current_url)
    lists(browser, "bible", "unsure", "volume")
    assert texts(browser, "summary") == ["Font: Blackletter"]
    click(browser, "Include them")
    lists(browser, "bible", "late", "unsure", "volume")
    assert texts(browser, ".match") == ["may be as early as 1681", "pages 7 to 9: Textura · 1490"]


def test_a_page_shows_its_lines_corrections_and_stamps_with_markup_as_text(report):
    find(report, ".name").click()
    shows(report, ".card strong", ["Fraktur", "1700"])
    assert_accessible(report)
    find(report, ".tile:last-child").click()
    assert "Town library" in find(report, ".stamp-card").text and report.title == f"{ODD_NAME}, page 3 – out"
    assert find(report, "ins").get_dom_attribute("data-was") == f"{MARKUP} l1"
    copy = "getSelection().selectAllChildren(arguments[0]); return `${getSelection()}`"
    copied = report.execute_script(copy, find(report, ".block"))
    assert copied.strip().splitlines() == ["the 6", f"{MARKUP} l2"]
    load = "const i = new Image(); i.src = arguments[0]; return i.decode().then(() => i.naturalWidth)"
    assert report.execute_script(load, find(report, ".picture image").get_dom_attribute("href")) == 200
    assert_accessible(report)


def test_the_viewer_is_used_by_keyboard_and_keeps_its_zoom_from_page_to_page(report):
    def transform():
        return find(report, ".picture > svg > g").get_dom_attribute("transform")

    find(report, ".name").click()
    find(report, ".tile").click()
    find(report, "[name=outlines]").click()
    press(report, "DOWN", "DOWN")
    assert texts(report, ".row.lit") == [f"{MARKUP} l2"] and len(texts(report, "polygon.lit")) == 1
    press(report, "1")
    shows(report, ".level", ["100 %"])
    press(report, *"++++")
    lit, pane = (find(report, selector).rect for selector in ("polygon.lit", ".picture"))
    assert pane["y"] <= lit["y"] <= pane["y"] + pane["height"] - lit["height"]
    before = transform()
    press(report, "RIGHT")
    assert transform() != before and "page 1" in report.title
    press(report, "n")
    becomes(lambda: len(texts(report, ".row")), 4)
    shows(report, ".level", ["506 %"])
    assert not find(report, "[name=outlines]").is_selected()

    report.set_window_size(*NARROW)
    try:
        is_seen = "const box = arguments[0].getBoundingClientRect(); return box.top >= 0 && box.bottom <= innerHeight"
        press(report, "END")
        for selector in (".row.lit", "polygon.lit"):
            becomes(lambda selector=selector: report.execute_script(is_seen, find(report, selector)), True)
    finally:
        report.set_window_size(*WIDE)


def test_a_page_of_an_earlier_release_shows_old_letters_and_a_click_lights_the_nearer_line(browser, tmp_path):
    from selenium.webdriver import ActionChains

    def line(name, top, text):
        return {"id": name, "outline": [[20, top], [180, top], [180, top + 40], [20, top + 40]], "text": text}

    lines = [line("a", 116, "Vergnuͤgen ꝯ"), line("b", 146, "\ufffd")]
    regions = [{"id": "r", "kind": "text", "outline": lines[0]["outline"], "lines": lines}]
    page = {"id": "p", "width": 200, "height": 300, "regions": regions, "stamps": [], "warnings": []}
    place = {"label": None, "confidence": 0.95, "candidates": {"iberia": 0.95}}
    record = {"place": place, "pages": [{"key": "p", "name": "p", "picture": "p.png"}]}
    write_page(tmp_path / "old/p.png")
    (tmp_path / "old/report/pages").mkdir(parents=True)
    (tmp_path / "old/report/document.js").write_text(f"deliver({json.dumps(record)})")
    (tmp_path / "old/report/pages/p.js").write_text(f"deliver({json.dumps(page)})")
    open_rows(browser, tmp_path, [{"document": "old"}], "#document=old")
    assert "95 % is below the threshold" in find(browser, ".withheld").text
    find(browser, ".tile").click()
    assert "\ufffd stands for" in find(browser, ".reading .hint").text
    ActionChains(browser).click(find(browser, ".picture")).perform()  # at y = 150, which both outlines hold
    shows(browser, ".row.lit", ["Vergnuͤgen ꝯ"])
    ink = """return document.fonts.load("40px 'Report Serif'").then(() => ["u", "uͤ", "ꝯ"].map((text) => {
        const canvas = document.createElement("canvas").getContext("2d");
        canvas.font = "40px 'Report Serif'";
        return canvas.measureText(text).actualBoundingBoxAscent;
    }))"""
    plain, marked, con = browser.execute_script(ink)
    assert marked > plain + 5 and con > 15


def test_any_name_of_a_document_or_a_task_is_shown(browser, tmp_path):
    row = {"document": os.fsdecode(b"B\xfccher"), "cover": "vellum", "cover_confidence": 0.9}
    (tmp_path / row["document"] / "report").mkdir(parents=True)
    (tmp_path / row["document"] / "report/document.js").write_text('deliver({"pages": []})')
    open_rows(browser, tmp_path, [row])
    assert "vellum" in find(browser, "td:nth-child(2)").text
    browser.execute_script("document.querySelector('.name').click()")
    shows(browser, ".title + p", ["0 pages"])


def test_of_thousands_of_documents_only_the_first_are_drawn_and_all_are_searched(browser, tmp_path):
    open_rows(browser, tmp_path, [{"document": f"volume {n}"} for n in range(5000)])
    becomes(lambda: len(texts(browser, ".name")), 100)
    browser.execute_script("scrollTo(0, 1e6)")
    assert "volume 199" in find(browser, "tbody tr:nth-child(200)").text
    find(browser, "[name=name]").send_keys("VOLUME 4999")
    lists(browser, "volume 4999")
