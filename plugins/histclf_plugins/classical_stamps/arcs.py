"""A page's edges with their gradients, cut into smooth arcs."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocrd_histclf.domain import Points

SHORTEST, MOST_RUNS = 14, 300
CHORD = 4
"""Bends are measured between the points this far before and after."""


@dataclass(frozen=True, eq=False)
class Arc:
    points: Points
    centre: np.ndarray
    """Of the circle that fits it best."""

    @property
    def middle(self) -> np.ndarray:
        return self.points[len(self.points) // 2]


class Edges:
    def __init__(self, grey: np.ndarray) -> None:
        smooth = cv2.GaussianBlur(grey, (0, 0), 1.0)
        self.dx, self.dy = cv2.spatialGradient(smooth)
        self.mask = cv2.Canny(self.dx, self.dy, 14, 32, L2gradient=True) // 255

    def arcs(self) -> list[Arc]:
        """The longest arcs. A junction shows as a sharp bend in the contour around an edge, so both are cut."""
        contours = cv2.findContours(self.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        contours = [contour for contour in contours if len(contour) >= 2 * SHORTEST]
        if not contours:
            return []
        points = np.concatenate(contours).reshape(-1, 2).astype(np.float32)
        places = points.view(np.complex64)[:, 0]
        before, after = places - np.roll(places, CHORD), np.roll(places, -CHORD) - places
        bends = np.abs(np.angle(after * before.conj()))
        smooth = (bends < 0.7) & (np.abs(after) > CHORD / 2) & (np.abs(after) + np.abs(before) < 3 * CHORD)
        spans = np.flatnonzero(np.diff(smooth, prepend=False, append=False)).reshape(-1, 2)
        first, middle, last = places[spans[:, 0]], places[spans.sum(axis=1) // 2], places[spans[:, 1] - 1]
        lengths, turns = spans[:, 1] - spans[:, 0], np.angle((last - middle) * (middle - first).conj())
        arcs = np.flatnonzero((lengths >= SHORTEST) & (np.abs(turns) > 0.12))
        longest = spans[arcs[np.argsort(-lengths[arcs], kind="stable")[:MOST_RUNS]]]
        return [Arc(points[start:stop], _circle_centre(points[start:stop])) for start, stop in longest]

    def along(self, outline: Points) -> Points:
        """For each corner of a closed outline, the nearest edge pixel that runs the same way, if there is one."""
        tangents = np.roll(outline, -1, axis=0) - np.roll(outline, 1, axis=0)
        normals = tangents[:, ::-1] * (1, -1) / np.linalg.norm(tangents, axis=1, keepdims=True)
        probes = outline[:, None] + normals[:, None] * np.array([0, 0.7, -0.7, 1.5, -1.5])[:, None]
        x, y = np.clip(probes.round(), 0, np.subtract(self.mask.shape[::-1], 1)).astype(int).transpose(2, 0, 1)
        gradients = np.stack([self.dx[y, x], self.dy[y, x]], axis=-1).astype(np.float32)
        agreement = np.abs(np.einsum("ijk,ik->ij", gradients, normals))
        hits = (self.mask[y, x] > 0) & (agreement > 0.95 * np.linalg.norm(gradients, axis=-1))
        rows = np.flatnonzero(hits.any(axis=1))
        return np.stack([x, y], axis=-1)[rows, hits[rows].argmax(axis=1)].astype(np.float32)


def _circle_centre(points: Points) -> np.ndarray:
    mean = points.mean(axis=0)
    offsets = points - mean
    return mean + np.linalg.solve(offsets.T @ offsets + 1e-3 * np.eye(2), offsets.T @ (offsets**2).sum(axis=1)) / 2
