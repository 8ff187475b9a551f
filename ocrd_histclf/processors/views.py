"""Images that other tools have derived from a page, as views."""

from copy import copy
from types import SimpleNamespace

import numpy as np
from ocrd import Workspace
from ocrd_models.ocrd_page import AlternativeImageType, BorderType, CoordsType, PageType
from PIL import Image

from ocrd_histclf.domain import Points, Scan
from ocrd_histclf.formats.page.read import page_size
from ocrd_histclf.formats.xml import Element, number, write_points
from ocrd_histclf.pipeline.view import View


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
