"""The review's routes. All that is not under /api is the report and the files that it links to."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi import Path as Part
from fastapi.responses import FileResponse, HTMLResponse, Response

from ocrd_histclf.api import InputError
from ocrd_histclf.domain.decisions import Decision
from ocrd_histclf.domain.taxonomy import name_of
from ocrd_histclf.formats.decisions import Conflict, pending, save_decisions
from ocrd_histclf.pipeline.search.index import complete_index
from ocrd_histclf.pipeline.search.query import Search, is_current
from ocrd_histclf.pipeline.workspace.collection import read_unopened, require_collection
from ocrd_histclf.pipeline.workspace.state import IMAGE, UNOPENED, workspaces
from ocrd_histclf.pipeline.workspace.values import known_labels
from ocrd_histclf.report.index import review_html
from ocrd_histclf.review import images, models, views
from ocrd_histclf.review.saving import Writer, check_own_files, decisions_of
from ocrd_histclf.review.views import NotFound, Stored
from ocrd_histclf.runtime.failures import Failure, attempt
from ocrd_histclf.runtime.files import STATE, inside, write_state
from ocrd_histclf.server.gate import guarded_app, listen
from ocrd_histclf.server.limits import Limits

LIMITS = Limits(megabytes=2)
PATIENCE = 0.25
"""Seconds that the answer to a saved decision waits for the result files."""
HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
}
"""The report's data are scripts, which another site could otherwise include and so read."""
REFUSALS: dict[int | str, dict[str, Any]] = {
    409: {"description": "The document was changed since that revision; nothing was saved"},
    422: {"description": "A value cannot be used; `detail` says why, and nothing was saved"},
}
PICTURE: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"image/jpeg": {}}}}}
router = APIRouter()


@dataclass(frozen=True)
class Review:
    output: Path
    images: Sequence[Path]
    writer: Writer

    @property
    def roots(self) -> list[Path]:
        return [self.output, *self.images]

    def documents(self, problems: list[str] | None = None) -> list[Stored]:
        """Those that can be read. The causes of the others are added to `problems`."""
        found = [attempt(views.stored_of, folder) for folder in workspaces(self.output)]
        if problems is not None:
            problems += [item.cause for item in found if isinstance(item, Failure)]
        return [item for item in found if not isinstance(item, Failure)]

    def save(self, stored: Stored, decisions: Sequence[Decision], revision: int) -> models.Saved:
        check_own_files(self.output)
        inside(stored.folder, stored.folder / STATE / "decisions.lock")
        try:
            saved = save_decisions(stored.folder, decisions, revision)
        except OSError as error:
            raise InputError(f"nothing was saved: {error.strerror}") from error
        self.writer.write(PATIENCE)
        is_written = stored.folder not in pending(self.output)
        return models.Saved(revision=saved[0].revision, keys=[decision.key for decision in saved], written=is_written)


def _review(request: Request) -> Review:
    return request.app.state.review


Reviewed = Annotated[Review, Depends(_review)]


def _stored(review: Reviewed, name: str) -> Stored:
    return views.open_stored(review.output, name)


Document = Annotated[Stored, Depends(_stored)]
Count = Annotated[int, Query(ge=0)]
Index = Annotated[int, Part(ge=0, le=10**6)]


@router.get("/api/collection")
def collection(
    review: Reviewed, offset: Count = 0, limit: Annotated[int | None, Query(ge=0)] = None
) -> models.Collection:
    """The documents, the most doubtful first, and the inputs that failed."""
    problems = list(review.writer.problems)
    documents = review.documents(problems)
    labels = known_labels(document.note for document in documents)
    failed = views.encodable(read_unopened(review.output))
    return models.Collection(
        title=views.encodable(review.output.name),
        labels={
            task: [models.Label(label=label, name=name_of(label)) for label in own] for task, own in labels.items()
        },
        total=len(documents),
        documents=sorted((document.summary for document in documents), key=views.by_doubt)[offset:][:limit],
        failed=[models.FailedInput(input=path, cause=cause) for path, cause in failed.items()],
        problems=views.encodable(problems),
    )


@router.delete("/api/failed", status_code=204)
def dismiss(review: Reviewed, path: Annotated[str, Query(alias="input")]) -> None:
    """Take an input that failed off the list, such as a stray file."""
    check_own_files(review.output)
    left = {other: cause for other, cause in read_unopened(review.output).items() if views.encodable(other) != path}
    write_state(review.output / UNOPENED, left)


@router.get("/api/documents/{name}")
def document(review: Reviewed, stored: Document) -> models.DocumentView:
    """Its fields with the machine's reasons, its pages, and the most similar documents that have been checked."""
    return views.document_view(stored, review.documents())


@router.post("/api/documents/{name}/decisions", responses=REFUSALS)
def decide(review: Reviewed, stored: Document, changes: models.Changes) -> models.Saved:
    """Confirm or correct. All changes are on the disk when this answers, or none is."""
    is_on_pages = all(change.page is not None for change in changes.changes)
    known = {} if is_on_pages else known_labels(document.note for document in review.documents())
    return review.save(stored, decisions_of(stored, changes.changes, known), changes.revision)


@router.post("/api/documents/{name}/undo", responses=REFUSALS)
def undo(review: Reviewed, stored: Document, undoing: models.Undoing) -> models.Saved:
    """Go back to the machine's values."""
    if (absent := set(undoing.keys) - stored.decisions.keys()) and undoing.revision == stored.revision:
        raise InputError(f"there is no decision {min(absent)!r} to undo")
    decisions = (stored.decisions[key] for key in undoing.keys if key in stored.decisions)
    undone = [Decision(d.field, None, d.machine, d.place, d.key, undo=True) for d in decisions]
    return review.save(stored, undone, undoing.revision)


@router.get("/api/documents/{name}/pages/{key}")
def page(review: Reviewed, stored: Document, key: str) -> models.PageView:
    """Its lines and stamps, and where its image is."""
    url, found = f"/api/documents{stored.url}pages/{quote(key)}", attempt(images.find_image, stored, key, review.roots)
    reduced = found.cause if isinstance(found, Failure) else found[1]
    image = {"tiles": f"{url}/tiles/", "whole": f"{url}/image.jpg", "tile_size": images.TILE, "reduced": reduced}
    return views.page_view(stored, key, views.encodable(image))


@router.get("/api/documents/{name}/pages/{key}/image.jpg", **PICTURE)
def image(review: Reviewed, stored: Document, key: str) -> Response:
    return Response(images.whole_image(stored, key, review.roots), media_type="image/jpeg")


@router.get("/api/documents/{name}/pages/{key}/tiles/{level}/{column}_{row}.{kind}", **PICTURE)
def tile(
    review: Reviewed, stored: Document, key: str, level: Index, column: Index, row: Index, kind: Literal["jpg", "png"]
) -> Response:
    content = images.tile(stored, key, review.roots, level, column, row, f".{kind}")
    return Response(content, media_type="image/png" if kind == "png" else "image/jpeg")


@router.get("/api/search")
def search(
    review: Reviewed,
    q: Annotated[str, Query(max_length=2000, description='Words, prefix* and "a phrase".')],
    document: str | None = None,
    offset: Annotated[int, Query(ge=0, description="In pages.")] = 0,
    limit: Annotated[int, Query(ge=1, le=500, description="In pages.")] = 50,
) -> models.Hits:
    check_own_files(review.output)
    if not is_current(review.output):
        complete_index(review.output)
    found, end = Search(review.output, q, document), offset + limit
    hits = [models.Hit(**hit._asdict()) for hit in found.hits(offset, end, boxes=True)]
    return models.Hits(pages=len(found.pages), next=end if end < len(found.pages) else None, hits=hits)


@router.get("/", include_in_schema=False)
@router.get("/index.html", include_in_schema=False)
def report(review: Reviewed) -> HTMLResponse:
    """The report with its forms, in place of the folder's own."""
    return HTMLResponse(review_html(review.output.name))


@router.get("/{name:path}", include_in_schema=False)
def file(review: Reviewed, name: str) -> FileResponse:
    """Hidden files are not served, and no file may run as a page of this server."""
    path, parts = review.output / name, name.split("/")
    roots = review.roots if parts[1:2] == [IMAGE] else [review.output]
    is_plain = "\0" not in name and all(part and not part.startswith(".") for part in parts)
    if not is_plain or attempt(images.is_readable, path, roots) is not True:
        raise NotFound(f"there is no file {name}")
    return FileResponse(
        path, headers={"Content-Security-Policy": "sandbox allow-downloads"} if path.suffix != ".pdf" else {}
    )


def create_app(output: Path, scans: Sequence[Path] = (), hosts: Sequence[str] = ("*",)) -> FastAPI:
    """`scans` are the folders outside `output` that linked scans may be read from."""
    output = require_collection(output).resolve()
    check_own_files(output)
    review = Review(output, scans, Writer(output, scans))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with review.writer:
            yield

    async def add_headers(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await answer(request)
        response.headers.update(HEADERS | {"Cache-Control": "no-cache"})
        return response

    app = guarded_app("histclf review", router, LIMITS, hosts, {NotFound: 404, Conflict: 409})
    app.state.review, app.router.lifespan_context = review, lifespan
    app.middleware("http")(add_headers)
    return app


def review(output: Path, port: int, scans: Sequence[Path] = ()) -> None:
    listen("127.0.0.1", port, lambda hosts: create_app(output, scans, hosts))
