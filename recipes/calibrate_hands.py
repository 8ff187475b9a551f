"""Give the recognizer for hands its thresholds, and calibrate its confidences as pages are really read.

    python recipes/calibrate_hands.py HELD_OUT MODEL

Training calibrates on lines that are read once. A reading that was chosen among several sizes is surer of itself, so
the curves in the folder MODEL are fitted again, on the Kurrent in the `held-out` folder of choose_hands.py. Each page
counts alike. The corrector keeps a line's confidence, so that is fitted to the share of right letters after correction.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from histclf_plugins.reader.train.evaluation import confidence_cases, curve
from ocrd_histclf.datasets.ground_truth import find_transcribed, read_transcribed
from ocrd_histclf.datasets.transcription import fold, has_gap
from ocrd_histclf.domain import Page
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.runtime.model import Model

THRESHOLDS = {"search_sizes": 0.85, "retry_resized": 0.0, "retry_turned": 0.5}
LINES, CASES = 120, 1000
"""So many lines of a page are read, and so many cases of each level are drawn from them."""


def main(held_out: Path, folder: Path) -> None:
    model = Model.open(folder, "reader")
    model = replace(model, config={**model.config, "calibration": {}}, thresholds={**model.thresholds, **THRESHOLDS})
    replace(model, thresholds={**model.thresholds, "search_sizes": 0.92}).save()  # the same doubt, not yet calibrated
    tools = Toolbox()
    reader = tools("recognize", Choice(model=folder, parameters={"glyphs": True, "force": True}))
    cases: dict[str, list[list[float]]] = defaultdict(list)
    random = np.random.default_rng(0)
    kurrent = [truth for truth in find_transcribed(held_out) if truth.group.startswith("kurrent")]
    for scan, page in map(read_transcribed, kurrent):
        true = {line.id: line.reading.text for line in page.lines if line.reading and not has_gap(line.reading.text)}
        lines = spread([line for line in page.lines if true.get(line.id)], LINES)
        read = reader.recognize([(scan, Page.of_lines(page.id, scan.width, scan.height, lines))])
        own = defaultdict(list)
        for line in tools("correct").correct(read)[0].lines:
            if line.reading and line.reading.words:
                text, first = fold(true[line.id]), line.original or line.reading
                for level, *case in confidence_cases(text, first):
                    if level != "line":
                        own[level].append(case)
                accuracy = Levenshtein.normalized_similarity(text, fold(line.reading.text))
                own["line"] += [[first.confidence, accuracy]] * len(first.text)
        for level, pairs in own.items():
            cases[level] += random.choice(np.array(pairs), CASES).tolist()
    curves = {level: curve(*np.array(pairs).T) for level, pairs in cases.items()}
    replace(model, config={**model.config, "calibration": curves}).save()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
