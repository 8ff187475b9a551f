import httpx
import pytest

from browser import assert_accessible, becomes, click, find, focused, press, served, shows, texts, visit
from fakes import LINE_PLAN, MARKUP, write_document, write_page
from ocrd_histclf.domain.decisions import standing
from ocrd_histclf.formats.decisions import read_history
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.review.app import create_app


@pytest.fixture
def address(tmp_path, fake_plugin):
    """`volume` is estimated as antiqua of 1690, and the font of `leaf` is withheld."""
    write_page(tmp_path / "volume/1.png", 3, stamp=True)
    write_page(tmp_path / "volume/2.png", 4)
    run([tmp_path / "volume", write_document(tmp_path / "leaf", [1])], tmp_path / "out", LINE_PLAN, jobs=1)
    with served(create_app(tmp_path / "out")) as started:
        yield started


@pytest.fixture
def decided(tmp_path):
    return lambda name: [(d.field, d.value) for d in standing(read_history(tmp_path / "out" / name)).values()]


def test_labels_and_dates_are_decided_by_keyboard_and_undone(browser, address, decided):
    visit(browser, address + "#review")
    shows(browser, ".name", ["leaf"])
    find(browser, ".name").click()
    becomes(lambda: focused(browser), "font")
    assert "Withheld" in find(browser, ".field.withheld").text
    assert_accessible(browser)
    press(browser, "schw", "ENTER", "1605-1615", "ENTER")
    date = {"year": 1610, "not_before": 1605, "not_after": 1615}
    becomes(lambda: decided("leaf"), [("font", "schwabacher"), ("date", date)])
    shows(browser, "#to-review .badge", ["0"])
    shows(browser, ".field .badge", ["✓ checked"] * 2)
    assert find(browser, "[name=font]").get_property("value") == "Schwabacher"
    click(browser, "Undo")
    shows(browser, "#to-review .badge", ["1"])
    find(browser, "[name=font]").send_keys("civilite")
    press(browser, "ENTER")
    click(browser, "Add it as a new label")
    becomes(lambda: decided("leaf"), [("date", date), ("font", "civilite")])
    click(browser, "Empty fields")
    find(browser, "[name=imprint_title]").send_keys(MARKUP)
    press(browser, "ENTER")
    becomes(lambda: decided("leaf")[-1], ("imprint_title", MARKUP))
    shows(browser, ".saved", ["Saved"])

    visit(browser, address + "#document=volume")
    becomes(lambda: focused(browser), "font")
    assert "leaf" in find(browser, ".similar").text
    press(browser, "frak", "ENTER")
    press(browser, "ENTER", holding="CONTROL")
    becomes(lambda: browser.title.startswith("volume"), False)
    estimate = {"year": 1690, "not_before": 1670, "not_after": 1710}
    assert dict(decided("volume")) == {"font": "fraktur", "date": estimate} and not texts(browser, ".alerts *")


def test_lines_and_stamps_are_corrected_and_another_window_is_noticed(browser, address, decided):
    visit(browser, address + "#document=volume&page=page_1")
    find(browser, ".row")
    press(browser, "DOWN", "c", "ENTER", " <b>", "ENTER")
    assert_accessible(browser)
    press(browser, "ESCAPE")
    becomes(lambda: decided("volume"), [("text", "the 0"), ("text", "tbe l2 <b>")])
    press(browser, "UP", "u")
    shows(browser, ".row.checked", ["the 0"])
    assert texts(browser, ".row.lit") == ["tbe l2"]
    find(browser, ".stamp-card input").send_keys(" of Ulm")
    press(browser, "ENTER")
    becomes(lambda: decided("volume")[1:], [("stamp", "Town library of Ulm")])

    with httpx.Client(base_url=address + "api/documents/", trust_env=False, timeout=60) as other:
        changes = [{"field": "text", "page": "page_1", "id": "l3", "value": "theirs"}]
        other.post("volume/decisions", json={"revision": other.get("volume").json()["revision"], "changes": changes})
    find(browser, ".row:nth-child(3)").click()
    press(browser, "ENTER", " mine", "ENTER")
    assert "tbe l3 mine" in find(browser, ".alerts .notice").text and decided("volume")[-1] == ("text", "theirs")
    click(browser, "Load the changes")
    shows(browser, ".row.checked", ["the 0", "theirs"])
    press(browser, "ENTER", " forgotten")
    click(browser, "Next")
    assert "theirs forgotten" in find(browser, ".alerts .notice").text


def test_a_word_is_found_and_shown_on_the_scan(browser, address):
    visit(browser, address)
    find(browser, "[name=name]").send_keys("l4")
    shows(browser, ".hits mark", ["l4"])
    find(browser, "#to-search").click()
    find(browser, "[name=q]").send_keys('"tbe l3"')
    becomes(lambda: len(texts(browser, ".hits li")), 2)
    assert_accessible(browser)
    find(browser, ".hits a").click()
    find(browser, ".viewer")
    visit(browser, browser.current_url)
    shows(browser, ".row.lit", ["tbe l3"])
    assert texts(browser, ".row mark") and find(browser, ".picture .hit").is_displayed()
    assert find(browser, ".picture image").get_dom_attribute("href").endswith("/tiles/9/0_0.png")
