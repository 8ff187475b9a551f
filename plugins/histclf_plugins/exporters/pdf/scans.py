"""A scan as a page of a PDF. What PDF can hold is embedded as it is, and all else without loss."""

import gc
import io
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import img2pdf
import numpy as np
import pikepdf
from pikepdf import Name, Pdf
from PIL import ExifTags, Image

from ocrd_histclf.domain import PageSource
from ocrd_histclf.imaging import tiff
from ocrd_histclf.imaging.headers import without_pixel_limit
from ocrd_histclf.imaging.read import JP2, JPEG, PNG, TIFF, density, image_info, is_plain, pixel_aspect, read_scan
from ocrd_histclf.imaging.samples import MAX_PIXELS, check_size
from ocrd_histclf.imaging.write import encode

SIDES = (3, 14_400)
"""The least and the most points that PDF/A allows a page."""
A4 = (595.0, 842.0)
ENDINGS = {JPEG: b"\xff\xd9", JP2: b"\xff\xd9", PNG: b"IEND\xaeB`\x82"}
EXIF_MATRICES = {
    1: ((1, 0, 0), (0, 1, 0)),
    2: ((-1, 0, 1), (0, 1, 0)),
    3: ((-1, 0, 1), (0, -1, 1)),
    4: ((1, 0, 0), (0, -1, 1)),
    5: ((0, 1, 0), (1, 0, 0)),
    6: ((0, -1, 1), (1, 0, 0)),
    7: ((0, -1, 1), (-1, 0, 1)),
    8: ((0, 1, 0), (-1, 0, 1)),
}
"""From the stored image to the one that is seen, both as unit squares with y running down."""
FLIP = np.array([(1, 0, 0), (0, -1, 1), (0, 0, 1)])
PROFILE_SPACES = {1: (b"GRAY", Name.DeviceGray), 3: (b"RGB ", Name.DeviceRGB), 4: (b"CMYK", Name.DeviceCMYK)}


@dataclass(frozen=True)
class ScanPage:
    path: Path
    """A PDF of one page that holds the image."""
    size: tuple[float, float]
    """In points."""
    orientation: int = 1
    """The EXIF orientation that the image is stored in."""
    is_blank: bool = False


def wrap(source: PageSource, target: Path) -> ScanPage:
    kind, width, height, is_bitonal = image_info(source)
    check_size(width, height, MAX_PIXELS)
    content, orientation = _stored(source, kind, is_bitonal) or (_encoded(source, is_bitonal), 1)
    with target.open("wb") as file, without_pixel_limit():
        layout = img2pdf.get_layout_fun(A4)
        img2pdf.convert(
            content,
            outputstream=file,
            engine=img2pdf.Engine.internal,
            layout_fun=layout,
            rotation=img2pdf.Rotation.none,
            first_frame_only=True,
            nodate=True,
        )
    gc.collect(1)  # img2pdf's objects refer to one another, and would keep each image until a rare full collection
    size = np.array([width, height * pixel_aspect(source)]) * 72 / density(source)[0]
    size *= min(1, SIDES[1] / math.hypot(*size))
    return ScanPage(target, (max(size[0], SIDES[0]), max(size[1], SIDES[0])), orientation)


def blank(target: Path) -> ScanPage:
    with Pdf.new() as pdf:
        pdf.add_blank_page(page_size=A4)
        pdf.save(target)
    return ScanPage(target, A4, is_blank=True)


def place(
    pdf: Pdf, page: pikepdf.Page, scan: ScanPage, turn: float, profiles: dict[bytes, pikepdf.Object]
) -> np.ndarray:
    """Size the page and draw its image, turned clockwise by `turn`. Returns the matrix from the unit square."""
    cos, sin = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    matrix = np.array([(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)]) @ np.diag([*scan.size, 1]) @ FLIP
    corners = (matrix @ np.array([(0, 0, 1, 1), (0, 1, 0, 1), (1, 1, 1, 1)]))[:2]
    matrix[:2, 2] -= corners.min(axis=1)
    page.MediaBox = [0, 0, *np.ptp(corners, axis=1).round(4).tolist()]
    for name, image in page.Resources.get(Name.XObject, {}).items():
        _check_profile(image, profiles)
        drawn = matrix @ np.array([*EXIF_MATRICES[scan.orientation], (0, 0, 1)]) @ FLIP
        steps: list[Any] = [([], "q"), (drawn[:2].T.ravel().round(4).tolist(), "cm"), ([Name(name)], "Do"), ([], "Q")]
        page.Contents = pdf.make_stream(pikepdf.unparse_content_stream(steps))
    return matrix


def _check_profile(image: pikepdf.Object, profiles: dict[bytes, pikepdf.Object]) -> None:
    """Pages share their colour profile. One that PDF/A does not allow is dropped."""
    space = image.get(Name.ColorSpace)
    if isinstance(space, pikepdf.Array) and space[0] == Name.ICCBased:
        profile, (signature, device) = space[1].read_bytes(), PROFILE_SPACES[int(space[1].N)]
        image.ColorSpace = (
            [Name.ICCBased, profiles.setdefault(profile, space[1])] if _suits(profile, signature) else device
        )


def _suits(profile: bytes, space: bytes) -> bool:
    return profile[16:20] == space and profile[8] < 5 and profile[12:16] in (b"scnr", b"mntr", b"prtr", b"spac")


@without_pixel_limit()
def _stored(source: PageSource, kind: str, is_bitonal: bool) -> tuple[bytes, int] | None:
    """The file's own data, if PDF/A can hold it, and its orientation."""
    if kind == TIFF:
        with source.path.open("rb") as file:
            content = tiff.stored_jpeg(file, source.frame or 0)
        content = content or (source.path.read_bytes() if is_bitonal and is_plain(source) else None)
        return (content, 1) if content else None
    if kind not in ENDINGS:
        return None
    content = source.path.read_bytes()
    if not content.rstrip(b"\0\r\n").endswith(ENDINGS[kind]):
        read_scan(source)  # raises an error if the file is cut off, and not if something only follows the image
    with Image.open(io.BytesIO(content)) as image:
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        if kind == JPEG:
            is_fit = image.mode != "CMYK" or _suits(image.info.get("icc_profile") or b"", b"CMYK")
        else:
            is_fit = image.mode in ("1", "L", "RGB", "P" if kind == PNG else "") and not image.has_transparency_data
            is_fit = is_fit and not content.startswith(b"\xff\x4f")  # PDF/A needs the boxes of JP2
        if kind == PNG:
            image.verify()
    return (content, orientation if orientation in EXIF_MATRICES else 1) if is_fit else None


def _encoded(source: PageSource, is_bitonal: bool) -> bytes:
    scan = read_scan(source)
    if not is_bitonal:
        return encode(scan.pixels, ".png")
    content = io.BytesIO()
    Image.fromarray(scan.grey > 127).save(content, "tiff", compression="group4", strip_size=2**31)
    return content.getvalue()
