import cv2
import numpy as np
import pytest

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Line, Scan
from ocrd_histclf.domain.geometry import moved, rectangle
from ocrd_histclf.kits.line_images import INK, PAPER, centre_line_of, straighten
from ocrd_histclf.kits.recognition import DecodedLine, reading_of

LINE = Line("l", rectangle(100, 268, 500, 312), np.array([(100.0, 300.0), (500.0, 300.0)]))


@pytest.fixture
def page():
    return cv2.putText(np.full((600, 600), 220, np.uint8), "Straight lines 1837", (105, 300), 0, 1.2, 30, 3)


def crop(pixels, line, orientation=None):
    return straighten(Scan(pixels), centre_line_of(line, orientation), 40)


def likeness(one, other):
    return np.corrcoef(one.ravel(), cv2.resize(other, one.shape[::-1]).ravel())[0, 1]


@pytest.mark.parametrize("angle", [7, 90, 180, -40])
def test_a_turned_line_gives_the_upright_image(page, angle):
    turned = cv2.warpAffine(page, cv2.getRotationMatrix2D((299.5, 299.5), angle, 1), (600, 600), borderValue=220)
    line = moved(LINE, cv2.getRotationMatrix2D((300, 300), angle, 1))
    assert likeness(crop(page, LINE), crop(turned, line)) > 0.9
    assert likeness(crop(page, LINE), crop(turned, Line("l", line.outline), orientation=angle)) > 0.9


def test_a_curved_line_is_straightened(page):
    x, y = np.meshgrid(*[np.arange(600, dtype=np.float32)] * 2)
    along = np.linspace(100, 500, 21)
    baseline = np.column_stack([along, 300 + ((along - 300) / 35) ** 2])
    curved = cv2.remap(page, x, y - ((x - 300) / 35) ** 2, cv2.INTER_LINEAR)
    outline = np.concatenate([baseline - (0, 32), baseline[::-1] + np.array((0, 12))])
    assert likeness(crop(page, LINE), crop(curved, Line("l", outline, baseline))) > 0.95


def test_resolution_and_contrast_do_not_matter(page):
    faint = cv2.resize(page, None, fx=5, fy=5) // 4 + 100
    image = crop(faint, moved(LINE, 5 * np.eye(2, 3)))
    assert likeness(crop(page, LINE), image) > 0.97
    assert (np.median(image), image.max()) == pytest.approx((PAPER, INK), abs=8)


def test_a_line_far_along_a_scroll_is_cut(page):
    scroll = np.pad(page[:340], ((0, 0), (33_000, 0)), "edge")
    assert likeness(crop(page, LINE), crop(scroll, moved(LINE, np.array([(1, 0, 33_000), (0, 1, 0)])))) > 0.999


@pytest.mark.parametrize(
    ("outline", "cause"),
    [
        (np.empty((0, 2)), "encloses nothing"),
        (rectangle(5, 5, 300, 5), "encloses nothing"),
        (rectangle(700, 700, 900, 740), "outside the image"),
        (rectangle(0, 0, 9000, 5), "as long as it is high"),
    ],
)
def test_unusable_outlines_are_named(page, outline, cause):
    with pytest.raises(InputError, match=cause):
        crop(page, Line("l", outline))


def test_symbols_become_words_and_glyphs_on_the_page():
    spans = np.array([(0, 0), (0, 0.1), (0.1, 0.25), (0.1, 0.25), (0.25, 0.4), (0.4, 0.5), (0.5, 1)])
    decoded_line = DecodedLine(" ne\u0301  a", spans, np.array([1, 0.5, 1, 0.8, 1, 1, 0.9]))
    reading = reading_of(decoded_line, centre_line_of(LINE), {"word": [[0, 1], [0, 0.5]]}, glyphs=True)
    first, second = reading.words
    assert reading.text == "né a"
    assert [(glyph.text, glyph.confidence) for glyph in first.glyphs] == [("n", 0.5), ("é", 0.8)]
    assert (first.confidence, second.confidence) == (0.2, 0.45)
    assert np.allclose(first.outline, rectangle(100, 268, 200, 312))
    assert np.allclose(second.outline, rectangle(300, 268, 500, 312))
