"""The classifier in use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from histclf_plugins.patches.fusion import USUAL_LETTERS, Fusion, spelling
from histclf_plugins.patches.homelands import language_vector
from histclf_plugins.patches.letters import peculiarities
from histclf_plugins.patches.looking import Sight, look
from histclf_plugins.patches.spots import Spot, choose_spots, cut
from histclf_plugins.patches.tasks import KNOWN, WRITING, Aggregation, Scores, Tasks, deciding
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Evidence, Page, Record, Scan
from ocrd_histclf.kits.aggregation.calibration import Calibration
from ocrd_histclf.kits.aggregation.predictions import IMPRINT, LANGUAGE, conclude
from ocrd_histclf.kits.turning import upright
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network
from ocrd_histclf.runtime.perceptron import softmax

Places = Sequence[tuple[Scan, Sequence[Spot]]]


@dataclass(frozen=True)
class Settings:
    aggregation: Aggregation | None = None
    """In place of the model's own, for which its confidences were calibrated."""


@dataclass(frozen=True)
class Seen:
    """A network's outputs for the patches of one page."""

    logits: np.ndarray
    embeddings: np.ndarray
    attention: np.ndarray


class PatchClassifier:
    def __init__(self, options: Options) -> None:
        self.options, self.model = options, Model.open(options.model, "patches")
        self.config = self.model.config
        self.aggregation = options.settings(Settings).aggregation or self.config["aggregation"]
        self.tasks = Tasks(self.config["classes"])
        self.calibration = Calibration.from_json(self.config["calibration"])
        self.views = self.config["views"]
        self.networks = {
            view: Network(self.model, options, f"{__package__}.network:build_{view}", view) for view in self.views
        }

    @cached_property
    def fusion(self) -> Fusion:
        return Fusion(self.tasks, self.calibration, self.model.arrays("fusion"))

    def examine(self, pages: Sequence[tuple[Scan, Page]]) -> list[Evidence]:
        pages = [upright(self.options.stage, *page) for page in pages]
        return self._examine(pages, look(self.options.stage, pages, self.config["reads"]))

    def _examine(self, pages: Sequence[tuple[Scan, Page]], sights: Sequence[Sight]) -> list[Evidence]:
        written = [index for index, sight in enumerate(sights) if sight.weight]
        places = [(pages[index][0], self._spots(sights[index])) for index in written]
        seen = {view: self._see(view, places) for view in self.views}
        evidence = [Evidence(no_vote="blank") for _ in pages]
        for k, index in enumerate(written):
            views = {view: self._aggregated(view, seen[view][k]) for view in self.views}
            evidence[index] = self._evidence(*pages[index], sights[index], views)
        return evidence

    def _aggregated(self, view: str, seen: Seen) -> np.ndarray:
        return self.tasks.aggregate(seen.logits, len(self.views[view]["scales"]), self.aggregation)[None]

    def conclude(self, name: str, evidence: Mapping[str, Evidence]) -> Record:
        return conclude(name, evidence, self.calibration)

    def embed(self, pages: Sequence[tuple[Scan, Page]]) -> np.ndarray:
        """One row for each page: the mean of its patches' features, or of its middle where it has no writing."""
        places = [
            (scan, self._spots(sight) or [Spot(scan.width / 2, scan.height / 2, 0, max(scan.height, scan.width) / 40)])
            for (scan, _), sight in zip(pages, look(self.options.stage, pages, read=False), strict=True)
        ]
        return np.array([seen.embeddings.mean(axis=0) for seen in self._see("patches", places)])

    def explain(self, scan: Scan, page: Page) -> np.ndarray:
        """The page with the network's attention on it and, below it, the patches that decided each label."""
        from histclf_plugins.patches.explain import Shown, draw

        scan, page = upright(self.options.stage, scan, page)
        (sight,), view = look(self.options.stage, [(scan, page)], self.config["reads"]), self.views["patches"]
        answer = self.conclude(page.id, {page.id: self._examine([(scan, page)], [sight])[0]}).classification
        spots = self._spots(sight)[: view["count"]] if answer.labels or answer.date else []
        if not spots:
            return draw(scan, [], answer, {})
        (seen,) = self._see("patches", [(scan, spots)])
        shown = [
            Shown(spot.matrix(view["size"], self._scale("patches", k)), view["size"], seen.attention[k])
            for k, spot in enumerate(spots)
        ]
        support = {}
        for task, verdict in answer.labels.items():
            at = self.tasks.classes[task].index(next(iter(verdict.candidates)))
            support[task] = deciding(softmax(seen.logits[:, self.tasks.slices[task]])[:, [at]], "all")
        if answer.date:
            inside = np.abs(self.tasks.years - answer.date.year) <= 25
            support["date"] = deciding(softmax(seen.logits[:, self.tasks.slices["date"]]) @ inside[:, None], "all")
        return draw(scan, shown, answer, support)

    def _spots(self, sight: Sight) -> list[Spot]:
        return choose_spots(sight.runs, self.views["patches"]["size"], max(v["count"] for v in self.views.values()))

    def _scale(self, view: str, index: int) -> float:
        scales = self.views[view]["scales"]
        return float(scales[index % len(scales)])

    def _see(self, view: str, places: Places, most: int | None = None) -> list[Seen]:
        """Run a network on the patches of several pages together."""
        if not places:
            return []
        shape = self.views[view]
        places = [(scan, spots[: most or shape["count"]]) for scan, spots in places]
        patches = [
            cut(scan, spot, shape["size"], self._scale(view, k), self.config["colour"])
            for scan, spots in places
            for k, spot in enumerate(spots)
        ]
        batch = 4 if self.options.device == "cpu" else 256  # a few patches at a time stay in the CPU's cache
        outputs = [self.networks[view](np.stack(patches[k : k + batch])) for k in range(0, len(patches), batch)]
        ends = np.cumsum([len(spots) for _, spots in places])[:-1]
        by_page = [np.split(np.concatenate(output), ends) for output in zip(*outputs, strict=True)]
        return [Seen(*page) for page in zip(*by_page, strict=True)]

    def _evidence(self, scan: Scan, page: Page, sight: Sight, views: Scores) -> Evidence:
        if WRITING in self.tasks.classes:
            chances = self.fusion.answer("", WRITING, views, {})[0]
            if (kind := self.tasks.classes[WRITING][int(chances.argmax())]) != KNOWN:
                return Evidence(no_vote="unknown-script" if kind == "foreign" else "blank")
        scores = self.fusion.page(views, self._vectors(sight))
        stratum = self.fusion.stratum(scores)
        applying = {task: scores[task] for task in scores if task in self.calibration.applies.get(stratum, scores)}
        if not sight.is_legible and not self._expects_illegible(applying):
            return Evidence(no_vote="unknown-script")
        return Evidence(
            self.fusion.named(scores),
            round(sight.weight, 3),
            self._line_fonts(scan, sight, scores["font"]) if page.lines and "font" in applying else {},
            {key: note for key, note in ((IMPRINT, sight.imprint), (LANGUAGE, sight.language)) if note},
        )

    def _expects_illegible(self, scores: Scores) -> bool:
        """Whether the page surely has a label, such as Hebrew, whose training pages could not be read either."""
        expected = self.config["illegible"]
        return expected is None or any(
            task in scores and scores[task][self.tasks.classes[task].index(label)] > 0.8 for task, label in expected
        )

    def _vectors(self, sight: Sight) -> Scores:
        vectors = {"spelling": spelling(sight.text)[None]} if sight.text.strip() else {}
        if sight.features is not None and sight.reader == self.config["reader"]:
            vectors["reader"] = sight.features[None]
            if sight.letters is not None and USUAL_LETTERS in self.fusion.arrays:
                vectors["letters"] = peculiarities(sight.letters[None], self.fusion.arrays[USUAL_LETTERS])
        return vectors | {"language": language_vector(sight.language)[None]}

    def _line_fonts(self, scan: Scan, sight: Sight, page_fonts: np.ndarray) -> dict[str, dict[str, float]]:
        """Each line's own look, tempered by the page's: a short line says little by itself."""
        view = "lines" if "lines" in self.views else "patches"
        (seen,) = self._see(view, [(scan, [run.middle for run in sight.runs])], len(sight.runs))
        trust = np.array([[min(1.0, run.amount / 6)] for run in sight.runs])
        chances = softmax(trust * seen.logits[:, self.tasks.slices["font"]] + 0.5 * np.log(page_fonts + 0.1))
        fonts = self.tasks.classes["font"]
        return {
            run.line.id: {fonts[k]: round(float(row[k]), 2) for k in np.argsort(-row) if row[k] >= 0.05}
            for run, row in zip(sight.runs, chances, strict=True)
        }
