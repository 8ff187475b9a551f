"""`histclf run`: a whole collection in one pass."""

from pathlib import Path
from typing import Any

import click

from ocrd_histclf.cli import options
from ocrd_histclf.cli.pipeline_options import plan_options
from ocrd_histclf.pipeline.run import run


@click.command("run")
@click.argument("documents", nargs=-1, required=True, type=options.PATH)
@options.output
@click.option("--link", is_flag=True, help="Link to the original images instead of copying them.")
@plan_options
def command(output: Path, **rest: Any) -> None:
    """Take DOCUMENTS through the stages: a workspace for each, documents.csv and index.html.

    A document is a folder of images, an image, a multi-page TIFF, a PDF or a METS file. After an interruption, the
    same command does the rest.
    """
    run(output=output, **rest)
    click.echo(f"Open {output / 'index.html'}", err=True)
