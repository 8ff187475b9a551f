from dataclasses import replace

import cv2
import numpy as np
import pytest

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Line, Page, Scan
from ocrd_histclf.domain.geometry import moved, rectangle
from ocrd_histclf.formats.alto.write import alto_xml
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page import page_xml

WIDTH, HEIGHT = 600, 900
TOPS = range(100, 800, 34)
TRUE = Page.of_lines("p", WIDTH, HEIGHT, [Line(f"l{y}", rectangle(76, y, 504, y + 28)) for y in TOPS])


@pytest.fixture(scope="module")
def scan():
    pixels = np.full((HEIGHT, WIDTH), 230, np.uint8)
    for y in TOPS:
        cv2.putText(
            pixels, "In principio erat verbum, et verbum erat", (80, y + 20), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 20, 2
        )
    pixels[:, 500:] = 230
    return Scan(pixels)


def layout(path, stated, drawn, write=lambda page: page_xml(page, "p.png")):
    """A file that states the true size times `stated`, with the true coordinates times `drawn`."""
    width, height = np.rint(np.multiply(stated, (WIDTH, HEIGHT))).astype(int).tolist()
    path.write_bytes(write(replace(moved(TRUE, np.diag([*np.broadcast_to(drawn, 2), 1])), width=width, height=height)))
    return path


def error(page):
    return max(np.abs(a.outline - b.outline).max() for a, b in zip(page.lines, TRUE.lines, strict=True))


@pytest.mark.parametrize("negative", [False, True])
@pytest.mark.parametrize(
    ("stated", "drawn"),
    [
        *((1, 1), (2, 1), (2, 2), (0.5, 1), (0.5, 0.5), (0, 1), ((1.5, 2 / 3), 1)),
        *((1.02, 1), (1.02, 1.02), ((1, 1.03), 1), ((1, 1.03), (1, 1.03)), ((0.97, 1), 1), ((0.97, 1), (0.97, 1))),
        *((1, 2), (1, 0.5), (4, 2)),
    ],
)
def test_the_ink_decides_what_the_coordinates_refer_to(scan, tmp_path, stated, drawn, negative):
    path = layout(tmp_path / "p.xml", stated, drawn)
    page = read_layout(path, Scan(255 - scan.pixels) if negative else scan)
    assert error(page) <= 4
    path.write_bytes(page_xml(page, "p.png", into=path))
    assert error(patched := read_layout(path)) <= 4
    assert (patched.width, patched.height, patched.image) == (WIDTH, HEIGHT, "p.png")


@pytest.mark.parametrize("stated", [0, 1.5])
def test_tenths_of_millimetres_become_pixels(scan, tmp_path, stated):
    page = read_layout(layout(tmp_path / "p.xml", stated, 1.5, lambda p: alto_xml(replace(p, unit="mm10"))), scan)
    assert (page.unit, error(page) <= 4) == ("pixel", True)


def test_a_scale_that_the_ink_does_not_tell_is_an_error(scan, tmp_path):
    with pytest.raises(InputError, match=r"p\.xml: .* 1200 x 1800, but its image has 600 x 900 .* ambiguous"):
        read_layout(layout(tmp_path / "p.xml", 2, 1), Scan(np.full((HEIGHT, WIDTH), 230, np.uint8)))
    with pytest.raises(InputError, match="cropped or turned"):
        read_layout(layout(tmp_path / "p.xml", 1, 1), Scan(np.rot90(scan.pixels).copy()))
