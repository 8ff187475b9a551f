import shutil

import numpy as np
import pytest
from lxml import etree
from ocrd_validators import PageValidator
from PIL import Image
from rapidfuzz.distance import Levenshtein

from commands import histclf
from engines import centres_from_the_right, drawn, require, tesseract_model
from ocrd_histclf.api import Choice
from ocrd_histclf.domain import Scan
from ocrd_histclf.formats.alto.write import alto_xml
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.pipeline.chain import analyse
from ocrd_histclf.pipeline.plan import fingerprints, make_plan, read_plan
from ocrd_histclf.registry import Toolbox

TEXTS = {
    "rus": ["Жил старик со своею старухой", "у самого синего моря"],
    "heb": ["בראשית ברא אלהים את השמים", "שלום לכל האנשים בעיר הגדולה"],
    "ara": ["ذهب الولد إلى المدرسة في الصباح", "هذا كتاب جديد عن تاريخ المدينة"],
}


@pytest.fixture(autouse=True)
def installed():
    require("tesseract")


def saved(folder, texts):
    image, page = drawn(texts)
    image.save(folder / "p.png")
    (folder / "p.xml").write_text(page_xml(page, "p.png").decode())
    return folder / "p.png"


@pytest.mark.parametrize("language", ["heb", "ara"])
@pytest.mark.parametrize("given", [False, True])
def test_right_to_left_text_is_in_logical_order_with_its_direction_and_its_words_in_place(tmp_path, language, given):
    tesseract_model(language)
    image, lines = saved(tmp_path, TEXTS[language]), ["--lines", tmp_path] * given
    options = "--method", "tesseract", "--model", language, "--level", "glyph", "--no-deskew", "--no-stamps"
    histclf("recognize", image, "-o", tmp_path / "out", *options, *lines)
    page = read_layout(tmp_path / "out/p.xml")
    assert Levenshtein.distance(page.text, "\n".join(TEXTS[language])) <= 2
    assert {part.direction for part in (*page.regions, *page.lines)} == {"right-to-left"}
    words = page.lines[0].reading.words
    assert np.allclose([w.outline[:, 0].mean() for w in words], centres_from_the_right(TEXTS[language][0]), atol=15)
    assert ["".join(glyph.text for glyph in word.glyphs) for word in words] == [word.text for word in words]
    assert page.provenance["recognize"].model.startswith(f"{language}-") and page.expected_accuracy is None
    report = PageValidator.validate(filename=str(tmp_path / "out/p.xml"), page_textequiv_consistency="strict")
    assert not report.errors
    line = etree.fromstring(alto_xml(page)).find(".//{*}TextLine")
    assert (line.get("BASEDIRECTION"), line.getparent().get("BASEDIRECTION")) == ("rtl", "rtl")
    assert line.xpath("*/@CONTENT") == [word.text for word in words]


def test_numbers_and_punctuation_in_a_hebrew_line_keep_their_order():
    tesseract_model("heb")
    image, page = drawn(["בשנת 1784 נדפס הספר, בעיר הגדולה."])
    [read] = Toolbox()("recognize", Choice("tesseract", "heb")).recognize([(Scan(np.array(image)), page)])
    assert read.text == page.text


def test_the_right_column_of_a_hebrew_page_comes_first():
    tesseract_model("heb")
    left, right = (np.array(drawn([text] * 6, (640, 480))[0]) for text in reversed(TEXTS["heb"]))
    page = analyse(Image.fromarray(np.hstack([left, right])), make_plan("", recognize=Choice("tesseract", "heb")))
    assert [line.reading.text[:3] for line in page.lines] == ["ברא"] * 6 + ["שלו"] * 6


def test_the_neighbours_that_a_loose_outline_takes_in_are_not_read():
    tesseract_model("rus")
    image, page = drawn([TEXTS["rus"][1], *TEXTS["rus"]])
    page.lines[1].outline[:, 1] += (-18, -18, 18, 18)
    [read] = Toolbox()("recognize", Choice("tesseract", "rus")).recognize([(Scan(np.array(image)), page)])
    assert read.lines[1].reading.text == TEXTS["rus"][0]


def test_a_file_needs_no_method_and_a_plan_follows_its_content(tmp_path):
    shutil.copy(tesseract_model("rus"), tmp_path / "ours.traineddata")
    (tmp_path / "plan.yaml").write_text("stages: recognize\nrecognize: {model: ours.traineddata}")
    plan = make_plan(**read_plan(tmp_path / "plan.yaml"))
    assert analyse(drawn(TEXTS["rus"])[0], plan).text.splitlines() == TEXTS["rus"]
    before = fingerprints(plan)
    shutil.copy(tesseract_model("eng"), tmp_path / "ours.traineddata")
    assert fingerprints(plan) != before


@pytest.mark.parametrize("entry", ["tesseract:rus+eng", "{method: tesseract, model: rus+eng}"])
def test_a_plan_names_installed_languages(tmp_path, entry):
    (tmp_path / "plan.yaml").write_text(f"recognize: {entry}")
    assert read_plan(tmp_path / "plan.yaml")["recognize"] == Choice("tesseract", "rus+eng")


@pytest.mark.parametrize(("model", "cause"), [("klingon", "installed are: "), ("bad.traineddata", "damaged")])
def test_a_wrong_model_is_named(tmp_path, monkeypatch, model, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.traineddata").write_text("not a model")
    options = "--method", "tesseract", "-P", "model", model, "--lines", tmp_path
    output = histclf("recognize", saved(tmp_path, ["one"]), "-o", "out", *options, status=1).output
    assert model in output and cause in output


def test_methods_are_compared_in_one_table(tmp_path):
    tesseract_model("rus")
    saved(tmp_path, TEXTS["rus"])
    output = histclf("evaluate", "recognize", tmp_path, "--method", "reader", "--method", "tesseract:rus").stdout
    head, ours, theirs = map(str.split, output.splitlines())
    assert (head, theirs) == (
        ["method", "pages", "characters", "CER", "WER"],
        ["tesseract:rus", "1", "49", "0.00", "0.00"],
    )
    assert ours[0] == "reader" and float(ours[3]) > 50
