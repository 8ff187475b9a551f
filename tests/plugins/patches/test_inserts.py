"""Pages that are no part of a book have no vote, and modern books keep theirs."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import inserts as draw
from commands import histclf
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.kits.inserts import shows_colour_target
from ocrd_histclf.pipeline.classify import classify_documents
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.registry import Toolbox

EXAMPLE = Path(__file__).parents[3] / "examples" / "page.jpg"
CLASSIFIER = Toolbox()("classify")
RUSSIAN = "Весной мы получили письмо, где он рассказывал про свою жизнь и просил прислать ему новые книги. "
GEORGIAN = "გაზაფხულზე მივიღეთ წერილი სადაც ის თავის ცხოვრებაზე გვიყვებოდა და ახალ წიგნებს ითხოვდა "


def examine(image):
    scan = Scan(np.asarray(image))
    return CLASSIFIER.examine([(scan, Page("p", scan.width, scan.height))])[0]


def record(*pages):
    return CLASSIFIER.conclude("book", {str(k): page for k, page in enumerate(pages)})


@pytest.fixture(scope="module")
def book():
    return examine(Image.open(EXAMPLE))


@pytest.mark.parametrize("name", draw.SHEETS)
def test_a_cover_sheet_alone_is_not_dated(name):
    font = draw.SERIF if len(name) % 2 else draw.SANS
    found = record(examine(draw.text_page(draw.SHEETS[name], font))).classification
    assert (found.labels, found.date, found.no_vote) == ({}, None, "insert")


@pytest.mark.parametrize("name", draw.SLIPS)
def test_a_slip_or_a_bookplate_has_no_vote(name):
    assert examine(draw.slip(draw.SLIPS[name])).no_vote == "insert"


def test_a_colour_target_is_known_by_its_words_or_by_its_colours():
    assert examine(draw.colour_target().convert("L")).no_vote == "insert"
    assert examine(draw.colour_target(["Example Imaging Ltd, made in Germany, batch 0412"])).no_vote == "insert"
    assert not shows_colour_target(Scan(np.asarray(Image.open(EXAMPLE).convert("RGB"))))


def test_a_page_keeps_its_vote_beside_a_target_and_above_a_line_of_credit():
    page = Image.new("RGB", (2000, 1750), "white")
    page.paste(Image.open(EXAMPLE))
    page.paste(draw.colour_target().resize((700, 500)), (1290, 600))
    title = draw.text_page("A History of the Parish\nwith some Account of its Church\nLondon, 1888", draw.SERIF)
    greek = draw.text_page("καὶ ἦν ὁ λόγος πρὸς τοὺς ἀνθρώπους περὶ τῆς πόλεως " * 5, "DejaVuSerif")
    assert [examine(draw.with_banner(image)).no_vote for image in (page, title, greek)] == [None] * 3
    assert examine(draw.with_banner(draw.text_page(""))).no_vote == "insert"


@pytest.mark.parametrize(("font", "medium"), [(draw.SERIF, "printed"), (draw.TYPED, "typewritten")])
def test_a_modern_page_may_speak_of_a_library_and_a_web_site(font, medium):
    text = f"{draw.PROSE}\nThe minutes can be read at www.example.org/minutes.\n{draw.PROSE}"
    assert record(examine(draw.text_page(text, font, columns=60))).classification.labels["medium"].label == medium


def test_a_typed_note_without_telling_words_changes_nothing(book):
    note = examine(draw.slip(draw.NOTES["purchase"]))
    assert note.scores
    assert record(note, book).classification == record(book, note).classification == record(book).classification


@pytest.mark.parametrize("paper", [{"paper": 215, "ink": 40}, None])
def test_drawn_sheets_without_telling_words_have_no_vote_in_a_modern_book(paper):
    scan = draw.text_page(draw.PROSE, draw.SERIF, **paper or {})
    leaf = examine(scan if paper else scan.convert("L").point(lambda tone: 255 * (tone > 150)))
    sheet = examine(draw.text_page(draw.UNKNOWN_TERMS))
    assert sheet.scores and record(sheet, sheet).classification.labels
    assert (
        record(sheet, sheet, leaf).classification == record(leaf, sheet).classification == record(leaf).classification
    )


@pytest.mark.parametrize("names", [("leaf", "sheet"), ("leaf", "note")])
def test_a_sample_of_one_page_passes_over_an_addition(book, tmp_path, names):
    pages = {
        "sheet": draw.text_page(draw.SHEETS["french"]),
        "leaf": Image.open(EXAMPLE),
        "note": draw.slip(draw.NOTES["purchase"]),
    }
    for number, name in enumerate(names):
        pages[name].save(tmp_path / f"{number}.png", compress_level=1)
    (found,) = classify_documents([tmp_path], jobs=1, sample=1)
    assert found.classification.date.year == pytest.approx(record(book).classification.date.year, abs=5)


def test_a_cover_sheet_gives_a_run_neither_its_date_nor_its_language(tmp_path):
    (tmp_path / "book").mkdir()
    draw.text_page(draw.SHEETS["french"]).save(tmp_path / "book" / "1.png")
    Image.open(EXAMPLE).crop((0, 350, 1150, 750)).save(tmp_path / "book" / "2.png")
    (found,) = run([tmp_path / "book"], tmp_path / "out", jobs=1)
    (alone,) = classify_documents([tmp_path / "book" / "2.png"], jobs=1)
    assert (found.classification, found.language) == (alone.classification, "eng")


def test_the_table_says_why_a_document_has_no_labels(tmp_path):
    draw.text_page(GEORGIAN * 8, "DejaVuSerif").save(tmp_path / "letter.png")
    assert histclf("classify", tmp_path / "letter.png", "-j", 1).stdout.rstrip().endswith("an unknown script")


@pytest.mark.parametrize("font", ["DejaVuSerif", draw.ITALIC])
def test_cyrillic_is_named_but_not_dated_closely(font):
    found = record(examine(draw.text_page(RUSSIAN * 8, font))).classification
    assert (found.labels["medium"].label, found.labels["font"].label) == ("printed", "cyrillic")
    assert found.date.not_after - found.date.not_before > 150


def test_georgian_is_writing_in_an_unknown_script():
    found = record(examine(draw.text_page("")), examine(draw.text_page(GEORGIAN * 8, "DejaVuSerif")))
    assert [page.no_vote for page in found.pages.values()] == ["blank", "unknown-script"]
    assert found.as_json()["no_vote"] == "unknown-script"


@pytest.mark.parametrize("turn", [ImageOps.mirror, ImageOps.flip])
def test_a_mirrored_page_is_illegible(turn):
    for image in (Image.open(EXAMPLE), draw.text_page(draw.PROSE, draw.SERIF)):
        found = examine(turn(image))
        assert (found.scores, found.no_vote) == ({}, "illegible")
