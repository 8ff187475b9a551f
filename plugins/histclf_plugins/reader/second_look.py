"""Other ways to cut a line whose first reading was unsure. Outlines say only roughly how large the writing is."""

from dataclasses import replace

from ocrd_histclf.domain import Reading
from ocrd_histclf.domain.letters import FOREIGN
from ocrd_histclf.kits.line_images import Course, course_of
from ocrd_histclf.kits.recognition import Cut

UNSURE, DOUBTFUL, HOPELESS = 0.9, 0.85, 0.6
CRAMPED, USUAL = 0.25, 0.28
"""The width of a letter, as a share of the line image's height."""
LEAST_LETTERS = 8


def other_courses(cut: Cut, reading: Reading, orientation: float | None) -> list[Course]:
    course, confidence = cut.course, reading.confidence or 0.0
    if cut.line.baseline is None and course.length < 0.4 * course.thickness:
        return [course_of(cut.line, (orientation or 0.0) + turn) for turn in (90, 270)]
    courses = [course.reversed()] if confidence < HOPELESS or FOREIGN in reading.text else []
    if confidence < UNSURE and len(reading.text) >= LEAST_LETTERS:
        pitch = cut.image.shape[1] / len(cut.image) / len(reading.text)
        if pitch < CRAMPED:
            courses.append(replace(course, thickness=course.thickness * min(max(pitch / USUAL, 0.65), 0.82)))
    return courses


def is_better(other: Reading, first: Reading) -> bool:
    """A stroke or two prove nothing, as a 1 on its side is a good dash; nor does a guess at foreign letters."""
    if FOREIGN in first.text and (other.confidence or 0.0) < DOUBTFUL:
        return False
    return len(other.text) >= 3 and _merit(other) > max(_merit(first), 0)


def _merit(reading: Reading) -> float:
    """How many more letters are likely to be right than wrong."""
    return len(reading.text) * (2 * (reading.confidence or 0.0) - 1)
