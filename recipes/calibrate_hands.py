"""Give the recognizer for hands its thresholds, and calibrate the confidences of handwriting that is read three times.

    python recipes/calibrate_hands.py HELD_OUT TRAIN

This changes the shipped model for hands, so put a new one in its place first. The pages are ones that their recognizer
has not learned from: the Kurrent in the `held-out` folder of choose_hands.py, other hands in those sources of TRAIN
that state no licence, and the source of Kurrent that is left out of training. Without that one, a hard hand from
elsewhere would be trusted too far. Each kind of hand counts alike, and so does each of its pages.

The corrector keeps a line's confidence, so that is fitted to the share of right letters after correction. What is
lost where lines are cut, joined or missed is charged to each line alike, and so weighs most on short ones.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from choose_hands import handwritten, kind
from label_hands import UNSEEN
from rapidfuzz.distance import Levenshtein

from histclf_plugins.reader import HANDS
from histclf_plugins.reader.rereading import VOTED
from histclf_plugins.reader.train.evaluation import confidence_cases, curve
from ocrd_histclf.datasets.ground_truth import Truth, find_transcribed, read_transcribed
from ocrd_histclf.datasets.transcription import fold, has_gap
from ocrd_histclf.domain import Line, Page
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.evaluation.segment import pieces
from ocrd_histclf.pipeline.engine import analyse_scan, analyse_text
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.model import Model

THRESHOLDS = {"search_sizes": 0.85, "retry_resized": 0.0, "retry_turned": 0.5}
PAGES, CASES = 17, 20_000
"""Of each kind of hand: at most so many pages, and so many cases of each level."""
LENGTHS = np.array([6, 8, 12, 18, 30, 60, 200])
PLAN = {
    **{stage: Choice() for stage in ("deskew", "segment", "layout", "correct")},
    "recognize": Choice(parameters={"glyphs": True, "force": True}),
}
Pairs = list[tuple[str, list[Line]]]


def read(truth: Truth, tools: Toolbox) -> Pairs:
    """Each true line's text, with the found lines that lie mostly in it."""
    scan, true = read_transcribed(truth)
    page = analyse_text(PLAN, tools, analyse_scan(PLAN, tools, scan, Page(true.id, scan.width, scan.height)))
    parts = pieces(true.lines, [line for line in page.lines if line.reading and line.reading.words])
    texts = (line.reading.text if line.reading else "" for line in true.lines)
    return [(fold(text), own) for text, own in zip(texts, parts, strict=True) if fold(text) and not has_gap(text)]


def text_of(lines: list[Line]) -> str:
    return fold(" ".join(line.reading.text for line in lines if line.reading))


def cases_of(pairs: Pairs) -> Iterator[tuple[str, float | None, float]]:
    """From the lines that were found in one piece, and are not some other line."""
    for text, lines in pairs:
        accuracy = Levenshtein.normalized_similarity(text, text_of(lines))
        if len(lines) == 1 and accuracy > 0.3 and (first := lines[0].original or lines[0].reading):
            yield from (case for case in confidence_cases(text, first) if case[0] != "line")
            yield from [("line", first.confidence, accuracy)] * len(first.text)


def further_errors(pairs: Pairs, line_curve: list[list[float]]) -> float:
    """How many more errors a page has than its lines' confidences foretell, for each line."""
    readings = [line.reading for _, lines in pairs for line in lines if line.reading]
    right = np.interp([own.confidence or 0.0 for own in readings], line_curve[0], line_curve[1])
    foretold = float((1 - right) @ [len(own.text) for own in readings])
    return (sum(Levenshtein.distance(text, text_of(lines)) for text, lines in pairs) - foretold) / len(readings)


def main(held_out: Path, train: Path) -> None:
    model, kinds = Model.open(HANDS), defaultdict[str, list[Truth]](list)
    model = replace(model, thresholds={**model.thresholds, **THRESHOLDS})
    replace(model, config={**model.config, VOTED: {}}).save()
    for truth in find_transcribed(held_out):
        kinds[truth.group] += [truth] * truth.group.startswith("kurrent")
    for truth in find_transcribed(train):
        kinds[kind(truth)] += [truth] * (truth.row["licence"] == "none" and kind(truth) in ("medieval", "modern-hand"))
    kinds["unseen"] = [truth for truth in handwritten(train) if truth.truth and truth.row["repo"] == UNSEEN]
    tools, random, cases = Toolbox(), np.random.default_rng(0), defaultdict[str, list[list[float]]](list)
    pages = {name: [read(truth, tools) for truth in spread(own, PAGES)] for name, own in kinds.items() if own}
    for own in pages.values():
        for pairs in own:
            found = list(cases_of(pairs))
            for level in sorted({case[0] for case in found}):
                chosen = np.array([case[1:] for case in found if case[0] == level])
                cases[level] += random.choice(chosen, CASES // len(own)).tolist()
    curves = {level: curve(*np.array(pairs).T) for level, pairs in cases.items()}
    cost = np.median([further_errors(pairs, curves["line"]) for pairs in pages["kurrent-cells"]])
    curves["length"] = [LENGTHS.tolist(), (1 - max(cost, 0) / LENGTHS).round(4).tolist()]
    replace(model, config={**model.config, VOTED: curves}).save()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
