"""Runs the network over a page, tile by tile."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from math import ceil, log

import numpy as np

from histclf_plugins.inknet.inputs import MULTIPLE, ink_depth, network_inputs
from ocrd_histclf.api import InputError, Options
from ocrd_histclf.domain import Scan
from ocrd_histclf.imaging.ink import is_bitonal
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network

TILE = 2560
OVERLAP = 128


@dataclass(frozen=True)
class Settings:
    threshold: float | None = None
    """The probability above which a pixel is ink. The default is the model's."""

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise InputError("setting threshold: must lie between 0 and 1")


def spans(length: int) -> Iterator[tuple[slice, slice, slice]]:
    """Equal parts of one axis: what the network sees, the part of that which is kept, and its place on the page."""
    step = MULTIPLE * ceil(length / ceil(length / TILE) / MULTIPLE)
    for start in range(0, length, step):
        stop, first = min(start + step, length), max(0, start - OVERLAP)
        yield slice(first, stop + OVERLAP), slice(start - first, stop - first), slice(start, stop)


def find_ink(network: Callable[..., list[np.ndarray]], scan: Scan, threshold: float) -> np.ndarray:
    depth, ink = ink_depth(scan), np.empty((scan.height, scan.width), bool)
    for rows, columns in product(spans(scan.height), spans(scan.width)):
        seen, kept, place = zip(rows, columns, strict=True)
        (logits,) = network(*network_inputs(scan.pixels[seen], depth))
        ink[place] = logits[0, 0][kept] > log(threshold / (1 - threshold))
    return ink


class InkNet:
    def __init__(self, options: Options) -> None:
        model = Model.open(options.model, "inknet")
        self.threshold = options.settings(Settings).threshold or model.config["threshold"]
        self.network = Network(model, options, "histclf_plugins.inknet.network:build")

    def binarize(self, scan: Scan) -> np.ndarray:
        return scan.grey == 0 if is_bitonal(scan) else find_ink(self.network, scan, self.threshold)
