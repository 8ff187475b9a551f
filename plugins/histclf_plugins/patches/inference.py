"""The classifier in use. A page's evidence depends on its scan alone; its own lines are only given fonts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from histclf_plugins.patches.conventions import conventions
from histclf_plugins.patches.exemplars import Exemplars
from histclf_plugins.patches.format_1_imprint import find_imprint
from histclf_plugins.patches.fusion import USUAL_LETTERS, Fusion, spelling, stratum_by
from histclf_plugins.patches.language_prior import language_vector, place_predictions
from histclf_plugins.patches.letters import allograph_residuals
from histclf_plugins.patches.page_features import (
    CLOSING_LINES,
    PageFeatures,
    described,
    find_writing,
    format_1_lines,
    read_briefly,
    read_sample,
)
from histclf_plugins.patches.sampling import (
    LINE_PIXELS,
    PatchCentre,
    geometry_of,
    weight_of,
)
from histclf_plugins.patches.tasks import KNOWN, WRITING, Aggregation, Scores, Tasks, deciding
from histclf_plugins.patches.text_dating import text_predictions
from histclf_plugins.patches.views import PatchOutputs, Views
from ocrd_histclf.api import Options
from ocrd_histclf.domain import Evidence, Imprint, Line, Page, Reading, Record, Scan
from ocrd_histclf.domain.classification import NoVote
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.domain.taxonomy import BLACKLETTER
from ocrd_histclf.kits.aggregation.calibration import Calibration
from ocrd_histclf.kits.aggregation.imprints import STATEMENT, Statement
from ocrd_histclf.kits.aggregation.outliers import GROUND, RECENT
from ocrd_histclf.kits.aggregation.pooling import IMPRINT, LANGUAGE
from ocrd_histclf.kits.aggregation.predictions import conclude
from ocrd_histclf.kits.classifier_inputs import check_recognizer, upright
from ocrd_histclf.kits.imprint.reading import MOST_LINES, ImprintReader
from ocrd_histclf.kits.imprint.rows import Row, centred_share
from ocrd_histclf.kits.inserts import ground_of, is_insert, may_be_insert
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.perceptron import softmax

BLACKLETTER_SHARE = 0.4
"""Of the area of a centred page's lines. A book in Antiqua has at most a line or two of blackletter there."""
DATELINES_FROM = 1550
WELL_READ, FEW_PATCHES = 0.5, 6
"""A page that reads worse is shown to the networks, which tell writing from pictures and from foreign alphabets."""
SCRAP_WEIGHT = 0.3
"""Less writing has to read better than a page does, since it may be a shelf mark or a pen trial."""
SCRAP_FOREIGN, PAGE_FOREIGN = 0.25, 0.1
"""Shares of foreign letters: the most in a scrap that votes, and the least that names an illegible page foreign."""


@dataclass(frozen=True)
class Settings:
    aggregation: Aggregation | None = None
    """In place of the model's own, for which its confidences were calibrated. Exemplars use no patches."""


@dataclass(frozen=True)
class Judgement:
    """What the model makes of a page, before the rules for pages without a vote."""

    features: PageFeatures
    scores: Scores
    writing: str
    outputs: Mapping[str, PatchOutputs]
    """Empty for a model with exemplars."""


class PatchClassifier:
    def __init__(self, options: Options) -> None:
        self.options, self.model = options, Model.open(options.model, "patches")
        self.tools, self.config, self.thresholds = options.stage, self.model.config, self.model.thresholds
        self.aggregation = options.settings(Settings).aggregation or self.config["aggregation"]
        self.tasks = Tasks(self.config.get("exemplars", self.config)["classes"])
        self.calibration = Calibration.from_json(self.config["calibration"])
        self.views = Views(self.model, options)

    @property
    def model_path(self) -> Path:
        return self.model.path

    @cached_property
    def fusion(self) -> Fusion:
        return Fusion(self.tasks, self.calibration, self.model.arrays("fusion"))

    @cached_property
    def exemplars(self) -> Exemplars:
        return Exemplars(self.calibration, self.config["exemplars"], self.model.arrays("exemplars"))

    @cached_property
    def texts(self) -> Scores:
        return self.model.arrays("texts")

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
            centres = self.views.centres(find_writing(self.tools, scan).lines)[: self.views.shapes["patches"]["count"]]
            rows.append(self.views.forward("patches", scan, centres or [middle]).embeddings.mean(axis=0))
        return np.array(rows)

    def explain(self, scan: Scan, page: Page) -> np.ndarray:
        """The page with what was looked at and, beside it, the lines or patches that spoke most for each answer."""
        from histclf_plugins.patches.explain import DrawnPatch, draw

        scan, page = upright(self.tools, scan, page)
        evidence, judged = self._examine(scan, page)
        answer = self.conclude(page.id, {page.id: evidence}).classification
        if not (judged and evidence.scores):
            return draw(scan, [], answer, {})
        if patches := judged.outputs.get("patches"):
            size = self.views.shapes["patches"]["size"]
            drawn = [
                DrawnPatch(centre.matrix(size, self.views.scale("patches", k)), size, patches.attention[k])
                for k, centre in enumerate(patches.centres)
            ]
            shares = {task: softmax(patches.logits[:, span]) for task, span in self.tasks.slices.items()}
        else:
            read = judged.features.readings
            sizes = [(LINE_PIXELS * 5 // 4, round(LINE_PIXELS * line.relative_length)) for line, _ in read]
            drawn = [
                DrawnPatch(line.centre.matrix(s), s, np.ones((1, 1))) for (line, _), s in zip(read, sizes, strict=True)
            ]
            each = [self._by_exemplars(described(judged.features, [pair])) for pair in read]
            shares = {task: np.array([scores[task] for scores in each]) for task in self.tasks.classes}
        support = {}
        for task, verdict in answer.labels.items():
            is_named = np.equal(self.tasks.classes[task], next(iter(verdict.candidates)))
            support[task] = deciding(shares[task] @ is_named[:, None], "all")
        if answer.date:
            support["date"] = deciding(
                shares["date"] @ (np.abs(self.tasks.years - answer.date.year) <= 25)[:, None], "all"
            )
        return draw(scan, drawn, answer, support)

    def _examine(self, scan: Scan, page: Page) -> tuple[Evidence, Judgement | None]:
        """The evidence of an upright page, and what it came from."""
        if self.config["reads"]:
            check_recognizer(self.tools, self.model)
        features = find_writing(self.tools, scan, format_1_lines(self.tools, scan) if self.model.format == 1 else None)
        if not features.weight:
            statement = self._statement(scan, features, is_print=True)
            if not (statement and statement.is_whole_title_page and (weight := weight_of(features.lines))):
                return Evidence(no_vote="blank", notes=_noted(statement)), None
            features = replace(features, weight=weight)  # its vignette made it look like a plate
        judged = (self._judge_by_exemplars if "exemplars" in self.config else self._judge_by_networks)(scan, features)
        features, scores = judged.features, judged.scores
        if not scores:
            return Evidence(no_vote="illegible"), None
        tasks = self.calibration.applies.get(stratum_by(self.tasks, self.calibration, scores), scores)
        applying = {task: scores[task] for task in scores if task in tasks}
        if (reason := self._no_vote(scan, features, judged.writing, applying)) == "insert":
            return Evidence(no_vote=reason), judged
        statement = self._statement(scan, features, *self._is_print_and_is_late(scores))
        if reason:
            return Evidence(no_vote=reason, notes=_noted(statement)), judged
        notes = {
            key: note
            for key, note in ((IMPRINT, self._format_1_imprint(features)), (LANGUAGE, features.language))
            if note
        }
        if self.model.format > 1 and (ground := ground_of(scan)):
            notes[GROUND] = ground
        has_font = "font" in applying and not self._is_added_font(scores)
        if has_font and self.model.format > 1:
            scores = {**scores, "font": self._display_font(scan, features, scores["font"])}
        evidence = Evidence(self.tasks.named(scores), round(features.weight, 3), notes=notes | _noted(statement))
        if has_font:
            evidence = replace(evidence, line_fonts=self._line_fonts(scan, page, scores["font"]))
        return evidence, judged

    def _judge_by_networks(self, scan: Scan, features: PageFeatures) -> Judgement:
        if self.config["reads"]:
            features = read_sample(self.tools, scan, features)
        outputs = self.views.page(scan, features.lines)
        views = self.views.probabilities(outputs, self.aggregation)
        scores = self.fusion.page(views, _vectors(features, self.fusion.arrays))
        return Judgement(features, scores, self.views.writing(views), outputs)

    def _judge_by_exemplars(self, scan: Scan, found: PageFeatures) -> Judgement:
        """Most pages need one brief reading. Only doubtful ones are read again, or shown to the networks."""
        length = self.config["exemplars"]["sample_length"]
        features = read_briefly(self.tools, scan, found, length)
        if features.style is None:
            return Judgement(features, {}, KNOWN, {})
        scores = self._by_exemplars(features)
        is_other_alphabet = self.config["illegible"] is not None and self._expects_illegible(scores)
        if not (self._is_legible(features) or is_other_alphabet):
            features = read_briefly(self.tools, scan, found, length, second_look=True)
            scores = self._by_exemplars(features)
        writing = self._best(scores, WRITING) if WRITING in scores else KNOWN
        if writing == KNOWN and (features.confidence < WELL_READ or features.weight < SCRAP_WEIGHT):
            seen = self.views.writing(self.views.probabilities(self.views.page(scan, found.lines, FEW_PATCHES), "all"))
            # To the networks, an alphabet that only the exemplars know is foreign.
            writing = KNOWN if is_other_alphabet and self._is_added_font(scores) and seen == "foreign" else seen
        if len(features.readings) < len(found.lines) and may_be_insert(
            *_read_lines(features), *self._is_handwritten_and_recent(scores)
        ):
            features = replace(features, readings=read_sample(self.tools, scan, found, second_look=False).readings)
        return Judgement(features, {task: scores[task] for task in scores if task != WRITING}, writing, {})

    def _by_exemplars(self, features: PageFeatures) -> Scores:
        vectors = _vectors(features, self.exemplars.arrays)
        places, languages = self.tasks.classes.get("place", []), self.exemplars.arrays["languages"]
        from_text = {"place": place_predictions(places, languages, features.text, features.language)}
        if "date" in self.tasks.classes:
            from_text["date"] = text_predictions(self.texts, features.text, features.language, self.tasks.years)
        return self.exemplars.page(vectors, from_text, features.confidence >= self.thresholds["legible"])

    def _best(self, scores: Scores, task: str) -> str:
        return self.tasks.classes[task][int(scores[task].argmax())]

    def _is_added_font(self, scores: Scores) -> bool:
        """Whether the page is in a font that only the exemplars know."""
        return "font" in scores and not self.views.knows_font(self._best(scores, "font"))

    def _is_handwritten_and_recent(self, scores: Scores) -> tuple[bool, bool]:
        is_recent = "date" in scores and bool(scores["date"][self.tasks.years > RECENT].sum() > 0.5)
        return "medium" in scores and self._best(scores, "medium") == "handwritten", is_recent

    def _is_legible(self, features: PageFeatures) -> bool:
        if features.weight >= SCRAP_WEIGHT:
            return features.confidence >= self.thresholds["legible"]
        return features.confidence >= self.thresholds["legible_scrap"] and _foreign_share(features) <= SCRAP_FOREIGN

    def _statement(self, scan: Scan, features: PageFeatures, is_print: bool, is_late: bool = True) -> Statement | None:
        """What the page states. Manuscripts are searched only if they are late enough for a dateline."""
        if self.model.format == 1 or not self.config["reads"] or not features.lines:
            return None
        readings = {item.line.id: reading for item, reading in features.readings}
        reader = ImprintReader(self.tools, scan, [item.line for item in features.lines], readings)
        return reader.printed() if is_print else reader.written() if is_late else None

    def _is_print_and_is_late(self, scores: Scores) -> tuple[bool, bool]:
        is_print = "medium" not in scores or self._best(scores, "medium") == "printed"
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
        own = softmax(self.views.font_logits(scan, features.lines, self.tasks.classes["font"]))
        by_area = np.average(own, axis=0, weights=[row.length * row.size for row in rows])
        return display_font(fonts, by_area, is_blackletter)

    def _no_vote(self, scan: Scan, features: PageFeatures, writing: str, scores: Scores) -> NoVote | None:
        """Why a page with lines gets no labels, if it does not."""
        if is_insert(scan, *_read_lines(features), *self._is_handwritten_and_recent(scores)):
            return "insert"
        if features.mirrored and (self._is_added_font(scores) or not self._expects_illegible(scores)):
            return "illegible"
        if writing != KNOWN:
            return "unknown-script" if writing == "foreign" else "blank"
        if self._is_legible(features) or self._expects_illegible(scores):
            return None
        return "unknown-script" if _foreign_share(features) > PAGE_FOREIGN else "illegible"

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
        fonts = self.tasks.classes["font"]
        weights = np.array([[min(1.0, line.relative_length / 6)] for line in lines])
        rows = softmax(weights * self.views.font_logits(scan, lines, fonts) + 0.5 * np.log(page_fonts + 0.1))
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


def _vectors(features: PageFeatures, arrays: Mapping[str, np.ndarray]) -> Scores:
    """The inputs of the linear or the kernel models. One that was fitted without a kind has no arrays for it."""
    vectors = Scores()
    if features.text.strip():
        vectors |= {"spelling": spelling(features.text)[None], "conventions": conventions(features.text)[None]}
    if features.style is not None:
        vectors["reader"] = features.style[None]
    if features.letters is not None and USUAL_LETTERS in arrays:
        vectors["letters"] = allograph_residuals(features.letters[None], arrays[USUAL_LETTERS])
    return vectors | {"language": language_vector(features.language)[None]}


def _read_lines(features: PageFeatures) -> tuple[list[tuple[Line, Reading]], int]:
    return [(item.line, reading) for item, reading in features.readings], len(features.lines)


def _noted(statement: Statement | None) -> dict[str, Any]:
    return {STATEMENT: statement.as_json()} if statement else {}


def _foreign_share(features: PageFeatures) -> float:
    """From the symbols, which an unreadable page keeps when it loses its text."""
    symbols = [symbol for _, line in features.readings if line.symbols for symbol in line.symbols.symbols]
    return symbols.count(FOREIGN) / max(len(symbols), 1)
