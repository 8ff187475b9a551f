"""The routes, and the server around them."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, Query, Request, UploadFile
from fastapi.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.background import BackgroundTask

from ocrd_histclf.api import (
    Choice,
    Exporter,
    FolderExporter,
    HistclfError,
    InputError,
    PageExporter,
    PluginError,
)
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.formats.xml import VERSION
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.exporters import with_settings
from ocrd_histclf.pipeline.plan import Plan, stage_names
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Toolbox, registry
from ocrd_histclf.report.index import upload_html
from ocrd_histclf.report.pages import page_json
from ocrd_histclf.server import models
from ocrd_histclf.server.gate import cause_of, guarded_app, listen
from ocrd_histclf.server.limits import Limits
from ocrd_histclf.server.service import Answer, Service, TooLarge, zipped

REFUSALS: dict[int | str, dict[str, Any]] = {
    403: {"model": models.Error, "description": "A page of another web site sent it"},
    413: {"model": models.Error, "description": "Too many bytes or pages"},
    422: {"model": models.Error, "description": "The file or a parameter cannot be used"},
    503: {"model": models.Error, "description": "The queue is full; see `Retry-After`"},
}
ZIP, JSON_LINES = "application/zip", "application/x-ndjson"
router = APIRouter()


class File(NamedTuple):
    name: str
    media_type: str
    content: bytes


class JsonLines(StreamingResponse):
    media_type = JSON_LINES


def _answers(*media_types: str) -> dict[int | str, dict[str, Any]]:
    content = {kind: {"schema": {"type": "string", "contentMediaType": kind}} for kind in media_types}
    return {200: {"content": content}, **REFUSALS}


def _service(request: Request) -> Service:
    return request.app.state.service


async def _only_upload(request: Request, file: UploadFile) -> UploadFile:
    if len((await request.form()).getlist("file")) > 1:
        raise InputError("send one file with each request")
    return file


Served = Annotated[Service, Depends(_service)]
Upload = Annotated[UploadFile, Depends(_only_upload)]
Stages = Annotated[str | None, Query(description="With commas; by default those the server was started with.")]
Preview = Annotated[bool, Query(description="Add a JPEG of each page, as a data URL.")]
PageNumber = Annotated[int | None, Query(ge=1, description="Only this page of the file.")]


@router.get("/", include_in_schema=False)
async def upload_page(service: Served) -> HTMLResponse:
    return HTMLResponse(upload_html(asdict(service.limits)))


@router.get("/health")
async def health(service: Served) -> models.Health:
    """The version, each stage's method, and the limits."""
    methods = {stage: registry().resolve(stage, choice)[0].name for stage, choice in service.plan.items()}
    return models.Health(version=VERSION, methods=methods, limits=service.limits)


@router.post("/classify", response_model=models.Record, responses=REFUSALS)
def classify(service: Served, file: Upload, page: PageNumber = None) -> JSONResponse:
    """The record of an image, a multi-page TIFF or a PDF, as `histclf classify --format jsonl` gives it."""
    return JSONResponse(_record(service.answer(file, ["classify"], page=page)))


@router.post("/binarize", responses=_answers("image/png"), response_class=Response)
def binarize(service: Served, file: Upload, page: PageNumber = None) -> Response:
    """One page as a PNG with black ink."""
    return Response(service.answer(file, ["binarize"], single=True, page=page).pages[0].binary, media_type="image/png")


@router.post("/image", responses=_answers("image/jpeg"), response_class=Response)
def image(service: Served, file: Upload, page: Annotated[int, Query(ge=1)] = 1) -> Response:
    """One page as a JPEG, in the pixels that all coordinates refer to."""
    return Response(service.image(file, page), media_type="image/jpeg")


@router.post(
    "/analyse",
    response_model=models.Analysis,
    responses=_answers("text/plain", "text/html", "application/xml", "application/pdf", ZIP),
)
def analyse(
    service: Served,
    file: Upload,
    form: Annotated[
        str,
        Query(alias="format", description="json, text, page, or an exporter. Several XML pages are zipped."),
    ] = "json",
    stages: Stages = None,
    preview: Preview = False,
    page: PageNumber = None,
    base_url: Annotated[
        str | None, Query(description="For iiif and dfg: where the ZIP's files will be served.")
    ] = None,
) -> Response:
    """The record, with each page's regions, lines, text and stamps under `layout`; or the file in another format."""
    exporter = None if form in ("json", "page") else _exporter(form, base_url)
    whole = None if isinstance(exporter, PageExporter) else exporter
    answer = service.answer(file, _stages(service, stages, [form]), preview=preview, exporter=whole, page=page)
    if form == "json":
        return JSONResponse(_analysis(answer))
    if answer.failures:
        raise InputError("; ".join(answer.failures))
    made = _file(answer, form, exporter)
    disposition = f"attachment; filename*=UTF-8''{quote(made.name, safe='', errors='replace')}"
    return Response(made.content, media_type=made.media_type, headers={"Content-Disposition": disposition})


@router.post(
    "/analyse/progress",
    response_class=JsonLines,
    responses={200: {"model": models.Progress | models.Result | models.Error}, **REFUSALS},
)
def analyse_with_progress(
    service: Served,
    file: Upload,
    stages: Stages = None,
    preview: Preview = False,
    files: Annotated[
        str, Query(description="With commas: text, page, alto or hocr, of the pages that were read.")
    ] = "",
) -> Response:
    """JSON lines: `Progress` at the start and after each page, and last the `Result` or an `Error`."""
    exporters = {form: None if form == "page" else _exporter(form, None) for form in filter(None, files.split(","))}
    if whole := [form for form, exporter in exporters.items() if not isinstance(exporter, PageExporter | None)]:
        raise InputError(f"query files: {whole[0]} is not a format of single pages: use /analyse?format={whole[0]}")
    steps = service.steps(file, _stages(service, stages, exporters), preview=preview)
    first = next(steps)  # a file that cannot be opened is still refused by its status

    def as_json(step: models.Progress | Answer) -> dict[str, Any]:
        if isinstance(step, models.Progress):
            return step.model_dump()
        made = {form: _file(step, form, exporter) for form, exporter in exporters.items()}
        packed = [{**f._asdict(), "format": form, "content": b64encode(f.content).decode()} for form, f in made.items()]
        return {"result": _analysis(step), "files": packed}

    def lines() -> Iterator[str]:
        try:
            yield from (f"{json.dumps(as_json(step))}\n" for step in chain([first], steps))
        except HistclfError as error:
            yield f"{json.dumps({'detail': cause_of(error)})}\n"

    return JsonLines(lines(), background=BackgroundTask(steps.close))


def _stages(service: Service, stages: str | None, forms: Iterable[str]) -> list[str]:
    return stage_names(stages or service.plan.keys() - {"binarize"}) + (["recognize"] if "text" in forms else [])


def _record(answer: Answer) -> dict[str, Any]:
    return answer.record.as_json() | ({"failures": answer.failures} if answer.failures else {})


def _analysis(answer: Answer) -> dict[str, Any]:
    content = _record(answer)
    for entry, result in zip(content["pages"], answer.pages, strict=True):
        entry |= {"layout": page_json(result.page)} | ({"preview": result.preview} if result.preview else {})
    return content


def _file(answer: Answer, form: str, exporter: Exporter | None) -> File:
    """Without an exporter, PAGE. Several pages are zipped, but those of text are joined by form feeds."""
    name, pages = answer.record.document, [result.page for result in answer.pages]
    if isinstance(exporter, FolderExporter):
        return File(f"{name}.{form}.zip", ZIP, answer.exported)
    if exporter is not None and not isinstance(exporter, PageExporter):
        return File(name + exporter.suffix, exporter.media_type, answer.exported)
    export = exporter.export_page if exporter else lambda page: page_xml(page, page.image)
    contents = list(map(export, pages))
    suffix, kind = f".{form}.xml", "application/xml"
    if exporter and form != "alto":
        suffix, kind = exporter.suffix, exporter.media_type
    if form == "text" or len(pages) == 1:
        return File(name + suffix, kind, b"\f".join(contents))
    names = (f"{page.number:04}{suffix}" for page in pages)
    return File(f"{name}.{form}.zip", ZIP, zipped(zip(names, contents, strict=True)))


def _exporter(name: str, base_url: str | None) -> Exporter:
    try:
        registry().method("export", name or "?")
    except PluginError as error:
        raise InputError(f"query format: {error}, json, page") from error
    return Toolbox()("export", *with_settings([Choice(name)], {}, base_url))  # the workers' own would keep each URL


def create_app(service: Service, hosts: Sequence[str] = ("*",)) -> FastAPI:
    app = guarded_app("histclf", router, service.limits, hosts, {TooLarge: 413})
    app.state.service = service
    return app


def serve(host: str, port: int, limits: Limits, plan: Plan, device: str, jobs: int) -> None:
    workers = Workers(device, jobs, pages=limits.queue * limits.pages + 1)
    engine.prepare(plan, workers.tools)
    with workers:
        listen(host, port, lambda hosts: create_app(Service(workers, plan, limits), hosts))
