"""Refuses requests past the limits before reading them."""

import asyncio
from collections.abc import MutableMapping
from typing import Any

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ocrd_histclf.server.limits import Limits

SILENCE = 30
"""Seconds that an upload may stall before it loses its place in the queue."""


class Gate:
    """ASGI middleware. It runs in the event loop alone, so its count needs no lock."""

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self.app, self.limits, self.admitted = app, limits, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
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
        if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return HTTPException(403, "pages of other web sites may not use this server")
        if self.admitted >= self.limits.queue:
            return HTTPException(503, "the queue is full: try again shortly", {"Retry-After": "2"})
        return self._too_large(int(headers.get("content-length", 0)))

    def _bounded(self, receive: Receive) -> Receive:
        """A body may come without a stated length, so its bytes are counted too."""
        size = 0

        async def counted() -> MutableMapping[str, Any]:
            nonlocal size
            try:
                message = await asyncio.wait_for(receive(), SILENCE)
            except TimeoutError as error:
                raise HTTPException(408, f"the upload stalled for {SILENCE} seconds") from error
            size += len(message.get("body", b""))
            if refusal := self._too_large(size):
                raise refusal
            return message

        return counted
