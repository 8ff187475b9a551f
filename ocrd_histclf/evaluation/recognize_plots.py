"""A recognizer's confusion matrix, and its features on their first two principal components."""

import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from ocrd_histclf.evaluation.recognize import Scored, TextErrors, visible

MOST_SYMBOLS, MOST_CLASSES = 50, 20


def draw(pages: Sequence[Scored], folder: Path) -> None:
    """Writes `confusion.png` and, if the method gives features, `pca.png`: of glyphs by letter, else of lines."""
    several_groups = len({group for group, _, _ in pages}) > 1
    points = [glyph for _, _, page in pages for glyph in page.glyphs] or [
        (group if several_groups else document, line) for group, document, page in pages for line in page.lines
    ]
    folder.mkdir(parents=True, exist_ok=True)
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figures = {"confusion": _confusion(sum((page.errors for _, _, page in pages), TextErrors()))}
        if len(points) > 2:
            figures["pca"] = _components(points)
        for name, figure in figures.items():
            figure.savefig(folder / f"{name}.png", dpi=110, bbox_inches="tight")


def _confusion(errors: TextErrors) -> Figure:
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
