import json
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

import fakes
from commands import histclf
from ocrd_histclf.datasets.label_names import column_name, holds_labels
from ocrd_histclf.domain import Reading
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.pipeline.chain import analyse
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.server.app import create_app
from ocrd_histclf.server.limits import Limits
from ocrd_histclf.server.service import Service
from workspaces import table

READINGS = [Reading("a" * length, sure, calibrated=True) for length, sure in [(10, 0.9), (30, 0.5), (80, 1.0)]]


@pytest.fixture
def calibrated(fake_plugin, monkeypatch):
    def recognize(self, pages):
        return [
            page.with_lines({line.id: replace(line, reading=r) for line, r in zip(page.lines, READINGS, strict=False)})
            for _, page in pages
        ]

    monkeypatch.setattr("fakes.Fake.recognize", recognize)


def test_pages_and_documents_are_weighted_by_length_and_a_poor_page_is_marked(calibrated, tmp_path):
    book = fakes.write_document(tmp_path / "book", (2, 3, 0))
    histclf("run", book, "-o", tmp_path / "out", *fakes.OPTIONS, "--skip", "correct")
    for group in ("OCR-D-OCR", "OCR-D-OCR-ALTO"):
        pages = [read_layout(path) for path in sorted((tmp_path / "out/book" / group).glob("*.xml"))]
        assert [(p.expected_accuracy, p.unreliable) for p in pages] == [(0.6, True), (0.867, False), (None, False)]
    marked = ['type="unreliable"' in path.read_text() for path in sorted(tmp_path.glob("out/book/OCR-D-OCR/*.xml"))]
    assert marked == [True, False, False]
    [row] = table(tmp_path / "out/documents.csv")
    assert (float(row["expected_accuracy"]), row["unreliable"]) == (pytest.approx(0.8, abs=0.002), "1")
    assert not any(holds_labels(column_name(column)) for column in ("expected_accuracy", "unreliable"))
    assert '"expected_accuracy":0.6,"unreliable":true' in (tmp_path / "out/book/report/document.js").read_text()


def test_rows_of_earlier_releases_have_empty_cells(calibrated, tmp_path):
    for name in ("earlier", "later"):
        histclf("run", fakes.write_page(tmp_path / f"{name}.png", 2), "-o", tmp_path / "out", *fakes.OPTIONS)
        if name == "earlier":
            stored = json.loads((path := tmp_path / "out/earlier/.histclf/row.json").read_text())
            del stored["row"]["expected_accuracy"], stored["row"]["unreliable"], stored["record"]["expected_accuracy"]
            path.write_text(json.dumps(stored))
    assert [row["expected_accuracy"] for row in table(tmp_path / "out/documents.csv")] == ["", "0.6"]


def test_the_command_warns_of_a_poor_page(calibrated, tmp_path, caplog):
    options = "--method fake --segmenter fake --no-deskew --no-stamps --no-correct".split()  # noqa: SIM905
    histclf("recognize", fakes.write_page(tmp_path / "p.png", 2), "-o", tmp_path / "out", *options)
    assert "p.png: about 40 % of its text is expected to be wrong" in caplog.text


def test_the_server_gives_the_figures_of_the_document_and_the_page(calibrated, tmp_path):
    upload = {"file": ("p.png", fakes.write_page(tmp_path / "p.png", 2).read_bytes())}
    with Workers("cpu", 1) as workers:
        client = TestClient(create_app(Service(workers, fakes.PLAN, Limits())))
        record = client.post("/analyse", files=upload).json()
    layout = record["pages"][0]["layout"]
    assert (record["expected_accuracy"], layout["expected_accuracy"], layout["unreliable"]) == (0.6, 0.6, True)


def test_confidences_that_are_not_calibrated_give_no_estimate(fake_plugin):
    assert analyse(fakes.bars(), fakes.PLAN).expected_accuracy is None
