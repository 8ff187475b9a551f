import io
import json
import os
import re
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZipFile

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from browser import chromium, find, texts
from commands import histclf
from fakes import MARKUP, OPTIONS, PLAN, bars, write_document, write_page
from library import alto, answer, catalogue, library, png
from ocrd_histclf.domain import Line, Page, Reading, Region
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.formats.mets.read import NAMESPACES
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.server.app import create_app
from ocrd_histclf.server.limits import Limits
from ocrd_histclf.server.service import Service
from schemas import valid
from volumes import write_workspace

BASE = "https://example.org/books/"
PREFIXES = NAMESPACES | {"dv": "http://dfg-viewer.de/"}
PLAIN_URL = re.compile(r"https?://[\w.:-]+/[A-Za-z0-9_.~%/-]*")


def write_book(folder, suffix=".png"):
    """Three pages, numbered from 7, with a heading on the first and on the last."""
    for index, heading in enumerate(("One " + MARKUP, "", "Two")):
        parts = {"page-number": str(7 + index), "heading": heading, "paragraph": f"Text of leaf {index}"}
        boxes = [rectangle(20, 20 + 25 * n, 180, 32 + 25 * n) for n in range(3)]
        regions = tuple(
            Region(f"r{n}", boxes[n], lines=(Line(f"l{n}", boxes[n], reading=Reading(text)),), type=kind)
            for n, (kind, text) in enumerate(parts.items())
            if text
        )
        image = write_page(folder / f"leaf #{index}{suffix}")
        image.with_suffix(".xml").write_bytes(page_xml(Page("p", 200, 300, regions=regions), image.name))
    return folder


def export(tmp_path, *words, status=0):
    histclf("export", *words, "-o", tmp_path / "out", "--format", "dfg,iiif", "--base-url", BASE[:-1], status=status)
    return tmp_path / "out"


def opened(folder):
    mets = valid((folder / "mets.xml").read_bytes())
    return lambda path: mets.xpath(path, namespaces=PREFIXES), json.loads((folder / "manifest.json").read_bytes())


def served(out, url):
    assert PLAIN_URL.fullmatch(url)
    return out / unquote(url.removeprefix(BASE))


def test_mets_has_the_profiles_groups_contents_and_rights(tmp_path):
    rights = tmp_path / "rights.yaml"
    rights.write_text(
        "\ufeffOwner: Town <library>\r\nowner-contact: desk@example.org\r\nlicence: CC BY 4.0\r\n"
        "reference: https://example.org/opac?id={name}\r\n"
    )
    book = write_book(tmp_path / "A & b")
    mets, manifest = opened(out := export(tmp_path, book, "-P", "rights", rights))
    assert mets("//mets:fileGrp/@USE") == ["DEFAULT", "THUMBS", "FULLTEXT", "DOWNLOAD"]
    assert all(served(out, url).is_file() for url in mets("//mets:FLocat/@xlink:href"))
    assert (out / "images" / "0001.png").read_bytes() == (book / "leaf #0.png").read_bytes()
    assert Image.open(out / "thumbnails" / "0001.jpg").size == (100, 150)
    assert (out / "download" / "document.pdf").read_bytes().startswith(b"%PDF")
    assert mets("//@ORDERLABEL") == ["7", "8", "9"]
    linked = [(div.get("LABEL"), mets(f"//*[@xlink:from='{div.get('ID')}']/@xlink:to")) for div in mets("//*[@LABEL]")]
    assert linked[1:] == [("One " + MARKUP, ["PHYS_0001", "PHYS_0002"]), ("Two", ["PHYS_0003"])]
    assert mets("//dv:rights/*/text()") == ["Town <library>", "mailto:desk@example.org", "cc-by"]
    assert mets("//dv:reference/text()") == ["https://example.org/opac?id=A%20%26%20b"]
    assert manifest["rights"] == "http://creativecommons.org/licenses/by/4.0/"
    assert manifest["requiredStatement"]["value"] == {"none": ["<span>Town &lt;library&gt;</span>"]}


def test_a_manifest_has_ranges_annotations_and_alto_for_each_of_several_documents(tmp_path):
    out = export(tmp_path, write_book(tmp_path / "ſ 100% (#1?)", ".tif"), write_book(tmp_path / "other"))
    mets, manifest = opened(out / "ſ 100% (#1?)")
    assert served(out, manifest["id"]) == out / "ſ 100% (#1?)" / "manifest.json"
    assert not mets("//dv:rights/*/text()") and "rights" not in manifest
    canvases = manifest["items"]
    ranges = [[item["id"] for item in span["items"]] for span in manifest["structures"]]
    assert ranges == [[canvases[0]["id"], canvases[1]["id"]], [canvases[2]["id"]]]
    image = Image.open(served(out, canvases[0]["items"][0]["items"][0]["body"]["id"]))
    assert (image.format, image.size) == ("JPEG", (canvases[0]["width"], canvases[0]["height"]))
    assert "Two" in valid(served(out, canvases[2]["seeAlso"][0]["id"]).read_bytes()).xpath("//@CONTENT")
    heading = json.loads(served(out, canvases[0]["annotations"][0]["id"]).read_bytes())["items"][1]
    assert (heading["body"]["value"], heading["target"]) == ("One " + MARKUP, canvases[0]["id"] + "#xywh=20,45,160,12")


def test_a_catalogues_record_structure_and_remote_images_are_kept(tmp_path):
    (tmp_path / "1.png").write_bytes(png())
    for number in (1, 2):
        (tmp_path / f"{number}.xml").write_bytes(alto(image=""))
    content = catalogue(DEFAULT=["1.png", "https://example.org/two.png"], FULLTEXT=["1.xml", "2.xml"])
    (tmp_path / "mets.xml").write_bytes(content)
    mets, manifest = opened(export(tmp_path, tmp_path / "mets.xml"))
    assert mets("//mods:title/text() | //mods:displayForm/text()") == ["Postilla", "Muster, Johann"]
    assert mets("//mods:originInfo/@eventType | //mods:dateIssued/@encoding") == ["publication", "iso8601"]
    assert mets("//*[@ID='LOG']/@TYPE | //*[@ID='LOG']/@DMDID") == ["monograph", "DMD"]
    assert mets("//*[@xlink:from='PREFACE']/@xlink:to | //@ORDERLABEL") == ["i", "ii", "PHYS_1"]
    assert mets("//dv:owner/text()") == ["Town library"] and len(mets("//mods:recordIdentifier")) == 1
    assert mets("//*[@USE='DEFAULT']//@xlink:href") == [BASE + "images/0001.png", "https://example.org/two.png"]
    assert [len(span["items"]) for span in manifest["structures"]] == [1] and "publicdomain" in manifest["rights"]


def test_pages_that_fail_are_named_in_the_files(tmp_path, caplog):
    book = write_book(tmp_path / "book")
    (book / "leaf #0.xml").write_text("<PcGts")
    (book / "leaf #1.png").write_bytes(png()[:100])
    mets, manifest = opened(export(tmp_path, book, status=1))
    [note] = mets("//mods:note/text()")
    assert "2 of 3 pages" in note and "1 (leaf #0), 2 (leaf #1)" in note and manifest["summary"]["none"] == [note]
    assert "leaf #1.png cannot be read" in caplog.text and str(tmp_path) not in json.dumps(manifest)
    assert len(mets("//*[@USE='DEFAULT']/*")) == len(mets("//*[@USE='FULLTEXT']/*")) == 2


@pytest.mark.parametrize(
    ("words", "rights", "cause"),
    [
        (["--base-url", "example.org/books"], "", "must look like"),
        ([], "ownr: Town library", "unknown key 'ownr'"),
        ([], "license: free", "one of pdm"),
        ([], "owner_logo: javascript:alert(1)", "must be a URL"),
    ],
)
def test_wrong_settings_are_refused_before_anything_is_written(tmp_path, words, rights, cause):
    (tmp_path / "rights.yaml").write_text(rights)
    words = [*words, "-o", tmp_path / "out", "--format", "dfg", "-P", "rights", tmp_path / "rights.yaml"]
    assert cause in histclf("export", write_book(tmp_path / "book"), *words, status=1).output
    assert not (tmp_path / "out").exists()


def test_run_and_the_server_write_them_too(fake_plugin, tmp_path):
    out, book = tmp_path / "out", write_document(tmp_path / "book")
    histclf("run", book, "-o", out, "--export", "dfg", "--base-url", BASE, *OPTIONS)
    mets = valid((out / "book" / "dfg" / "mets.xml").read_bytes())
    assert all(served(out, url).is_file() for url in mets.xpath("//@xlink:href", namespaces=PREFIXES))
    assert mets.findtext(".//{*}note[@type='font']").lower() == "antiqua" and not mets.xpath("//@ORDERLABEL")
    with Workers("cpu", 1) as workers:
        client = TestClient(create_app(Service(workers, PLAN, Limits())))
        answered = client.post(f"/analyse?format=iiif&base_url={BASE}", files={"file": ("scan.png", png())})
    archive = ZipFile(io.BytesIO(answered.content))
    assert json.loads(archive.read("manifest.json"))["id"] == BASE + "manifest.json"
    assert archive.read("images/0001.png") == png()


def test_a_turned_photograph_is_served_upright(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(bars()).rotate(90, expand=True).save(tmp_path / "scan.jpg", exif=exif)
    (tmp_path / "scan.xml").write_bytes(alto(image="scan.jpg"))
    image = Image.open(export(tmp_path, tmp_path / "scan.xml") / "images" / "0001.jpg")
    assert image.size == (200, 300) and not image.getexif() and image.convert("L").getpixel((100, 26)) < 50


def test_mirador_shows_the_pages_the_contents_and_the_text(tmp_path):
    if not (mirador := os.environ.get("HISTCLF_TEST_MIRADOR")):
        pytest.skip("HISTCLF_TEST_MIRADOR does not name mirador.min.js")
    with library() as server, chromium() as browser:
        histclf("export", write_book(tmp_path / "b"), "-o", tmp_path / "out", "--format=iiif", "--base-url", server.url)
        server.add_folder(tmp_path / "out")
        server.add("/mirador.js", Path(mirador).read_bytes())
        windows = [
            {"manifestId": f"{server.url}/manifest.json", "sideBarOpen": True, "sideBarPanel": panel}
            for panel in ("annotations", "canvas")
        ]
        page = (
            '<!doctype html><meta charset="utf-8"><title>t</title><div id="viewer"></div><script src="mirador.js">'
            f'</script><script>Mirador.viewer({{id: "viewer", windows: {json.dumps(windows)}}})</script>'
        )
        browser.get(server.add("/index.html", answer(200, page.encode(), Content_Type="text/html")))
        browser.find_element("xpath", "//*[contains(text(), 'Text of leaf 0')]")
        find(browser, "[role=treeitem]")
        assert texts(browser, "[role=treeitem]") == ["One " + MARKUP, "Two"]
        assert server.paths("/images/0001.png") and browser.title == "t"


def test_a_published_folder_names_no_local_path(tmp_path):
    histclf("export", write_workspace(tmp_path / "private" / "book"), "-o", tmp_path / "site", "--format", "dfg,iiif")
    files = [path for path in (tmp_path / "site").rglob("*") if path.is_file()]
    assert files and [path for path in files if tmp_path.name.encode() in path.read_bytes()] == []
