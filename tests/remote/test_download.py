import gzip
import json
import os
import shutil
import time
from email.utils import formatdate

import pytest

from commands import histclf
from fakes import OPTIONS, write_page
from library import alto, answer, catalogue, library, manifest, png
from ocrd_histclf.api import InputError
from ocrd_histclf.pipeline.classify import classify_documents
from ocrd_histclf.registry import Choice
from ocrd_histclf.remote import Download
from ocrd_histclf.remote.client import FAILURES_IN_A_ROW, Client
from schemas import valid
from workspaces import table, versions

FAKE = "--method", "fake"
IMAGE = "/image/{}/full/max/0/default.jpg"


@pytest.fixture
def server(fake_plugin, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("ocrd_histclf.remote.client.FIRST_WAIT", 0.001)
    with library() as server:
        yield server


def classified(*words, status=0):
    result = histclf("classify", *words, "--download", "--format", "jsonl", *FAKE, status=status)
    return [json.loads(line) for line in result.stdout.splitlines()]


def fetch(url, tmp_path, **limits):
    with Client(Download(**limits)) as client:
        client.fetch(url, tmp_path / "file", lambda _: None)
    return (tmp_path / "file").read_bytes()


@pytest.mark.parametrize("version", [2, 3])
def test_a_run_keeps_the_manifests_description_and_resumes(server, tmp_path, version):
    url, out = manifest(server, (3, 2, 4), version), tmp_path / "out"
    second = next(path for path in server.files if "/image/2/" in path)
    image, server.files[second] = server.files[second], answer(503)
    histclf("run", url, "-o", out, "--download", *OPTIONS, status=1)
    done, server.files[second] = versions(out), image
    server.asked.clear()
    histclf("run", url, "-o", out, "--download", "--export", "iiif", "--base-url", "https://example.org", *OPTIONS)
    assert server.paths("/image/") == [second] and len(done) == 2
    assert [(row["document"], row["path"], row["failed"]) for row in table(out / "documents.csv")] == [
        ("book", url, "0")
    ]
    mets = valid((out / "book" / "mets.xml").read_bytes())
    assert mets.xpath("//@ORDERLABEL") == ["1r", "2r", "3r"] and mets.findtext(".//{*}dateIssued") == "1837"
    written = json.loads((out / "book" / "iiif" / "manifest.json").read_bytes())
    entries = {entry["label"]["none"][0]: entry["value"]["none"][0] for entry in written["metadata"]}
    assert (entries["Title"], entries["Names"]) == ("Das junge Europa", "Laube, Heinrich")
    assert entries["Binding"] == "<span>Calf &amp; &lt;gilt&gt;.</span>" and "publicdomain" in written["rights"]
    assert [canvas["label"]["none"] for canvas in written["items"]] == [["1r"], ["2r"], ["3r"]]
    assert [(span["label"]["none"], len(span["items"])) for span in written["structures"]] == [(["Ende"], 1)]

    done = versions(out)
    shutil.rmtree(tmp_path / "cache")
    histclf("run", url, "-o", out, "--download", *OPTIONS)
    assert versions(out) == done and [path.name for path in out.glob("book*")] == ["book"]


def test_a_sample_fetches_only_its_pages_and_at_a_smaller_size(server):
    url = manifest(server, [3] * 30, size=(4000, 6000))
    for number in range(1, 31):
        server.add(f"/image/{number}/full/1333,/0/default.jpg", png(0 if number == 6 else 3))
    [record] = classified(url, "--sample", 3)
    assert sorted(server.paths("/image/")) == sorted(f"/image/{n}/full/1333,/0/default.jpg" for n in (6, 7, 16, 26))
    server.asked.clear()
    assert classified(url, "--sample", 3) == [record] and not server.paths("/image/")


@pytest.mark.parametrize(("given", "asked"), [(answer(404), {3, 4}), (answer(429, Retry_After=9999), {3})])
def test_a_sample_takes_another_page_for_a_missing_one_but_not_from_a_busy_server(server, given, asked):
    url = manifest(server, [3] * 5)
    server.add(IMAGE.format(3), given)
    assert len(classified(url, "--sample", 1, status=1)) == len(asked) - 1
    assert {int(path.split("/")[2]) for path in server.paths("/image/")} == asked


def test_a_server_that_cannot_scale_gives_the_full_image(server):
    [record] = classified(manifest(server, [2], size=(4000, 6000)), "--sample", 1)
    assert record["date"]["year"] == 1620


def test_a_mets_may_be_remote_or_have_remote_images(server, tmp_path):
    large, usual = (
        [server.add(f"/{use}/{n}.png", png(count)) for n in (1, 2)] for use, count in (("max", 4), ("d", 2))
    )
    url = server.add("/oai?verb=GetRecord&identifier=PPN1", b"<OAI-PMH><metadata>%s</metadata></OAI-PMH>")
    server.files["/oai?verb=GetRecord&identifier=PPN1"] %= catalogue(MAX=["/max/1.png", "max/2.png"], DEFAULT=usual)
    (tmp_path / "local.xml").write_bytes(catalogue(MAX=large, DEFAULT=usual))
    records = classified(url, tmp_path / "local.xml")
    assert [(r["document"], r["date"]["year"]) for r in records] == [("PPN1", 1680), ("local", 1680)]
    assert classified(url, "--sample", 2)[0]["date"]["year"] == 1640
    histclf("run", url, "-o", tmp_path / "out", "--download", *OPTIONS)
    mets = valid((tmp_path / "out" / "PPN1" / "mets.xml").read_bytes())
    assert (mets.findtext(".//{*}title"), mets.findtext(".//{*}owner")) == ("Postilla", "Town library")


def test_the_stage_commands_and_python_take_urls(server, tmp_path):
    url = manifest(server, (3, 2))
    histclf("binarize", url, "-o", tmp_path / "out", "--download", *FAKE)
    assert sorted(path.name for path in (tmp_path / "out").glob("*.png")) == ["book_0001.png", "book_0002.png"]
    [record] = classify_documents([url], Choice("fake"), jobs=1, download=Download(cache=tmp_path / "own"))
    assert (record.path, record.classification.date.year) == (url, 1650) and any((tmp_path / "own").iterdir())


@pytest.mark.parametrize("command", ["classify", "run", "binarize", "segment", "cluster", "export"])
def test_no_url_is_opened_without_the_option(server, tmp_path, caplog, command):
    url, mets = manifest(server, [3]), tmp_path / "mets.xml"
    mets.write_bytes(catalogue(DEFAULT=[server.url + IMAGE.format(1)], FULLTEXT=[server.url + "/1.xml"]))
    histclf(command, url, mets, *(["-o", tmp_path / "out"] * (command != "classify")), status=1)
    assert not server.asked and url in caplog.text
    assert sum("--download" in message for message in caplog.messages) == 2


def test_export_fetches_the_full_text_and_images_only_where_needed(server, tmp_path):
    images = [server.add(f"/{n}.png", png()) for n in (1, 2)]
    texts = [server.add(f"/{n}/alto", alto(f"Wort{n}")) for n in (1, 2)]
    url = server.add("/book/mets", catalogue(DEFAULT=images, FULLTEXT=texts))
    histclf("export", url, "-o", tmp_path / "a", "--format", "text,tei", "--download")
    assert (tmp_path / "a" / "2.txt").read_text() == "Wort2\n" and not server.paths(".png")
    assert images[0] in (tmp_path / "a" / "book.tei.xml").read_text()
    histclf("export", url, "-o", tmp_path / "b", "--format", "iiif", "--download")
    assert (tmp_path / "b" / "images" / "0002.png").read_bytes() == png()


def test_a_remote_file_names_no_local_one(server, tmp_path, caplog):
    local = write_page(tmp_path / "private.png")
    hrefs = [local, local.as_uri(), "../" * 20 + str(local), server.add("/moved", answer(302, Location=local.as_uri()))]
    assert classified(server.add("/a/mets.xml", catalogue(DEFAULT=hrefs)), status=1) == []
    assert "may not name a local one" in caplog.text and "only http and https are followed" in caplog.text
    body = {"id": local.as_uri(), "type": "Image"}
    listed = {"type": "Manifest", "items": [{"items": [{"items": [{"body": body}]}]}]}
    assert classified(server.add("/b/manifest", listed), status=1) == []
    url = server.add("/c/mets.xml", catalogue(FULLTEXT=[server.add("/1.xml", alto(image=local))]))
    histclf("export", url, "-o", tmp_path / "out", "--format", "iiif", "--download", status=1)
    assert not list((tmp_path / "out").rglob("*.png"))


def test_connections_are_bounded_and_a_pause_holds_for_all(server):
    url, server.delay = manifest(server, [3] * 8), 0.03
    server.files[IMAGE.format(1)] = [answer(429, Retry_After=1), png()]
    classified(url, "--download-setting", "connections", 2)
    first, again = (moment for path, moment in server.asked if path == IMAGE.format(1))
    assert server.most == 2 and again - first >= 1
    assert all(moment - first >= 1 for path, moment in server.asked if path == IMAGE.format(8))


def test_failures_are_retried_and_redirects_followed(server, tmp_path):
    packed = answer(200, gzip.compress(b"whole"), Content_Encoding="gzip")
    server.add("/there", [answer(500), answer(200, b"wh", Content_Length=5), lambda request: None, packed])
    assert fetch(server.add("/here", answer(301, Location="there")), tmp_path) == b"whole"


def drip(start):
    """The answer is whole after 20 seconds, and no pause in it is long."""

    def send(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n" + start)
        for _ in range(400):
            request.wfile.write(b"0")
            time.sleep(0.05)
        request.server.add("/finished", b"")

    return send


@pytest.mark.parametrize(
    ("given", "cause", "requests"),
    [
        (answer(404), "404", 1),
        (answer(503), "503", 4),
        (answer(302, Location="/file"), "redirects more than", 11),
        (answer(503, Retry_After=formatdate(time.time() + 86400, usegmt=True)), "asks to wait", 1),
        (answer(200, Content_Length=10**12), "larger than the limit", 1),
        (answer(200, bytes(2_000_000), Content_Length=None), "larger than the limit", 1),
        (answer(200, gzip.compress(bytes(5_000_000)), Content_Encoding="gzip"), "larger than the limit", 1),
        (drip(b"\r\n"), "longer than the limit", 1),
        (drip(b"X-Header: "), "longer than the limit", 1),
        (drip(b"Transfer-Encoding: chunked\r\n\r\n"), "longer than the limit", 1),
        (lambda request: time.sleep(2.5), "limit", 1),
    ],
)
def test_limits_are_kept_and_nothing_partial_is_cached(server, tmp_path, given, cause, requests):
    with pytest.raises(InputError, match=cause):
        fetch(server.add("/file", given), tmp_path, megabytes=1, seconds=1.5)
    assert len(server.asked) == requests and not list(tmp_path.iterdir()) and "/finished" not in server.files


def test_a_host_that_keeps_failing_is_left_alone(server, caplog):
    url = server.add("/mets.xml", catalogue(DEFAULT=[server.add(f"/{n}.png", answer(503)) for n in range(30)]))
    classified(url, "--download-setting", "attempts", 1, "--download-setting", "connections", 1, status=1)
    assert len(server.paths(".png")) == FAILURES_IN_A_ROW and "/29.png" in caplog.text


def test_the_cache_serves_when_the_server_fails_and_notices_changes(server, monkeypatch, caplog):
    url = manifest(server, [2])
    server.add(IMAGE.format(1), [b"<html>Log in</html>", answer(200, png(2), ETag='"a"'), answer(304), png(4)])
    assert classified(url, status=1) == [] and "not an image" in caplog.text
    assert classified(url)[0]["date"]["year"] == 1620
    server.add("/iiif/book/manifest.json", answer(503))
    monkeypatch.setattr("ocrd_histclf.remote.client.FRESH", 0)
    assert classified(url)[0]["date"]["year"] == 1620 and "the copy in the cache" in caplog.text
    assert classified(url)[0]["date"]["year"] == 1640


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<!DOCTYPE html><html>", "a web page"),
        (b'{"type": "Manifest", ', "not valid JSON"),
        (b'{"@type": "sc:Collection"}', "IIIF collection"),
        (b'\xef\xbb\xbf{"type": "Manifest", "items": 3}', "lists no images"),
        (b"<alto/>", "root element is alto"),
        (b"", "neither a IIIF manifest nor METS"),
    ],
)
def test_what_is_no_document_is_named(server, caplog, content, cause):
    url = server.add("/thing", content)
    assert classified(url, status=1) == [] and cause in caplog.text and url in caplog.text


def test_the_cache_drops_the_least_recently_used_files_and_no_others(server, tmp_path):
    cache, urls = tmp_path / "own", [server.add(f"/{name}.png", png() + bytes(100_000)) for name in "abcde"]
    (mine := cache / "images" / "mine" / "a.png").parent.mkdir(parents=True)
    mine.write_bytes(png())

    def use(chosen, gigabytes):
        (cache / "pruned").unlink(missing_ok=True)
        settings = "--download-setting", "cache", cache, "--download-setting", "gigabytes", gigabytes
        classified(server.add("/mets.xml", catalogue(DEFAULT=chosen)), *settings)
        return "".join(sorted(path.stem for path in cache.glob("images/*/*.png") if path != mine))

    assert use(urls, 1e-9) == "abcde"
    for path in cache.glob("images/*/*.png"):
        os.utime(path.parent, (ord(path.stem),) * 2)
    assert use(urls[:1], 0.00035) == "ade" and mine.exists() and server.paths("a.png") == ["/a.png"]


def test_a_stage_commands_results_outlast_the_cache(server, tmp_path):
    histclf("segment", manifest(server, [3]), "-o", tmp_path / "out", "--download", "--no-deskew", "--no-layout", *FAKE)
    shutil.rmtree(tmp_path / "cache")
    histclf("export", tmp_path / "out", "-o", tmp_path / "site", "--format", "iiif")
    assert (tmp_path / "site" / "images" / "0001.png").read_bytes() == png(3)


def test_training_does_not_suggest_an_option_that_it_lacks(server, tmp_path, caplog):
    (mets := tmp_path / "mets.xml").write_bytes(catalogue(DEFAULT=[server.url + "/1.png"]))
    said = histclf("evaluate", "segment", mets, *FAKE, status=1).output + caplog.text
    assert "has only URLs" in said and "add --download" not in said
    assert "histclf run --download" in histclf("evaluate", "segment", server.url, status=2).output
