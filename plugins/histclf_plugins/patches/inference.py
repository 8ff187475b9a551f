"""The classifier in use. A page's evidence depends on its scan alone; its own lines are only given fonts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from histclf_plugins.patches.format_1_imprint import find_imprint
from histclf_plugins.patches.fusion import USUAL_LETTERS, Fusion, spelling
from histclf_plugins.patches.inserts import is_insert
from histclf_plugins.patches.language_prior import language_vector
from histclf_plugins.patches.letters import allograph_residuals
from histclf_plugins.patches.page_features import CLOSING_LINES, PageFeatures, find_writing, read_sample
from histclf_plugins.patches.sampling import LineGeometry, PatchCentre, choose_centres, cut, geometry_of, weight_of
from histclf_plugins.patches.tasks import KNOWN, WRITING, Aggregation, Scores, Tasks, deciding
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Evidence, Imprint, Page, Record, Scan
from ocrd_histclf.domain.classification import NoVote
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.domain.taxonomy import BLACKLETTER
from ocrd_histclf.kits.aggregation.calibration import Calibration
from ocrd_histclf.kits.aggregation.imprints import STATEMENT, Statement
from ocrd_histclf.kits.aggregation.outliers import RECENT
from ocrd_histclf.kits.aggregation.pooling import IMPRINT, LANGUAGE
from ocrd_histclf.kits.aggregation.predictions import conclude
from ocrd_histclf.kits.classifier_inputs import check_recognizer, upright
from ocrd_histclf.kits.imprint.reading import MOST_LINES, ImprintReader
from ocrd_histclf.kits.imprint.rows import Row, centred_share
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Network
from ocrd_histclf.runtime.perceptron import softmax

BLACKLETTER_SHARE = 0.4
"""Of the area of a centred page's lines. A book in Antiqua has at most a line or two of blackletter there."""
DATELINES_FROM = 1550
SCRAP_WEIGHT = 0.3
"""Less writing has to read better than a page does, since it may be a shelf mark or a pen trial."""
SCRAP_FOREIGN, PAGE_FOREIGN = 0.25, 0.1
"""Shares of foreign letters: the most in a scrap that votes, and the least that names an illegible page foreign."""


@dataclass(frozen=True)
class Settings:
    aggregation: Aggregation | None = None
    """In place of the model's own, for which its confidences were calibrated."""


@dataclass(frozen=True)
class PatchOutputs:
    """A network's outputs, with one row for each of the `centres`."""

    centres: Sequence[PatchCentre]
    logits: np.ndarray
    embeddings: np.ndarray
    attention: np.ndarray


class PatchClassifier:
    def __init__(self, options: Options) -> None:
        self.options, self.model = options, Model.open(options.model, "patches")
        self.tools, self.config, self.thresholds = options.stage, self.model.config, self.model.thresholds
        self.aggregation = options.settings(Settings).aggregation or self.config["aggregation"]
        self.tasks = Tasks(self.config["classes"])
        self.calibration = Calibration.from_json(self.config["calibration"])
        self.views = self.config["views"]
        self.networks = {
            view: Network(self.model, options, f"{__package__}.network:build_{view}", view) for view in self.views
        }

    @property
    def model_path(self) -> Path:
        return self.model.path

    @cached_property
    def fusion(self) -> Fusion:
        return Fusion(self.tasks, self.calibration, self.model.arrays("fusion"))

    def known_labels(self) -> Mapping[str, Sequence[str]]:
        return {task: labels for task, labels in self.tasks.classes.items() if task not in ("date", WRITING)}

    def examine(self, pages: Sequence[tuple[Scan, Page]]) -> list[Evidence]:
        return [self._examine(*upright(self.tools, *page))[0] for page in pages]

    def find_imprint(self, scan: Scan, page: Page) -> Imprint | None:
        """Without the networks, the medium is unknown: the page is searched as a print, and then as a letter."""
        if self.model.format == 1 or not self.config["reads"]:
            return None
        scan, page = upright(self.tools, scan, page)
        reader = ImprintReader(self.tools, scan, [item.line for item in find_writing(self.tools, scan).lines], {})
        statement = reader.printed() or reader.written()
        return statement.imprint if statement else None

    def conclude(self, name: str, evidence: Mapping[str, Evidence]) -> Record:
        return conclude(name, evidence, self.calibration)

    def embed(self, pages: Sequence[tuple[Scan, Page]]) -> np.ndarray:
        """One row for each page: the mean of its patches' features, or of its middle where it has no writing."""
        rows = []
        for scan, _ in pages:
            middle = PatchCentre(scan.width / 2, scan.height / 2, 0, max(scan.height, scan.width) / 40)
            centres = self._centres(find_writing(self.tools, scan))[: self.views["patches"]["count"]] or [middle]
            rows.append(self._forward("patches", scan, centres).embeddings.mean(axis=0))
        return np.array(rows)

    def explain(self, scan: Scan, page: Page) -> np.ndarray:
        """The page with the network's attention on it and, beside it, the patches that decided each label."""
        from histclf_plugins.patches.explain import DrawnPatch, draw

        scan, page = upright(self.tools, scan, page)
        evidence, outputs = self._examine(scan, page)
        answer = self.conclude(page.id, {page.id: evidence}).classification
        if not evidence.scores:
            return draw(scan, [], answer, {})
        patches, size = outputs["patches"], self.views["patches"]["size"]
        drawn = [
            DrawnPatch(centre.matrix(size, self._scale("patches", k)), size, patches.attention[k])
            for k, centre in enumerate(patches.centres)
        ]
        support = {}
        for task, verdict in answer.labels.items():
            at = self.tasks.classes[task].index(next(iter(verdict.candidates)))
            support[task] = deciding(softmax(patches.logits[:, self.tasks.slices[task]])[:, [at]], "all")
        if answer.date:
            inside = np.abs(self.tasks.years - answer.date.year) <= 25
            support["date"] = deciding(softmax(patches.logits[:, self.tasks.slices["date"]]) @ inside[:, None], "all")
        return draw(scan, drawn, answer, support)

    def _examine(self, scan: Scan, page: Page) -> tuple[Evidence, dict[str, PatchOutputs]]:
        """The evidence of an upright page, and the outputs of each view's network."""
        if self.config["reads"]:
            check_recognizer(self.tools, self.model)
        features = find_writing(self.tools, scan)
        if not features.weight:
            statement = self._statement(scan, features, is_print=True)
            if not (statement and statement.is_whole_title_page and (weight := weight_of(features.lines))):
                return Evidence(no_vote="blank", notes=_noted(statement)), {}
            features = replace(features, weight=weight)  # its vignette made it look like a plate
        if self.config["reads"]:
            features = read_sample(self.tools, scan, features)
        centres = self._centres(features)
        outputs = {view: self._forward(view, scan, centres[: shape["count"]]) for view, shape in self.views.items()}
        views = {
            view: self.tasks.aggregate(outputs[view].logits, len(shape["scales"]), self.aggregation)[None]
            for view, shape in self.views.items()
        }
        scores = self.fusion.page(views, self._vectors(features))
        tasks = self.calibration.applies.get(self.fusion.stratum(scores), scores)
        applying = {task: scores[task] for task in scores if task in tasks}
        if (reason := self._no_vote(scan, features, views, applying)) == "insert":
            return Evidence(no_vote=reason), outputs
        statement = self._statement(scan, features, *self._is_print_and_is_late(scores))
        if reason:
            return Evidence(no_vote=reason, notes=_noted(statement)), outputs
        notes = {
            key: note
            for key, note in ((IMPRINT, self._format_1_imprint(features)), (LANGUAGE, features.language))
            if note
        }
        if "font" in applying and self.model.format > 1:
            scores = {**scores, "font": self._display_font(scan, features, scores["font"])}
        evidence = Evidence(self.fusion.named(scores), round(features.weight, 3), notes=notes | _noted(statement))
        if "font" in applying:
            evidence = replace(evidence, line_fonts=self._line_fonts(scan, page, scores["font"]))
        return evidence, outputs

    def _statement(self, scan: Scan, features: PageFeatures, is_print: bool, is_late: bool = True) -> Statement | None:
        """What the page states. Manuscripts are searched only if they are late enough for a dateline."""
        if self.model.format == 1 or not self.config["reads"] or not features.lines:
            return None
        readings = {item.line.id: reading for item, reading in features.readings}
        reader = ImprintReader(self.tools, scan, [item.line for item in features.lines], readings)
        return reader.printed() if is_print else reader.written() if is_late else None

    def _is_print_and_is_late(self, scores: Scores) -> tuple[bool, bool]:
        is_print = "medium" not in scores or self.tasks.classes["medium"][int(scores["medium"].argmax())] == "printed"
        return is_print, "date" not in scores or bool(scores["date"][self.tasks.years >= DATELINES_FROM].sum() > 0.5)

    def _format_1_imprint(self, features: PageFeatures) -> dict[str, Any] | None:
        if self.model.format > 1 or not features.readings:
            return None
        foot = sorted(features.lines, key=lambda line: line.centre.y)[-CLOSING_LINES:]
        return find_imprint(features.lines, [(line, reading) for line, reading in features.readings if line in foot])

    def _display_font(self, scan: Scan, features: PageFeatures, fonts: np.ndarray) -> np.ndarray:
        """The page's fonts, checked against those of its single lines if it is centred."""
        is_blackletter = np.isin(self.tasks.classes["font"], BLACKLETTER)
        if not is_blackletter.any() or fonts @ is_blackletter > 0.9 or len(features.lines) > MOST_LINES:
            return fonts
        rows = [Row.of(item.line) for item in features.lines]
        if centred_share(rows) < 0.5:
            return fonts
        own = softmax(self._font_logits(scan, features.lines))
        by_area = np.average(own, axis=0, weights=[row.length * row.size for row in rows])
        return display_font(fonts, by_area, is_blackletter)

    def _font_logits(self, scan: Scan, lines: Sequence[LineGeometry]) -> np.ndarray:
        outputs = self._forward("lines" if "lines" in self.views else "patches", scan, [line.centre for line in lines])
        return outputs.logits[:, self.tasks.slices["font"]]

    def _centres(self, features: PageFeatures) -> list[PatchCentre]:
        most = max(view["count"] for view in self.views.values())
        return choose_centres(features.lines, self.views["patches"]["size"], most)

    def _scale(self, view: str, index: int) -> float:
        scales = self.views[view]["scales"]
        return float(scales[index % len(scales)])

    def _forward(self, view: str, scan: Scan, centres: Sequence[PatchCentre]) -> PatchOutputs:
        size, colour = self.views[view]["size"], self.config["colour"]
        patches = [cut(scan, centre, size, self._scale(view, k), colour) for k, centre in enumerate(centres)]
        batch = 4 if self.options.device == "cpu" else 256  # a few patches at a time stay in the CPU's cache
        outputs = [self.networks[view](np.stack(patches[k : k + batch])) for k in range(0, len(patches), batch)]
        return PatchOutputs(centres, *map(np.concatenate, zip(*outputs, strict=True)))

    def _vectors(self, features: PageFeatures) -> Scores:
        """The inputs of the linear models. A model that was fitted without one of them has no matrix for it."""
        vectors = {"spelling": spelling(features.text)[None]} if features.text.strip() else {}
        if features.style is not None:
            vectors["reader"] = features.style[None]
        if features.letters is not None and USUAL_LETTERS in self.fusion.arrays:
            vectors["letters"] = allograph_residuals(features.letters[None], self.fusion.arrays[USUAL_LETTERS])
        return vectors | {"language": language_vector(features.language)[None]}

    def _no_vote(self, scan: Scan, features: PageFeatures, views: Scores, scores: Scores) -> NoVote | None:
        """Why a page with lines gets no labels, if it does not."""
        classes = self.tasks.classes
        is_handwritten = "medium" in scores and classes["medium"][int(scores["medium"].argmax())] == "handwritten"
        is_recent = "date" in scores and bool(scores["date"][self.tasks.years > RECENT].sum() > 0.5)
        if is_insert(scan, features, is_handwritten, is_recent):
            return "insert"
        if features.mirrored and not self._expects_illegible(scores):
            return "illegible"
        if WRITING in self.tasks.classes:
            kind = self.tasks.classes[WRITING][int(self.fusion.answer("", WRITING, views, {})[0].argmax())]
            if kind != KNOWN:
                return "unknown-script" if kind == "foreign" else "blank"
        foreign = _foreign_share(features)
        if features.weight >= SCRAP_WEIGHT:
            is_legible = features.confidence >= self.thresholds["legible"]
        else:
            is_legible = features.confidence >= self.thresholds["legible_scrap"] and foreign <= SCRAP_FOREIGN
        if is_legible or self._expects_illegible(scores):
            return None
        return "unknown-script" if foreign > PAGE_FOREIGN else "illegible"

    def _expects_illegible(self, scores: Scores) -> bool:
        """Whether the page surely has a label, such as Hebrew, whose training pages could not be read either."""
        expected, least = self.config["illegible"], self.thresholds["illegible_label"]
        return expected is None or any(
            task in scores and scores[task][self.tasks.classes[task].index(label)] > least for task, label in expected
        )

    def _line_fonts(self, scan: Scan, page: Page, page_fonts: np.ndarray) -> dict[str, dict[str, float]]:
        """Each line's own prediction, with the page's as a prior that counts for more in a short line."""
        if not (lines := geometry_of(page.lines)):
            return {}
        weights = np.array([[min(1.0, line.relative_length / 6)] for line in lines])
        rows = softmax(weights * self._font_logits(scan, lines) + 0.5 * np.log(page_fonts + 0.1))
        fonts = self.tasks.classes["font"]
        return {
            item.line.id: {fonts[k]: round(float(row[k]), 2) for k in np.argsort(-row) if row[k] >= 0.05}
            for item, row in zip(lines, rows, strict=True)
        }


def display_font(fonts: np.ndarray, by_area: np.ndarray, is_blackletter: np.ndarray) -> np.ndarray:
    """A centred page with much blackletter is in blackletter, though its longest lines are a motto in Antiqua."""
    if by_area @ is_blackletter < BLACKLETTER_SHARE:
        return fonts
    shares = (by_area + fonts) * np.where(is_blackletter, 1.0, 0.03)
    return shares / shares.sum()


def _noted(statement: Statement | None) -> dict[str, Any]:
    return {STATEMENT: statement.as_json()} if statement else {}


def _foreign_share(features: PageFeatures) -> float:
    """From the symbols, which an unreadable page keeps when it loses its text."""
    symbols = [symbol for _, line in features.readings if line.symbols for symbol in line.symbols.symbols]
    return symbols.count(FOREIGN) / max(len(symbols), 1)
