"""The two deskewers, and the patches of writing that tell which way up a page lies."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from ocrd_histclf.api import Options
from ocrd_histclf.domain import Scan
from ocrd_histclf.kits.ink import Ink, contrast
from ocrd_histclf.kits.skew import find_skew
from ocrd_histclf.kits.texture import descreened_preview
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network
from ocrd_histclf.runtime.perceptron import softmax

FEW_PATCHES, MANY_PATCHES = 6, 24
"""Patches for the first test of a page, and for a page that does not seem upright."""
SIDE = 96
LETTER = 8.0
"""The shorter side of a typical letter in a patch."""


def writing_patches(scan: Scan, ink: Ink, count: int, side: int = SIDE) -> np.ndarray:
    """Up to `count` patches that do not overlap, the fullest first. Shape (n, side, side), with ink bright."""
    parts = ink.components
    size = parts.typical(np.minimum(parts.width, parts.height))
    letters = parts.letterlike & (np.minimum(parts.width, parts.height) >= size / 2)
    if not letters.any():
        return np.empty((0, side, side), np.uint8)
    span = round(side * size / LETTER / ink.scale)
    centres = (parts.boxes[letters, :2] + parts.boxes[letters, 2:]) / 2 / ink.scale
    cells, members, counts = np.unique(centres // span @ [1, 1j], return_inverse=True, return_counts=True)
    fullest = np.argsort(-counts, kind="stable")[: min(count, len(cells))]
    grey, scale = scan.level(side / span)
    return np.stack(
        [_patch(grey, centres[members == cell].mean(axis=0) * scale, span * scale, side) for cell in fullest]
    )


def _patch(grey: np.ndarray, centre: np.ndarray, span: float, side: int) -> np.ndarray:
    window = cv2.getRectSubPix(grey, (round(span), round(span)), centre.tolist())
    darkness = contrast(cv2.resize(window, (side, side), interpolation=cv2.INTER_LINEAR), 3 * LETTER)
    return cv2.convertScaleAbs(darkness, alpha=255 / max(int(darkness.max()), 48))


def network_input(patches: np.ndarray) -> np.ndarray:
    return patches[:, None].astype(np.float32) / 255


@dataclass(frozen=True)
class SkewSettings:
    max_skew: float = field(default=20, metadata={"ge": 0, "le": 45})
    """The largest skew looked for, in degrees."""


@dataclass(frozen=True)
class UprightSettings(SkewSettings):
    certainty: float = field(default=0.85, metadata={"ge": 0.5, "le": 1})
    """The share of the votes that a turn needs."""


class Profile:
    def __init__(self, options: Options) -> None:
        self.settings = options.settings(SkewSettings)

    def deskew(self, scan: Scan) -> float:
        return find_skew(descreened_preview(scan).components, limit=self.settings.max_skew) or 0.0


class Upright:
    def __init__(self, options: Options) -> None:
        self.settings = options.settings(UprightSettings)
        model = Model.open(options.model, "upright")
        self.vote_power, self.abstention = model.thresholds["vote_power"], model.thresholds["abstention"]
        self.network = Network(model, options, "histclf_plugins.deskew.network:build")

    def deskew(self, scan: Scan) -> float:
        ink = descreened_preview(scan)
        turns = self.quarter_turns(scan, ink)
        angle = 90 * turns + (find_skew(ink.components, turns, self.settings.max_skew) or 0.0)
        return 180 - (180 - angle) % 360

    def quarter_turns(self, scan: Scan, ink: Ink) -> int:
        """How many clockwise quarter turns put the page upright; 0 if that is uncertain."""
        patches = writing_patches(scan, ink, FEW_PATCHES)
        if not len(patches) or self.probabilities(patches)[:, 0].mean() > 0.5:
            return 0
        shares = self.shares(writing_patches(scan, ink, MANY_PATCHES))
        return int(shares.argmax()) if shares.max() >= self.settings.certainty else 0

    def shares(self, patches: np.ndarray) -> np.ndarray:
        """Each turn's share of the votes. A patch is classified in all four rotations.

        Its vote is its mean probability to a high power: cloth and hatching reach 0.9, but only writing 0.99.
        Some votes are added for no answer, so that one or two patches cannot turn a page.
        """
        rotations = [np.roll(self.probabilities(np.rot90(patches, k, (1, 2))), -k, axis=1) for k in range(4)]
        votes = (np.mean(rotations, axis=0) ** self.vote_power).sum(axis=0)
        return votes / (votes.sum() + self.abstention)

    def probabilities(self, patches: np.ndarray) -> np.ndarray:
        return softmax(self.network(network_input(patches))[0].astype(float))
