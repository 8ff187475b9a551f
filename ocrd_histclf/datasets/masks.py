"""Pages with ink masks, the ground truth of binarization."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.datasets.pairing import pair
from ocrd_histclf.domain import Scan
from ocrd_histclf.formats.documents import is_image
from ocrd_histclf.imaging.read import read_scan

log = logging.getLogger(__name__)
MOST_INK = 0.6
MARK = r"(est)?gt|masks?|(ground[ ._-]?)?truths?"
MASK_SUFFIX = re.compile(rf"[ ._-]({MARK})$", re.IGNORECASE)
MASK_FOLDER = re.compile(rf"(^|[ ._-])({MARK})([ ._-]|$)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class MaskedPage:
    document: str
    scan: Scan
    ink: np.ndarray


def find_masks(folders: Iterable[Path]) -> list[Truth]:
    """The images that have a mask: in `pages.csv`, as `<stem>_gt.*`, or as `<stem>.*` in a folder such as `masks`."""
    found = []
    for folder in folders:
        items = find_truth(folder)
        listed = [item for item in items if item.truth and is_image(item.truth)]
        if not (pairs := listed or _paired(items, folder)):
            raise InputError(f"{folder} holds no image with a mask: put <stem>_gt.png beside it, or masks/<stem>.png")
        found += pairs
    return found


def _paired(items: Sequence[Truth], root: Path) -> list[Truth]:
    def is_mask(path: Path) -> bool:
        folders = Path(os.path.relpath(path.parent, root)).parts
        return bool(MASK_SUFFIX.search(path.stem) or any(map(MASK_FOLDER.search, folders)))

    pages, masks = [item for item in items if not is_mask(item.image)], filter(is_mask, (item.image for item in items))
    pairs = pair([page.image for page in pages], masks, lambda path: MASK_SUFFIX.sub("", path.stem).casefold())
    for page in pages:
        if pairs and page.image not in pairs:
            log.warning("%s has no mask and is left out", page.image)
    return [replace(page, truth=pairs[page.image]) for page in pages if page.image in pairs]


def read_masked_page(item: Truth) -> MaskedPage:
    """Ink is black in a mask. It is white if black covers most of the mask and the image is lighter there."""
    assert item.truth
    scan, mask = read_scan(item.image), read_scan(item.truth, grey=True)
    if (mask.width, mask.height) != (scan.width, scan.height):
        raise InputError(f"{item.truth} is {mask.width} x {mask.height}, but its image {scan.width} x {scan.height}")
    black = mask.grey < (int(mask.grey.min()) + int(mask.grey.max())) / 2
    if black.mean() > 0.5 and scan.grey[black].mean() >= scan.grey[~black].mean():
        return MaskedPage(item.document, scan, ~black)
    if black.mean() > MOST_INK:
        raise InputError(f"{item.truth} is mostly black, and so is its image: it is unclear which part is ink")
    return MaskedPage(item.document, scan, black)
