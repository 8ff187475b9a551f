"""From a line image to the images of its glyphs, in training and in reading."""

import cv2
import numpy as np

from ocrd_histclf.kits.line_images import INK, PAPER
from ocrd_histclf.kits.projections import Span, character_spans, word_spans

SIZE = 40
"""The height of a line image, and both sides of a glyph's."""
THRESHOLD = (PAPER + INK) // 2
LEAST_PIXELS = 4


def own_ink(image: np.ndarray) -> np.ndarray:
    """The mask of the line's ink, without specks and without the bits of its neighbours at the top and the foot."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((image > THRESHOLD).view(np.uint8))
    top, area = boxes[:, cv2.CC_STAT_TOP], boxes[:, cv2.CC_STAT_AREA]
    foot = top + boxes[:, cv2.CC_STAT_HEIGHT]
    intrudes = ((top == 0) & (foot < 0.3 * SIZE)) | ((foot == SIZE) & (top > 0.75 * SIZE))
    kept = (area >= LEAST_PIXELS) & ~intrudes
    kept[0] = False
    return kept[labels].view(np.uint8)


def cut_words(image: np.ndarray) -> list[list[Span]]:
    """The columns of each glyph, word by word."""
    mask = own_ink(image)
    if not mask.any():
        return []
    glyphs = character_spans(mask)
    words = ([span for span in glyphs if start <= sum(span) // 2 < stop] for start, stop in word_spans(mask))
    return [word for word in words if word]


def glyph_image(image: np.ndarray, span: Span) -> np.ndarray:
    """The glyph alone in the middle of a square. It keeps its height in the line, which tells o from O."""
    part = image[:, max(span[0] - 1, 0) : span[1] + 1]
    if part.shape[1] > SIZE:
        return cv2.resize(part, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    square, left = np.full((SIZE, SIZE), PAPER, np.uint8), (SIZE - part.shape[1]) // 2
    square[:, left : left + part.shape[1]] = part
    return square


def network_input(glyphs: np.ndarray) -> np.ndarray:
    return (glyphs[:, None].astype(np.float32) - PAPER) / (INK - PAPER)
