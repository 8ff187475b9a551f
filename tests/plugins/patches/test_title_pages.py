"""The shipped classifier reads a drawn title page, also outside a sample, and the tables and the METS show it."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from commands import histclf
from histclf_plugins.patches.inference import display_font
from inserts import FONTS, SERIF
from ocrd_histclf.formats.mets.read import MetsFile, MetsPage
from ocrd_histclf.formats.mets.write import mets_xml
from ocrd_histclf.pipeline.classify import classify_documents

EXAMPLE = Path(__file__).parents[3] / "examples" / "page.jpg"
LINES = (
    *((150, 64, "THE HISTORY"), (250, 28, "OF THE"), (350, 64, "RIVER TRADE."), (520, 30, "BY JOHN MARSH,")),
    *((950, 32, "LONDON:"), (1005, 26, "Printed for Thomas Walker, in the Strand."), (1060, 28, "M.DCCC.XLII.")),
)
CATALOGUE = (
    '<mets xmlns="http://www.loc.gov/METS/"><dmdSec ID="D"><mdWrap MDTYPE="MODS"><xmlData>'
    '<mods xmlns="http://www.loc.gov/mods/v3"><originInfo><dateIssued>1742</dateIssued></originInfo></mods>'
    "</xmlData></mdWrap></dmdSec></mets>"
)


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    page = Image.new("L", (900, 1250), 235)
    for number in (1, 3):
        page.save(folder / f"{number}.png")
    for y, size, text in LINES:
        ImageDraw.Draw(page).text((450, y), text, 30, ImageFont.truetype(FONTS / f"{SERIF}.ttf", size), "mm")
    page.save(folder / "2.png")
    for number in range(4, 8):
        shutil.copy(EXAMPLE, folder / f"{number}.jpg")
    return folder


def test_a_title_page_is_found_outside_the_sample(book):
    [record] = classify_documents([book], jobs=1, sample=1)
    found = record.as_json()
    assert list(record.pages) == ["2", "4"]
    assert found["imprint"] == found["pages"][0]["imprint"] == json.loads(json.dumps(found["imprint"]))
    assert found["imprint"] | {"statement": None} == {
        **{"page": "2", "title": "THE HISTORY OF THE RIVER TRADE", "author": "John Marsh", "statement": None},
        **{"place": {"name": "London", "geonames": 2643743}, "publisher": "Thomas Walker", "year": 1842},
    }
    assert (found["date"]["year"], found["place"]["label"], found["pages"][1]["imprint"]) == (
        1842,
        "british-isles",
        None,
    )


def test_the_table_names_a_contradiction_of_the_catalogue(book, tmp_path):
    (tmp_path / "catalogue.xml").write_text(CATALOGUE)
    shutil.copy(book / "2.png", tmp_path)
    pages = [MetsPage("p", "", {"IMG": MetsFile("2.png", "image/png")})]
    (tmp_path / "mets.xml").write_bytes(mets_xml("book", pages, source=tmp_path / "catalogue.xml"))
    [row] = csv.DictReader(io.StringIO(histclf("classify", tmp_path / "mets.xml", "--format", "csv", "-j", 1).stdout))
    assert row["contradiction"] == "date: the catalogue has 1742, but the imprint has 1842"


def test_a_model_of_format_1_keeps_its_old_rule(book, tmp_path):
    shipped = Path(display_font.__code__.co_filename).with_name("model")
    for file in shipped.iterdir():
        (tmp_path / file.name).symlink_to(file)
    description = json.loads((shipped / "model.json").read_text())
    (tmp_path / "model.json").unlink()
    (tmp_path / "model.json").write_text(json.dumps(description | {"format": 1}))
    found = json.loads(histclf("classify", book / "2.png", "--model", tmp_path, "--format", "jsonl", "-j", 1).stdout)
    assert (found["imprint"], found["date"]["year"]) == (None, 1842)


def test_a_motto_in_antiqua_does_not_outvote_a_title_in_fraktur():
    page, is_blackletter = np.array([0.7, 0.3]), np.array([False, True])
    assert display_font(page, np.array([0.35, 0.65]), is_blackletter)[1] > 0.9
    assert display_font(page, np.array([0.8, 0.2]), is_blackletter).tolist() == [0.7, 0.3]
