"""Groups an unlabelled collection by k-means, on the vectors that a classifier's `embed` gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from ocrd_histclf.api import Embedder, InputError
from ocrd_histclf.domain import DocumentSource, PageSource
from ocrd_histclf.formats.documents import list_documents
from ocrd_histclf.pipeline import engine, stages
from ocrd_histclf.pipeline.classify import stretches
from ocrd_histclf.pipeline.downloads import Permission, fetched, open_documents
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Choice, Toolbox
from ocrd_histclf.remote import identity
from ocrd_histclf.report.groups import Tile, jpeg, members_csv, sheets
from ocrd_histclf.runtime.outputs import OutputFolder

THUMBNAIL = 220
MOST_CLUSTERS = 12
"""The most that are tried when their number is not given."""


@dataclass(frozen=True, eq=False)
class Member:
    document: DocumentSource
    vector: np.ndarray
    picture: bytes


def members_of(paths: Sequence[Path | str]) -> list[Path | str]:
    """The documents meant: one folder alone is the collection itself."""
    if len(paths) != 1 or not Path(paths[0]).is_dir() or Path(paths[0], "mets.xml").is_file():
        return list(paths)
    return [*list_documents(Path(paths[0]))]


def k_means(vectors: np.ndarray, count: int | None, seed: int = 0) -> list[list[int]]:
    """Row indices by cluster, the largest first and each with its most typical member first.

    Without `count`, the number of clusters is the one with the best silhouette.
    """
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    spread = vectors.std(axis=0)
    rows = (vectors - vectors.mean(axis=0)) / (spread + 0.1 * spread.mean() + 1e-9)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
    distinct = len(np.unique(rows, axis=0))
    counts = [min(count, distinct)] if count else range(2, min(MOST_CLUSTERS, distinct - 1) + 1) or [distinct]
    fits = [KMeans(k, n_init=5, random_state=seed).fit(rows) for k in counts]
    if len(fits) > 1:
        fits.sort(key=lambda fit: -silhouette_score(rows, fit.labels_, sample_size=2000, random_state=seed))
    labels, order = fits[0].labels_, np.argsort(fits[0].transform(rows).min(axis=1), kind="stable")
    return sorted((order[labels[order] == label].tolist() for label in np.unique(labels)), key=len, reverse=True)


def _describe(choice: Choice, tools: Toolbox, source: PageSource) -> tuple[np.ndarray, bytes]:
    scan, page = stages.for_classifier(*engine.load_page(source))
    picture = jpeg(scan.scaled(THUMBNAIL / max(scan.width, scan.height), scan.coloured))
    return tools.need(Embedder, choice).embed([(scan, page)])[0], picture


def _embed_documents(
    documents: Sequence[DocumentSource],
    sample: int,
    choice: Choice,
    device: str,
    jobs: int,
    progress: Progress,
    download: Permission,
) -> list[Member]:
    samples = [[stretch[0] for stretch in stretches(document.pages, sample)] for document in documents]
    sources = [source for chosen in samples for source in chosen]
    workers, members = Workers(device, jobs, len(sources)), []
    if not isinstance(workers.tools("classify", choice), Embedder):
        raise InputError("this classifier does not describe pages as vectors, so it cannot be used for clustering")
    done = fetched(sources, download)
    with workers, progress.start(len(sources)):
        results = workers.map(partial(_describe, choice), [done.get(source, source) for source in sources])
        for document, chosen in zip(documents, samples, strict=True):
            own = progress.successes(islice(results, len(chosen)), lambda source: source)
            seen = [result for _, result in own]
            if seen:
                members.append(Member(document, np.mean([vector for vector, _ in seen], axis=0), seen[0][1]))
    return members


def _location(source: DocumentSource | PageSource) -> str:
    return source.url or str(source.path.absolute())


def cluster_collection(
    paths: Sequence[Path | str],
    output: Path,
    count: int | None,
    pages: bool,
    sample: int,
    choice: Choice,
    device: str,
    jobs: int,
    overwrite: bool = False,
    download: Permission = False,
) -> int:
    """Write `clusters.csv`, `index.html` and `contact-sheet.png`, and give the number of clusters."""
    progress = Progress()
    sources = [source for source in members_of(paths) if identity(source) != output.resolve()]
    documents = open_documents(sources, progress, download, small=True)
    if pages:
        documents = [replace(d, name=f"{d.name}/{page.id}", pages=(page,)) for d in documents for page in d.pages]
    if len(documents) < max(2, count or 0):
        raise InputError(
            f"{len(documents)} documents are too few for {count or 2} clusters; --pages groups single pages"
        )
    members = _embed_documents(documents, sample, choice, device, jobs, progress, download)
    clusters = k_means(np.array([member.vector for member in members]), count) if members else []
    named = {f"cluster-{number:02}": [members[k] for k in found] for number, found in enumerate(clusters, 1)}
    rows = (
        [member.document.name, _location(member.document.pages[0] if pages else member.document), name]
        for name, found in named.items()
        for member in found
    )
    files = sheets("Clusters", {k: [Tile(m.document.name, m.picture) for m in found] for k, found in named.items()})
    for name, content in {"clusters.csv": members_csv(["document", "path", "cluster"], rows), **files}.items():
        OutputFolder(output, overwrite).write(name, content)
    progress.raise_failures()
    return len(clusters)
