"""The one image reader: whatever a file holds becomes 8-bit grey or RGB. The content decides, not the name or DPI."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import PageSource, Scan
from ocrd_histclf.imaging.jpeg import JpegScan
from ocrd_histclf.imaging.samples import MAX_PIXELS, check_size, from_array, pixels_of, turned

Source = Path | str | PageSource | bytes

FORMATS = ("JPEG", "PNG", "TIFF", "JPEG2000", "WEBP", "BMP", "GIF", "PPM")
SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".jp2", ".j2k", ".jpx", ".webp", ".bmp", ".gif", ".pbm", ".pgm", ".ppm")
)
TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
QUARTER_TURNS = {3: 180.0, 6: 90.0, 8: -90.0}

# Pillow's own limit lies below ours, and it warns of odd tags that have no bearing on the pixels.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin|JpegImagePlugin)$", category=UserWarning)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_scan(
    source: Source | Image.Image | np.ndarray | Scan,
    *,
    grey: bool = False,
    exif: bool = True,
    max_pixels: int = MAX_PIXELS,
) -> Scan:
    """The page, turned as its EXIF tag says. A file of several pages needs a `PageSource` that names one.

    `grey` drops the colour. Without `exif` only a TIFF is turned, which is how OCR-D sees images.
    """
    if isinstance(source, Image.Image):
        source = turned(pixels_of(source), _orientation(source) if exif else 1)
    if isinstance(source, np.ndarray):
        source = Scan(from_array(source))
    if isinstance(source, Scan):
        return Scan(source.grey) if grey else source
    frame = source.frame if isinstance(source, PageSource) else None
    with _opened(source) as file:
        if frame is None:
            frame, *others = _frames(file)
            if others:
                raise InputError(f"it holds {len(others) + 1} pages, where one image is needed")
        scan = _decode(file, frame, exif, max_pixels)
    scan = Scan(scan.grey) if grey else scan
    scan.aspect = pixel_aspect(source)
    return scan


def pixel_aspect(source: Source) -> float:
    """How many times taller than wide a pixel is."""
    across, down = density(source)
    return across / down if 1.1 < max(across / down, down / across) < 4.5 else 1.0


def media_type(source: Source) -> str:
    """The media type of the file's content, whatever its name."""
    with _opened(source) as file:
        if kind := _kind(file):
            return {"pdf": "application/pdf", "tiff": "image/tiff"}[kind]
        form = Image.open(file, formats=FORMATS).format
        return "image/jpeg" if form == "MPO" else Image.MIME[str(form)]


def page_frames(source: Path | bytes) -> list[int]:
    """The frames of a file that are pages. A TIFF's thumbnails and smaller copies are not."""
    with _opened(source) as file:
        return _frames(file)


def exif_turn(source: Source) -> float | None:
    """The clockwise turn that reading without `exif` leaves undone."""
    with _opened(source) as file:
        return None if _kind(file) else QUARTER_TURNS.get(_orientation(Image.open(file, formats=FORMATS)))


def density(source: Source) -> tuple[float, float]:
    """Pixels an inch across and down, to be passed on to derived images. OCR-D assumes 300 where none is stated."""
    frame = (isinstance(source, PageSource) and source.frame) or 0
    with _opened(source) as file:
        if _kind(file) == "pdf":
            from ocrd_histclf.imaging.pdf import page_density

            across = down = page_density(file, frame)
        else:
            image = _header(file, frame)
            across, down = map(float, image.info.get("dpi", (0, 0)) if image else (0, 0))
    return (across, down) if 1 < across < 65_536 and 1 < down < 65_536 else (300.0, 300.0)


def is_plain(source: Source) -> bool:
    """Whether the file is one page that OCR-D's own loader reads just as `read_scan` does."""
    with _opened(source) as file:
        image = _header(file)
        return (
            image is not None
            and image.format in ("JPEG", "PNG", "TIFF", "JPEG2000")
            and image.mode in ("1", "L", "RGB")
            and not image.has_transparency_data
            and not getattr(image, "is_animated", False)
            and _orientation(image) == 1
        )


@contextmanager
def _opened(source: Source) -> Iterator[BinaryIO]:
    """The file as a stream, with whatever goes wrong in reading it turned into an error that names it."""
    origin = source.path if isinstance(source, PageSource) else source
    name = "the image" if isinstance(origin, bytes) else origin
    try:
        with io.BytesIO(origin) if isinstance(origin, bytes) else Path(origin).open("rb") as file:
            yield file
    except UnidentifiedImageError as error:
        raise InputError(f"{name} cannot be read: it is empty, damaged or not an image") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{name} cannot be read: it is past the limit of {MAX_PIXELS:,} pixels") from error
    except InputError as error:
        raise InputError(f"{name} cannot be read: {error}") from error
    except (OSError, ValueError, TypeError, LookupError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        cause = getattr(error, "strerror", None) or f"it is truncated or damaged ({error})"
        raise InputError(f"{name} cannot be read: {cause}") from error


def _kind(file: BinaryIO) -> str | None:
    """One of the two formats that hold several pages, or None."""
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    return "pdf" if magic == b"%PDF" else "tiff" if magic in TIFF_MAGIC else None


def _header(file: BinaryIO, frame: int = 0) -> Image.Image | None:
    kind = _kind(file)
    return None if kind == "pdf" else _open_tiff(file, frame) if kind else Image.open(file, formats=FORMATS)


def _frames(file: BinaryIO) -> list[int]:
    match _kind(file):
        case "pdf":
            from ocrd_histclf.imaging.pdf import count_pages

            return list(range(count_pages(file)))
        case "tiff" if (image := _open_tiff(file, 0)) is None or getattr(image, "is_animated", False):
            from ocrd_histclf.imaging.tiff import list_pages

            return list_pages(file)
        case None:
            Image.open(file, formats=FORMATS)  # what is no image is not a page
    return [0]


def _decode(file: BinaryIO, frame: int, exif: bool, limit: int) -> Scan:
    match _kind(file):
        case "pdf":
            from ocrd_histclf.imaging.pdf import render_page

            return Scan(render_page(file, frame, limit))
        case "tiff":
            if image := _open_tiff(file, frame):
                check_size(*image.size, limit)
                return Scan(pixels_of(image))  # Pillow applies a TIFF's orientation itself
            from ocrd_histclf.imaging.tiff import decode_page

            return Scan(decode_page(file, frame, limit))
    image = Image.open(file, formats=FORMATS)
    check_size(*image.size, limit)
    orientation = _orientation(image) if exif else 1
    if image.format in ("JPEG", "MPO") and image.mode == "RGB":
        file.seek(0)
        return JpegScan(file.read(), orientation)
    return Scan(turned(pixels_of(image), orientation))


def _open_tiff(file: BinaryIO, frame: int) -> Image.Image | None:
    """The frame, unless it is of a kind that Pillow does not know or misreads."""
    file.seek(0)
    try:
        image = Image.open(file, formats=("TIFF",))
        image.seek(frame)
    except (UnidentifiedImageError, SyntaxError):
        return None
    tags = image.getexif()
    is_deep = np.max(tags.get(ExifTags.Base.BitsPerSample, 1)) > 8
    is_raw_ycbcr = tags.get(ExifTags.Base.PhotometricInterpretation) == 6 and image.info["compression"] == "raw"
    return None if is_deep or is_raw_ycbcr or image.mode in ("La", "LAB") else image


def _orientation(image: Image.Image) -> int:
    # The base class's method looks only at the header, where that of PNG would decode the image first.
    return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
