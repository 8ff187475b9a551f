"""The one image reader: whatever a file holds becomes 8-bit grey or RGB. The content decides, not the name."""

import io
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import PageSource, Scan
from ocrd_histclf.imaging import jpeg
from ocrd_histclf.imaging.headers import open_header
from ocrd_histclf.imaging.samples import MAX_PIXELS, check_size, from_array, pixels_of, turned

Source = Path | str | PageSource | bytes

PDF, TIFF, JPEG, PNG, JP2 = "application/pdf", "image/tiff", "image/jpeg", "image/png", "image/jp2"
PNM = "image/x-portable-anymap"
PAGED = (PDF, TIFF, "image/webp", "image/avif", "image/gif")
"""A file of these types may hold several pages."""
SIGNATURES = {
    JPEG: rb"\xff\xd8\xff",
    PNG: rb"\x89PNG\r\n",
    TIFF: rb"II[*+]\0|MM\0[*+]",
    JP2: rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftypavi[fs]",
    "image/gif": rb"GIF8[79]a",
    PDF: rb".{0,1024}%PDF",  # PDF readers allow so many bytes before it
    "image/bmp": rb"BM",
    PNM: rb"P[1-6f]\s",
}
PILLOW_NAMES = {
    JPEG: "Jpeg",
    PNG: "Png",
    JP2: "Jpeg2K",
    PNM: "Ppm",
    "image/webp": "WebP",
    "image/avif": "Avif",
    "image/gif": "Gif",
    "image/bmp": "Bmp",
}
SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".png", ".tif", ".tiff", ".btf", ".ptif", ".webp", ".bmp", ".gif")
) | {".avif", ".jp2", ".j2k", ".j2c", ".jpc", ".jpx", ".jpf", ".pnm", ".pbm", ".pgm", ".ppm"}
DECODING_ERRORS = (
    *(OSError, ValueError, TypeError, LookupError, ArithmeticError, SyntaxError, EOFError, RuntimeError),
    *(struct.error, cv2.error),
)
QUARTER_TURNS = {3: 180.0, 6: 90.0, 8: -90.0}


class ImageInfo(NamedTuple):
    media_type: str
    width: int
    height: int
    is_bitonal: bool


def read_scan(
    source: Source | Image.Image | np.ndarray | Scan,
    *,
    grey: bool = False,
    exif: bool = True,
    max_pixels: int = MAX_PIXELS,
) -> Scan:
    """The page, turned as its EXIF tag says. A file of several pages needs a `PageSource` that names one.

    `grey` drops the colour. Without `exif` only a TIFF is turned, which is how OCR-D sees images.
    Pixels of unequal width and height are not resampled: the scan's `aspect` tells of them.
    """
    if isinstance(source, Scan):
        scan = source
    elif isinstance(source, np.ndarray):
        scan = Scan(from_array(source))
        check_size(scan.width, scan.height, max_pixels)
    elif isinstance(source, Image.Image):
        with _named_errors("the image"):
            scan = _from_pillow(source, exif, max_pixels)
    else:
        with _opened(source) as (file, kind):
            frame = source.frame if isinstance(source, PageSource) else None
            if frame is None:
                frame, *others = _frames(file, kind)
                if others:
                    raise InputError(f"it holds {len(others) + 1} pages, where one image is needed")
            scan = _decode(file, kind, frame, exif, max_pixels)
        if isinstance(source, PageSource) and source.part:
            left, right = (round(share * scan.width) for share in source.part)
            aspect, scan = scan.aspect, Scan(np.ascontiguousarray(scan.pixels[:, left:right]))
            scan.aspect = aspect
    if grey:
        aspect, scan = scan.aspect, Scan(scan.grey)
        scan.aspect = aspect
    return scan


def page_frames(source: Source) -> list[int]:
    """The frames of a file that are pages. A TIFF's thumbnails and smaller copies are not."""
    with _opened(source) as (file, kind):
        return _frames(file, kind)


def media_type(source: Source) -> str:
    """The media type of the file's content, whatever its name."""
    with _opened(source) as (_, kind):
        return kind


def sniff(start: bytes) -> str | None:
    """The media type of a file that starts with these bytes, of which 1,028 are enough; None if we cannot read it."""
    return next((kind for kind, signature in SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None)


def image_info(source: Source, *, exif: bool = True) -> ImageInfo:
    """What the header of an image says of the page that `read_scan` gives. Nothing is decoded."""
    with _opened(source) as (file, kind):
        if kind == PDF:
            raise InputError("it is a PDF, where an image is needed")
        if kind == TIFF:
            from ocrd_histclf.imaging import tiff

            return ImageInfo(kind, *tiff.shape(file, _frame(source, file, kind)))
        image = _header(file, kind)
        width, height = image.size[::-1] if exif and _orientation(image) > 4 else image.size
        return ImageInfo(kind, width, height, image.mode == "1")


def exif_turn(source: Source) -> float | None:
    """The clockwise turn that reading without `exif` leaves undone."""
    with _opened(source) as (file, kind):
        return None if kind in (PDF, TIFF) else QUARTER_TURNS.get(_orientation(_header(file, kind)))


def density(source: Source, *, exif: bool = True) -> tuple[float, float]:
    """Pixels an inch across and down, to be passed on to derived images. OCR-D assumes 300 where none is stated."""
    with _opened(source) as (file, kind):
        if kind == PDF:
            from ocrd_histclf.imaging import pdf

            across = down = pdf.page_density(file, _frame(source, file, kind))
            return _density(across, down, True)
        if kind == TIFF:
            from ocrd_histclf.imaging import tiff

            return _density(*tiff.resolution(file, _frame(source, file, kind)))
        return _pillow_density(_header(file, kind), exif)


def pixel_aspect(source: Source, *, exif: bool = True) -> float:
    """How many times taller than wide a pixel is: the `aspect` of the page's scan."""
    if media_type(source) == PDF:
        return 1.0
    info = image_info(source, exif=exif)
    return _aspect(density(source, exif=exif), info.width, info.height)


def is_plain(source: Source) -> bool:
    """Whether the file is one page that OCR-D's own loader reads just as `read_scan` does."""
    if isinstance(source, PageSource) and source.part:
        return False
    with _opened(source) as (file, kind):
        if kind == TIFF:
            from ocrd_histclf.imaging import tiff

            return tiff.is_plain(file)
        if kind not in (JPEG, PNG, JP2):
            return False
        image = _header(file, kind)
        return (
            image.mode in ("1", "L", "RGB")
            and not image.has_transparency_data
            and not getattr(image, "is_animated", False)
            and _orientation(image) == 1
            and _depth(file, kind) <= 8
        )


@contextmanager
def _opened(source: Source) -> Iterator[tuple[BinaryIO, str]]:
    """The file as a stream, and its media type."""
    origin = source.path if isinstance(source, PageSource) else source
    if not isinstance(origin, bytes | str | os.PathLike):
        raise InputError(f"a {type(origin).__name__} is no image: give a path, bytes, a PIL image or an array")
    with (
        _named_errors("the image" if isinstance(origin, bytes) else str(origin)),
        io.BytesIO(origin) if isinstance(origin, bytes) else Path(origin).open("rb") as file,
    ):
        if not (kind := sniff(file.read(1028))):
            raise UnidentifiedImageError
        yield file, kind


@contextmanager
def _named_errors(name: str) -> Iterator[None]:
    """Whatever goes wrong in reading becomes an error that names the file."""
    try:
        yield
    except UnidentifiedImageError as error:
        raise InputError(f"{name} cannot be read: it is empty, damaged or not an image of a known format") from error
    except (InputError, Image.DecompressionBombError) as error:
        raise InputError(f"{name} cannot be read: {error}") from error
    except DECODING_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"it is truncated or damaged ({error})"
        raise InputError(f"{name} cannot be read: {cause}") from error


def _header(file: BinaryIO, kind: str) -> ImageFile:
    file.seek(0)
    return open_header(file, PILLOW_NAMES[kind])


def _frames(file: BinaryIO, kind: str) -> list[int]:
    if kind == PDF:
        from ocrd_histclf.imaging import pdf

        return list(range(pdf.count_pages(file)))
    if kind == TIFF:
        from ocrd_histclf.imaging import tiff

        return tiff.list_pages(file)
    image = _header(file, kind)
    return list(range(getattr(image, "n_frames", 1))) if kind in PAGED else [0]


def _frame(source: Source, file: BinaryIO, kind: str) -> int:
    return source.frame if isinstance(source, PageSource) and source.frame is not None else _frames(file, kind)[0]


def _decode(file: BinaryIO, kind: str, frame: int, exif: bool, limit: int) -> Scan:
    if kind == PDF:
        from ocrd_histclf.imaging import pdf

        return Scan(pdf.render_page(file, frame, limit))
    if kind == TIFF:
        from ocrd_histclf.imaging import tiff

        scan, densities = Scan(tiff.decode_page(file, frame, limit)), _density(*tiff.resolution(file, frame))
    else:
        image = _header(file, kind)
        check_size(*image.size, limit)
        if kind in PAGED:
            image.seek(frame)
        orientation, densities = _orientation(image) if exif else 1, _pillow_density(image, exif)
        if kind == JPEG and image.mode == "RGB":
            scan = jpeg.JpegScan(_content(file), orientation)
        else:
            scan = Scan(turned(_pixels(file, kind, image), orientation))
    scan.aspect = _aspect(densities, scan.width, scan.height)
    return scan


def _pixels(file: BinaryIO, kind: str, image: ImageFile) -> np.ndarray:
    if kind == JPEG:
        pixels = jpeg.decode(_content(file), "GRAY", smallest=image.mode != "L")
        return pixels if image.mode == "L" else pixels_of(image)
    if kind == PNG and _depth(file, kind) <= 8:
        _check_png(file)
        return pixels_of(image)
    from ocrd_histclf.imaging import decoders

    if kind == PNG:
        return decoders.png(_content(file))
    if kind == JP2 and ((bits := _depth(file, kind)) > 8 or decoders.jpeg2000_style(_content(file))[1]):
        return decoders.jpeg2000(_content(file), bits, image.mode == "CMYK")
    if kind == PNM and isinstance(args := image.tile[0].args, tuple) and type(args[-1]) is int and args[-1] > 255:
        return decoders.pnm(_content(file), image, args[-1])
    return pixels_of(image)


def _check_png(file: BinaryIO) -> None:
    """Pillow decodes without comparing the checksums of the pixels. What follows the pixels does not matter."""
    try:
        _header(file, PNG).verify()
    except (SyntaxError, OSError) as error:
        if "IDAT" in str(error):
            raise


def _from_pillow(image: Image.Image, exif: bool, limit: int) -> Scan:
    check_size(*image.size, limit)
    if not image.width or not image.height:
        raise InputError("it has no pixels")
    densities = _pillow_density(image, exif)
    pixels = pixels_of(image)  # this turns a TIFF, and removes its orientation
    scan = Scan(turned(pixels, _orientation(image) if exif else 1))
    scan.aspect = _aspect(densities, scan.width, scan.height)
    return scan


def _content(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def _depth(file: BinaryIO, kind: str) -> int:
    """The bits of a sample of PNG or JPEG 2000, which Pillow does not tell."""
    file.seek(0)
    start = file.read(4096)
    if kind == JP2:
        position = 42 if start.startswith(b"\xff\x4f") else start.find(b"ihdr") + 14
        if position < 14 or start[position] == 255:  # the header comes late, or the channels differ
            start = _content(file)
            position = start.index(b"\xff\x4f\xff\x51") + 42
        return (start[position] & 127) + 1
    return start[24] if kind == PNG else 8


def _orientation(image: Image.Image) -> int:
    # The base class's method looks only at the header, where that of PNG would decode the image first.
    value = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    return value if value in range(1, 9) else 1


def _pillow_density(image: Image.Image, exif: bool) -> tuple[float, float]:
    info = image.info
    ratio = info["jfif_density"] if info.get("jfif_unit") == 0 else info.get("aspect", info.get("resolution", (1, 1)))
    is_ratio = ratio[0] != ratio[1]
    across, down = map(float, ratio if is_ratio else info.get("dpi", (0, 0)))
    if image.format in ("JPEG", "MPO") and not is_ratio and info.get("jfif_unit") not in (1, 2):
        # Of EXIF's two resolutions, Pillow reads only the first.
        x, y = (Image.Image.getexif(image).get(tag) for tag in (ExifTags.Base.XResolution, ExifTags.Base.YResolution))
        down *= float(y) / float(x) if isinstance(x, Real) and isinstance(y, Real) and float(x) > 0 else 1
    if exif and _orientation(image) > 4:
        across, down = down, across
    return _density(across, down, not is_ratio)


def _density(across: float, down: float, in_inches: bool) -> tuple[float, float]:
    """Where there is no unit, only the ratio is kept."""
    if not in_inches and across > 0 and down > 0:
        across, down = 300.0, 300 * down / across
    return (across, down) if 1 < across < 65_536 and 1 < down < 65_536 else (300.0, 300.0)


def _aspect(densities: tuple[float, float], width: int, height: int) -> float:
    """Small differences do not matter. Densities that no scanner has, or that give no page's shape, are wrong."""
    aspect = densities[0] / densities[1]
    is_too_tall = aspect > 1 and height > width and aspect * height > 2.5 * width
    return aspect if 1.1 < max(aspect, 1 / aspect) < 4.5 and not is_too_tall else 1.0
