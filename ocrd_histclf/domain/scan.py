"""The pixels of one page, with the views that stages share."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import cv2
import numpy as np

T = TypeVar("T")


class Scan:
    """An 8-bit image: grey (height, width) or RGB (height, width, 3). Stages must not write to it."""

    aspect: float = 1.0
    """How many times taller than wide a pixel is: about 2 in a fax."""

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
    def _cache(self) -> dict[Hashable, Any]:
        return {}

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, kept with the scan, so that two stages which need the same work on it share that."""
        if key not in self._cache:
            self._cache[key] = make()
        return self._cache[key]

    def clear_cache(self) -> None:
        """Free what `cached` keeps. Scans derived from this one refer to it, so they would wait for the collector."""
        cached = list(self._cache.values())
        self._cache.clear()
        for value in cached:
            if isinstance(derived := getattr(value, "scan", value), Scan):
                derived.clear_cache()

    def level(self, scale: float, colour: bool = False) -> tuple[np.ndarray, float]:
        """The smallest repeated halving that is still at least `scale` times the page, and its own scale."""
        halves, depth = self.cached(("halves", colour), lambda: [self.rgb if colour else self.grey]), 0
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


class DerivedScan(Scan):
    """Another scan after `change`: turned, cropped or retouched. Only the view that is asked for is changed."""

    def __init__(
        self,
        source: Scan,
        change: Callable[[np.ndarray], np.ndarray],
        width: int,
        height: int,
        aspect: float | None = None,
    ) -> None:
        self.source, self.change, self.width, self.height = source, change, width, height
        self.aspect = aspect or source.aspect

    @property
    def coloured(self) -> bool:
        return self.source.coloured

    @cached_property
    def pixels(self) -> np.ndarray:  # type: ignore[override]
        return self.change(self.source.pixels) if self.coloured else self.grey

    @cached_property
    def grey(self) -> np.ndarray:
        return self.change(self.source.grey)
