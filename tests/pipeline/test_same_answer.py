"""The commands, the processors, the server and Python give one answer, with the shipped models."""

import json
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from ocrd import Resolver, run_processor
from PIL import Image

from fakes import histclf
from ocrd_histclf.domain import Scan
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.pipeline.chain import analyse
from ocrd_histclf.pipeline.plan import make_plan
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.processors import classify, correct, deskew, recognize, segment, stamps
from ocrd_histclf.server.app import create_app
from ocrd_histclf.server.limits import Limits
from ocrd_histclf.server.service import Service

EXAMPLE = Path(__file__).parents[2] / "examples/page.jpg"
TASKS = ("medium", "script", "font", "place", "date")


def labels(record):
    return {task: record[task] for task in TASKS}


def styled(page):
    return [[(word.text, word.emphasis) for word in line.reading.words] for line in page.lines if line.reading]


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    """Two halves of the example, one of them askew, as images and as one TIFF; and what `run` makes of them."""
    folder, page = tmp_path_factory.mktemp("same"), Image.open(EXAMPLE)
    halves = [page.crop((0, top, page.width, top + page.height // 2)) for top in (0, page.height // 2)]
    halves[1] = halves[1].rotate(2, Image.Resampling.BICUBIC, fillcolor=page.getpixel((5, 5)))
    halves[0].save(folder / "book.tif", save_all=True, append_images=halves[1:])
    (folder / "book").mkdir()
    for number, half in enumerate(halves, 1):
        half.save(folder / f"book/{number}.png", compress_level=1)
    [record] = run([folder / "book"], folder / "out", jobs=1)
    pages = [read_layout(path) for path in sorted(folder.glob("out/book/OCR-D-OCR/*.xml"))]
    assert record.classification.date and all(page.text for page in pages)
    assert any(("Keeping", ("italics",)) in line for line in styled(pages[0]))
    return folder, labels(record.as_json()), pages


def test_the_commands(book):
    folder, expected, pages = book
    assert labels(json.loads(histclf("classify", folder / "book", "--format", "jsonl", "-j", 1).stdout)) == expected
    histclf("recognize", folder / "book", "-o", folder / "read", "-j", 1)
    assert [styled(read_layout(folder / f"read/{number}.xml")) for number in (1, 2)] == list(map(styled, pages))


def test_the_server(book):
    folder, expected, pages = book
    with Workers("cpu", 1) as workers:
        client = TestClient(create_app(Service(workers, make_plan(), Limits())))
        answer = client.post("/analyse", files={"file": (folder / "book.tif").read_bytes()}).json()
    assert labels(answer) == expected
    assert [page["layout"]["text"] for page in answer["pages"]] == [page.text for page in pages]


def test_the_processors(book, monkeypatch):
    folder, _, pages = book
    monkeypatch.setenv("OCRD_MISSING_OUTPUT", "ABORT")
    workspace, group = Resolver().workspace_from_url(str(folder / "out/book/mets.xml")), "OCR-D-IMG"
    chain = deskew.Deskew, stamps.Stamps, segment.Segment, recognize.Recognize, correct.Correct, classify.Classify
    for processor in chain:
        run_processor(processor, workspace=workspace, input_file_grp=group, output_file_grp=(group := processor.stage))
    found = [read_layout(path) for path in sorted(folder.glob("out/book/classify/classify_*.xml"))]
    assert [(page.text, page.classification) for page in found] == [(page.text, page.classification) for page in pages]
    assert list(map(styled, found)) == list(map(styled, pages))
    ours, theirs = (next(folder.glob(f"out/book/{name}/*MODS*.xml")) for name in ("classify", "OCR-D-OCR-MODS"))
    assert ours.read_bytes() == theirs.read_bytes()


@pytest.mark.parametrize(
    "form", [Image.open, lambda path: np.asarray(Image.open(path)), lambda path: Scan(np.asarray(Image.open(path)))]
)
def test_python_with_any_form_of_image(book, form):
    folder, _, pages = book
    page = analyse(form(folder / "book/1.png"))
    assert (styled(page), page.classification.date) == (styled(pages[0]), pages[0].classification.date)


def test_the_labels_do_not_depend_on_the_methods_for_the_text(book):
    folder, expected, _ = book
    plan = make_plan(segment="projection", recognize="glyphs", correct="lexical")
    assert labels(run([folder / "book"], folder / "other", plan, jobs=1)[0].as_json()) == expected
