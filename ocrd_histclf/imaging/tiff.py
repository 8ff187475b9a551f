"""The pages of a TIFF file: which frames they are, their resolution and their pixels."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import TiffImageFile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, RESUNIT, TIFF, TiffFile, TiffPage

from ocrd_histclf.api import InputError
from ocrd_histclf.imaging import decoders, jpeg
from ocrd_histclf.imaging.cache import FileCache
from ocrd_histclf.imaging.samples import check_size, eight_bit, on_white, pixels_of, turned

CHANNELS: dict[int, int] = {
    **dict.fromkeys((PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK), 1),
    **dict.fromkeys((PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB), 3),
    PHOTOMETRIC.SEPARATED: 4,
}
FAX = (COMPRESSION.CCITTRLE, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4)
UNITS_AN_INCH: dict[int, float] = {RESUNIT.INCH: 1, RESUNIT.CENTIMETER: 2.54}


@dataclass(frozen=True)
class _Index:
    offsets: list[int]
    """The position of each frame in the file."""
    pages: list[int]


def _index(file: BinaryIO) -> _Index:
    with _opened(file) as tiff:
        frames = [(page.offset, page.is_reduced or page.is_mask) for page in (p.aspage() for p in tiff.pages)]
        pages = [index for index, (_, is_extra) in enumerate(frames) if not is_extra]
        # tifffile raises no error where the chain of pages leads out of the file.
        file.seek(tiff.pages.next_page_offset or 0)
        if not frames or any(file.read(tiff.tiff.offsetsize)):
            raise InputError(f"it is truncated or damaged after {len(pages)} of its pages")
    return _Index([offset for offset, _ in frames], pages or [0])


_indexes = FileCache(_index)


def list_pages(file: BinaryIO) -> list[int]:
    with _indexes.use(file) as index:
        return index.pages.copy()


def shape(file: BinaryIO, frame: int) -> tuple[int, int, bool]:
    """The width and height of the upright page, and whether it is bitonal."""
    with _page(file, frame) as page:
        width, height = page.imagewidth, page.imagelength
        if page.tags.valueof("Orientation", 1) in (5, 6, 7, 8):
            width, height = height, width
        return width, height, page.bitspersample == 1


def resolution(file: BinaryIO, frame: int) -> tuple[float, float, bool]:
    """Pixels a unit across and down the upright page, and whether that unit is the inch."""
    with _page(file, frame) as page:
        values = [page.tags.valueof(name) for name in ("XResolution", "YResolution")]
        unit = UNITS_AN_INCH.get(page.tags.valueof("ResolutionUnit", RESUNIT.INCH))
        if page.tags.valueof("Orientation", 1) in (5, 6, 7, 8):
            values.reverse()
    fractions = (value if isinstance(value, tuple) else (value or 0, 1) for value in values)
    across, down = (parts[0] / parts[1] * (unit or 1) if parts[1] else 0.0 for parts in fractions)
    return across, down, unit is not None


def is_plain(file: BinaryIO) -> bool:
    """Whether it is one upright frame, in a form that Pillow reads as we do."""
    with _indexes.use(file) as index:
        if len(index.offsets) > 1:
            return False
    with _page(file, 0) as page:
        is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
        has_plain_colours = page.photometric in (0, 1, 2) or (page.photometric == PHOTOMETRIC.YCBCR and is_jpeg)
        return (
            has_plain_colours
            and page.bitspersample in (1, 8)
            and page.samplesperpixel in (1, 3)
            and page.sampleformat == 1
            and page.compression in (1, 5, 6, 7, 8, 32773, 32946, *FAX)
            and page.tags.valueof("Orientation", 1) == 1
        )


def decode_page(file: BinaryIO, frame: int, limit: int) -> np.ndarray:
    with _page(file, frame) as page:
        check_size(page.imagewidth, page.imagelength, limit)
        if _suits_pillow(page):
            view: Any = _FromFrame(file, page)
            return pixels_of(TiffImageFile(view))  # Pillow applies the orientation itself
        return turned(np.ascontiguousarray(_pixels(page, _samples(file, page))), page.tags.valueof("Orientation", 1))


@contextmanager
def _opened(file: BinaryIO) -> Iterator[TiffFile]:
    file.seek(0)
    with decoders.decoder_messages(), TiffFile(file, is_lsm=False, is_ndpi=False, is_scanimage=False) as tiff:
        yield tiff


@contextmanager
def _page(file: BinaryIO, frame: int) -> Iterator[TiffPage]:
    with _indexes.use(file) as index:
        offset = index.offsets[frame]
    with _opened(file) as tiff:
        tiff.filehandle.seek(offset)
        yield TiffPage(tiff, index=frame) if frame else tiff.pages.first


class _FromFrame:
    """The file with a header that points to one frame, since Pillow would walk through all before it."""

    def __init__(self, file: BinaryIO, page: TiffPage) -> None:
        form = page.parent.tiff
        file.seek(0)
        self._file, self._header = file, file.read(form.offsetsize) + struct.pack(form.offsetformat, page.offset)
        file.seek(0)

    def read(self, size: int = -1) -> bytes:
        position, data = self._file.tell(), self._file.read(size)
        patch = self._header[position : position + len(data)]
        return patch + data[len(patch) :]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def _suits_pillow(page: TiffPage) -> bool:
    """Pillow is the quicker at LZW, and alone reads old-style JPEG and subsampled colour. It checks little else."""
    if page.compression == COMPRESSION.OJPEG:
        return True
    if page.photometric == PHOTOMETRIC.YCBCR:
        return page.compression not in (COMPRESSION.NONE, COMPRESSION.JPEG) and page.is_subsampled
    return (
        page.compression == COMPRESSION.LZW
        and (page.photometric, page.samplesperpixel, page.bitspersample, page.sampleformat)
        in ((1, 1, 8, 1), (2, 3, 8, 1), (3, 1, 8, 1))
        and page.imagewidth * page.imagelength <= (Image.MAX_IMAGE_PIXELS or np.inf)
        and not (page.parent.is_bigtiff and page.parent.byteorder == ">")
    )


def _samples(file: BinaryIO, page: TiffPage) -> np.ndarray:
    """The stored values, as (height, width, channels)."""
    if page.compression in FAX or (page.compression == COMPRESSION.JPEG and _is_usual_jpeg(page)):
        return _from_segments(file, page)
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
    if not page.is_contiguous and max(ends) > file.seek(0, io.SEEK_END):
        raise InputError("it is truncated")
    height = page.imagelength
    if padding := _padding(file, page):  # tifffile would take the extra rows for damage
        page.imagelength += padding
        page.shaped = (*page.shaped[:2], page.imagelength, *page.shaped[3:])
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0, :height]
    page.imagelength = height
    return np.moveaxis(planes, 0, -1).reshape(height, page.imagewidth, -1)


def _padding(file: BinaryIO, page: TiffPage) -> int:
    """The rows under the image, where a writer has filled the last strip to the height of the others."""
    if page.is_tiled or page.compression not in (COMPRESSION.PACKBITS, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE):
        return 0
    if not (padding := -page.imagelength % page.rowsperstrip):
        return 0
    full = page.rowsperstrip * -(-page.imagewidth * page.shaped[4] * page.bitspersample // 8)
    file.seek(page.dataoffsets[-1])
    strip = TIFF.DECOMPRESSORS[page.compression](file.read(page.databytecounts[-1]), out=full)
    return padding if len(strip) == full else 0


def _is_usual_jpeg(page: TiffPage) -> bool:
    is_interleaved = page.samplesperpixel == 1 or (page.samplesperpixel == 3 and page.planarconfig == 1)
    return page.bitspersample == 8 and is_interleaved


def _from_segments(file: BinaryIO, page: TiffPage) -> np.ndarray:
    """Each strip or tile through a decoder that notices damage."""
    height, width = page.imagelength, page.imagewidth
    rows, columns = (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip or height, width)
    corners = [(top, left) for top in range(0, height, rows) for left in range(0, width, columns)]
    samples = np.empty((height, width, page.samplesperpixel), bool if page.compression in FAX else np.uint8)
    options = page.tags.valueof("T4Options", 0) if page.compression == COMPRESSION.CCITTFAX3 else 0
    for index, (top, left) in enumerate(corners):
        file.seek(page.dataoffsets[index])
        data, place = file.read(page.databytecounts[index] or -1), samples[top : top + rows, left : left + columns]
        if page.compression in FAX:
            part = decoders.fax(data, columns, len(place), page.compression, options, page.fillorder)
        else:
            part = jpeg.decode(_as_jpeg(page, data), "GRAY" if page.samplesperpixel == 1 else "RGB")
        place[:] = np.atleast_3d(part)[: place.shape[0], : place.shape[1]]
    return samples


def _as_jpeg(page: TiffPage, segment: bytes) -> bytes:
    # A JPEG decoder would take RGB for YCbCr, unless an Adobe marker tells it.
    marker = b"\xff\xee\0\x0eAdobe\0d\0\0\0\0\0" * (page.photometric == PHOTOMETRIC.RGB)
    return segment[:2] + marker + (page.jpegtables or b"")[2:-2] + segment[2:]


def stored_jpeg(file: BinaryIO, frame: int) -> bytes | None:
    """An upright page of JPEG strips as one JPEG file with the same pixels, without decoding it. None for any other."""
    with _page(file, frame) as page:
        is_upright = page.tags.valueof("Orientation", 1) == 1 and page.photometric in (1, 2, PHOTOMETRIC.YCBCR)
        if page.compression != COMPRESSION.JPEG or page.is_tiled or not (is_upright and _is_usual_jpeg(page)):
            return None
        strips = []
        for offset, length in zip(page.dataoffsets, page.databytecounts, strict=True):
            file.seek(offset)
            strips.append(_as_jpeg(page, file.read(length)))
        return jpeg.stacked(strips, page.imagewidth, page.imagelength)


def _pixels(page: TiffPage, samples: np.ndarray) -> np.ndarray:
    photometric, bits = page.photometric, page.bitspersample
    if photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        channels, pixels = 1, colours.astype(np.uint8).take(samples[..., 0], axis=0)
    elif photometric in CHANNELS:
        if (channels := CHANNELS[photometric]) > samples.shape[2]:
            raise ValueError(f"{photometric!r} needs {channels} channels")
        is_converted = photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
        stored = samples[..., :channels] if channels > 1 else samples[..., 0]
        if photometric > PHOTOMETRIC.RGB and bits == 16:  # the highest value is not white there
            stored, bits = (stored >> 8).astype(np.uint8), 8
        pixels = _visible(eight_bit(stored, bits), PHOTOMETRIC.RGB if is_converted else photometric)
    else:
        raise InputError(f"its colour space, {photometric!r}, is not supported at {bits} bits")
    if page.extrasamples and page.extrasamples[0] != EXTRASAMPLE.UNSPECIFIED:
        alpha = eight_bit(samples[..., channels], page.bitspersample)
        pixels = on_white(np.dstack([pixels, alpha]), page.extrasamples[0] == EXTRASAMPLE.ASSOCALPHA)
    return pixels


def _visible(pixels: np.ndarray, photometric: int) -> np.ndarray:
    if photometric == PHOTOMETRIC.SEPARATED:
        return decoders.cmyk_to_rgb(pixels)
    if photometric == PHOTOMETRIC.YCBCR:
        return cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    if photometric == PHOTOMETRIC.CIELAB:
        return cv2.cvtColor(pixels ^ np.array([0, 128, 128], np.uint8), cv2.COLOR_Lab2RGB)  # a and b are signed
    return 255 - pixels if photometric == PHOTOMETRIC.MINISWHITE else pixels
