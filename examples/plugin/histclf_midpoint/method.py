"""The method itself: a class that is built from `Options` and fits the `Binarizer` Protocol."""

from dataclasses import dataclass

import numpy as np

from ocrd_histclf.api import Options
from ocrd_histclf.domain import Scan


@dataclass(frozen=True)
class Settings:
    level: float = 0.5
    """Where the threshold lies, from 0 at the darkest grey to 1 at the lightest."""


class Midpoint:
    def __init__(self, options: Options) -> None:
        self.settings = options.settings(Settings)

    def binarize(self, scan: Scan) -> np.ndarray:
        darkest, lightest = int(scan.grey.min()), int(scan.grey.max())
        return scan.grey < darkest + self.settings.level * (lightest - darkest)
