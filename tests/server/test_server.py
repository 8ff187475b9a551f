import io
import json
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from zipfile import ZipFile

import httpx
import numpy as np
import pypdfium2
import pytest
from fastapi import UploadFile
from fastapi.testclient import TestClient
from PIL import Image

from browser import served
from fakes import DIES, LINE_PLAN, OPTIONS, PLAN, RAISES, bars, installed, write_document
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice
from ocrd_histclf.server import models
from ocrd_histclf.server.app import create_app
from ocrd_histclf.server.limits import Limits
from ocrd_histclf.server.service import Service, _stored


@pytest.fixture
def client(fake_plugin):
    with Workers("cpu", 1, pages=2) as workers:
        service = Service(workers, {**LINE_PLAN, "binarize": Choice("fake")}, Limits(0.5, 0.1, pages=2))
        yield TestClient(create_app(service))


def upload(*pages, form="TIFF", name="scan.tif"):
    first, *rest = map(Image.fromarray, pages or [bars()])
    content = io.BytesIO()
    first.save(content, form, save_all=True, append_images=rest, compression="tiff_lzw")
    return {"file": (name, content.getvalue())}


def test_an_upload_comes_back_as_a_searchable_pdf(client):
    for form in ("TIFF", "PDF"):
        answer = client.post("/analyse?format=pdf", files=upload(bars(1), bars(2), form=form))
        assert answer.headers["content-type"] == "application/pdf"
        with pypdfium2.PdfDocument(answer.content) as pdf:
            assert len(pdf) == 2 and "tbe l2" in pdf[1].get_textpage().get_text_range()
    assert 'facs="scan.tif#page=2"' in client.post("/analyse?format=tei", files=upload(bars(1), bars(2))).text


def test_a_file_gets_its_record_and_its_text(client):
    record = client.post("/analyse", files=upload(bars(2, stamp=True), bars(4))).json()
    assert (record["document"], record["language"], record["stamps"]) == ("scan", "eng", ["Town library"])
    assert [page["layout"]["text"] for page in record["pages"]] == ["the 0\ntbe l2", "the 2\ntbe l2\ntbe l3\ntbe l4"]
    assert client.post("/classify", files=upload(bars(2), bars(4), form="PDF")).json()["date"]["year"] == 1660
    assert client.post("/analyse?format=text&stages=deskew", files=upload(bars(1), form="PNG")).text == "tbe l1\n"
    assert np.array_equal(Image.open(io.BytesIO(client.post("/binarize", files=upload()).content)), bars()[..., 0])
    assert {"/analyse", "/classify", "/binarize"} <= set(client.get("/openapi.json").json()["paths"])


@pytest.mark.parametrize("form", ["page", "alto"])
def test_xml_can_be_read_back(client, tmp_path, form):
    (tmp_path / "answer.xml").write_bytes(client.post(f"/analyse?format={form}", files=upload(bars(2))).content)
    assert read_layout(tmp_path / "answer.xml").text == "the 0\ntbe l2"
    archive = ZipFile(io.BytesIO(client.post(f"/analyse?format={form}", files=upload(bars(2), bars(1))).content))
    assert [read_layout(Path(archive.extract(name, tmp_path))).text for name in archive.namelist()] == [
        "the 0\ntbe l2",
        "the 2",
    ]
    three = upload(bars(1), bars(1), bars(4))
    (tmp_path / "answer.xml").write_bytes(client.post(f"/analyse?format={form}&page=3", files=three).content)
    assert len(read_layout(tmp_path / "answer.xml").lines) == 4
    assert "scan.tif has no page 4" in client.post(f"/analyse?format={form}&page=4", files=three).json()["detail"]


def test_progress_comes_page_by_page_and_then_the_result_or_the_cause(client):
    def steps(*pages):
        answer = client.post("/analyse/progress?files=text", files=upload(*pages))
        return list(map(json.loads, answer.text.splitlines()))

    *progress, last = steps(bars(accident=RAISES), bars(2, stamp=True))
    assert progress == [{"done": done, "total": 2} for done in range(3)]
    result = models.Result.model_validate(last)
    assert [page.layout.number for page in result.result.pages] == [2] and "tripped" in result.result.failures[0]
    assert [file.name for file in result.files] == ["scan.txt"]
    assert "scan.tif" in steps(bars(accident=RAISES))[-1]["detail"]
    assert client.post("/analyse/progress", files={"file": ("notes.jpg", b"words")}).status_code == 422


def test_a_slow_answer_is_not_taken_for_a_stalled_upload(client, monkeypatch):
    monkeypatch.setattr("ocrd_histclf.server.gate.SILENCE", 0.5)
    record = Service._record
    monkeypatch.setattr(Service, "_record", lambda *arguments: time.sleep(1) or record(*arguments))
    with served(client.app) as address:
        assert '"result"' in httpx.post(address + "analyse/progress", files=upload(), trust_env=False, timeout=60).text


def test_every_answer_has_a_schema_that_names_its_fields(client):
    paths = client.get("/openapi.json").json()["paths"].values()
    answers = [answer for path in paths for route in path.values() for answer in route["responses"].values()]
    assert all(content["schema"] for answer in answers for content in answer["content"].values())
    sent = client.post("/analyse?preview=true", files=upload(bars(2, stamp=True))).json()
    analysis = models.Analysis.model_validate(sent)
    assert not analysis.model_extra and not analysis.pages[0].model_extra
    assert sent["pages"][0]["layout"].keys() == models.Layout.model_fields.keys()
    assert not models.Record.model_validate(client.post("/classify", files=upload()).json()).model_extra


@pytest.mark.parametrize(
    ("files", "status", "cause"),
    [
        ({"file": ("notes.jpg", b"words")}, 422, "notes.jpg"),
        ({"file": ("big.jpg", bytes(600_000))}, 413, "0.5 MB"),
        (upload(bars(), bars(), bars()), 413, "3 pages"),
        (upload(np.zeros((400, 400), np.uint8)), 422, "limit"),
        (upload(bars(accident=DIES)), 422, "died"),
        ([*upload().items()] * 2, 422, "one file"),
        ({"image": upload()["file"]}, 422, "file: Field required"),
    ],
    ids=["no image", "bytes", "pages", "pixels", "crash", "two files", "no file"],
)
def test_a_refusal_names_its_cause_and_the_server_goes_on(client, files, status, cause):
    response = client.post("/analyse", files=files)
    assert response.status_code == status
    assert cause in response.json()["detail"] and "histclf-" not in response.text
    assert client.post("/classify", files=upload()).status_code == 200


def test_a_body_without_a_stated_length_is_limited_too(client):
    request = httpx.Request("POST", "http://testserver", files={"file": ("big.jpg", bytes(600_000))})
    headers = {"content-type": request.headers["content-type"]}
    assert client.post("/classify", content=iter([request.read()]), headers=headers).status_code == 413


def test_an_uploaded_mets_is_not_followed_to_the_servers_files(client, tmp_path):
    run([write_document(tmp_path / "volume")], tmp_path / "out", PLAN)
    mets = (tmp_path / "out/volume/mets.xml").read_text().replace('href="', f'href="{tmp_path}/out/volume/')
    assert client.post("/analyse", files={"file": ("mets.xml", mets)}).status_code == 422


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    command = sys.executable, "-c", "from ocrd_histclf.cli import main; main()", "serve", "--port", "0", "-j", "1"
    environment = installed(tmp_path_factory.mktemp("site"))
    with subprocess.Popen([*command, "--max-queue", "1", *OPTIONS], env=environment, stderr=subprocess.PIPE) as server:
        yield next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line.decode())))
        server.terminate()


@contextmanager
def unfinished_upload(address):
    """Holds a place in the queue: the server asks for the body once it has admitted the request."""
    url = httpx.URL(address)
    with socket.create_connection((url.host, url.port)) as connection:
        headers = "Host: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\nContent-Length: 7"
        connection.sendall(f"POST /classify HTTP/1.1\r\n{headers}\r\nExpect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in connection.recv(100)
        yield
        connection.sendall(b"--x--\r\n")
        connection.recv(100)


def test_the_server_is_private_and_its_queue_is_bounded(address):
    assert address.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        assert client.get("/health", headers={"host": "other.example"}).status_code == 400
        assert client.post("/classify", headers={"sec-fetch-site": "cross-site"}).status_code == 403
        with unfinished_upload(address):
            assert client.post("/classify", files=upload()).status_code == 503
            assert client.get("/health").json()["methods"]["segment"] == "fake"
        assert client.post("/classify", files=upload()).status_code == 200


def test_nothing_of_an_upload_stays_on_disk_while_its_file_is_still_open():
    with ExitStack() as opened:
        with _stored(UploadFile(io.BytesIO(b"a private letter"))) as path:
            file = opened.enter_context(path.open("rb"))
        assert file.read() == b""
