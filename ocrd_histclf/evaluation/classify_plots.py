"""Confusion matrices, a calibration curve, and true against estimated dates."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay

from ocrd_histclf.evaluation.classify import Case, LabelResult, label_results, tasks_of


def draw_plots(cases: Sequence[Case], folder: Path) -> None:
    by_task = {task: label_results(cases, task) for task in tasks_of(cases)}
    with rc_context({"text.parse_math": False}):
        figures = {f"confusion-{task}": _confusion(task, found) for task, found in by_task.items()}
        if by_task:
            figures["calibration"] = _calibration(by_task)
        if any(item.date and answer.date for item, answer in cases):
            figures["dates"] = _dates(cases)
        for name, figure in figures.items():
            figure.savefig(folder / f"{name}.png", dpi=120, bbox_inches="tight")


def _confusion(task: str, found: list[LabelResult]) -> Figure:
    true, best = [result.true for result in found], [result.best for result in found]
    side = 2.5 + 0.4 * len({*true, *best})
    figure = Figure((side, side))
    axes = figure.add_subplot(title=task)
    ConfusionMatrixDisplay.from_predictions(true, best, ax=axes, cmap="Blues", colorbar=False, xticks_rotation=90)
    return figure


def _calibration(by_task: dict[str, list[LabelResult]]) -> Figure:
    figure = Figure((6, 6))
    axes = figure.add_subplot(xlabel="confidence", ylabel="share that is right", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.axline((0, 0), slope=1, color="grey", linestyle=":")
    for task, found in by_task.items():
        ranked = np.array(sorted((result.confidence, result.right) for result in found))
        bins = np.array_split(ranked, min(8, max(1, len(ranked) // 12)))
        axes.plot(*np.array([part.mean(axis=0) for part in bins]).T, marker="o", label=f"{task} ({len(found)})")
    axes.legend()
    return figure


def _dates(cases: Sequence[Case]) -> Figure:
    rows = [
        (*item.date, d.year, d.not_before, d.not_after) for item, answer in cases if item.date and (d := answer.date)
    ]
    first, last, year, low, high = np.array(rows).T
    figure = Figure((7, 7))
    axes = figure.add_subplot(xlabel="true date", ylabel="estimated date, with its interval", aspect="equal")
    axes.axline((year[0], year[0]), slope=1, color="grey", linestyle=":")
    spans = {"xerr": (last - first) / 2, "yerr": [year - low, high - year]}
    axes.errorbar((first + last) / 2, year, **spans, fmt="o", markersize=3, elinewidth=0.5, alpha=0.6)
    return figure
