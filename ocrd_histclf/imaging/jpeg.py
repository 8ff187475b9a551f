"""JPEG: decoding that notices damage, and a scan whose colour is decoded only if it is asked for."""

import io
import re
import struct
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import simplejpeg

from ocrd_histclf.domain import Scan
from ocrd_histclf.imaging.headers import open_header
from ocrd_histclf.imaging.samples import pixels_of, turned

END = b"\xff\xd9"
DAMAGE = re.compile(r"Corrupt JPEG|Premature end|Inconsistent progression|Unsupported marker|file structure|Bogus")
SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)


def decode(content: bytes, space: str, smallest: bool = False) -> np.ndarray:
    """The pixels in the colour space GRAY or RGB. `smallest` gives an eighth of the size, to check for damage.

    Pillow hides libjpeg's warnings, which are the only sign of most damage. simplejpeg stops at the first one.
    """
    content = _ended(content)
    allows_zeros, start = _header(content)
    if not allows_zeros and _has_gap(content, start):
        raise ValueError("a part of its JPEG data is zeros")
    try:
        pixels = simplejpeg.decode_jpeg(content, space, min_height=int(smallest), min_width=int(smallest))
    except ValueError as error:
        if _is_damage(str(error), content, start):
            raise
        image = open_header(io.BytesIO(content), "Jpeg")
        image.draft("L" if space == "GRAY" else space, (1, 1) if smallest else None)
        return np.asarray(image.convert("L" if space == "GRAY" else space))
    return pixels[..., 0] if space == "GRAY" else pixels


def stacked(strips: Sequence[bytes], width: int, height: int) -> bytes | None:
    """Baseline files of equal width and tables as one, each strip being a restart interval. None if they differ."""
    starts = [_header(strip)[1] for strip in strips]
    first, segments, position = strips[0], {}, 0
    while (found := SEGMENT.search(first, position)) and found.start() < starts[0]:
        segments[found[1]], position = found.start(), found.start(2) + int.from_bytes(found[2])
    if b"\xc0" not in segments or b"\xda" not in segments or not all(strip.endswith(END) for strip in strips):
        return None
    size = segments[b"\xc0"] + 5
    rows, columns, channels = struct.unpack_from(">HHB", first, size)
    if len(strips) == 1:
        return first if (columns, rows) == (width, height) else None
    factors = first[size + 6 : size + 6 + 3 * channels : 3] if channels > 1 else b"\x11"
    across, down = 8 * max(factor >> 4 for factor in factors), 8 * max(factor & 15 for factor in factors)
    interval, scan = -(-width // across) * (rows // down), segments[b"\xda"]
    headers = {strip[:size] + strip[size + 2 : start] for strip, start in zip(strips, starts, strict=True)}
    is_regular = columns == width and rows % down == 0 and first[scan + 4] == channels and b"\xdd" not in segments
    if len(headers) > 1 or not is_regular or max(interval, height) > 0xFFFF:
        return None
    parts = [first[:size], height.to_bytes(2), first[size + 2 : scan], b"\xff\xdd\0\4", interval.to_bytes(2)]
    for number, (strip, start) in enumerate(zip(strips, starts, strict=True)):
        parts += [bytes((0xFF, 0xD0 + (number - 1) % 8)) if number else first[scan:start], strip[start:-2]]
    return b"".join([*parts, END])


def _ended(content: bytes) -> bytes:
    """Some writers leave out the end marker. Data that ends too early is still noticed."""
    return content if content.endswith(END) else content + END


def _header(content: bytes) -> tuple[bool, int]:
    """Whether a long run of zeros can be a picture, and the position at which the coded pixels start.

    In a baseline file it can only if the first codes of the Huffman tables mean "no change" and "end of block".
    """
    is_baseline, first, position = False, {}, 0
    while found := SEGMENT.search(content, position):
        position = found.start(2) + int.from_bytes(found[2])
        if found[1] == b"\xda":
            break
        is_baseline = is_baseline or found[1] in b"\xc0\xc1"
        tables = content[found.end() : position] if found[1] == b"\xc4" else b""
        while len(tables) > 17:
            first[tables[0]], tables = tables[17], tables[17 + sum(tables[1:17]) :]
    return not (is_baseline and (first.get(0x00) or first.get(0x10))), position


def _has_gap(content: bytes, start: int) -> bool:
    gap = content.find(bytes(128), start)
    return gap >= 0 and content.find(END, start, gap) < 0 and not content[gap:].lstrip(b"\0").startswith(b"\xff")


def _is_damage(message: str, content: bytes, start: int) -> bool:
    """Bytes between segments are harmless in the header, as padding at the end, or if they are very few."""
    if not (extra := re.search(r"(\d+) extraneous bytes before marker 0x(..)", message)):
        return bool(DAMAGE.search(message))
    count, end = int(extra[1]), content.find(END, start)
    if extra[2] == "d9":
        return count > 4 and len(set(content[end - count : end])) > 1
    try:
        simplejpeg.decode_jpeg_header(content)
    except ValueError:
        return False
    return count > 4


class JpegScan(Scan):
    """JPEG stores grey apart from colour, and decoding it alone takes a third of the time."""

    coloured = True

    def __init__(self, content: bytes, orientation: int) -> None:
        self._content, self._orientation = _ended(content), orientation
        self._reduced: dict[int, Scan] = {}
        self.grey = turned(decode(content, "GRAY"), orientation)
        self.height, self.width = self.grey.shape

    @cached_property
    def pixels(self) -> np.ndarray:  # type: ignore[override]
        return self._decode("RGB")

    def level(self, scale: float, colour: bool = False) -> tuple[np.ndarray, float]:
        shrink = 4 if scale <= 0.25 else 2
        if not colour or scale > 0.5 or min(self.width, self.height) < shrink:
            return super().level(scale, colour)
        if shrink not in self._reduced:
            self._reduced[shrink] = Scan(self._decode("RGB", shrink))
        pixels, further = self._reduced[shrink].level(scale * shrink, colour)
        return pixels, further / shrink

    def _decode(self, mode: str, shrink: int = 1) -> np.ndarray:
        image = open_header(io.BytesIO(self._content), "Jpeg")
        width, height = image.width // shrink, image.height // shrink
        image.draft(mode, (width, height))
        return turned(np.ascontiguousarray(pixels_of(image)[:height, :width]), self._orientation)
