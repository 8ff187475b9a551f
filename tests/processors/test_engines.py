from dataclasses import replace
from pathlib import Path

import pytest

from engines import drawn, tesseract_model
from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Evidence, Reading

EXAMPLE = Path(__file__).parents[2] / "examples" / "page.jpg"


def test_a_page_goes_to_the_recognizer_of_its_label_with_the_evidence_that_it_has(bench, monkeypatch):
    bench.add("IMG", "p1", "1.jpg", "image/jpeg", EXAMPLE.read_bytes())
    bench.run("classify", "IMG", "CLASS", method="")
    monkeypatch.setattr("histclf_plugins.patches.inference.PatchClassifier.examine", lambda *_: [Evidence()])
    bench.run("recognize", "CLASS", "OWN", method="", by_label={"antiqua": {"method": "fake", "word": "theirs"}})
    [page] = bench.pages("OWN")
    assert page.text.startswith("theirs") and page.provenance["recognize"].method == "fake"
    with pytest.raises(InputError, match="no label 'klingon'"):
        bench.run("recognize", "CLASS", "BAD", by_label={"klingon": "fake"})


def test_another_engines_text_replaces_our_estimate_of_accuracy(bench):
    bench.add("IMG", "p1", "1.jpg", "image/jpeg", EXAMPLE.read_bytes())
    bench.run("recognize", "IMG", "OURS", method="")
    bench.run("recognize", "OURS", "OTHER")
    assert bench.pages("OURS")[0].expected_accuracy > 0.9
    assert bench.pages("OTHER")[0].expected_accuracy is None


def test_a_poor_page_is_marked_and_warned_of(bench, monkeypatch, caplog):
    def recognize(self, pages):
        reading = Reading("poor", 0.55, calibrated=True)
        return [page.with_lines({line.id: replace(line, reading=reading) for line in page.lines}) for _, page in pages]

    monkeypatch.setattr("fakes.Fake.recognize", recognize)
    bench.add_scans(2)
    bench.run("segment", "IMG", "SEG")
    bench.run("recognize", "SEG", "OCR")
    assert bench.pages("OCR")[0].unreliable and "page p1: about 45 % of its text" in caplog.text


def test_tesseract_takes_a_language_as_its_model(bench):
    tesseract_model("heb")
    drawn(["שלום לכל האנשים בעיר הגדולה"] * 3)[0].save(bench.folder / "1.png")
    bench.add("IMG", "p1", "1.png", "image/png")
    bench.run("recognize", "IMG", "OCR", method="tesseract", model="heb", textequiv_level="glyph")
    [page] = bench.pages("OCR")
    assert (page.lines[0].reading.text, page.lines[0].direction) == ("שלום לכל האנשים בעיר הגדולה", "right-to-left")
    assert not bench.errors("OCR")
