import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import PageSource, Scan
from ocrd_histclf.imaging.read import exif_turn, is_plain, page_frames, read_scan

GREY = cv2.putText(np.full((61, 90), 230, np.uint8), "Ab", (5, 40), cv2.FONT_HERSHEY_SIMPLEX, 1.3, 20, 3)
RGB = np.dstack([GREY, (GREY * 0.9).astype(np.uint8), (GREY * 0.7).astype(np.uint8)])
BILEVEL = np.where(GREY > 128, 255, 0).astype(np.uint8)


def saved(image, form, **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, form, **options)
    return file.getvalue()


def tiff(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def deep(pixels, bits):
    return np.rint(pixels * ((2**bits - 1) / 255)).astype(np.uint16)


def with_alpha(pixels, alpha):
    return np.dstack([pixels, np.broadcast_to(alpha, GREY.shape).astype(pixels.dtype)])


def orientation(value):
    exif = Image.Exif()
    exif[274] = value
    return exif


def difference(found, expected):
    assert found.dtype == np.uint8
    assert found.shape == expected.shape
    return np.abs(found.astype(int) - expected).mean()


CMYK = np.asarray(Image.fromarray(RGB).convert("CMYK"))
FORMS = {
    "png": (saved(RGB, "PNG"), RGB),
    "png-16": (saved(deep(GREY, 16), "PNG"), GREY),
    "png-ink-in-alpha": (saved(with_alpha(GREY * 0, 255 - GREY), "PNG"), GREY),
    "png-palette": (saved(Image.fromarray(RGB).quantize(), "PNG"), RGB),
    "jpeg": (saved(RGB, "JPEG", quality=98, subsampling=0), RGB),
    "jpeg-rgb": (saved(RGB, "JPEG", quality=98, keep_rgb=True), RGB),
    "jpeg-cmyk": (saved(Image.fromarray(RGB).convert("CMYK"), "JPEG", quality=98), RGB),
    "jp2": (saved(RGB, "JPEG2000"), RGB),
    "jp2-16": (saved(deep(GREY, 16), "JPEG2000"), GREY),
    "group4": (saved(Image.fromarray(GREY > 128), "TIFF", compression="group4"), BILEVEL),
    "1-white-is-zero": (tiff(GREY <= 128, photometric="miniswhite"), BILEVEL),
    "8-white-is-zero": (tiff(255 - GREY, photometric="miniswhite"), GREY),
    "12": (tiff(deep(GREY, 12), bitspersample=12), GREY),
    "12-rgb": (tiff(deep(RGB, 12), bitspersample=12, photometric="rgb"), RGB),
    "12-in-16": (tiff(deep(GREY, 12)), GREY),
    "16-big-endian": (tiff(deep(GREY, 16), byteorder=">", compression="lzw"), GREY),
    "16-white-is-zero": (tiff(deep(255 - GREY, 16), photometric="miniswhite"), GREY),
    "16-planes": (tiff(np.moveaxis(deep(RGB, 16), 2, 0), photometric="rgb", planarconfig="separate"), RGB),
    "16-alpha": (tiff(deep(with_alpha(GREY * 0, 255 - GREY), 16), extrasamples=["unassalpha"]), GREY),
    "16-cmyk": (tiff(deep(CMYK, 16), photometric="separated"), RGB),
    "float": (tiff(GREY.astype(np.float32) / 255), GREY),
    "palette": (saved(Image.fromarray(RGB).quantize(), "TIFF"), RGB),
    "ycbcr": (saved(Image.fromarray(RGB).convert("YCbCr"), "TIFF"), RGB),
    "lab": (saved(Image.fromarray(RGB).convert("LAB"), "TIFF"), RGB),
    "cmyk": (tiff(CMYK, photometric="separated"), RGB),
    "alpha": (saved(with_alpha(RGB, 255), "TIFF"), RGB),
    "tiles": (tiff(RGB, tile=(32, 32), compression="zlib", bigtiff=True), RGB),
    "pdf": (saved(RGB, "PDF", resolution=300, quality=98, subsampling=0), RGB),
    "pdf-wrong-dpi": (saved(GREY, "PDF", resolution=7, quality=98), GREY),
    "pdf-group4": (saved(Image.fromarray(GREY > 128), "PDF", resolution=600), BILEVEL),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pixels(form):
    content, expected = FORMS[form]
    scan = read_scan(content)
    assert difference(scan.pixels, expected) < (2 if form == "lab" else 1)
    assert difference(scan.grey, Scan(expected).grey) < (2 if form == "lab" else 1)
    assert scan.coloured == (expected.ndim == 3)


@pytest.mark.parametrize("form", FORMS)
def test_half_a_file_is_refused(form, tmp_path):
    content = FORMS[form][0]
    (tmp_path / "half").write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match=r"half cannot be read: .*(truncated|damaged)"):
        read_scan(tmp_path / "half")


@pytest.mark.parametrize("value", range(1, 9))
def test_orientation_tags_are_applied(value):
    content = saved(GREY, "PNG", exif=orientation(value))
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))
    tag = [(274, "H", 1, value, True)]
    tiffs = [
        tiff(GREY, extratags=tag),
        tiff(GREY, compression="zlib", extratags=tag),
        tiff(deep(GREY, 16), extratags=tag),
    ]
    jpeg = saved(np.dstack([GREY] * 3), "JPEG", quality=98, exif=orientation(value))
    for file in (content, jpeg, *tiffs):
        assert difference(read_scan(file).grey, expected) < 1
        assert is_plain(file) == (value == 1 and file is not tiffs[2])
    assert difference(read_scan(jpeg).pixels[..., 0], expected) < 1
    assert difference(read_scan(jpeg, exif=False).grey, GREY) < 1
    assert difference(read_scan(tiffs[0], exif=False).grey, expected) < 1
    if turn := exif_turn(jpeg):
        assert np.array_equal(np.rot90(GREY, -int(turn) // 90), expected)


@pytest.mark.parametrize("scale", [1, 0.6, 0.5, 0.3, 0.25, 0.1, 0.001])
def test_a_jpeg_decoded_smaller_matches_its_halvings(scale):
    scan = read_scan(FORMS["jpeg"][0])
    found, expected = scan.level(scale, colour=True), Scan(RGB).level(scale, colour=True)
    assert found[1] == expected[1]
    assert difference(found[0], expected[0]) < 2


def test_frames_are_pages_but_thumbnails_are_not(tmp_path):
    path = tmp_path / "book.tif"
    with tifffile.TiffWriter(path) as file:
        file.write(GREY)
        file.write(GREY[::4, ::4], subfiletype=1)
        file.write(deep(RGB, 12), bitspersample=12, photometric="rgb")
        file.write(BILEVEL)
    assert page_frames(path) == [0, 2, 3]
    for frame, expected in zip((0, 2, 3), (GREY, RGB, BILEVEL), strict=True):
        assert difference(read_scan(PageSource("page", path, frame)).pixels, expected) == 0
    with pytest.raises(InputError, match="holds 3 pages"):
        read_scan(path)
    with pytest.raises(InputError, match="truncated"):
        page_frames(path.read_bytes()[:6000])


@pytest.mark.parametrize("side", [16_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    content = saved(GREY, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    with pytest.raises(InputError, match="limit of 250,000,000"):
        read_scan(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


@pytest.mark.parametrize("content", [b"", b"<html>", b"II*\0", b"%PDF-1.4"])
def test_what_is_no_image_is_refused(content):
    with pytest.raises(InputError, match="damaged"):
        read_scan(content)
