"""Other ways to cut a line whose first reading was unsure. Outlines say only roughly how large the writing is."""

from dataclasses import replace

from ocrd_histclf.domain import Reading
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.kits.line_images import CentreLine, centre_line_of
from ocrd_histclf.kits.recognition import LineCrop

UNSURE, DOUBTFUL, HOPELESS = 0.9, 0.85, 0.6
CRAMPED, USUAL = 0.25, 0.28
"""The width of a letter, as a share of the line image's height."""
LEAST_LETTERS = 8


def other_centre_lines(crop: LineCrop, reading: Reading, orientation: float | None) -> list[CentreLine]:
    centre_line, confidence = crop.centre_line, reading.confidence or 0.0
    if crop.line.baseline is None and centre_line.length < 0.4 * centre_line.thickness:
        return [centre_line_of(crop.line, (orientation or 0.0) + turn) for turn in (90, 270)]
    centre_lines = [centre_line.reversed()] if confidence < HOPELESS or FOREIGN in reading.text else []
    if confidence < UNSURE and len(reading.text) >= LEAST_LETTERS:
        pitch = crop.image.shape[1] / len(crop.image) / len(reading.text)
        if pitch < CRAMPED:
            centre_lines.append(
                replace(centre_line, thickness=centre_line.thickness * min(max(pitch / USUAL, 0.65), 0.82))
            )
    return centre_lines


def is_better(other: Reading, first: Reading) -> bool:
    """A stroke or two prove nothing, as a 1 on its side is a good dash; nor does a guess at foreign letters."""
    if FOREIGN in first.text and (other.confidence or 0.0) < DOUBTFUL:
        return False
    return len(other.text) >= 3 and _merit(other) > max(_merit(first), 0)


def _merit(reading: Reading) -> float:
    """How many more letters are likely to be right than wrong."""
    return len(reading.text) * (2 * (reading.confidence or 0.0) - 1)
