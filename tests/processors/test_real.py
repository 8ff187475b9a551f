"""The shipped models on a real workspace, alone and in turns with ocrd_tesserocr."""

import shutil
import subprocess
from pathlib import Path

import pytest
from rapidfuzz.distance import Levenshtein

from ocrd_histclf.formats.mets.read import MODS_TYPE
from ocrd_histclf.formats.mods import mods_xml
from ocrd_histclf.pipeline.classify import classify_documents
from ocrd_histclf.registry import Choice, registry

PAGE = "phys_0003"
needs_tesserocr = pytest.mark.skipif(not shutil.which("ocrd-tesserocr-recognize"), reason="ocrd_tesserocr is absent")


@pytest.fixture
def book(bench, corpus):
    bench.copy(corpus / "workspace")
    return bench


def ours(book, source, *stages):
    for stage in stages:
        book.run(stage, source, stage, PAGE, method="")
        source = stage


def theirs(book, step, source, *parameters):
    words = [f"ocrd-tesserocr-{step}", "-m", book.mets, "-g", PAGE, "-I", source, "-O", f"their-{step}", *parameters]
    subprocess.run(words, check=True, capture_output=True)
    return f"their-{step}"


def error_rate(book, group):
    [found], true = book.pages(group), book.pages("OCR-D-GT-SEG-PAGE")[2]
    return Levenshtein.normalized_distance(*(page.text.replace("ſ", "s") for page in (found, true)))


def test_the_whole_chain_reads_and_classifies_a_print(book):
    stages = ("deskew", "binarize", "stamps", "segment", "recognize", "correct", "classify")
    ours(book, "OCR-D-IMG", *stages)
    [mods] = book.files("classify", MODS_TYPE)
    assert book.values(mods, "mods:note/text() | mods:language/*/text()") == ["ger", "Latf", "Printed", "Fraktur"]
    assert error_rate(book, "classify") < 0.1
    assert book.errors(*stages) == []


def test_a_document_is_judged_from_its_page_files_exactly_as_in_one_pass(book):
    for pages in ("phys_0004..phys_0005", "phys_0001..phys_0003"):
        book.run("classify", "OCR-D-IMG", "CLASS", pages, method="")
    [record] = classify_documents([book.mets], jobs=1)
    assert book.files("CLASS", MODS_TYPE)[0].read_bytes() == mods_xml(
        record, str(registry().provenance("classify", Choice()))
    )


@needs_tesserocr
def test_our_lines_go_into_their_recognizer_and_its_text_into_our_corrector(book):
    ours(book, "OCR-D-IMG", "deskew", "binarize", "segment")
    read = theirs(book, "recognize", "segment", "-P", "model", "frk", "-P", "segmentation_level", "word")
    ours(book, read, "correct")
    assert error_rate(book, "correct") <= error_rate(book, read) < 0.15
    assert book.pages("correct")[0].language == "ger"
    assert len(book.errors("correct")) <= len(book.errors(read))


@needs_tesserocr
def test_their_border_and_regions_go_into_our_segmenter(book):
    regions = theirs(book, "segment-region", theirs(book, "crop", "OCR-D-IMG"))
    ours(book, regions, "segment", "recognize")
    [given], [found] = book.pages(regions), book.pages("recognize")
    assert [region.id for region in found.regions] == [region.id for region in given.regions]
    assert error_rate(book, "recognize") < 0.1
    assert len(book.errors("recognize")) <= len(book.errors(regions))


@needs_tesserocr
def test_the_example_page_goes_through_both_tools_in_turns(bench):
    example = Path(__file__).parents[2] / "examples/page.jpg"
    bench.add("IMG", PAGE, "page.jpg", "image/jpeg", example.read_bytes())
    ours(bench, theirs(bench, "crop", "IMG"), "stamps", "segment")
    read = theirs(bench, "recognize", "segment", "-P", "model", "eng", "-P", "segmentation_level", "word")
    ours(bench, read, "correct")
    [page], true = bench.pages("correct"), example.with_suffix(".txt").read_text(encoding="utf-8")
    assert Levenshtein.normalized_distance(page.text, true) < 0.1
    assert (page.language, len(page.stamps)) == ("eng", 1)
    assert len(bench.errors("correct")) <= len(bench.errors(read))
