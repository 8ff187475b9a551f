"""Gives a classifier the same input in every interface: the upright scan, and the recognizer that it was fitted to."""

from dataclasses import replace

import numpy as np

from ocrd_histclf.api import Choice, Deskewer, LineEncoder, ModelError, Tools
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.domain.geometry import moved
from ocrd_histclf.domain.scan import DerivedScan
from ocrd_histclf.runtime.model import Model

QUARTERS_ONLY = Choice(parameters={"max_skew": 0})


def upright(tools: Tools, scan: Scan, page: Page) -> tuple[Scan, Page]:
    """The scan and its page turned by quarters, unless a deskewer has already judged them. The skew stays."""
    if page.orientation is not None:
        return scan, page
    turns = round(tools.need(Deskewer, QUARTERS_ONLY).deskew(scan) / 90) % 4
    for _ in range(turns):
        clockwise = np.array([[0, -1, page.height - 1], [1, 0, 0]])
        page = replace(moved(page, clockwise), width=page.height, height=page.width)
    if turns:
        size = (scan.height, scan.width) if turns % 2 else (scan.width, scan.height)
        scan = DerivedScan(scan, lambda pixels: np.ascontiguousarray(np.rot90(pixels, -turns)), *size)
    return scan, replace(page, orientation=0.0)


def check_recognizer(tools: Tools, model: Model) -> None:
    """Refuse a classifier whose `reader` is not the installed one: its weights would not fit the features."""
    if (fitted := model.config.get("reader")) and fitted != (installed := tools.need(LineEncoder).identity):
        raise ModelError(
            f"{model.path} was fitted to the recognizer {fitted}, but the installed one is {installed}: "
            "train the classifier again, or use the release that trained it"
        )
