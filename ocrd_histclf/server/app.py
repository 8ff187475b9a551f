"""The routes, and the server around them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, UploadFile
from fastapi.responses import HTMLResponse, JSONResponse, Response

from ocrd_histclf.api import Choice, Exporter, FolderExporter, InputError, PageExporter, PluginError
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.formats.xml import VERSION
from ocrd_histclf.pipeline import engine
from ocrd_histclf.pipeline.exporters import with_settings
from ocrd_histclf.pipeline.plan import Plan, stage_names
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.registry import Toolbox, registry
from ocrd_histclf.report.index import drop_html
from ocrd_histclf.report.pages import page_json
from ocrd_histclf.server.gate import guarded_app, listen
from ocrd_histclf.server.limits import Limits
from ocrd_histclf.server.service import Answer, Service, TooLarge

REFUSALS: dict[int | str, dict[str, Any]] = {
    413: {"description": "Too many bytes or pages"},
    422: {"description": "The file or a parameter cannot be used; `detail` says why"},
    503: {"description": "The queue is full"},
}
router = APIRouter()


def _service(request: Request) -> Service:
    return request.app.state.service


async def _only_upload(request: Request, file: UploadFile) -> UploadFile:
    if len((await request.form()).getlist("file")) > 1:
        raise InputError("send one file with each request")
    return file


Served = Annotated[Service, Depends(_service)]
Upload = Annotated[UploadFile, Depends(_only_upload)]


def _as_json(answer: Answer) -> dict[str, Any]:
    return answer.record.as_json() | ({"failures": answer.failures} if answer.failures else {})


@router.get("/", include_in_schema=False)
async def drop_page() -> HTMLResponse:
    return HTMLResponse(drop_html())


@router.get("/health")
async def health(service: Served) -> dict[str, Any]:
    """The version, each stage's method, and the limits."""
    methods = {stage: registry().resolve(stage, choice)[0].name for stage, choice in service.plan.items()}
    return {"version": VERSION, "methods": methods, "limits": asdict(service.limits)}


@router.post("/classify", responses=REFUSALS)
def classify(service: Served, file: Upload) -> JSONResponse:
    """The record of an image, a multi-page TIFF or a PDF, as `histclf classify --format jsonl` gives it."""
    return JSONResponse(_as_json(service.answer(file, ["classify"])))


@router.post("/binarize", responses={200: {"content": {"image/png": {}}}, **REFUSALS}, response_class=Response)
def binarize(service: Served, file: Upload) -> Response:
    """One page as a PNG with black ink."""
    return Response(service.answer(file, ["binarize"], single=True).pages[0].binary, media_type="image/png")


@router.post("/analyse", responses=REFUSALS)
def analyse(
    service: Served,
    file: Upload,
    form: Annotated[
        str, Query(alias="format", description="json, text, page, or an exporter. PAGE and ALTO hold one page.")
    ] = "json",
    stages: Annotated[
        str | None, Query(description="With commas; by default those the server was started with.")
    ] = None,
    preview: Annotated[bool, Query(description="Add a JPEG of each page, as a data URL.")] = False,
    base_url: Annotated[
        str | None, Query(description="For iiif and dfg: where the ZIP's files will be served.")
    ] = None,
) -> Response:
    """The record, with each page's regions, lines, text and stamps under `layout`; or the file in another format."""
    exporter = None if form in ("json", "page") else _exporter(form, base_url)
    chosen = stage_names(stages or service.plan.keys() - {"binarize"}) + (["recognize"] if form == "text" else [])
    single = form == "page" or (isinstance(exporter, PageExporter) and form != "text")
    answer = service.answer(file, chosen, single, preview, None if isinstance(exporter, PageExporter) else exporter)
    if form == "json":
        content = _as_json(answer)
        for entry, result in zip(content["pages"], answer.pages, strict=True):
            entry |= {"layout": page_json(result.page)} | ({"preview": result.preview} if preview else {})
        return JSONResponse(content)
    if answer.failures:
        raise InputError("; ".join(answer.failures))
    pages = [result.page for result in answer.pages]
    if exporter is None:
        return Response(page_xml(pages[0], pages[0].image), media_type="application/xml")
    body = b"\f".join(map(exporter.export_page, pages)) if isinstance(exporter, PageExporter) else answer.exported
    kind = "application/zip" if isinstance(exporter, FolderExporter) else exporter.media_type
    return Response(body, media_type="application/xml" if form == "alto" else kind)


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
