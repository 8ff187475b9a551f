"""The pixels of one page, with the views that stages share."""

from functools import cached_property

import cv2
import numpy as np


class Scan:
    """An 8-bit image: grey (height, width) or RGB (height, width, 3). Stages must not write to it."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels
        self.height: int = pixels.shape[0]
        self.width: int = pixels.shape[1]

    @property
    def coloured(self) -> bool:
        """Whether there are three channels. Unlike `pixels`, this never makes a lazy scan decode them."""
        return self.pixels.ndim == 3

    @cached_property
    def grey(self) -> np.ndarray:
        return self.pixels if self.pixels.ndim == 2 else cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    @cached_property
    def rgb(self) -> np.ndarray:
        return self.pixels if self.pixels.ndim == 3 else cv2.cvtColor(self.pixels, cv2.COLOR_GRAY2RGB)

    @cached_property
    def _halves(self) -> dict[bool, list[np.ndarray]]:
        return {}

    def level(self, scale: float, colour: bool = False) -> tuple[np.ndarray, float]:
        """The smallest repeated halving that is still at least `scale` times the page, and its own scale."""
        if colour not in self._halves:
            self._halves[colour] = [self.rgb if colour else self.grey]
        halves, depth = self._halves[colour], 0
        while 0.5 ** (depth + 1) >= scale and min(halves[depth].shape[:2]) >= 2:
            depth += 1
            if depth == len(halves):
                height, width = (side // 2 for side in halves[-1].shape[:2])
                even = halves[-1][: 2 * height, : 2 * width]
                halves.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
        return halves[depth], 0.5**depth

    def scaled(self, scale: float, colour: bool = False) -> np.ndarray:
        """The page at `scale` times its size, at least one pixel each way."""
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        return cv2.resize(self.level(scale, colour)[0], size, interpolation=cv2.INTER_LINEAR)
