"""Other ways to crop a line whose first reading was unsure. Outlines say only roughly how large the writing is."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ocrd_histclf.domain import Reading, Scan
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.kits.line_images import CentreLine, centre_line_of
from ocrd_histclf.kits.recognition import LineCrop

CRAMPED, USUAL = 0.25, 0.28
"""The width of a letter, as a share of the line image's height."""
LEAST_LETTERS = 8
LIGHT_SHARE = 0.08


def other_centre_lines(
    crop: LineCrop, reading: Reading, orientation: float | None, thresholds: Mapping[str, float], turn: bool
) -> list[CentreLine]:
    centre_line, confidence = crop.centre_line, reading.confidence or 0.0
    if crop.line.baseline is None and centre_line.length < 0.4 * centre_line.thickness:
        return [centre_line_of(crop.line, (orientation or 0.0) + turn) for turn in (90, 270)]
    is_unsure = confidence < thresholds["retry_turned"] or FOREIGN in reading.text
    centre_lines = [centre_line.reversed()] if turn and is_unsure else []
    if confidence < thresholds["retry_resized"] and len(reading.text) >= LEAST_LETTERS:
        pitch = crop.image.shape[1] / len(crop.image) / len(reading.text)
        if pitch < CRAMPED:
            centre_lines.append(
                replace(centre_line, thickness=centre_line.thickness * min(max(pitch / USUAL, 0.65), 0.82))
            )
    return centre_lines


def may_be_negative(crop: LineCrop) -> bool:
    """Light writing on a dark ground lies beyond the paper's end of a line image's grey scale."""
    return int(np.count_nonzero(crop.image)) < (1 - LIGHT_SHARE) * crop.image.size


def negative_of(scan: Scan) -> Scan:
    return scan.cached("negative", lambda: Scan(255 - scan.grey))


def is_better(other: Reading, first: Reading, thresholds: Mapping[str, float]) -> bool:
    """It needs three letters, as a 1 on its side reads as a dash, and a high confidence to replace foreign letters."""
    if FOREIGN in first.text and (other.confidence or 0.0) < thresholds["overrule_foreign"]:
        return False
    return len(other.text) >= 3 and _merit(other) > max(_merit(first), 0)


def _merit(reading: Reading) -> float:
    """How many more letters are likely to be right than wrong."""
    return len(reading.text) * (2 * (reading.confidence or 0.0) - 1)
