"""The shipped model, through the command."""

import csv
import json
import shutil
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageFont

from ocrd_histclf.api import Choice, LanguageIdentifier, ModelError
from ocrd_histclf.cli import main
from ocrd_histclf.domain import Page, Reading, Scan
from ocrd_histclf.domain.geometry import moved
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.registry import Toolbox, registry
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.synthesis.degradations import DEGRADATIONS, degrade

EXAMPLE = Path(__file__).parents[3] / "examples" / "page.jpg"
TOOLS = Toolbox()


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
    (evidence,) = classifier.examine([(scan, Page("p", scan.width, scan.height))])
    assert labels(classifier.conclude("page", {"p": evidence}).as_json()) == ["printed", None, "antiqua"]


def examine(scan, page=None, choice=None):
    return TOOLS("classify", choice).examine([(scan, page or Page("p", scan.width, scan.height))])[0]


def page_with_lines(scan):
    regions = TOOLS("segment").segment(scan)
    return Page("p", scan.width, scan.height, regions=regions)


def test_given_lines_get_a_font_each_and_the_italic_heading_stands_out():
    scan = read_scan(EXAMPLE)
    (page,) = TOOLS("recognize").recognize([(scan, page_with_lines(scan))])
    found = examine(scan, page).line_fonts
    fonts = {line.reading.text: next(iter(found.get(line.id, [None]))) for line in page.lines}
    assert [font for text, font in fonts.items() if "Keeping" in text] == ["italic"]
    assert list(fonts.values()).count("antiqua") >= 20


def test_the_lines_and_the_text_of_other_methods_change_no_evidence():
    scan = read_scan(EXAMPLE)
    wrong = Reading("Venetiis 1490", 1.0, features=np.ones(3))
    few = Page.of_lines("p", scan.width, scan.height, page_with_lines(scan).lines[3:5])
    few = few.with_lines({line.id: replace(line, reading=wrong) for line in few.lines})
    found = examine(scan, few)
    assert set(found.line_fonts) == {line.id for line in few.lines}
    assert replace(found, line_fonts={}) == examine(read_scan(EXAMPLE))


def test_a_sideways_page_gives_the_same_evidence_and_fonts():
    scan = Scan(read_scan(EXAMPLE).grey)
    page = page_with_lines(scan)
    sideways = replace(
        moved(page, np.array([[0, 1, 0], [-1, 0, scan.width - 1]])), width=scan.height, height=scan.width
    )
    turned, straight = examine(Scan(np.ascontiguousarray(np.rot90(scan.pixels))), sideways), examine(scan, page)
    assert turned.scores == straight.scores
    assert [next(iter(f)) for f in turned.line_fonts.values()] == [next(iter(f)) for f in straight.line_fonts.values()]


def test_a_classifier_that_was_fitted_to_another_recognizer_is_refused(tmp_path):
    model = Model.open(shutil.copytree(registry().method("classify").model, tmp_path / "other"))
    replace(model, config={**model.config, "reader": "reader-0123456789ab"}).save()
    with pytest.raises(ModelError, match="fitted to the recognizer reader-0123456789ab"):
        examine(read_scan(EXAMPLE), choice=Choice(model=model.path))


def test_a_plate_with_a_caption_has_no_vote(tmp_path):
    page = Image.open(EXAMPLE).convert("L")
    picture = Image.effect_mandelbrot((page.width, 1150), (-2, -1.2, 0.8, 1.2), 40).convert("1").convert("L")
    hatching = np.where(np.indices((1150, page.width)).sum(axis=0) % 14 < 5, 30, 235).astype(np.uint8)
    page.paste(Image.fromarray(np.maximum(hatching, np.asarray(picture))), (0, 0))
    page.crop((0, 0, page.width, 1300)).save(tmp_path / "plate.png")
    assert classify(tmp_path / "plate.png")[0]["medium"] is None


def test_the_shipped_classifier_was_fitted_to_the_shipped_recognizer():
    assert Toolbox()("classify").config["reader"] == Toolbox()("recognize").identity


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


def test_it_is_the_language_that_places_a_dutch_page(tmp_path, monkeypatch):
    text = (
        "Het was in den zomer van dat jaar, dat de schepen uit de haven van de stad naar het oosten voeren, en "
        "niemand wist toen nog hoe lang zij zouden wegblijven of wat zij voor de kooplieden mede zouden brengen. "
    )
    page = Image.new("L", (1300, 900), 230)
    ImageDraw.Draw(page).text((70, 70), textwrap.fill(text * 4, 66), 30, ImageFont.load_default(34), spacing=16)
    page.save(tmp_path / "dutch.png")
    (record,) = classify(tmp_path / "dutch.png")
    assert (record["language"], next(iter(record["place"]["candidates"]))) == ("dut", "low-countries")
    monkeypatch.setattr(TOOLS.need(LanguageIdentifier), "language_of", lambda text: None)
    unaided = examine(read_scan(tmp_path / "dutch.png")).scores["place"]
    assert record["place"]["confidence"] > 0.9 > unaided.get("low-countries", 0)
