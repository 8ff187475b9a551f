"""Fit the linear model that sends handwritten pages to the recognizer for hands.

    python recipes/fit_router.py TRAIN HANDS MODEL

TRAIN gives print and typescript, and HANDS, the `train` folder of choose_hands.py, gives handwriting. The weights go
into the folder MODEL. It prints how pages are routed when their documents are left out of the fit.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from histclf_plugins.reader.router import sample_lines
from ocrd_histclf.api import LineEncoder
from ocrd_histclf.datasets.ground_truth import Truth, find_truth, read_truth
from ocrd_histclf.domain import Page
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.kits.recognition import crop_lines
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.data import by_document

PRINTED = ("blackletter", "roman", "typescript", "other-print", "cyrillic", "title-page")
PAGES = 70
"""So many of each group, from as many documents as it has."""
PRINT_WEIGHT = 3
"""Print that is taken for handwriting does more harm than the reverse."""


def choose(pages: list[Truth]) -> Iterator[Truth]:
    groups = defaultdict(list)
    for page in pages:
        groups[page.group].append(page)
    for group in groups.values():
        documents = spread(by_document(group), PAGES)
        yield from (document[len(document) // 2] for document in documents)


def features(truth: Truth, tools: Toolbox) -> list[np.ndarray]:
    scan, page = read_truth(truth, grey=True)
    if not page.lines:
        page = replace(page, regions=tools("segment").segment(scan))
    lines = {crop.line.id: crop.line for crop in sample_lines(crop_lines(scan, page, 40)[0])}
    [read] = tools.need(LineEncoder).encode_lines(
        [(scan, Page.of_lines(page.id, scan.width, scan.height, lines.values()))]
    )
    return [line.reading.features for line in read.lines if line.reading and line.reading.features is not None]


def main(train: Path, hands: Path, model: Path) -> None:
    printed = find_truth(train, lambda page: page.group in PRINTED and "handwritten" not in page.row["medium"])
    pages, tools = list(choose(printed + find_truth(hands))), Toolbox()
    rows = [(index, vector) for index, page in enumerate(pages) for vector in features(page, tools)]
    owners, vectors = np.array([index for index, _ in rows]), np.array([vector for _, vector in rows])
    labels = np.array([pages[index].group not in PRINTED for index in owners])
    mean, deviation = vectors.mean(axis=0), vectors.std(axis=0) + 1e-3
    scaled = (vectors - mean) / deviation
    linear = LogisticRegression(C=0.01, class_weight={False: PRINT_WEIGHT, True: 1}, max_iter=500)
    documents = [pages[index].document for index in owners]
    guesses = cross_val_predict(linear, scaled, labels, groups=documents, cv=GroupKFold(5))
    shares = defaultdict(list)
    for index in np.unique(owners):
        shares[pages[index].group].append(f"{round(8 * guesses[owners == index].mean())}/8")
    for group, own in shares.items():
        print(group, "pages by share of handwritten lines:", dict(sorted(Counter(own).items())))
    weights = linear.fit(scaled, labels).coef_[0] / deviation
    arrays = {"weights": weights, "bias": linear.intercept_ - mean @ weights}
    Model.open(model).save_arrays("router", {name: array.astype(np.float32) for name, array in arrays.items()})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
