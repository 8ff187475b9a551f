import io
import struct
import subprocess
import sys
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import PageSource, Scan
from ocrd_histclf.imaging.read import density, exif_turn, is_plain, media_type, page_frames, pixel_aspect, read_scan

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


def resolution(across, down):
    exif = Image.Exif()
    exif.update({282: across, 283: down, 296: 2})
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
    "8-as-16": (tiff(GREY.astype(np.uint16)), GREY),
    "16-signed": (tiff((deep(GREY, 16).astype(int) - 32768).astype(np.int16)), GREY),
    "4": (tiff(GREY // 17, bitspersample=4), GREY // 17 * 17),
    "lzw": (saved(RGB, "TIFF", compression="tiff_lzw"), RGB),
    "lzw-bitonal": (saved(Image.fromarray(GREY > 128), "TIFF", compression="tiff_lzw"), BILEVEL),
    "packbits": (saved(RGB, "TIFF", compression="packbits"), RGB),
    "group3": (saved(Image.fromarray(GREY > 128), "TIFF", compression="group3", tiffinfo={292: 5, 266: 2}), BILEVEL),
    "group4-strips": (saved(Image.fromarray(GREY > 128), "TIFF", compression="group4", strip_size=100), BILEVEL),
    "tiff-jpeg-rgb": (saved(RGB, "TIFF", compression="jpeg", quality=98, strip_size=5000), RGB),
    "tiff-jpeg-tiles": (tiff(GREY, tile=(32, 32), compression="jpeg", compressionargs={"level": 98}), GREY),
    "tiff-jpeg-ycbcr": (tiff(RGB, compression="jpeg", compressionargs={"level": 98}, subsampling=(1, 1)), RGB),
    "png-1": (saved(Image.fromarray(GREY > 128), "PNG"), BILEVEL),
    "png-key": (saved(np.where(GREY > 128, 7, 0).astype(np.uint8), "PNG", transparency=7), BILEVEL),
    **{f"png-rgb-{bits}-in-16": (bytes(imagecodecs.png_encode(deep(RGB, bits))), RGB) for bits in (10, 12, 14, 16)},
    "png-12-alpha": (bytes(imagecodecs.png_encode(with_alpha(deep(RGB, 12), 65535))), RGB),
    **{
        f"jp2-rgb-{used}-in-{bits}": (bytes(imagecodecs.jpeg2k_encode(deep(RGB, used), bitspersample=bits)), RGB)
        for used, bits in ((10, 10), (12, 12), (12, 16), (16, 16))
    },
    "j2k-white": (bytes(imagecodecs.jpeg2k_encode(deep(BILEVEL, 12), bitspersample=12, codecformat="j2k")), BILEVEL),
    **{
        f"ppm-{used}-in-{bits}": (b"P6 90 61 %d\n" % (2**bits - 1) + deep(RGB, used).astype(">u2").tobytes(), RGB)
        for used, bits in ((12, 12), (12, 16), (16, 16))
    },
    "pgm-14-in-16": (saved(deep(GREY, 14), "PPM"), GREY),
    "pdf-leading-bytes": (b"\r\n" + saved(GREY, "PDF", quality=98), GREY),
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


def test_tones_change_little_with_the_lightest_value():
    def tone(lightest):
        samples = np.full((100, 100), lightest, np.uint16)
        samples[0, 0] = lightest // 2
        return int(read_scan(samples).pixels[0, 0])

    tones = [tone(round(200 * 1.03**step)) for step in range(196)]
    assert min(tones) >= 75
    assert np.abs(np.diff(tones)).max() <= 5


def test_a_hot_pixel_does_not_darken_a_page():
    samples = deep(GREY, 12)
    samples[0, 0] = 65535
    assert difference(read_scan(tiff(samples)).pixels, GREY) < 0.1


def test_deep_colour_is_not_left_to_other_readers():
    assert [form for form in FORMS if is_plain(FORMS[form][0]) and ("16" in form or "-in-" in form)] == []
    assert all(is_plain(FORMS[form][0]) for form in ("png", "jpeg", "jp2", "group4", "lzw", "tiff-jpeg-ycbcr"))


def with_ratio(across, down):
    chunk = b"pHYs" + struct.pack(">IIB", across, down, 0)
    content = saved(GREY, "PNG")
    return content[:33] + struct.pack(">I", 9) + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[33:]


JFIF = saved(RGB, "JPEG", dpi=(200, 100))


@pytest.mark.parametrize(
    ("content", "aspect"),
    [
        (saved(GREY, "TIFF", dpi=(204, 98)), 204 / 98),
        (tiff(deep(GREY, 16), resolution=(80, 40), resolutionunit="CENTIMETER"), 2),
        (tiff(GREY, resolution=(2, 1), resolutionunit="NONE"), 2),
        (JFIF, 2),
        (JFIF[:13] + b"\0" + JFIF[14:], 2),
        (saved(RGB, "JPEG", dpi=(200, 100), exif=orientation(6)), 0.5),
        (saved(GREY, "PNG", dpi=(150, 300)), 0.5),
        (with_ratio(2, 1), 2),
        (saved(RGB, "JPEG", exif=resolution(200, 100)), 2),
        (saved(GREY, "TIFF", dpi=(204, 196)), 1),
        (saved(GREY, "TIFF", dpi=(300, 1)), 1),
        (saved(GREY.T, "TIFF", dpi=(204, 98)), 1),  # made square, with the old densities left in place
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_the_shape_of_pixels_is_known_and_nothing_is_resampled(content, aspect):
    scan = read_scan(content, grey=True)
    assert scan.aspect == pixel_aspect(content) == pytest.approx(aspect, rel=0.001)
    assert scan.grey.size == GREY.size
    if aspect != 1:
        assert np.divide(*density(content)) == pytest.approx(aspect, rel=0.001)


@pytest.mark.parametrize(
    "source",
    [
        Image.fromarray(RGB),
        Image.fromarray(RGB).convert("CMYK"),
        Image.open(io.BytesIO(saved(np.rot90(RGB), "PNG", exif=orientation(6)))),
        Image.open(io.BytesIO(saved(np.rot90(RGB), "TIFF", exif=orientation(6)))),
        Scan(RGB),
        np.asfortranarray(RGB),
        RGB / 255,
        RGB.astype(np.float16),
        RGB.astype(np.int64),
        deep(RGB, 16).astype(">u2"),
        with_alpha(RGB / 255, 1),
        with_alpha(RGB, 255),
    ],
)
def test_images_and_arrays_are_read_like_files(source):
    assert difference(read_scan(source).pixels, RGB) == 0


def test_masks_and_single_channels_are_grey():
    for array in (GREY > 128, np.uint8(GREY > 128), BILEVEL[..., None], with_alpha(GREY * 0, 255 - BILEVEL)):
        assert difference(read_scan(array).pixels, BILEVEL) == 0


@pytest.mark.parametrize("source", [np.zeros(5), np.zeros((3, 9, 9)), np.zeros((0, 4)), np.array([["a"]]), None])
def test_other_values_are_refused_with_the_cause(source):
    with pytest.raises(InputError, match="is no image: give"):
        read_scan(source)


def test_the_content_gives_the_media_type(tmp_path):
    for form, expected in {"lzw": "image/tiff", "png": "image/png", "pdf-leading-bytes": "application/pdf"}.items():
        (tmp_path / "a.jpg").write_bytes(FORMS[form][0])
        assert media_type(str(tmp_path / "a.jpg")) == expected


def test_importing_and_reading_leave_the_process_as_it_was():
    script = """
import io, warnings, cv2, numpy, PIL.Image as I
limit, filters = I.MAX_IMAGE_PIXELS, warnings.filters[:]
from ocrd_histclf.imaging.read import read_scan
assert (I.MAX_IMAGE_PIXELS, warnings.filters) == (limit, filters)
I.MAX_IMAGE_PIXELS = None
files = {form: io.BytesIO() for form in ("PNG", "JPEG", "WEBP", "TIFF", "PDF")}
for form, file in files.items():
    I.new("L", (300, 300)).save(file, form, compression="tiff_lzw")
I.MAX_IMAGE_PIXELS = 30000
assert all(read_scan(file.getvalue()).width == 300 for file in files.values()) and I.MAX_IMAGE_PIXELS == 30000
"""
    subprocess.run([sys.executable, "-c", script], check=True)
