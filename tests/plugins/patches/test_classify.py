"""The shipped model, through the command."""

import csv
import json
import shutil
import textwrap
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageFont

from ocrd_histclf.cli import main
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline import stages
from ocrd_histclf.registry import Toolbox, registry
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.synthesis.degradations import DEGRADATIONS, degrade

EXAMPLE = Path(__file__).parents[3] / "examples" / "page.jpg"


def classify(*arguments):
    result = CliRunner().invoke(main, ["classify", *map(str, arguments), "--format", "jsonl", "-j", "1"])
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def labels(record):
    return [record[task] and record[task]["label"] for task in ("medium", "script", "font")]


def test_the_example_is_an_early_print_in_antiqua():
    (record,) = classify(EXAMPLE)
    assert labels(record) == ["printed", None, "antiqua"]
    assert 1600 < record["date"]["year"] < 1800


def test_the_form_of_the_file_and_its_turn_change_no_label(tmp_path):
    image = Image.open(EXAMPLE)
    image.save(tmp_path / "a.png", dpi=(20, 20), compress_level=1)
    image.convert("CMYK").save(tmp_path / "b.tif", dpi=(1200, 1200))
    Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 257).save(tmp_path / "c.tif")
    image.save(tmp_path / "d.pdf")
    for degrees in (90, 180):
        image.rotate(degrees, expand=True).save(tmp_path / f"turned{degrees}.jpg")
    assert [labels(record) for record in classify(*tmp_path.iterdir())] == [["printed", None, "antiqua"]] * 6


@pytest.mark.parametrize("kind", DEGRADATIONS)
def test_another_kind_of_copy_changes_no_label(kind):
    classifier, scan = Toolbox()("classify"), degrade(read_scan(EXAMPLE), kind)
    (evidence,) = classifier.examine([(scan, stages.empty_page("p", scan))])
    assert labels(classifier.conclude("page", {"p": evidence}).as_json()) == ["printed", None, "antiqua"]


def test_given_lines_get_a_font_each_and_the_italic_heading_stands_out():
    tools, scan = Toolbox(), read_scan(EXAMPLE)
    page = stages.segment(tools("segment"), scan, stages.empty_page("p", scan))
    (page,) = stages.recognize(tools("recognize"), [(scan, page)])
    (page,) = stages.examine(tools("classify"), [(scan, page)])
    fonts = {line.reading.text: next(iter(page.evidence.line_fonts.get(line.id, [None]))) for line in page.lines}
    assert [font for text, font in fonts.items() if "Keeping" in text] == ["italic"]
    assert list(fonts.values()).count("antiqua") >= 20


def test_a_plate_with_a_caption_has_no_vote(tmp_path):
    page = Image.open(EXAMPLE).convert("L")
    picture = Image.effect_mandelbrot((page.width, 1150), (-2, -1.2, 0.8, 1.2), 40).convert("1").convert("L")
    hatching = np.where(np.indices((1150, page.width)).sum(axis=0) % 14 < 5, 30, 235).astype(np.uint8)
    page.paste(Image.fromarray(np.maximum(hatching, np.asarray(picture))), (0, 0))
    page.crop((0, 0, page.width, 1300)).save(tmp_path / "plate.png")
    assert classify(tmp_path / "plate.png")[0]["medium"] is None


def test_writing_that_the_recognizer_cannot_read_gets_no_label(monkeypatch):
    tools, scan = Toolbox(), read_scan(EXAMPLE)
    monkeypatch.setattr("histclf_plugins.reader.inference.is_unreadable", lambda readings: True)
    (evidence,) = tools("classify").examine([(scan, stages.empty_page("p", scan))])
    assert (evidence.scores, evidence.no_vote) == ({}, "illegible")


def test_the_shipped_classifier_was_fitted_to_the_shipped_recognizer():
    assert Toolbox()("classify").config["reader"] == Model.open(registry().method("recognize").model).identity


def test_explain_draws_each_page(tmp_path):
    classify(EXAMPLE, "--explain", tmp_path)
    picture = np.asarray(Image.open(tmp_path / "page" / "page.explained.jpg")).astype(int)
    assert (picture[..., 0] - picture[..., 2] > 120).mean() > 0.002


def test_real_documents(corpus):
    records = classify(*sorted((corpus / "sample" / "images").iterdir()))
    with (corpus / "sample" / "documents.csv").open(encoding="utf-8") as file:
        truth = {row["doc_id"]: row for row in csv.DictReader(file)}
    written = [(truth[record["document"]], record) for record in records if truth[record["document"]]["medium"]]
    assert all(record["medium"]["label"] == row["medium"] for row, record in written)
    assert all(record["font"]["label"] in row["font"].split(";") for row, record in written if row["font"])
    years = [(int(row["not_before"]), record["date"]["year"], int(row["not_after"])) for row, record in written]
    assert np.mean([max(first - year, year - last, 0) for first, year, last in years]) < 30


def test_a_language_that_no_training_book_is_in_tells_the_place(tmp_path):
    text = (
        "Het was in den zomer van dat jaar, dat de schepen uit de haven van de stad naar het oosten voeren, en "
        "niemand wist toen nog hoe lang zij zouden wegblijven of wat zij voor de kooplieden mede zouden brengen. "
    )
    page = Image.new("L", (1300, 900), 230)
    ImageDraw.Draw(page).text((70, 70), textwrap.fill(text * 4, 66), 30, ImageFont.load_default(34), spacing=16)
    page.save(tmp_path / "dutch.png")
    (record,) = classify(tmp_path / "dutch.png")
    assert (record["language"], next(iter(record["place"]["candidates"]))) == ("dut", "low-countries")


def test_a_model_without_the_evidence_of_letters_and_language_still_classifies(tmp_path):
    model = Model.open(shutil.copytree(registry().method("classify").model, tmp_path / "older"))
    arrays = model.arrays("fusion")
    model.save_arrays("fusion", {key: arrays[key] for key in arrays if "letters" not in key and "language" not in key})
    assert labels(classify(EXAMPLE, "--model", model.path)[0]) == ["printed", None, "antiqua"]
