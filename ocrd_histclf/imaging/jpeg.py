"""A colour JPEG whose colour is decoded only if it is asked for, and no larger than needed."""

import io
from functools import cached_property

import numpy as np
from PIL import Image

from ocrd_histclf.domain import Scan
from ocrd_histclf.imaging.samples import pixels_of, turned


class JpegScan(Scan):
    """JPEG stores grey apart from colour, and decoding it alone takes a third of the time."""

    coloured = True

    def __init__(self, content: bytes, orientation: int) -> None:
        self._content, self._orientation = content, orientation
        self._reduced: dict[int, Scan] = {}
        self.grey = self._decode("L")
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
        image = Image.open(io.BytesIO(self._content), formats=("JPEG",))
        width, height = image.width // shrink, image.height // shrink
        image.draft(mode, (width, height))
        return turned(np.ascontiguousarray(pixels_of(image)[:height, :width]), self._orientation)
