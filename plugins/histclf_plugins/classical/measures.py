"""What is measured on one page, before anything is learned."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from ocrd_histclf.api import Choice, LineEncoder, LineFinder, Tools, TrainedEmbedder
from ocrd_histclf.domain import Line, Page, Scan
from ocrd_histclf.domain.sampling import spread
from ocrd_histclf.kits.blocks import FEATURES, block_features, find_blocks
from ocrd_histclf.kits.classifier_inputs import upright
from ocrd_histclf.kits.ink import Ink, contrast, find_ink
from ocrd_histclf.kits.inserts import is_insert

WINDOW = 384
"""The side of the sample of writing, with letters about 12 pixels high."""
GRID = 24
MOST_KEYPOINTS = 300
MOST_LINES_READ = 24
TRIGRAM_BINS = 1024


class Subject:
    """A scan, with the views that several measures share. Its lines and text come from the default methods."""

    def __init__(self, scan: Scan, tools: Tools, embedder: Choice | None = None) -> None:
        self.scan, self.tools, self.embedder = scan, tools, embedder

    @classmethod
    def upright(cls, scan: Scan, page: Page, tools: Tools, embedder: Choice | None = None) -> "Subject":
        return cls(upright(tools, scan, page)[0], tools, embedder)

    @cached_property
    def ink(self) -> Ink:
        return find_ink(self.scan)

    @cached_property
    def blank(self) -> bool:
        return bool(Ink.preview(self.scan, 200_000).mask.mean() < 2e-4)

    @cached_property
    def lines(self) -> list[Line]:
        return sorted(self.tools.need(LineFinder).find_lines(self.scan), key=lambda line: line.outline[:, 1].mean())

    @cached_property
    def sample(self) -> Page:
        """With lines from all over the page, read."""
        return self.tools.need(LineEncoder).encode_lines([self.with_lines(spread(self.lines, MOST_LINES_READ))])[0]

    @property
    def is_insert(self) -> bool:
        read = [(line, line.reading) for line in self.sample.lines if line.reading]
        return is_insert(self.scan, read, len(self.lines), is_handwritten=False, is_recent=True)

    def with_lines(self, lines: Sequence[Line]) -> tuple[Scan, Page]:
        """The page with these lines alone, unread, for another stage."""
        numbered = (replace(line, id=str(k)) for k, line in enumerate(lines))
        return self.scan, Page.of_lines("page", self.scan.width, self.scan.height, numbered)

    @cached_property
    def writing(self) -> np.ndarray:
        """The contrast of the window with the most letters in it."""
        parts, step = self.ink.components, WINDOW // 8
        letters = parts.mask(parts.letterlike).astype(np.float32)
        cells = cv2.resize(
            letters, [max(1, side // step) for side in letters.shape[::-1]], interpolation=cv2.INTER_AREA
        )
        left, top = cv2.minMaxLoc(cv2.blur(np.minimum(cells, 0.15), (8, 8), borderType=cv2.BORDER_CONSTANT))[3]
        left, top = (max(0, step * start - WINDOW // 2) for start in (left, top))
        window = contrast(self.ink.grey[top : top + WINDOW, left : left + WINDOW], 36)
        window = cv2.convertScaleAbs(window, alpha=255 / max(np.percentile(window, 99), 40))
        return np.pad(window, [(0, WINDOW - side) for side in window.shape], mode="symmetric")


def bag(bins: np.ndarray, size: int) -> np.ndarray:
    """The root of each bin's share, which gives the commonest bins less weight."""
    return np.sqrt(np.bincount(bins, minlength=size) / max(len(bins), 1))


def _square(image: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)


def hog(subject: Subject) -> np.ndarray:
    """Gradient histograms of the whole page's parts, and their mean and spread over the writing."""
    from skimage.feature import hog as histograms

    page = _square(subject.scan.level(256 / min(subject.scan.width, subject.scan.height))[0], 256)
    whole = histograms(page, 8, (64, 64), (1, 1), "L2")
    strokes = histograms(subject.writing, 12, (6, 6), (2, 2), "L2").reshape(-1, 48)
    directions = strokes.reshape(-1, 4, 12).sum(axis=1)
    return np.concatenate([whole, strokes.mean(axis=0), np.cov(directions.T)[np.triu_indices(12)]])


def sift(subject: Subject) -> np.ndarray:
    """One upright RootSIFT descriptor a row: the direction of a stroke is what tells scripts apart."""
    detector = cv2.SIFT.create(MOST_KEYPOINTS)
    places = {(*point.pt, point.size) for point in detector.detect(subject.writing)}
    if not places:
        return np.zeros((0, 128), np.float32)
    found = detector.compute(subject.writing, [cv2.KeyPoint(*place, 0) for place in sorted(places)])[1]
    return np.sqrt(found / np.maximum(found.sum(axis=1, keepdims=True), 1))


def colour(subject: Subject) -> np.ndarray:
    """Histograms of lightness and of the two colour axes of Lab."""
    scan = subject.scan
    lab = cv2.cvtColor(scan.scaled(min(1.0, 400 / max(scan.width, scan.height)), colour=True), cv2.COLOR_RGB2Lab)
    lab[..., 1:] = np.clip(lab[..., 1:], 110, 173)
    counts = cv2.calcHist([lab], [0], None, [16], [0, 256]), cv2.calcHist([lab], [1, 2], None, [8, 8], [110, 174] * 2)
    return np.sqrt(np.concatenate([count.ravel() / count.sum() for count in counts]))


def layout(subject: Subject) -> np.ndarray:
    """How much of each cell of a coarse grid the page's blocks cover."""
    blocks = find_blocks(subject.ink, leading=1.5)
    return _square((blocks.labels > 0).astype(np.float32), GRID).ravel()


def blocks(subject: Subject) -> np.ndarray:
    """Quantiles of the features of the RLSA blocks, larger ones counting for more, and the proportions of the page."""
    ink, found = subject.ink, find_blocks(subject.ink)
    size = max(ink.components.writing_size, 1)
    overall = np.log(
        [*np.divide(ink.mask.shape, size), np.divide(*ink.mask.shape), len(found) + 1, ink.mask.mean() + 1e-3]
    )
    if not len(found):
        return np.concatenate([overall, np.zeros(3 * len(FEATURES))])
    quartiles = np.quantile(
        block_features(ink, found), [0.2, 0.5, 0.8], 0, method="inverted_cdf", weights=found.area**0.5
    )
    return np.concatenate([overall, quartiles.ravel()])


def embedding(subject: Subject) -> np.ndarray:
    """The features of the shipped classifier's patch network."""
    return subject.tools.need(TrainedEmbedder, subject.embedder).embed([subject.with_lines(())])[0]


def words(subject: Subject) -> np.ndarray:
    """Hashed counts of the letter triples in a sample of the lines. Triples outlast misreadings and inflection."""
    text = " ".join(["", *re.findall(r"\w+", re.sub(r"\d", "0", subject.sample.text.lower())), ""])
    bins = np.array([zlib.crc32(text[k : k + 3].encode()) % TRIGRAM_BINS for k in range(len(text) - 2)], int)
    return bag(bins, TRIGRAM_BINS)


MEASURES = {measure.__name__: measure for measure in (hog, sift, colour, layout, blocks, embedding, words)}
