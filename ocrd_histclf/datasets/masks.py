"""Pages with ink masks, the ground truth of binarization."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os.path import commonpath
from pathlib import Path

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.ground_truth import Truth, find_truth
from ocrd_histclf.domain import Scan
from ocrd_histclf.formats.documents import is_image
from ocrd_histclf.imaging.read import read_scan

log = logging.getLogger(__name__)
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
    masks, pages, pairs = defaultdict(list), [], []
    for item in items:
        folders = item.image.relative_to(root).parts[:-1]
        if MASK_SUFFIX.search(item.image.stem) or any(map(MASK_FOLDER.search, folders)):
            masks[MASK_SUFFIX.sub("", item.image.stem).casefold()].append(item.image)
        else:
            pages.append(item)
    for page in pages:
        if candidates := masks.get(page.image.stem.casefold()):
            pairs.append(replace(page, truth=max(candidates, key=lambda mask: _kinship(mask, page.image))))
        elif masks:
            log.warning("%s has no mask and is left out", page.image)
    return pairs


def _kinship(mask: Path, image: Path) -> tuple[int, int]:
    """Of masks with the same name, the page's is the nearest, then the one in like-named folders."""
    return len(commonpath([mask, image])), len(set(mask.parts) & set(image.parts))


def read_masked_page(item: Truth) -> MaskedPage:
    """Ink is dark in a mask. A mask that is mostly dark marks its ink in white."""
    assert item.truth
    scan, mask = read_scan(item.image), read_scan(item.truth, grey=True)
    if (mask.width, mask.height) != (scan.width, scan.height):
        raise InputError(f"{item.truth} is {mask.width} x {mask.height}, but its image {scan.width} x {scan.height}")
    ink = mask.grey < (1 if mask.grey.max() == 1 else 128)
    return MaskedPage(item.document, scan, ~ink if ink.mean() > 0.6 else ink)
