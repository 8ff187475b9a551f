import json
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from unicodedata import normalize

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from ocrd_histclf.api import ModelError
from ocrd_histclf.cli import main
from ocrd_histclf.datasets.ground_truth import find_transcribed, read_transcribed
from ocrd_histclf.datasets.transcription import normalise
from ocrd_histclf.domain import Line, Page, Region, Scan
from ocrd_histclf.domain.geometry import bounds, rectangle
from ocrd_histclf.registry import Choice, Toolbox

TOOLS = Toolbox()
FONT = cv2.FONT_HERSHEY_COMPLEX


def read(*pages, **parameters):
    return TOOLS("recognize", Choice(parameters=parameters)).recognize(pages)


def only(page, *lines):
    return replace(page, regions=(replace(page.regions[0], lines=lines),))


def one_line(scan):
    whole = rectangle(0, 0, scan.width, scan.height)
    return Page("p", scan.width, scan.height, regions=(Region("r", whole, lines=(Line("l", whole),)),))


def printed(text):
    width = cv2.getTextSize(text, FONT, 1, 2)[0][0] + 20
    pixels = cv2.putText(np.full((44, width), 230, np.uint8), text, (10, 32), FONT, 1, 20, 2, cv2.LINE_AA)
    return Scan(pixels), one_line(Scan(pixels))


@pytest.fixture(scope="module")
def fraktur(corpus):
    return read_transcribed(
        next(t for t in find_transcribed(corpus / "sample") if t.document == "sbb-hackherz-664669336")
    )


def test_a_very_long_line_is_read_to_its_end():
    text = "the garden was open " * 40 + "until 1837"
    assert read(printed(text))[0].text == text


def test_words_and_glyphs_lie_on_their_ink():
    scan, page = printed("the     garden")
    words = read((scan, page), glyphs=True)[0].lines[0].reading.words
    ink = np.flatnonzero((scan.grey < 128).any(axis=0))
    gap = np.diff(ink).argmax()
    found = [edge for word in words for edge in bounds(word.outline)[::2]]
    assert found == pytest.approx(ink[[0, gap, gap + 1, -1]], abs=12)
    assert [glyph.text for glyph in words[1].glyphs] == list("garden")
    assert not read((scan, page))[0].lines[0].reading.words[0].glyphs


def test_a_reading_does_not_depend_on_the_other_lines(fraktur):
    scan, page = fraktur
    together = read(printed("another page"), fraktur)[1].lines[5].reading
    alone = read((scan, only(page, page.lines[5])))[0].lines[0].reading
    assert (alone.text, alone.confidence) == (together.text, together.confidence)
    assert np.array_equal(alone.features, together.features)


def test_the_lattices_best_path_is_the_text(fraktur):
    reading = read(fraktur)[0].lines[5].reading
    path = "".join(reading.lattice.alphabet[code] for code, _ in groupby(reading.lattice.symbols[:, 0]))
    assert normalize("NFC", path).split() == reading.text.split()
    assert (np.diff(reading.lattice.probabilities) <= 0).all()


def test_the_long_s_is_kept(fraktur):
    true = normalise(fraktur[1].text).count("ſ")
    assert true > 10
    assert read(fraktur)[0].text.count("ſ") == pytest.approx(true, rel=0.1)


def test_confidence_falls_with_legibility():
    scan, page = printed("the garden was open")
    clear, smeared = read((scan, page), (Scan(cv2.blur(scan.grey, (17, 11))), page))
    assert clear.lines[0].reading.confidence > 0.95
    assert smeared.lines[0].reading.confidence < 0.8


def test_sampling_is_repeatable_and_follows_its_seed(fraktur):
    blurred = Scan(cv2.blur(fraktur[0].grey, (15, 15))), only(fraktur[1], *fraktur[1].lines[:5])
    first, again, other = (read(blurred, decoding="plain", seed=seed, force=True)[0].text for seed in (1, 1, 2))
    assert first == again != other


def test_a_missing_head_is_named():
    with pytest.raises(ModelError, match="without the head 'decoder'"):
        read(head="decoder")


def test_the_sample_is_read_within_its_error_rates(corpus):
    result = CliRunner().invoke(main, ["evaluate", "recognize", str(corpus / "sample"), "--jobs", "1"])
    rates = {group: scores["cer"] for group, scores in json.loads(result.stdout)["groups"].items()}
    limits = {"blackletter": 3, "roman": 3, "typescript": 3, "medieval": 14, "modern-hand": 16}
    assert all(rates[group] < limit for group, limit in limits.items()), rates


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_line_without_a_baseline_is_read(turns):
    scan = Scan(np.ascontiguousarray(np.rot90(printed("the garden was open")[0].grey, turns)))
    assert read((scan, one_line(scan)))[0].text == "the garden was open"


def test_small_writing_in_a_loose_outline_gets_a_second_look():
    text = "the little garden in the valley is filled with flowers"
    scan = Scan(np.pad(printed(text)[0].grey, ((32, 32), (0, 0)), "edge"))
    once, twice = (read((scan, one_line(scan)), second_look=again)[0].text for again in (False, True))
    assert Levenshtein.distance(twice, text) < Levenshtein.distance(once, text) / 2


def test_a_page_in_another_script_is_marked_and_left_without_text():
    face = next(Path("/usr/share/fonts").rglob("DejaVuSans.ttf"), None) or pytest.skip("DejaVu Sans is absent")
    image = Image.new("L", (760, 44), 230)
    hebrew = "בראשית ברא אלהים את השמים ואת הארץ והארץ היתה"
    ImageDraw.Draw(image).text((10, 4), hebrew, 20, ImageFont.truetype(face, 30))
    scan = Scan(np.asarray(image))
    (page,) = read((scan, one_line(scan)))
    assert (page.unreadable, page.text) == (True, "")
    assert "writing system" in page.warnings[0]
    assert read((scan, one_line(scan)), force=True)[0].text.count("\ufffd") > 20
