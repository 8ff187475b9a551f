"""Applies one method to plain values.

Every function takes and returns coordinates in the pixels of the scan it is given, whatever the page's orientation.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ocrd_histclf.api import (
    Binarizer,
    Classifier,
    Corrector,
    Deskewer,
    LayoutAnalyser,
    PageReader,
    PluginError,
    Recognizer,
    Segmenter,
    StampFinder,
)
from ocrd_histclf.domain import Page, Reading, Region, Scan
from ocrd_histclf.domain.scan import DerivedScan
from ocrd_histclf.domain.text import mean_by_length, with_emphasis_of
from ocrd_histclf.geometry.direction import with_directions
from ocrd_histclf.kits.line_parts import from_parts, in_parts
from ocrd_histclf.kits.paper import is_negative
from ocrd_histclf.kits.stamps.lettering import lettering, unstamped
from ocrd_histclf.pipeline.view import LEAST_SKEW, upright


def empty_page(name: str, scan: Scan) -> Page:
    return Page(name, scan.width, scan.height)


def binarize(binarizer: Binarizer, scan: Scan) -> np.ndarray:
    """A grey image with ink at 0 and paper at 255, also of a negative."""
    positive = DerivedScan(scan, np.invert, scan.width, scan.height) if is_negative(scan) else scan
    return np.logical_not(binarizer.binarize(positive)).view(np.uint8) * np.uint8(255)


def deskew(deskewer: Deskewer, scan: Scan, page: Page) -> Page:
    return replace(page, orientation=round(float(deskewer.deskew(upright(scan, None).scan)), 2))


def segment(segmenter: Segmenter, scan: Scan, page: Page) -> Page:
    """Find regions and lines or, if the page has regions, the lines in them. Known stamps' lettering is left out."""
    return _find_regions(segmenter.segment, scan, page, getattr(segmenter, "tolerated_skew", LEAST_SKEW))


def read_page(reader: PageReader, scan: Scan, page: Page) -> Page:
    """Find and read the lines of a page that has no regions."""
    return _assessed(_find_regions(lambda level, _: reader.read_page(level), scan, page))


def _find_regions(
    find: Callable[[Scan, Sequence[Region]], Sequence[Region]], scan: Scan, page: Page, tolerance: float = LEAST_SKEW
) -> Page:
    from ocrd_histclf.geometry.polygons import clip_page  # shapely is not needed to classify

    view = upright(_unstamped(scan, page), page.orientation, tolerance)
    level = view.enter(page)
    found = view.leave(replace(level, regions=tuple(find(view.scan, level.regions))), page)
    known = {line.id for line in page.lines}
    return clip_page(found.without_lines(lettering(scan, found) - known, keep={region.id for region in page.walk()}))


def analyse_layout(analyser: LayoutAnalyser, scan: Scan, page: Page, own_lines: bool = False) -> Page:
    """Group, type and order the page's lines. They keep their outlines and ids, unless they were only just found."""
    from ocrd_histclf.geometry.polygons import clip_page
    from ocrd_histclf.geometry.reading_order import renumbered, writing_angle

    angle = page.orientation if page.orientation is not None or own_lines else writing_angle(page.lines)
    view = upright(_unstamped(scan, page), angle, LEAST_SKEW)
    if own_lines:
        found = view.leave(analyser.analyse_layout(view.scan, view.enter(page)), page)
        is_regrouped = [region.id for region in found.walk()] != [region.id for region in page.walk()]
        return clip_page(renumbered(found) if is_regrouped else found)
    lines = {line.id: line for line in page.lines}
    fixed = page.with_lines({name: replace(line, reading=line.reading or Reading("")) for name, line in lines.items()})
    found = view.leave(analyser.analyse_layout(view.scan, view.enter(fixed)), page)
    if sorted(line.id for line in found.lines) != sorted(lines):
        raise PluginError("the layout method has lost or added lines, where it had to keep them")
    return found.with_lines(lines)


def find_stamps(finder: StampFinder, scan: Scan, page: Page) -> Page:
    """Replace the page's stamps. Its regions and lines stay as they are."""
    view = upright(scan, page.orientation)
    found = view.leave(replace(empty_page(page.id, view.scan), stamps=tuple(finder.find_stamps(view.scan))), page)
    corner = page.width - 1, page.height - 1
    return replace(page, stamps=tuple(replace(s, outline=np.clip(s.outline, 0, corner)) for s in found.stamps))


def recognize(recognizer: Recognizer, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
    """Read every line, except those that are the lettering of one of the page's stamps."""
    views = [upright(_unstamped(scan, page), page.orientation) for scan, page in pages]
    given = [v.enter(page.without_lines(lettering(scan, page))) for v, (scan, page) in zip(views, pages, strict=True)]
    read = recognizer.recognize([(view.scan, in_parts(page)) for view, page in zip(views, given, strict=True)])
    results = []
    for (_, page), view, entered, result in zip(pages, views, given, read, strict=True):
        result = view.leave(from_parts(view.scan, result, entered), page)
        whole = replace(result, regions=page.regions, order=page.order)
        results.append(_assessed(whole.with_lines({line.id: line for line in result.lines})))
    for scan, page in pages:
        if (retouched := _unstamped(scan, page)) is not scan:
            retouched.clear_cache()  # the classifier sees the scan itself, and needs the room
    return results


def _assessed(page: Page) -> Page:
    """A page that was just read, with the direction and the expected accuracy of its text."""
    readings = (line.reading for line in page.lines if line.reading and line.reading.calibrated)
    accuracy = mean_by_length((reading.confidence, len(reading.text)) for reading in readings)
    page = replace(with_directions(page), expected_accuracy=accuracy)
    if accuracy is not None and page.unreliable:
        warning = f"about {100 * (1 - accuracy):.0f} % of its text is expected to be wrong"
        return replace(page, warnings=(*page.warnings, warning))
    return page


def correct(corrector: Corrector, pages: Sequence[Page], context: Sequence[str] = ()) -> list[Page]:
    """Correct pages of one document, given the uncorrected text of some of its other pages."""
    return [_with_emphasis(*pair) for pair in zip(pages, corrector.correct(pages, context), strict=True)]


def _with_emphasis(given: Page, corrected: Page) -> Page:
    """A corrected word keeps its style, whichever method corrected it."""
    before, changed = {line.id: line.reading for line in given.lines}, {}
    for line in corrected.lines:
        if line.reading and (old := before.get(line.id)) and old.text != line.reading.text:
            words = with_emphasis_of(old.words, line.reading.words)
            changed[line.id] = replace(line, reading=replace(line.reading, words=words))
    return corrected.with_lines(changed) if changed else corrected


def examine(classifier: Classifier, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
    """The pages with their `evidence`."""
    evidence = classifier.examine([for_classifier(scan, page) for scan, page in pages])
    return [replace(page, evidence=found) for (_, page), found in zip(pages, evidence, strict=True)]


def for_classifier(scan: Scan, page: Page) -> tuple[Scan, Page]:
    """The page turned by quarters. Its orientation is None only if no deskewer has seen it."""
    view = upright(scan, page.orientation)
    return view.scan, replace(view.enter(page), orientation=0.0 if view.upright else page.orientation)


def _unstamped(scan: Scan, page: Page) -> Scan:
    """Made once for all stages, each of which has its own copy of the stamps."""
    places = tuple(np.rint(stamp.outline).astype(np.int32).tobytes() for stamp in page.stamps)
    return scan.cached(("unstamped", places), lambda: unstamped(scan, page)) if places else scan
