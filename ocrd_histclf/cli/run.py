"""`histclf run`: a whole collection in one pass."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.cli import options
from ocrd_histclf.cli.pipeline_options import plan_options
from ocrd_histclf.pipeline.exporters import with_settings
from ocrd_histclf.pipeline.failures import Incomplete
from ocrd_histclf.pipeline.run import run


@click.command("run")
@options.documents
@options.output
@click.option("--link", is_flag=True, help="Link to the original images instead of copying them.")
@click.option("--export", metavar="NAME,NAME", multiple=True, help="Formats to write besides ALTO and text.")
@options.base_url
@options.download
@click.option("--split-openings", is_flag=True, help="Make two pages of each scan that shows two.")
@options.overwrite
@partial(plan_options, exports=True)
def command(output: Path, export: tuple[str, ...], base_url: str | None, settings: dict[str, str], **rest: Any) -> None:
    """Take a collection through all stages, with a report.

    Writes a workspace for each of DOCUMENTS, documents.csv and index.html. A document is a folder of images, an image,
    a multi-page TIFF, a PDF or a METS file. After an interruption, the same command does the rest.
    """
    report = output / "index.html"
    try:
        run(output=output, export=with_settings(export, settings, base_url), **rest)
    except Incomplete as error:
        raise click.ClickException(f"{error}. Open {report}" if report.exists() else str(error)) from error
    click.echo(f"Open {report}", err=True)
