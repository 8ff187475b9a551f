"""Runs a model's networks on the patches and the strips of a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from histclf_plugins.patches.sampling import LineGeometry, PatchCentre, choose_centres, cut
from histclf_plugins.patches.tasks import KNOWN, WRITING, Aggregation, Scores, Tasks
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Scan
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network

ABSENT = -30.0
"""The logit of a font that the networks were not trained on."""


@dataclass(frozen=True)
class PatchOutputs:
    """A network's outputs, with one row for each of the `centres`."""

    centres: Sequence[PatchCentre]
    logits: np.ndarray
    embeddings: np.ndarray
    attention: np.ndarray


class Views:
    def __init__(self, model: Model, options: Options) -> None:
        self.shapes, self.colour = model.config["views"], model.config["colour"]
        self.tasks = Tasks(model.config["classes"])
        self.batch = 4 if options.device == "cpu" else 256  # a few patches at a time stay in the CPU's cache
        self.networks = {
            view: Network(model, options, f"{__package__}.network:build_{view}", view) for view in self.shapes
        }

    def centres(self, lines: Sequence[LineGeometry]) -> list[PatchCentre]:
        most = max(shape["count"] for shape in self.shapes.values())
        return choose_centres(lines, self.shapes["patches"]["size"], most)

    def scale(self, view: str, index: int) -> float:
        scales = self.shapes[view]["scales"]
        return float(scales[index % len(scales)])

    def forward(self, view: str, scan: Scan, centres: Sequence[PatchCentre]) -> PatchOutputs:
        size, step = self.shapes[view]["size"], self.batch
        patches = [cut(scan, centre, size, self.scale(view, k), self.colour) for k, centre in enumerate(centres)]
        outputs = [self.networks[view](np.stack(patches[k : k + step])) for k in range(0, len(patches), step)]
        return PatchOutputs(centres, *map(np.concatenate, zip(*outputs, strict=True)))

    def page(self, scan: Scan, lines: Sequence[LineGeometry], most: int | None = None) -> dict[str, PatchOutputs]:
        centres = self.centres(lines)[:most]
        return {view: self.forward(view, scan, centres[: shape["count"]]) for view, shape in self.shapes.items()}

    def probabilities(self, outputs: Mapping[str, PatchOutputs], how: Aggregation) -> Scores:
        """For each view, one row."""
        scales = {view: len(shape["scales"]) for view, shape in self.shapes.items()}
        return {view: self.tasks.aggregate(own.logits, scales[view], how)[None] for view, own in outputs.items()}

    def writing(self, probabilities: Scores) -> str:
        """The kind of writing that the views see."""
        if not (span := self.tasks.slices.get(WRITING)):
            return KNOWN
        return self.tasks.classes[WRITING][int(np.argmax(sum(row[0, span] for row in probabilities.values())))]

    def knows_font(self, font: str) -> bool:
        return font in self.tasks.classes.get("font", ())

    def font_logits(self, scan: Scan, lines: Sequence[LineGeometry], fonts: Sequence[str]) -> np.ndarray:
        outputs = self.forward("lines" if "lines" in self.shapes else "patches", scan, [line.centre for line in lines])
        own = dict(zip(self.tasks.classes["font"], outputs.logits[:, self.tasks.slices["font"]].T, strict=True))
        return np.column_stack([own.get(font, np.full(len(lines), ABSENT)) for font in fonts])
