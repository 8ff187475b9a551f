"""A searchable PDF/A-2b. The scans pass through temporary files, so that only the text layers are in memory."""

import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pikepdf
from pikepdf import Name, Pdf, pdfa

from histclf_plugins.exporters.pdf import metadata, originals, scans
from histclf_plugins.exporters.pdf.text_layer import Font, text_layer
from ocrd_histclf.api import InputError, Options
from ocrd_histclf.domain import Document, Page, PageSource
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.formats.layout import fitted
from ocrd_histclf.imaging.pdf import count_pages
from ocrd_histclf.imaging.read import PDF, media_type
from ocrd_histclf.runtime.failures import Failure, attempt

log = logging.getLogger(__name__)
FLAVOUR = "2b"
PIECE = 1 << 20


@dataclass(frozen=True)
class PdfSettings:
    upright: bool = False
    """Show turned and skewed scans upright, without changing their pixels. The pages of a PDF stay as they are."""


Sheet = scans.ScanPage | PageSource
"""What a page of the result shows: a scan, or a page of a PDF that came in."""


class SearchablePdf:
    suffix = ".pdf"
    media_type = PDF

    def __init__(self, options: Options) -> None:
        self.settings = options.settings(PdfSettings)

    def export_document(self, document: Document) -> Iterator[bytes]:
        with TemporaryDirectory(prefix="histclf-") as folder:
            sheets = _sheets(document, Path(folder))
            with _joined(list(sheets.values())) as pdf:
                self._complete(pdf, document, sheets)
                pdf.save(Path(folder, "whole.pdf"), min_version="1.7", deterministic_id=True, **metadata.SAVING)
            with Path(folder, "whole.pdf").open("rb") as file:
                yield from iter(partial(file.read, PIECE), b"")

    def _complete(self, pdf: Pdf, document: Document, sheets: Mapping[str, Sheet]) -> None:
        font, places, layers = Font(pdf), dict[tuple[str, str], tuple[float, float]](), []
        profiles: dict[bytes, pikepdf.Object] = {}
        for target, (name, sheet) in zip(pdf.pages, sheets.items(), strict=True):
            page = attempt(_page, document, name, sheet) if name in document.pages else None
            if isinstance(page, Failure):
                document.leave_out(name, page.cause)
                page = None
            if isinstance(sheet, scans.ScanPage):
                matrix = scans.place(
                    pdf, target, sheet, (self.settings.upright and page and page.orientation) or 0, profiles
                )
            else:
                matrix = originals.unit_matrix(target)
            if page and any(region.text or any(line.reading for line in region.lines) for region in page.walk()):
                matrix = matrix @ np.diag([1 / page.width, 1 / page.height, 1])
                covered = [] if isinstance(sheet, scans.ScanPage) else originals.remove_hidden_text(pdf, target, sheet)
                if layer := text_layer(page, matrix, font, covered, originals.rotation(target)):
                    layers.append((target, originals.compressed(pdf, layer)))
                for region in (region for region in page.walk() if region.role == "heading" and len(region.outline)):
                    left, _, _, top = bounds(region.outline @ matrix[:2, :2].T + matrix[:2, 2])
                    places[name, region.id] = left, top
        metadata.describe(pdf, document)
        is_archival = _make_archival(pdf, document, any(isinstance(sheet, PageSource) for sheet in sheets.values()))
        for target, stream in layers:  # first, where the graphics state is still the initial one
            target.contents_add(stream, prepend=True)
            target.add_resource(font.object, Name.Font, font.NAME)
        font.finish()
        metadata.add_contents(pdf, document, places)
        metadata.add_labels(pdf, document)
        metadata.finish(pdf, is_archival)


def _sheets(document: Document, folder: Path) -> dict[str, Sheet]:
    """A page without a scan is blank, so that the others keep their numbers."""
    sheets: dict[str, Sheet] = {}
    causes = []
    for number, name in enumerate(document.order):
        sheet = attempt(_sheet, document, name, folder / f"{number}.pdf")
        if isinstance(sheet, Failure):
            document.leave_out(name, sheet.cause)
            causes.append(sheet.cause)
            sheet = scans.blank(folder / f"{number}.pdf")
        sheets[name] = sheet
    if len(causes) == len(sheets):
        raise InputError(f"no page has a scan: {causes[0] if causes else 'it has no pages'}")
    return sheets


def _sheet(document: Document, name: str, target: Path) -> Sheet:
    source = document.originals.get(name) or document.images.get(name)
    if source is None:
        named = name in document.pages and document.pages[name].image
        raise InputError(f"its image{f' {named}' if named else ''} is not found: name the scans' folder with --images")
    return source if media_type(source) == PDF else scans.wrap(source, target)


def _page(document: Document, name: str, sheet: Sheet) -> Page:
    """The page with the size of which its coordinates are fractions."""
    page, image = document.pages[name], document.images.get(name) or document.originals.get(name)
    if isinstance(sheet, scans.ScanPage) and sheet.is_blank:
        raise InputError("it has no scan")
    assert image
    if page.width and page.height and media_type(image) == PDF:
        width, height = originals.shown_size(image)
        if math.isclose(page.width / page.height, width / height, rel_tol=0.02):
            return page
    return fitted(page, image)


def _joined(sheets: list[Sheet]) -> Pdf:
    """Streams are read from their files only when the result is saved. `Pdf.pages.extend` would copy them at once."""
    first = sheets[0]
    frames = [(sheet.frame or 0) if isinstance(sheet, PageSource) else 0 for sheet in sheets]
    if all(sheet.path == first.path for sheet in sheets) and frames == list(range(len(frames))):
        with first.path.open("rb") as file:
            is_whole = isinstance(first, scans.ScanPage) or count_pages(file) == len(sheets)
        if is_whole:
            return pikepdf.open(first.path, access_mode=pikepdf.AccessMode.stream)
    pages = [{"file": str(s.path.absolute()), "range": str(n + 1)} for s, n in zip(sheets, frames, strict=True)]
    job = {"empty": "", "pages": pages, "outputFile": "-", "noWarn": "", "keepFilesOpen": "n"}
    return pikepdf.Job(job).create_pdf()


def _make_archival(pdf: Pdf, document: Document, has_foreign_pages: bool) -> bool:
    """Pages that came in may hold what PDF/A forbids, such as fonts that are not embedded. Then it is not claimed."""
    pdfa.prepare(pdf, FLAVOUR, output_intent=None if pdf.Root.get(Name.OutputIntents) else "sRGB")
    findings = pdfa.check(pdf, FLAVOUR).findings if has_foreign_pages else []
    # PDF/A-2 allows JPEG 2000. pikepdf reports only that it does not look into it.
    if causes := [found.message for found in findings if not found.message.startswith("JPEG 2000 images")]:
        log.warning(
            "the PDF of %s is not marked as PDF/A, because of the pages that came in: %s", document.name, causes[0]
        )
    return not causes
