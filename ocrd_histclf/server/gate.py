"""The guards that `serve` and `review` share: allowed hosts, other sites' requests, limits, and errors as JSON."""

import asyncio
import logging
import socket
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from ipaddress import ip_address
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ocrd_histclf.api import HistclfError, InputError
from ocrd_histclf.formats.xml import VERSION
from ocrd_histclf.server.limits import Limits

log = logging.getLogger(__name__)
SILENCE = 30
"""Seconds that an upload may stall before it loses its place in the queue."""


class Gate:
    """Refuses requests before reading them. It runs in the event loop alone, so its count needs no lock."""

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self.app, self.limits, self.admitted = app, limits, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method", "GET") in ("GET", "HEAD"):
            return await self.app(scope, receive, send)
        if refusal := self._refusal(Headers(scope=scope)):
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send)
        self.admitted += 1
        try:
            await self.app(scope, self._bounded(receive), send)
        finally:
            self.admitted -= 1

    def _too_large(self, size: int) -> HTTPException | None:
        if size > self.limits.megabytes * 1e6:
            return HTTPException(413, f"the request is larger than the limit of {self.limits.megabytes:g} MB")
        return None

    def _refusal(self, headers: Headers) -> HTTPException | None:
        # Older browsers send only the origin. Behind a proxy, that need not be the host, so it counts second.
        origin = headers.get("origin", "").rpartition("://")[2]
        site = headers.get("sec-fetch-site") or ("cross-site" if origin not in ("", headers.get("host")) else "")
        if site in ("cross-site", "same-site"):
            return HTTPException(403, "pages of other web sites may not use this server")
        if self.admitted >= self.limits.queue:
            return HTTPException(503, "the queue is full: try again shortly", {"Retry-After": "2"})
        return self._too_large(int(headers.get("content-length", 0)))

    def _bounded(self, receive: Receive) -> Receive:
        """A body may come without a stated length, so its bytes are counted too."""
        size, is_complete = 0, False

        async def counted() -> MutableMapping[str, Any]:
            nonlocal size, is_complete
            if is_complete:  # a streamed answer listens for the client's leaving, however long it takes
                return await receive()
            try:
                message = await asyncio.wait_for(receive(), SILENCE)
            except TimeoutError as error:
                raise HTTPException(408, f"the upload stalled for {SILENCE} seconds") from error
            size, is_complete = size + len(message.get("body", b"")), not message.get("more_body")
            if refusal := self._too_large(size):
                raise refusal
            return message

        return counted


def cause_of(error: Exception) -> str:
    """What a client is told. A failure of the server's own goes to its log."""
    if isinstance(error, RequestValidationError):
        detail = "; ".join(f"{' '.join(map(str, found['loc']))}: {found['msg']}" for found in error.errors())
    elif isinstance(error, InputError):
        detail = str(error)
    else:
        log.error("%s", error)
        detail = "a method or model of the server failed: see its log"
    return detail.encode(errors="replace").decode()


def guarded_app(
    title: str, router: APIRouter, limits: Limits, hosts: Sequence[str], statuses: Mapping[type[Exception], int]
) -> FastAPI:
    """An `InputError` is answered with 422, unless `statuses` has its class."""

    async def explain(_: Request, error: Exception) -> JSONResponse:
        is_ours = not isinstance(error, InputError | RequestValidationError)
        return JSONResponse({"detail": cause_of(error)}, 500 if is_ours else statuses.get(type(error), 422))

    # FastAPI's documentation pages load scripts from the internet, so only the schema is served.
    app = FastAPI(title=title, version=VERSION, docs_url=None, redoc_url=None)
    app.include_router(router)
    app.add_exception_handler(HistclfError, explain)
    app.add_exception_handler(RequestValidationError, explain)
    app.add_middleware(Gate, limits=limits)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    return app


def listen(host: str, port: int, make_app: Callable[[Sequence[str]], FastAPI]) -> None:
    """Serve until the process is interrupted. `make_app` is given the allowed hosts."""
    with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        address, port = listener.getsockname()[:2]
        name = f"[{host}]" if ":" in host else host
        # A web site whose name was pointed at this machine must not reach a server that is meant to be private.
        app = make_app(("localhost", "127.0.0.1", name) if ip_address(address).is_loopback else ("*",))
        log.info("Serving on http://%s:%d/", name, port)
        uvicorn.Server(uvicorn.Config(app, log_config=None)).run([listener])
