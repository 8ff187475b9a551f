import base64
import io
import multiprocessing
import os
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pikepdf
import pytest
from PIL import Image

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import PageSource
from ocrd_histclf.imaging import cache
from ocrd_histclf.imaging.read import density, exif_turn, is_plain, page_frames, read_scan

TYPE = "BT /F 9 Tf 10 30 Td (river) Tj ET"
FULL = "q 144 0 0 72 0 0 cm /A Do Q"
NOISE = np.random.default_rng(0).integers(0, 255, (100, 200), np.uint8)


def image(width, height, **entries):
    return {"Width": width, "Height": height, **entries}


def pdf(content, encryption=False, **images):
    """A page of two inches by one."""
    document, name = pikepdf.new(), pikepdf.Name

    def stream(data=None, **entries):
        entries = {key: stream(**value) if isinstance(value, dict) else value for key, value in entries.items()}
        if "ImageMask" not in entries:
            entries |= {"ColorSpace": name.DeviceGray, "BitsPerComponent": 8}
        return document.make_stream(data or bytes(entries["Width"] * entries["Height"]), Subtype=name.Image, **entries)

    page = document.add_blank_page(page_size=(144, 72))
    objects = pikepdf.Dictionary(**{key: stream(**value) for key, value in images.items()})
    objects.Form = document.make_stream(b"/A Do", Subtype=name.Form, BBox=[0, 0, 1, 1], Matrix=[144, 0, 0, 72, 0, 0])
    font = pikepdf.Dictionary(Type=name.Font, Subtype=name.Type1, BaseFont=name.Helvetica)
    page.Resources = pikepdf.Dictionary(XObject=objects, Font=pikepdf.Dictionary(F=font))
    page.Contents = document.make_stream(content.encode())
    file = io.BytesIO()
    document.save(file, compress_streams=False, encryption=encryption)
    return file.getvalue()


STRIPS = " ".join(f"q 144 0 0 9 0 {9 * row} cm /A Do Q" for row in range(8))
PAGES = {
    "scan": (pdf(FULL, A=image(400, 200), Unused=image(400, 200, SMask=image(1600, 800))), 200),
    "scan with hidden text": (pdf(f"{FULL} 3 Tr {TYPE}", A=image(400, 200)), 200),
    "scan over text": (pdf(f"{TYPE} {FULL}", A=image(400, 200)), 200),
    "fine scan with type": (pdf(f"{FULL} {TYPE}", A=image(800, 400)), 400),
    "type": (pdf(TYPE), 300),
    "type over a tint": (pdf(f"{FULL} {TYPE}", A=image(2, 2)), 300),
    "type over a coarse image": (pdf(f"{FULL} {TYPE}", A=image(100, 50)), 300),
    "type under a masked image": (pdf(f"{TYPE} {FULL}", A=image(100, 50, SMask=image(100, 50))), 300),
    "outlines over a coarse image": (pdf(f"{FULL} 9 9 5 5 re f", A=image(100, 50)), 300),
    "stencil": (pdf(f"{FULL} 36 0 0 18 9 9 cm /B Do", A=image(150, 75), B=image(200, 100, ImageMask=True)), 400),
    "soft mask": (pdf(FULL, A=image(100, 50, SMask=image(800, 400))), 400),
    "mask in a form": (pdf("/Form Do", A=image(2, 2, Mask=image(800, 400, ImageMask=True))), 400),
    "encrypted mask": (pdf(FULL, pikepdf.Encryption(owner="x"), A=image(100, 50, SMask=image(800, 400))), 400),
    "strips": (pdf(STRIPS, A=image(800, 50)), 400),
    "fine logo": (pdf(f"{FULL} 4 0 0 4 0 0 cm /B Do", A=image(600, 300), B=image(300, 300)), 300),
    "fax": (pdf(FULL, A=image(400, 100)), 200),
}


@pytest.mark.parametrize("page", PAGES)
def test_a_page_is_drawn_at_a_resolution_that_suits_all_on_it(page):
    content, ppi = PAGES[page]
    assert read_scan(content).grey.shape == (ppi, 2 * ppi)
    assert density(content) == (ppi, ppi)


FLATE, JPX = zlib.compress(NOISE.tobytes()), bytes(imagecodecs.jpeg2k_encode(NOISE))


@pytest.mark.parametrize(
    ("filters", "whole", "damaged"),
    [
        (["/FlateDecode"], FLATE, FLATE[:9000] + bytes(512) + FLATE[9512:]),
        (["/FlateDecode"], FLATE[:-4], FLATE[:9000]),
        (["/ASCII85Decode", "/FlateDecode"], *(base64.a85encode(data) + b"~>" for data in (FLATE, FLATE[:9000]))),
        (["/JPXDecode"], JPX, JPX[:9000]),
    ],
    ids=["zeros", "short", "two filters", "jpx"],
)
def test_a_damaged_image_or_mask_fails(filters, whole, damaged):
    good, bad = (image(200, 100, data=data, Filter=list(map(pikepdf.Name, filters))) for data in (whole, damaged))
    assert np.array_equal(read_scan(pdf(FULL, A=good)).pixels, NOISE)
    for broken in (bad, image(2, 2, SMask=bad)):
        with pytest.raises(InputError, match="damaged"):
            read_scan(pdf(FULL, A=broken))


def book(path, pages, shade=0, **options):
    first, *others = (Image.new("L", (40, 40), (shade + number) % 256) for number in range(pages))
    first.save(path, save_all=True, append_images=others, **options)
    time.sleep(2 * cache.CLOCK_TICK)
    return [PageSource(str(frame), path, frame) for frame in page_frames(path)]


def shade(page):
    density(page), is_plain(page), exif_turn(page)
    return int(read_scan(page).grey[0, 0])


BOOKS = pytest.mark.parametrize(
    "name", ["book.pdf", "book.tif", os.fsdecode(b"b\xfccher.pdf")], ids=["pdf", "tif", "latin-1"]
)


@pytest.mark.parametrize(("name", "options"), [("a.pdf", {}), ("a.tif", {}), ("a.tif", {"compression": "tiff_lzw"})])
def test_a_page_of_a_long_file_costs_what_one_of_a_short_file_does(tmp_path, name, options):
    def cost(pages):
        shade(pages[0])
        start = time.process_time()
        assert [shade(page) for page in pages[-10:]] == [page.frame % 256 for page in pages[-10:]]
        return time.process_time() - start

    short, long = (book(tmp_path / f"{count}{name}", count, **options) for count in (10, 300))
    assert min(cost(long) for _ in range(5)) < 2 * min(cost(short) for _ in range(5))


@BOOKS
def test_a_changed_file_is_read_anew(tmp_path, name):
    [_, page] = book(tmp_path / name, 2, title="book")
    stat = page.path.stat()
    assert shade(page) == 1
    book(page.path, 3, 100, title="book")
    os.utime(page.path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert (shade(page), len(page_frames(page.path))) == (101, 3)


@BOOKS
def test_threads_and_forked_processes_read_one_file(tmp_path, name):
    pages = book(tmp_path / name, 30, title="book")
    assert shade(pages[0]) == 0

    def read_all():
        with ThreadPoolExecutor(3) as threads:
            assert list(threads.map(shade, pages)) == list(range(30))

    child = multiprocessing.get_context("fork").Process(target=read_all)
    child.start()
    read_all()
    child.join()
    assert child.exitcode == 0
