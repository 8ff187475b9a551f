"""Documents to export whose layouts or scans are on a server."""

from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.pipeline.downloads import with_pages_fetched
from ocrd_histclf.pipeline.export.sources import StoredDocument, StoredPage
from ocrd_histclf.remote import Download
from ocrd_histclf.remote.documents import document_of, fetch_layouts, open_listing
from ocrd_histclf.runtime.failures import Failure, attempt


def open_remote(source: Path | str, group: str | None, limits: Download, scans: bool) -> StoredDocument | None:
    """None if the source needs nothing from a server. The images are fetched only with `scans`."""
    if not (listing := open_listing(source, limits, group=group)):
        return None
    if not any(page.layout or page.local_layout for page in listing.pages):
        raise InputError(f"{source} links no PAGE, ALTO or hOCR files: `histclf run --download` reads its images")
    document = document_of(listing, limits)
    pairs = zip(listing.pages, document.pages, strict=True)
    wanted = {page.id: (page.layout, scan.path.stem) for page, scan in pairs if page.layout and not page.local_layout}
    layouts = dict(fetch_layouts(wanted.values(), limits))
    if scans:
        [document] = with_pages_fetched([document], limits)
    pages = []
    for number, (page, scan) in enumerate(zip(listing.pages, document.pages, strict=True), 1):
        layout = layouts[wanted[page.id]] if page.id in wanted else page.local_layout
        if scans and scan.fetch and isinstance(failure := attempt(scan.fetch), Failure):
            layout = failure
        pages.append(
            StoredPage(
                page.id,
                number,
                None if isinstance(layout, Failure) else layout,
                scan if scan.path.is_file() or (page.images and not scans) else None,
                page.label.strip(" -"),
                layout.cause if isinstance(layout, Failure) else "",
                is_remote=page.id in wanted,
            )
        )
    return StoredDocument(listing.name, listing.mets, tuple(pages), listing.mets)
