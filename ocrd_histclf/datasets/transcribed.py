"""Ground truth with text: pages with PAGE or ALTO, and line images with a `.gt.txt`."""

from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.domain import Line, Page, Reading, Region, Scan
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.imaging.read import read_scan


def find_transcribed(folder: Path) -> list[Truth]:
    """The images that have text, less those whose catalogue entry says that it is not what is on the page."""
    found = [
        truth
        for truth in find_truth(folder)
        if truth.truth
        and truth.truth.suffix.lower() in (".xml", ".txt")
        and truth.row.get("transcription") not in ("none", "expanded")
    ]
    if not found:
        raise InputError(f"{folder} holds no image with a PAGE, ALTO or .gt.txt file of the same name")
    return found


def read_transcribed(truth: Truth) -> tuple[Scan, Page]:
    """The grey image and its lines, with the text as the source has it. A line image is a page of one line."""
    assert truth.truth
    scan = read_scan(truth.image, grey=True)
    if truth.truth.suffix.lower() == ".xml":
        return scan, read_layout(truth.truth, scan)
    try:
        text = truth.truth.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise InputError(f"{truth.truth} is not UTF-8 text: save it as UTF-8") from error
    whole = rectangle(0, 0, scan.width, scan.height)
    region = Region("region", whole, lines=(Line("line", whole, reading=Reading(text)),))
    return scan, Page(truth.image.stem, scan.width, scan.height, regions=(region,))
