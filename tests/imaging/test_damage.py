import io
import struct
import zlib
from pathlib import Path

import cv2
import img2pdf
import numpy as np
import pytest
import tifffile
from PIL import Image

from ocrd_histclf.api import InputError
from ocrd_histclf.imaging.read import read_scan

PIXELS = np.full((480, 640), 230, np.uint8)
for row in range(20, 480, 20):
    cv2.putText(PIXELS, f"{row} when the river rose in the spring of that year, the {row**3}", (9, row), 0, 0.6, 20)
GREY, BITONAL = Image.fromarray(PIXELS), Image.fromarray(PIXELS > 128)
COLOUR = GREY.convert("RGB")


def saved(image, form, **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


TERMINATED = Path(__file__).with_name("terminated.jp2").read_bytes()
"""Two drawn words, from `opj_compress -M 16 -n 2`: with the predictable termination that Pillow cannot write."""
FORMS = {
    **{name: saved(BITONAL, "TIFF", compression=name) for name in ("group4", "group3", "tiff_ccitt")},
    **{name: saved(GREY, "TIFF", compression=name) for name in ("tiff_lzw", "tiff_adobe_deflate", "packbits")},
    "tiff-jpeg": saved(COLOUR, "TIFF", compression="jpeg"),
    "jpeg": saved(COLOUR, "JPEG"),
    "jpeg-grey": saved(GREY, "JPEG"),
    "jpeg-cmyk": saved(GREY.convert("CMYK"), "JPEG"),
    "jpeg-optimised": saved(COLOUR, "JPEG", optimize=True),
    "jpeg-restarts": saved(COLOUR, "JPEG", restart_marker_rows=1),
    "jp2-terminated": TERMINATED,
    "png": saved(GREY, "PNG"),
    "pdf-jpeg": saved(COLOUR, "PDF"),
    "pdf-jp2-terminated": img2pdf.convert(TERMINATED),
    "pdf-group4": saved(BITONAL, "PDF"),
}


@pytest.mark.parametrize("place", [0.35, 0.5, 0.7])
@pytest.mark.parametrize("form", FORMS)
def test_zeros_in_the_middle_fail_by_name(form, place, tmp_path):
    content, start = FORMS[form], int(len(FORMS[form]) * place)
    (tmp_path / "page").write_bytes(content[:start] + bytes(512) + content[start + 512 :])
    with pytest.raises(InputError, match=r"page cannot be read: .*damaged"):
        read_scan(tmp_path / "page")


@pytest.mark.parametrize("form", FORMS)
def test_trailing_bytes_are_harmless(form):
    assert np.array_equal(read_scan(FORMS[form] + bytes(300) + b"scanner").pixels, read_scan(FORMS[form]).pixels)


JPEG = FORMS["jpeg"]
SCAN = JPEG.index(b"\xff\xda")
QUIRKS = {
    "no end marker": JPEG[:-2],
    "padding before the end": JPEG[:-2] + bytes(700) + JPEG[-2:],
    "bytes in the header": JPEG[:SCAN] + b"left over here" + JPEG[SCAN:],
    "unknown JFIF version": JPEG[:11] + b"\2" + JPEG[12:],
    "zeros as scan parameters": JPEG[: SCAN + 11] + bytes(3) + JPEG[SCAN + 14 :],
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_quirks_of_jpeg_writers_are_harmless(quirk):
    found, expected = read_scan(QUIRKS[quirk]), read_scan(JPEG)
    assert np.array_equal(found.grey, expected.grey)
    assert np.array_equal(found.pixels, expected.pixels)


def test_the_checksum_of_a_png_counts_and_its_end_does_not():
    content = FORMS["png"]
    assert np.array_equal(read_scan(content[:-12]).pixels, PIXELS)
    with pytest.raises(InputError, match="checksum"):
        read_scan(content[:-16] + bytes(4) + content[-12:])


def test_a_blank_jpeg_may_be_coded_as_zeros():
    content = saved(Image.new("L", (1600, 1600), 128), "JPEG", optimize=True)
    assert bytes(512) in content
    assert (read_scan(content).pixels == 128).all()


@pytest.mark.parametrize("compression", ["zlib", "packbits", "lzw"])
def test_a_last_strip_of_full_height_is_harmless(compression):
    file = io.BytesIO()
    tifffile.imwrite(
        file, PIXELS, rowsperstrip=60, compression=compression, metadata=None, extratags=[(65000, "s", 0, "x")]
    )
    height = struct.pack("<HHII", 257, 4, 1, 480)
    assert np.array_equal(
        read_scan(file.getvalue().replace(height, height[:8] + struct.pack("<I", 450))).pixels, PIXELS[:450]
    )


def test_a_faulty_colour_profile_in_a_png_is_harmless(caplog):
    chunk = b"iCCP" + b"x\0\0" + zlib.compress(b"no profile")
    content = FORMS["png"]
    content = (
        content[:33] + struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[33:]
    )
    assert np.array_equal(read_scan(content).pixels, PIXELS)
    assert not caplog.messages


@pytest.mark.parametrize("filling", [bytes(512), b""])
def test_damage_to_a_progressive_jpeg_fails_or_only_adds_grain(filling):
    content = saved(GREY, "JPEG", progressive=True, quality=90)
    for start in range(500, len(content) - 600, len(content) // 40):
        try:
            pixels = read_scan(content[:start] + filling + content[start + 512 :]).pixels
        except InputError:
            continue
        assert cv2.absdiff(cv2.blur(pixels, (4, 4)), cv2.blur(PIXELS, (4, 4))).max() < 25, start
