"""Applies one stage to plain values. Processors, commands and `run` all come through here.

Every function takes and returns coordinates in the pixels of the scan it is given, whatever the page's orientation.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ocrd_histclf.api import Binarizer, Classifier, Corrector, Deskewer, Recognizer, Segmenter, StampFinder
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.kits.stamps.lettering import lettering, unstamped
from ocrd_histclf.pipeline.upright import Upright


def empty_page(name: str, scan: Scan) -> Page:
    return Page(name, scan.width, scan.height)


def binarize(binarizer: Binarizer, scan: Scan) -> np.ndarray:
    """A grey image with ink at 0 and paper at 255."""
    return np.logical_not(binarizer.binarize(scan)).view(np.uint8) * np.uint8(255)


def deskew(deskewer: Deskewer, scan: Scan, page: Page) -> Page:
    return replace(page, orientation=round(float(deskewer.deskew(scan)), 2))


def segment(segmenter: Segmenter, scan: Scan, page: Page) -> Page:
    """Find regions and lines or, if the page has regions, the lines in them. Known stamps' lettering is left out."""
    from ocrd_histclf.geometry.polygons import clip_page  # shapely is not needed to classify

    upright = Upright(unstamped(scan, page), page, skew=True)
    regions = segmenter.segment(upright.scan, upright.page.regions)
    found = upright.back(replace(upright.page, regions=tuple(regions)))
    known = {line.id for line in page.lines}
    return clip_page(_without(found, lettering(scan, found) - known, keep={region.id for region in page.regions}))


def find_stamps(finder: StampFinder, scan: Scan, page: Page) -> Page:
    """Replace the page's stamps. Its regions and lines stay as they are."""
    upright = Upright(scan, page)
    found = upright.back(replace(upright.page, stamps=tuple(finder.find_stamps(upright.scan))))
    corner = page.width - 1, page.height - 1
    return replace(page, stamps=tuple(replace(s, outline=np.clip(s.outline, 0, corner)) for s in found.stamps))


def recognize(recognizer: Recognizer, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
    """Read every line, except those that are the lettering of one of the page's stamps."""
    uprights = [Upright(unstamped(scan, page), _without(page, lettering(scan, page))) for scan, page in pages]
    read = recognizer.recognize([(upright.scan, upright.page) for upright in uprights])
    results = []
    for (_, page), upright, result in zip(pages, uprights, read, strict=True):
        result = upright.back(result)
        results.append(replace(result, regions=page.regions).with_lines({line.id: line for line in result.lines}))
    return results


def correct(corrector: Corrector, pages: Sequence[Page], context: Sequence[str] = ()) -> list[Page]:
    """Correct pages of one document, given the uncorrected text of some of its other pages."""
    return corrector.correct(pages, context)


def examine(classifier: Classifier, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
    """The pages with their `evidence`."""
    uprights = [Upright(scan, page) for scan, page in pages]
    evidence = classifier.examine([(upright.scan, upright.page) for upright in uprights])
    return [replace(page, evidence=found) for (_, page), found in zip(pages, evidence, strict=True)]


def _without(page: Page, ids: Collection[str], keep: Collection[str] = ()) -> Page:
    """The page without those lines, and without the regions that this empties, unless they are in `keep`."""
    regions = []
    for region in page.regions:
        lines = tuple(line for line in region.lines if line.id not in ids)
        if lines or not region.lines or region.id in keep:
            regions.append(replace(region, lines=lines))
    return replace(page, regions=tuple(regions))
