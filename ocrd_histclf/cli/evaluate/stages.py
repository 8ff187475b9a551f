"""For each stage, what `histclf evaluate` reads, how it scores a page, and what it reports."""

import json
import logging
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple

import click
import numpy as np

from ocrd_histclf.api import Choice, InputError
from ocrd_histclf.cli import options
from ocrd_histclf.datasets import ground_truth
from ocrd_histclf.datasets.ground_truth import Truth
from ocrd_histclf.datasets.label_names import column_name
from ocrd_histclf.datasets.labels import Labelled, read_collection
from ocrd_histclf.datasets.masks import find_masks, read_masked_page
from ocrd_histclf.datasets.pairing import pair, walk
from ocrd_histclf.datasets.transcription import fold, normalise
from ocrd_histclf.domain import Evidence, Page, PageSource, Scan
from ocrd_histclf.evaluation import classify, correct, layout, metrics, recognize, segment, stamps
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline import engine
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.outputs import OutputFolder
from ocrd_histclf.synthesis.degradations import DEGRADATIONS, degrade

log = logging.getLogger(__name__)
Results = Sequence[tuple[Any, Any]]
"""Each item that could be scored, with its score."""
Loaded = tuple[Scan, Any, Page | None]
"""The scan, the truth, and what the engine is given of the page, if anything."""


class Evaluation(ABC):
    """The docstring of a subclass is its command's help. Workers get a copy for each page, so it holds no data."""

    own_options: ClassVar[Sequence[Callable[..., Any]]] = ()

    def __init__(self, stage: str, choice: Choice, given: SimpleNamespace) -> None:
        self.given, self.plan = given, self.before(given) | {stage: choice}

    def before(self, given: SimpleNamespace) -> dict[str, Choice]:
        """The stages that run before the one that is scored."""
        return {}

    @abstractmethod
    def find(self, data: Sequence[Path]) -> Sequence[Any]:
        """The items, each with its `document` and its `image`."""

    @abstractmethod
    def read(self, item: Any) -> Loaded: ...

    @abstractmethod
    def score(self, true: Any, found: Page, binary: Any) -> Any:
        """The score of a page that has not been corrected."""

    def score_finished(self, tools: Toolbox, score: Any, finished: Page) -> Any:
        return score

    @abstractmethod
    def report(self, results: Results, tools: Toolbox) -> None: ...


class Binarize(Evaluation):
    """Score ink against the masks in DATA.

    Prints JSON: each document's means, then the pages, worst first.
    """

    def find(self, data: Sequence[Path]) -> list[Truth]:
        return find_masks(data)

    def read(self, item: Truth) -> Loaded:
        page = read_masked_page(item)
        return page.scan, page.ink, None

    def score(self, true: np.ndarray, found: Page, binary: np.ndarray) -> dict[str, float]:
        return metrics.ink_scores(binary == 0, true)

    def report(self, results: Results, tools: Toolbox) -> None:
        pages = {str(item.image): round(row["f"], 1) for item, row in sorted(results, key=lambda pair: pair[1]["f"])}
        _show({"documents": metrics.ink_summary((item.document, row) for item, row in results), "pages": pages})


class Segment(Evaluation):
    """Score lines against the PAGE or ALTO files in DATA.

    Prints JSON, with the worst documents first.
    """

    own_options = (
        click.option(
            "--iou",
            type=click.FloatRange(0, 1, min_open=True),
            default=0.5,
            show_default=True,
            help="The least overlap.",
        ),
        options.deskew,
    )

    def before(self, given: SimpleNamespace) -> dict[str, Choice]:
        return {"deskew": Choice()} if given.deskew else {}

    def find(self, data: Sequence[Path]) -> list[Truth]:
        return ground_truth.find_layouts(data)

    def read(self, item: Truth) -> Loaded:
        return *ground_truth.read_truth(item), None

    def score(self, true: Page, found: Page, binary: None) -> Counter[str]:
        wanted, claimed = ([line.outline for line in page.lines] for page in (true, found))
        return segment.line_counts(wanted, claimed, self.given.iou)

    def report(self, results: Results, tools: Toolbox) -> None:
        _show(segment.summary(_by_document(results)))


class Layout(Evaluation):
    """Score the types of lines, their order and their cells against the PAGE or ALTO files in DATA.

    Prints JSON.
    """

    own_options = (click.option("--true-lines", is_flag=True, help="Start from the true lines, and find none."),)

    def before(self, given: SimpleNamespace) -> dict[str, Choice]:
        return {} if given.true_lines else {"deskew": Choice(), "segment": Choice()}

    def find(self, data: Sequence[Path]) -> list[Truth]:
        return ground_truth.find_truth(data, lambda item: item.layout, ground_truth.NO_LAYOUT)

    def read(self, item: Truth) -> Loaded:
        scan, true = ground_truth.read_truth(item, grey=True)
        lines = Page.of_lines(true.id, true.width, true.height, true.lines)
        return scan, true, lines if self.given.true_lines else None

    def score(self, true: Page, found: Page, binary: None) -> layout.Counts:
        return layout.page_counts(true, found)

    def report(self, results: Results, tools: Toolbox) -> None:
        _show(layout.summary((str(item.image), counts) for item, counts in results))


class Stamps(Evaluation):
    """Score stamps against the PAGE or ALTO files in DATA.

    An image without one counts as clean. Prints JSON.
    """

    def find(self, data: Sequence[Path]) -> list[Truth]:
        pages = [page for page in ground_truth.find_truth(data) if page.all_stamps_marked]
        if not any(page.layout for page in pages):
            raise InputError("found no ground truth: each stamped image needs a PAGE or ALTO file of the same name")
        return pages

    def read(self, item: Truth) -> Loaded:
        return *ground_truth.read_stamps(item), None

    def score(self, true: Any, found: Page, binary: None) -> stamps.StampCounts:
        return stamps.count_stamps(true, found.stamps)

    def report(self, results: Results, tools: Toolbox) -> None:
        _show(stamps.summary([(item.image.name, counts) for item, counts in results]))


class Recognize(Evaluation):
    """Score text against the PAGE, ALTO or .gt.txt files in DATA.

    Reads their lines, without correction. Prints CER, WER and confusions as JSON, or a table of several methods.
    """

    own_options = (
        click.option("--strict", is_flag=True, help="Count u for v, i for j, s for long s and the like as errors."),
        click.option("--confusions", type=click.IntRange(0), default=20, show_default=True, help="How many to list."),
        click.option("--plots", type=options.OUTPUT, help="A folder for the confusion matrix and a PCA plot."),
        options.overwrite,
    )

    def find(self, data: Sequence[Path]) -> list[Truth]:
        return ground_truth.find_transcribed(data)

    def read(self, item: Truth) -> Loaded:
        scan, true = ground_truth.read_transcribed(item)
        return scan, true, _without_text(true)

    def score(self, true: Page, found: Page, binary: None) -> recognize.PageErrors:
        return recognize.compare(true, found, normalise if self.given.strict else fold)

    @staticmethod
    def transcribed(results: Results, method: str = "") -> list[recognize.Scored]:
        if not (scored := [(item, result) for item, result in results if result.errors.characters]):
            raise InputError("the ground truth has no line with text")
        for item, result in scored:
            for warning in result.warnings:
                log.warning("%s%s: %s", method and f"{method}, ", item.image, warning)
        return _by_document(scored)

    @classmethod
    def compare(cls, results: dict[str, Results], confusions: int, form: str) -> None:
        """Only the pages that every method could read count, so that the figures compare."""
        common = set.intersection(*({(item.image, item.layout) for item, _ in own} for own in results.values()))
        pages = {
            name: cls.transcribed([pair for pair in own if (pair[0].image, pair[0].layout) in common], name)
            for name, own in results.items()
        }
        if form == "table":
            click.echo(recognize.comparison(pages))
        else:
            _show({name: recognize.summary(own, confusions) for name, own in pages.items()})

    def report(self, results: Results, tools: Toolbox) -> None:
        _show(recognize.summary(pages := self.transcribed(results), self.given.confusions))
        if self.given.plots:
            from ocrd_histclf.evaluation.plots import as_files, recognition_plots

            OutputFolder(self.given.plots, self.given.overwrite).add(as_files(recognition_plots(pages)))


class Correct(Evaluation):
    """Score correction against the true text in DATA.

    Reads the true lines, and corrects each page after those before it. Prints the errors before and after as JSON.
    """

    own_options = (
        click.option("--readings", type=options.EXISTING, help="Another engine's <stem>.xml files, to correct."),
        click.option("--recognizer", type=options.EXISTING, help="A model to read with, in place of the shipped one."),
    )

    def before(self, given: SimpleNamespace) -> dict[str, Choice]:
        return {} if given.readings else {"recognize": Choice(model=given.recognizer)}

    def find(self, data: Sequence[Path]) -> list[Truth]:
        items, folder = ground_truth.find_transcribed(data), self.given.readings
        if not folder:
            return items
        files = pair([item.image for item in items], (path for path in walk(folder) if path.suffix.lower() == ".xml"))
        if not files:
            raise InputError(f"{folder} holds no .xml file with the name of one of the images")
        if len(files) < len(items):
            log.warning("%d of the %d pages have no file in %s", len(items) - len(files), len(items), folder)
        return [replace(item, reading=files[item.image]) for item in items if item.image in files]

    def read(self, item: Truth) -> Loaded:
        scan, true = ground_truth.read_transcribed(item)
        return scan, true, read_layout(item.reading, scan) if item.reading else _without_text(true)

    def score(self, true: Page, found: Page, binary: None) -> tuple[Page, Page]:
        return true, found

    def score_finished(self, tools: Toolbox, score: tuple[Page, Page], finished: Page) -> Counter[str]:
        true, read = score
        texts = {line.id: line.reading.text for line in true.lines if line.reading}
        harm = correct.correction_counts(texts, true, engine.analyse_text(self.plan, tools, true))
        counts = correct.correction_counts(correct.true_texts(true, read), read, finished)
        return counts + Counter(true_words=harm["words"], true_words_changed=harm["spoiled"])

    def report(self, results: Results, tools: Toolbox) -> None:
        if not (pages := _by_document([result for result in results if result[1]["characters"]])):
            raise InputError("no line that was read lies on a true line with text")
        _show(correct.summary(pages))


class LabelledPage(NamedTuple):
    image: PageSource
    document: int
    degradation: str
    """Empty for the page as it is."""
    labels: Labelled
    """Without the document's pages."""


class Classify(Evaluation):
    """Score labels and dates against those in DATA.

    DATA is a folder with a CSV of labels, or with a subfolder for each kind. Prints JSON; each document counts once.
    """

    own_options = (
        click.option("--output", "-o", type=options.OUTPUT, help="A folder for the plots, the scores and the records."),
        click.option("--by", metavar="COLUMN", help="Also score each value of this column apart. [default: medium]"),
        click.option(
            "--copy",
            "copies",
            multiple=True,
            type=click.Choice(list(DEGRADATIONS), case_sensitive=False),
            help="Also classify such a copy of each page, and count the labels that change; may be repeated.",
        ),
        options.overwrite,
    )

    def find(self, data: Sequence[Path]) -> list[LabelledPage]:
        collection, by = read_collection(data), self.given.by
        if by and not any(column_name(by) in item.row for item in collection):
            raise InputError(f"the labels have no column {by!r}")
        bare = [replace(item, document=replace(item.document, pages=())) for item in collection]
        return [
            LabelledPage(page, index, copy, bare[index])
            for copy in dict.fromkeys(("", *self.given.copies))
            for index, item in enumerate(collection)
            for page in item.document.pages
        ]

    def read(self, item: LabelledPage) -> Loaded:
        scan = read_scan(item.image)
        return degrade(scan, item.degradation, item.document) if item.degradation else scan, None, None

    def score(self, true: None, found: Page, binary: None) -> Evidence:
        return found.evidence or Evidence()

    def report(self, results: Results, tools: Toolbox) -> None:
        documents = {item.document: item.labels for item, _ in results}
        evidence: dict[tuple[str, int], dict[str, Evidence]] = defaultdict(dict)
        for item, found in results:
            evidence[item.degradation, item.document][item.image.id] = found
        records = {
            copy: [engine.conclude(self.plan, tools, d.document.name, evidence[copy, k]) for k, d in documents.items()]
            for copy in ("", *self.given.copies)
        }
        answers = {copy: [record.classification for record in found] for copy, found in records.items()}
        tasks = {task for _, found in results for task in found.scores}
        cases = list(zip(classify.answerable([*documents.values()], tasks), answers[""], strict=True))
        scores = {"scores": classify.score_by(cases, lambda d: d.row.get(column_name(self.given.by or "medium"), ""))}
        if self.given.copies:
            scores["copies"] = {copy: classify.stability(answers[""], answers[copy]) for copy in self.given.copies}
        text = _show(scores)
        if self.given.output:
            from ocrd_histclf.evaluation.plots import as_files, classification_plots

            lines = "".join(json.dumps(record.as_json()) + "\n" for record in records[""])
            files = {"scores.json": text.encode(), "records.jsonl": lines.encode()}
            OutputFolder(self.given.output, self.given.overwrite).add(files | as_files(classification_plots(cases)))


EVALUATIONS: dict[str, type[Evaluation]] = {
    "binarize": Binarize,
    "segment": Segment,
    "layout": Layout,
    "stamps": Stamps,
    "recognize": Recognize,
    "correct": Correct,
    "classify": Classify,
}


def _without_text(page: Page) -> Page:
    """So that a line that is not read does not keep its true text."""
    return page.with_lines({line.id: replace(line, reading=None, words=()) for line in page.lines})


def _by_document(results: Results) -> list[tuple[str, str, Any]]:
    return [(item.group or "all", item.document, result) for item, result in results]


def _show(scores: object) -> str:
    click.echo(text := json.dumps(scores, indent=1, ensure_ascii=False))
    return text
