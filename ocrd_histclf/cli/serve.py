"""`histclf serve`: the models behind HTTP."""

from typing import Any

import click

from ocrd_histclf.cli.pipeline_options import plan_options
from ocrd_histclf.server.limits import Limits


@click.command("serve")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Other addresses expose the server, which has no login."
)
@click.option("--port", default=8000, type=click.IntRange(0, 65535), show_default=True)
@click.option(
    "--max-megabytes",
    "megabytes",
    default=Limits.megabytes,
    type=click.FloatRange(0, min_open=True),
    show_default=True,
    help="Of a request.",
)
@click.option(
    "--max-megapixels",
    "megapixels",
    default=Limits.megapixels,
    type=click.FloatRange(0, min_open=True),
    show_default=True,
    help="Of a page.",
)
@click.option(
    "--max-pages", "pages", default=Limits.pages, type=click.IntRange(1), show_default=True, help="In a request."
)
@click.option(
    "--max-queue",
    "queue",
    default=Limits.queue,
    type=click.IntRange(1),
    show_default=True,
    help="Requests at work or waiting.",
)
@plan_options
def command(host: str, port: int, megabytes: float, megapixels: float, pages: int, queue: int, **rest: Any) -> None:
    """Keep the models loaded behind an HTTP API and a page to drop an image on."""
    from ocrd_histclf.server.app import serve  # FastAPI would slow down `histclf --help`

    serve(host, port, Limits(megabytes, megapixels, pages, queue), **rest)
