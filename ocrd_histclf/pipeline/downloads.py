"""Opens the documents that a user names, on this computer or, where that is permitted, on a server."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ocrd_histclf.api.errors import OnlyUrls
from ocrd_histclf.domain import DocumentSource, PageSource
from ocrd_histclf.formats.documents import open_document
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.remote import Download, as_source

Permission = Download | bool
"""True permits downloads within the usual limits."""


def limits_of(download: Permission) -> Download | None:
    return Download() if download is True else download or None


def open_source(source: Path | str, download: Permission = False, small: bool = False) -> DocumentSource:
    """A remote page is fetched when it is read, or by `fetched`. `small` images suffice to classify it."""
    if not (limits := limits_of(download)):
        try:
            return open_document(source)
        except OnlyUrls as error:
            raise OnlyUrls(f"{error}, or add --download to this command") from error
    from ocrd_histclf.remote.documents import open_remote

    return open_remote(source, limits, small)


def open_documents(
    sources: Iterable[Path | str], progress: Progress, download: Permission = False, small: bool = False
) -> list[DocumentSource]:
    """The documents that can be opened. The others are reported."""
    named = map(as_source, sources)
    return [document for source in named for document in progress.attempt(source, open_source, source, download, small)]


def fetched(pages: Iterable[PageSource], download: Permission) -> dict[PageSource, PageSource]:
    """Fetch the remote ones, and give what stands for each of them from now on."""
    remote = list(dict.fromkeys(page for page in pages if page.fetch))
    if not (remote and (limits := limits_of(download))):
        return {}
    from ocrd_histclf.remote.documents import fetch_images

    done = {}
    with Progress().start(len(remote), "downloading") as progress:
        for page, result in fetch_images(remote, limits):
            done[page] = result
            progress.advance()
    return done


def with_pages_fetched(documents: Sequence[DocumentSource], download: Permission) -> list[DocumentSource]:
    if not (done := fetched((page for document in documents for page in document.pages), download)):
        return list(documents)
    return [replace(document, pages=tuple(done.get(page, page) for page in document.pages)) for document in documents]
