"""Images derived from a page, each with the way from the page's coordinates to its own and back."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace

import cv2
import numpy as np
from ocrd import Workspace
from ocrd_models.ocrd_page import AlternativeImageType, BorderType, CoordsType, PageType
from PIL import Image

from ocrd_histclf.domain import Page, Points, Scan
from ocrd_histclf.domain.geometry import moved
from ocrd_histclf.formats.page.read import page_size
from ocrd_histclf.formats.xml import Element, number, write_points


@dataclass(frozen=True)
class View:
    scan: Scan
    transform: np.ndarray | None = None
    features: tuple[str, ...] = ()
    """What was done to it, in OCR-D's words."""
    upright: bool = False
    """The page's orientation is applied already."""

    def enter(self, page: Page) -> Page:
        page = page if self.transform is None else moved(page, self.transform)
        orientation = None if self.upright else page.orientation
        return replace(page, width=self.scan.width, height=self.scan.height, orientation=orientation)

    def leave(self, found: Page, given: Page) -> Page:
        found = found if self.transform is None else moved(found, np.linalg.inv(self.transform))
        return replace(found, width=given.width, height=given.height, orientation=given.orientation)


class CroppedScan(Scan):
    """What lies inside a border, on the colour of the paper. Colour is only decoded if it is asked for."""

    def __init__(self, source: Scan, border: np.ndarray) -> None:
        self.source, self.corner = source, border.min(axis=0)
        self.width, self.height = np.ptp(border, axis=0).tolist()
        self._border = border - self.corner

    @property
    def coloured(self) -> bool:
        return self.source.coloured

    @cached_property
    def pixels(self) -> np.ndarray:  # type: ignore[override]
        return self._cut(self.source.pixels) if self.coloured else self.grey

    @cached_property
    def grey(self) -> np.ndarray:
        return self._cut(self.source.grey)

    def _cut(self, pixels: np.ndarray) -> np.ndarray:
        left, top = self.corner
        part = pixels[top : top + self.height, left : left + self.width]
        if part.shape[:2] == (self.height, self.width) and cv2.contourArea(self._border) == self.width * self.height:
            return np.ascontiguousarray(part)
        inside = cv2.fillPoly(np.zeros(part.shape[:2], np.uint8), [self._border], 1)
        paper = np.full((self.height, self.width, *pixels.shape[2:]), np.median(part[::8, ::8], axis=(0, 1)), np.uint8)
        cv2.copyTo(part, inside, paper[: part.shape[0], : part.shape[1]])
        return paper


def cropped(scan: Scan, border: Points) -> View:
    """The same box as OCR-D cuts, without its passes over the whole image."""
    crop = CroppedScan(scan, np.rint(border).astype(np.int32))
    left, top = crop.corner
    return View(crop, np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]], float), ("cropped",))


def through_core(
    workspace: Workspace, tree: Element, border: Points | None, pixels: np.ndarray, features: list[str]
) -> View:
    """Let OCR-D finish cropping and turning an image that has these features, so that other tools agree with us.

    Its loader misreads several kinds of TIFF and opens URLs, so it is handed the pixels instead.
    """
    page = PageType(
        imageFilename="original",
        orientation=number(tree.get("orientation")),
        Border=None if border is None else BorderType(CoordsType(write_points(border))),
        AlternativeImage=[AlternativeImageType("derived", ",".join(features))],
    )
    width, height = page_size(tree)
    images = {"original": SimpleNamespace(width=width, height=height), "derived": Image.fromarray(pixels)}
    core = copy(workspace)
    core._resolve_image_as_pil = images.__getitem__
    core.resolve_image_exif = lambda _: SimpleNamespace(resolution=1)
    image, coords, _ = core.image_from_page(page, "", fill="white" if "binarized" in features else "background")
    done = tuple(filter(None, coords["features"].split(",")))
    return View(Scan(np.asarray(image)), coords["transform"], done, upright=page.orientation is not None)
