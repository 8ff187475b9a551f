"""`histclf serve`: the models behind HTTP."""

from collections.abc import Callable
from typing import Any

import click

from ocrd_histclf.cli.pipeline_options import plan_options
from ocrd_histclf.server.limits import Limits


def _limit(name: str, kind: click.ParamType, text: str) -> Callable[[Any], Any]:
    return click.option(f"--max-{name}", name, default=getattr(Limits, name), type=kind, help=text)


@click.command("serve", context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="Other addresses expose the server, which has no login.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="0 takes a free one.")
@_limit("megabytes", click.FloatRange(0, min_open=True), "Of a request.")
@_limit("megapixels", click.FloatRange(0, min_open=True), "Of a page.")
@_limit("pages", click.IntRange(1), "In a request.")
@_limit("queue", click.IntRange(1), "Requests at work or waiting.")
@plan_options
def command(host: str, port: int, megabytes: float, megapixels: float, pages: int, queue: int, **rest: Any) -> None:
    """Serve an HTTP API, and a page to drop an image on."""
    from ocrd_histclf.server.app import serve  # FastAPI would slow down `histclf --help`

    serve(host, port, Limits(megabytes, megapixels, pages, queue), **rest)
