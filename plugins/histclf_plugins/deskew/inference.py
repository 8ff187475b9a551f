"""The two deskewers."""

from dataclasses import dataclass

import numpy as np

from histclf_plugins.deskew.patches import network_input, writing_patches
from ocrd_histclf.api import InputError, Options
from ocrd_histclf.domain import Scan
from ocrd_histclf.kits.ink import Ink
from ocrd_histclf.kits.skew import find_skew
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network
from ocrd_histclf.runtime.perceptron import softmax

GLANCE, STUDY = 6, 24
"""Patches for the first look at a page, and for a page that does not seem upright."""
STRICTNESS = 32
"""A patch's vote is its probability to this power: cloth and hatching reach 0.9, but only writing 0.99."""
DOUBT = 0.45
"""Votes for no answer, so that one or two patches cannot turn a page."""


@dataclass(frozen=True)
class SkewSettings:
    max_skew: float = 20
    """The largest skew looked for, in degrees."""

    def __post_init__(self) -> None:
        if not 0 <= self.max_skew <= 45:
            raise InputError("setting max_skew: must lie between 0 and 45")


@dataclass(frozen=True)
class UprightSettings(SkewSettings):
    certainty: float = 0.85
    """The share of the evidence that must speak for a turn."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0.5 <= self.certainty <= 1:
            raise InputError("setting certainty: must lie between 0.5 and 1")


class Profile:
    def __init__(self, options: Options) -> None:
        self.settings = options.settings(SkewSettings)

    def deskew(self, scan: Scan) -> float:
        return find_skew(Ink.preview(scan).components, limit=self.settings.max_skew)


class Upright:
    def __init__(self, options: Options) -> None:
        self.settings = options.settings(UprightSettings)
        self.network = Network(Model.open(options.model, "upright"), options, "histclf_plugins.deskew.network:build")

    def deskew(self, scan: Scan) -> float:
        ink = Ink.preview(scan)
        turns = self.quarter_turns(scan, ink)
        angle = 90 * turns + find_skew(ink.components, turns, self.settings.max_skew)
        return 180 - (180 - angle) % 360

    def quarter_turns(self, scan: Scan, ink: Ink) -> int:
        """How many clockwise quarter turns put the page upright; 0 in doubt."""
        glance = writing_patches(scan, ink, GLANCE)
        if not len(glance) or self.probabilities(glance)[:, 0].mean() > 0.5:
            return 0
        shares = self.shares(writing_patches(scan, ink, STUDY))
        return int(shares.argmax()) if shares.max() >= self.settings.certainty else 0

    def shares(self, patches: np.ndarray) -> np.ndarray:
        """Each turn's share of the votes. A patch votes as far as it gives the same answer from all four sides."""
        views = [np.roll(self.probabilities(np.rot90(patches, k, (1, 2))), -k, axis=1) for k in range(4)]
        votes = (np.mean(views, axis=0) ** STRICTNESS).sum(axis=0)
        return votes / (votes.sum() + DOUBT)

    def probabilities(self, patches: np.ndarray) -> np.ndarray:
        return softmax(self.network(network_input(patches))[0].astype(float))
