"""The plots of `histclf evaluate`, as PNG files by name."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from io import BytesIO

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.metrics import ConfusionMatrixDisplay

from ocrd_histclf.evaluation.classify import Case, LabelResult, label_results, tasks_of
from ocrd_histclf.evaluation.recognize import Scored, TextErrors, visible

MOST_SYMBOLS, MOST_CLASSES = 50, 20


def as_files(figures: Iterator[tuple[str, Figure]]) -> dict[str, bytes]:
    files = {}
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, figure in figures:
            figure.savefig(buffer := BytesIO(), format="png", dpi=120, bbox_inches="tight")
            files[f"{name}.png"] = buffer.getvalue()
    return files


def classification_plots(cases: Sequence[Case]) -> Iterator[tuple[str, Figure]]:
    """A confusion matrix for each task, a calibration curve, and true against estimated dates."""
    by_task = {task: label_results(cases, task) for task in tasks_of(cases)}
    yield from ((f"confusion-{task}", _confusion(task, found)) for task, found in by_task.items())
    if by_task:
        yield "calibration", _calibration(by_task)
    if any(item.date and answer.date for item, answer in cases):
        yield "dates", _dates(cases)


def recognition_plots(pages: Sequence[Scored]) -> Iterator[tuple[str, Figure]]:
    """The confusion matrix and, if the method gives features, their PCA: of glyphs by letter, else of lines."""
    yield "confusion", _symbol_confusion(sum((page.errors for _, _, page in pages), TextErrors()))
    several_groups = len({group for group, _, _ in pages}) > 1
    points = [glyph for _, _, page in pages for glyph in page.glyphs] or [
        (group if several_groups else document, line) for group, document, page in pages for line in page.lines
    ]
    if len(points) > 2:
        yield "pca", _components(points)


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


def _symbol_confusion(errors: TextErrors) -> Figure:
    totals: Counter[str] = Counter()
    for (true, _), count in errors.confusions.items():
        totals[true] += count
    symbols = sorted({"", *dict(totals.most_common(MOST_SYMBOLS))})
    shares = [[errors.confusions[true, read] / max(totals[true], 1) for read in symbols] for true in symbols]
    figure = Figure((11, 10))
    axes = figure.add_subplot(xlabel="read", ylabel="true")
    figure.colorbar(axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.4, 0, 1)), label="share of the true symbol")
    labels = [visible(symbol) for symbol in symbols]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_xticks(range(len(labels)), labels)
    for label in axes.get_xticklabels():
        label.set_rotation(90 if len(label.get_text()) > 2 else 0)
    return figure


def _components(points: Sequence[tuple[str, np.ndarray]]) -> Figure:
    labels = np.array([label for label, _ in points])
    analysis = PCA(2, random_state=0)
    places = analysis.fit_transform(np.array([features for _, features in points]))
    first, second = (f"{share:.0%} of the variance" for share in analysis.explained_variance_ratio_)
    figure = Figure((10, 9))
    axes = figure.add_subplot(xlabel=f"first component, {first}", ylabel=f"second component, {second}")
    for index, (label, _) in enumerate(Counter(labels.tolist()).most_common(MOST_CLASSES)):
        own = places[labels == label]
        axes.scatter(*own.T, s=9, color=colormaps["tab20"](index), alpha=0.7)
        axes.annotate(label, np.median(own, axis=0), fontsize=13, fontweight="bold", ha="center")
    return figure
