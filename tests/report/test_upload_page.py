import io
from zipfile import ZipFile

import pytest
from PIL import Image

from browser import assert_accessible, becomes, click, find, served, shows, texts, visit
from fakes import LINE_PLAN, bars, write_page
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.server.app import create_app
from ocrd_histclf.server.gate import Gate
from ocrd_histclf.server.limits import Limits
from ocrd_histclf.server.service import Service


@pytest.fixture
def app(fake_plugin):
    with Workers("cpu", 1, pages=1) as workers:
        yield create_app(Service(workers, LINE_PLAN, Limits(megabytes=1, queue=1)))


def choose(browser, *paths):
    find(browser, "[type=file]").send_keys("\n".join(map(str, paths)))


def saved(browser, name):
    read = "return fetch(arguments[0].href).then((r) => r.arrayBuffer()).then((b) => [...new Uint8Array(b)])"
    return bytes(browser.execute_script(read, find(browser, f"[download='{name}']")))


def test_each_file_gets_its_pages_and_its_files_to_save(browser, app, tmp_path, monkeypatch):
    monkeypatch.setattr("ocrd_histclf.server.service.PREVIEW", 100)
    first, second = (Image.fromarray(bars(count)) for count in (2, 3))
    first.save(tmp_path / "<b>.tif", save_all=True, append_images=[second])
    (tmp_path / "notes.jpg").write_text("words")
    (tmp_path / "large.png").write_bytes(bytes(1_100_000))
    with served(app) as address:
        visit(browser, address)
        choose(browser, tmp_path / "<b>.tif", tmp_path / "notes.jpg", tmp_path / "large.png")
        shows(browser, "option", ["Page 1 of 2 · Fraktur · 1600–1640", "Page 2 of 2 · Antiqua · 1610–1650"])
        assert texts(browser, "article p")[0] == "2 pages · English"
        assert saved(browser, "<b>.txt") == b"the 0\ntbe l2\n\fthe 2\ntbe l2\ntbe l3\n"
        assert ZipFile(io.BytesIO(saved(browser, "<b>.alto.zip"))).namelist() == ["0001.alto.xml", "0002.alto.xml"]
        click(browser, "Next")
        assert len(texts(browser, ".row")) == 3
        find(browser, ".picture image[href^='blob:']")  # the preview gives way to the page's own pixels
        becomes(lambda: len(texts(browser, ".notice")), 2)
        unread, large = texts(browser, ".notice")
        assert "notes.jpg" in unread and large.startswith("large.png: it is larger than the limit of 1 MB")
        assert_accessible(browser)
        for again in [write_page(tmp_path / "again.png")] * 2:
            choose(browser, again)
        shows(browser, "h2", ["again.png", "again.png", "<b>.tif", "notes.jpg", "large.png"])
        becomes(lambda: len(texts(browser, ".viewer")), 3)
    choose(browser, tmp_path / "again.png")
    assert "again.png: the server does not answer" in find(browser, "article:first-child .notice").text


def test_a_full_queue_is_waited_for(browser, app, tmp_path):
    gate = Gate(app, Limits(queue=1))
    gate.admitted = 1
    with served(gate) as address:
        visit(browser, address)
        choose(browser, write_page(tmp_path / "scan.png"))
        shows(browser, "progress + span", ["The server is busy. Waiting for a place in its queue…"])
        gate.admitted = 0
        shows(browser, ".card strong", ["Antiqua", "1630"])
