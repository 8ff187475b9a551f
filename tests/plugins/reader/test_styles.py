import shutil
from dataclasses import replace

import numpy as np
import pytest
from lxml import etree
from PIL import Image, ImageDraw, ImageFont

from fakes import histclf
from histclf_plugins.reader import GENERAL
from histclf_plugins.reader.engine import features_identity
from histclf_plugins.reader.punctuation import with_english_punctuation
from histclf_plugins.reader.styles import MODEL
from inserts import FONTS, ITALIC, SERIF
from ocrd_histclf.datasets.ground_truth import find_transcribed, read_transcribed
from ocrd_histclf.domain import Line, Page, Reading, Word
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.domain.text import Lattice, with_emphasis_of
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.kits.line_images import centre_line_of
from ocrd_histclf.kits.recognition import DecodedLine, reading_of
from ocrd_histclf.pipeline import stages
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.model import Model

TOOLS = Toolbox()
PROSE = "and she said that it was the end of the matter"
NOVEL = """It was late in the evening when the last number of the
_Quarterly _Review was brought to the house of the rector.
“ There is nothing in it,” said Mr. ^Hamilton to his wife,
and she answered him, “ then read it in the morning.”
He had written FINIS at the foot of the page that day."""
NOVEL_MARKS = [("Quarterly", "italics"), ("Review", "italics"), ("HAMILTON", "smallcaps")]


def novel():
    """A word after `_` is in italics, and one after `^` in small capitals."""
    page = Image.new("L", (1300, 520), 255)
    for row, line in enumerate(NOVEL.splitlines()):
        x = 120
        for word in line.split():
            pieces = [(word[1], SERIF, 46), (word[2:].upper(), SERIF, 34)] if word[0] == "^" else []
            for text, face, size in pieces or [(word.lstrip("_"), ITALIC if word[0] == "_" else SERIF, 46)]:
                font = ImageFont.truetype(FONTS / f"{face}.ttf", size)
                ImageDraw.Draw(page).text((x, 140 + 60 * row), text, 0, font, "ls")
                x += font.getlength(text)
            x += 7 if word == "“" else 16
    return page


def marks(page):
    return [(word.text, *word.emphasis) for line in page.lines for word in line.reading.words if word.emphasis]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("novel")
    novel().save(folder / "page.png")
    histclf("recognize", folder / "page.png", "-o", folder / "read", "-j", 1)
    return folder


def test_the_styles_were_fitted_to_the_shipped_recognizer():
    assert Model.open(MODEL).config["recognizer"] == features_identity(Model.open(GENERAL))


def test_italics_and_small_capitals_are_marked_but_not_capitals(folder):
    assert marks(read_layout(folder / "read/page.xml")) == NOVEL_MARKS


def test_quotation_marks_at_the_ends_belong_to_their_lines(folder):
    lines = read_layout(folder / "read/page.xml").lines
    assert lines[2].reading.text[1:].startswith("There ")
    assert lines[3].outline[:, 0].max() > np.flatnonzero((np.array(novel())[280:335] < 128).any(axis=0))[-1]


@pytest.mark.parametrize("form", ["alto", "hocr"])
def test_the_marks_are_exported_and_read_back(folder, form):
    histclf("export", folder / "read/page.xml", "-o", folder / form, "--format", form)
    assert marks(read_layout(next((folder / form).glob("page.*")))) == NOVEL_MARKS


def test_tei_has_each_run_in_one_element(folder):
    histclf("export", folder / "read/page.xml", "-o", folder / "tei", "--format", "tei")
    body = etree.parse(folder / "tei/page.tei.xml").find(".//{*}body")
    runs = [(run.get("rend"), run.text) for run in body.iter("{*}hi")]
    assert runs == [("italic", "Quarterly Review"), ("smallcaps", "HAMILTON")]
    assert "".join(body.itertext()).split() == read_layout(folder / "read/page.xml").text.split()


def test_another_model_marks_nothing(folder):
    own = shutil.copytree(GENERAL, folder / "own")
    histclf("recognize", folder / "page.png", "-o", folder / "other", "--model", own, "-j", 1)
    page = read_layout(folder / "other/page.xml")
    assert "Quarterly" in page.text and not marks(page)


def test_handwriting_is_not_marked_whichever_model_reads_it(corpus):
    truth = next(truth for truth in find_transcribed(corpus / "sample") if truth.document == "bnf-ms-3561")
    [page] = TOOLS("recognize", Choice(parameters={"hands": "never"})).recognize([read_transcribed(truth)])
    assert page.text and not marks(page)


def styled(text):
    return tuple(Word(word.strip("_"), emphasis=("italics",) * word.startswith("_")) for word in text.split())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("in _tbe book", "in _the book"),
        ("in _theold book", "in _the _old book"),
        ("in “ _the book", "in _“the book"),
        ("in _the old book", "in theold book"),
        ("_in _book", "_in the _book"),
    ],
)
def test_a_correction_keeps_the_style(old, new):
    found = with_emphasis_of(styled(old), styled(new.replace("_", "")))
    assert [word.emphasis for word in found] == [word.emphasis for word in styled(new)]


def test_the_style_survives_any_corrector():
    def page(text):
        return Page.of_lines("p", 9, 9, [line := Line("l", rectangle(0, 0, 9, 9))]).with_lines(
            {"l": replace(line, reading=Reading(text.replace("_", ""), words=styled(text)))}
        )

    class Forgetful:
        def correct(self, _pages, _context):
            return [page("in the book")]

    assert marks(stages.correct(Forgetful(), [page("in _tbe book")])[0]) == [("the", "italics")]


def read_as(*texts):
    """A page whose lines have words, glyphs and a lattice."""
    alphabet, lines = ("", *sorted(set("".join(texts) + "“"))), {}
    for number, text in enumerate(texts):
        line = Line(f"l{number}", rectangle(0, 30 * number, 500, 30 * number + 20))
        edges = np.linspace(0, 1, len(text) + 1)
        decoded = DecodedLine(text, np.column_stack([edges[:-1], edges[1:]]), np.ones(len(text)))
        frames = np.eye(len(alphabet))[[code for sign in text for code in (alphabet.index(sign), 0)]]
        reading = reading_of(decoded, centre_line_of(line), {}, glyphs=True)
        lines[line.id] = replace(line, reading=replace(reading, lattice=Lattice.best_of(alphabet, frames, 2)))
    return Page.of_lines("p", 500, 99, lines.values()).with_lines(lines)


@pytest.mark.parametrize(
    ("read", "mended"),
    [
        ("“ Yes, ” he said", "“Yes,” he said"),
        ("« But, sir", "“But, sir"),
        ("this motto,“ Dans une", "this motto, “Dans une"),
        ("much— affected —and has—-how", "much—affected—and has—how"),
        ("I know- I thought pre- and post-war", "I know-I thought pre- and post-war"),
        ("complete — one « mot »", "complete — one « mot »"),
    ],
)
def test_english_punctuation_is_mended_at_every_level(read, mended):
    reading = with_english_punctuation(read_as(read, PROSE)).lines[0].reading
    assert reading.text == " ".join(word.text for word in reading.words) == mended
    assert ["".join(glyph.text for glyph in word.glyphs) for word in reading.words] == mended.split()
    assert "".join(reading.lattice.alphabet[code] for code in reading.lattice.symbols[:, 0]) == mended


@pytest.mark.parametrize("texts", [("« Mais, monsieur— dit-il",), ("„Ja,“ sagte er", PROSE)])
def test_other_languages_keep_their_punctuation(texts):
    assert with_english_punctuation(read_as(*texts)).text == "\n".join(texts)
