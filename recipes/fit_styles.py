"""Fit the perceptron that tells italic words from upright ones, and print from handwriting.

    python recipes/fit_styles.py TRAIN DRAWN MODEL

DRAWN has 450 `train` pages of draw_books.py. These and Berlin's prints give the style of each word. Other pages in
Antiqua are labelled by a first fit, where that finds a whole line in one style. The weights go into the folder MODEL.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from histclf_plugins.reader.routing import RoutedReader
from histclf_plugins.reader.styles import LEAST_LETTERS, Kind
from ocrd_histclf.datasets.ground_truth import Truth, find_truth, read_truth
from ocrd_histclf.domain import Line, Page, Word
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.domain.text import ITALICS
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.perceptron import fit_perceptron, run_perceptron
from ocrd_histclf.training.data import by_document, limit_per_document

STYLED = "OCR-D/OCR-D-GT-VD-SBB"
LINES = {"roman": 30, "blackletter": 20, "typescript": 12, "cyrillic": 6, "medieval": 10, "modern-hand": 10}
"""So many of one page, in each of up to `DOCUMENTS` documents."""
DOCUMENTS, UNKNOWN = 220, -1


@dataclass
class Sample:
    """The words of a line."""

    features: np.ndarray
    kinds: np.ndarray
    letters: np.ndarray
    is_open: bool
    """It is in Antiqua or Italic, and its truth does not say which."""


def choose(train: Path) -> Iterator[tuple[Truth, int]]:
    """Pages, and how many of their lines to take."""
    usable = find_truth(train, lambda page: page.layout or page.group in ("roman", "blackletter"))
    for group, lines in LINES.items():
        pages = [page for page in usable if page.group == group]
        yield from ((page, 60) for page in pages if page.row["repo"] == STYLED)
        documents = by_document(page for page in pages if page.row["repo"] != STYLED)
        yield from ((page, lines) for own in spread(documents, DOCUMENTS) for page in limit_per_document(own, 1))


def stated_kind(word: Word, line: Line) -> int:
    assert word.outline is not None
    middle = word.outline[:, 0].mean()
    for true in line.reading.words if line.reading else ():
        if true.outline is not None and true.outline[:, 0].min() <= middle <= true.outline[:, 0].max():
            return Kind.ITALIC if ITALICS in true.emphasis else Kind.UPRIGHT
    return UNKNOWN


def samples(truth: Truth, count: int, tools: Toolbox) -> Iterator[Sample]:
    scan, page = read_truth(truth, grey=True)
    if not page.lines:
        page = replace(page, regions=tools("segment").segment(scan))
    lines, reader = {line.id: line for line in spread(page.lines, count)}, tools("recognize")
    assert isinstance(reader, RoutedReader)
    [(_, crops, _)] = reader.general.crop([(scan, Page.of_lines(page.id, scan.width, scan.height, lines.values()))])
    is_stated = truth.row.get("repo", STYLED) == STYLED
    kind = {"roman": UNKNOWN, "blackletter": Kind.UPRIGHT}.get(truth.group, Kind.OTHER)
    for crop, reading in reader.general.read_once(crops).items():
        if reading.words and reading.word_features is not None:
            kinds = [stated_kind(word, lines[crop.line.id]) if is_stated else kind for word in reading.words]
            letters = np.array([sum(map(str.isalpha, word.text)) for word in reading.words])
            yield Sample(reading.word_features[:, :-1], np.array(kinds), letters, not is_stated and kind == UNKNOWN)


def fit(lines: list[Sample]) -> dict[str, np.ndarray]:
    """The scaling of the features is folded into the first layer."""
    kinds = np.concatenate([line.kinds for line in lines])
    rows = np.vstack([line.features for line in lines])[kinds != UNKNOWN]
    mean, deviation = rows.mean(axis=0), rows.std(axis=0) + 0.01
    arrays = fit_perceptron((rows - mean) / deviation, kinds[kinds != UNKNOWN], 0, 64, 0.1, [(1e-3, 10), (1e-4, 4)])
    first = arrays["first"] / deviation[:, None]
    return arrays | {"first": first, "first_bias": arrays["first_bias"] - mean @ first}


def label(line: Sample, arrays: dict[str, np.ndarray]) -> None:
    guessed = run_perceptron(arrays, line.features)
    italic = guessed[:, Kind.ITALIC] / (guessed[:, : Kind.OTHER].sum(axis=1) + 1e-9)
    if italic @ line.letters > 0.75 * line.letters.sum():
        line.kinds[:] = Kind.ITALIC
    elif line.letters.any() and not (italic[line.letters >= LEAST_LETTERS] > 0.5).any():
        line.kinds[:] = Kind.UPRIGHT


def main(train: Path, drawn: Path, model: Path) -> None:
    pages, tools = [*choose(train), *((page, 10) for page in find_truth(drawn))], Toolbox()
    lines = [sample for page, count in pages for sample in samples(page, count, tools)]
    first = fit(lines)
    for line in lines:
        if line.is_open:
            label(line, first)
    licences = {page.row["repo"]: page.row["licence"] for page, _ in pages if "repo" in page.row}
    sources = [{"name": name, "licence": licence} for name, licence in sorted(licences.items())]
    stored = Model(model, "recognize", "reader-styles", {"recognizer": tools("recognize").identity}, sources)
    stored.save_arrays("perceptron", {name: array.astype(np.float32) for name, array in fit(lines).items()})
    stored.save()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
