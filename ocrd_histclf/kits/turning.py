"""Sets a page upright for a classifier that is handed a raw scan."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ocrd_histclf.domain import Page, Scan


def upright(stage: Callable[[str], Any], scan: Scan, page: Page) -> tuple[Scan, Page]:
    """A scan that lies on its side or its head, turned by quarters. Its skew is left as it is."""
    if page.lines or page.orientation is not None or not (turns := round(stage("deskew").deskew(scan) / 90) % 4):
        return scan, page
    turned = Scan(np.ascontiguousarray(np.rot90(scan.pixels, -turns)))
    return turned, Page(page.id, turned.width, turned.height)
