"""One threshold for the whole page. Each function gives the lightest grey that is still ink."""

import cv2
import numpy as np


def counts(grey: np.ndarray) -> np.ndarray:
    return cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel().astype(float)


def otsu(grey: np.ndarray) -> float:
    return cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[0]


def triangle(grey: np.ndarray) -> float:
    """Sought on the dark side of the highest peak, where ink lies, even if the light side is longer."""
    peak = max(1, int(counts(grey).argmax()))
    return min(cv2.threshold(grey[grey <= peak], 0, 1, cv2.THRESH_TRIANGLE)[0], peak - 1)


def valley(grey: np.ndarray) -> float:
    """Otsu's threshold stands in where the histogram has a single peak."""
    from skimage.filters import threshold_minimum

    try:
        return float(threshold_minimum(hist=(np.pad(counts(grey), 1), np.arange(-1, 257))))
    except RuntimeError:
        return otsu(grey)


def kapur(grey: np.ndarray) -> float:
    """The threshold at which the entropies of the two parts of the histogram add up to most."""
    histogram = counts(grey)
    terms = histogram * np.log(np.maximum(histogram, 1))
    dark, dark_terms = np.cumsum(histogram), np.cumsum(terms)
    parts = np.array([dark, dark[-1] - dark])
    sizes = np.maximum(parts, 1)
    entropy = (np.log(sizes) - np.array([dark_terms, dark_terms[-1] - dark_terms]) / sizes).sum(axis=0)
    return float(np.where(parts.all(axis=0), entropy, -np.inf).argmax())
