"""The binarizers, one factory for each name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

import cv2
import numpy as np

from histclf_plugins.thresholds import histogram
from histclf_plugins.thresholds.cleanup import Cleanup
from histclf_plugins.thresholds.gatos import refine
from ocrd_histclf.api import InputError, Options
from ocrd_histclf.domain import Scan
from ocrd_histclf.kits.ink import is_bitonal, is_blank

WIDEST_WINDOW = 181
"""doxapy sums the squares in a window as 32-bit integers."""


@dataclass(frozen=True)
class LocalSettings(Cleanup):
    window: int | None = None
    """The side of the neighbourhood, in pixels. The default is the method's own."""
    k: float | None = None
    """The weight of the deviation. The default is the method's own."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.window is not None and not 3 <= self.window <= WIDEST_WINDOW:
            raise InputError(f"setting window: must lie between 3 and {WIDEST_WINDOW}")
        if self.k is not None and not -1 <= self.k <= 1:
            raise InputError("setting k: must lie between -1 and 1")


@dataclass(frozen=True)
class Thresholder:
    cleanup: Cleanup
    threshold: Callable[[np.ndarray], np.ndarray]

    def binarize(self, scan: Scan) -> np.ndarray:
        if is_bitonal(scan):
            return self.cleanup.after(self.cleanup.before(scan.grey) < 128)
        if is_blank(scan):
            return np.zeros((scan.height, scan.width), bool)
        return self.cleanup.after(self.threshold(self.cleanup.before(scan.grey)))


def _global(level: Callable[[np.ndarray], float], options: Options) -> Thresholder:
    return Thresholder(options.settings(Cleanup), lambda grey: grey <= int(level(grey)))


def _local(algorithm: str, options: Options) -> Thresholder:
    settings = options.settings(LocalSettings)
    if not find_spec("doxapy"):
        raise InputError(
            "the local thresholds need doxapy, which is installed by default only where it has a wheel: "
            "run `pip install doxapy`, which needs a C++ compiler, or choose the method inknet or otsu"
        )
    parameters = {key: value for key in ("window", "k") if (value := getattr(settings, key)) is not None}
    return Thresholder(settings, partial(_doxa, algorithm, parameters))


def _doxa(algorithm: str, parameters: dict[str, float], grey: np.ndarray) -> np.ndarray:
    from doxapy import Binarization

    height, width = grey.shape
    # doxapy reads outside an image that is smaller than its window.
    below, right = (max(0, WIDEST_WINDOW - side) for side in grey.shape)
    padded = cv2.copyMakeBorder(grey, 0, below, 0, right, cv2.BORDER_REFLECT)
    binary, method = np.empty_like(padded), Binarization(getattr(Binarization.Algorithms, algorithm))
    method.initialize(padded)
    method.to_binary(binary, parameters)
    return binary[:height, :width] == 0


otsu = partial(_global, histogram.otsu)
kapur = partial(_global, histogram.kapur)
triangle = partial(_global, histogram.triangle)
valley = partial(_global, histogram.valley)
sauvola = partial(_local, "SAUVOLA")
isauvola = partial(_local, "ISAUVOLA")
wolf = partial(_local, "WOLF")
nick = partial(_local, "NICK")
su = partial(_local, "SU")


def gatos(options: Options) -> Thresholder:
    rough = sauvola(options)
    return Thresholder(rough.cleanup, partial(refine, rough.threshold))
